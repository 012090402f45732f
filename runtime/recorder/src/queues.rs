//! Turns profiling on in every queue, and hides that from a program that did not ask for it.

use crate::guarded::Guarded;
use crate::query::{QueryOutput, ask};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;

const PROPERTIES: cl_queue_properties = CL_QUEUE_PROPERTIES as cl_queue_properties;

/// The queues that are profiled only for the recording, with the property list that each was given.
static FORCED: Guarded<BTreeMap<usize, Vec<cl_queue_properties>>> = Guarded::new(BTreeMap::new());

fn created(queue: cl_command_queue, forced: Option<Vec<cl_queue_properties>>) -> cl_command_queue {
    FORCED.with(|queues| match forced {
        Some(list) if !queue.is_null() => queues.insert(queue.addr(), list),
        // The handle may be that of a released queue.
        _ => queues.remove(&queue.addr()),
    });
    queue
}

fn is_forced(queue: cl_command_queue) -> bool {
    FORCED.with(|queues| queues.contains_key(&queue.addr()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateCommandQueue(
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
    error: *mut cl_int,
) -> cl_command_queue {
    let profiled = flags | CL_QUEUE_PROFILING_ENABLE;
    let queue = next!(clCreateCommandQueue(context, device, profiled, error));
    created(queue, (profiled != flags).then(Vec::new))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateCommandQueueWithProperties(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_queue_properties,
    error: *mut cl_int,
) -> cl_command_queue {
    // SAFETY: the list is null, or pairs of name and value up to a name of 0.
    let given = unsafe { property_list(properties) };
    let profiled = with_profiling(&given);
    let list = profiled.as_ref().map_or(properties, Vec::as_ptr);
    let queue = next!(clCreateCommandQueueWithProperties(context, device, list, error));
    created(queue, profiled.is_some().then_some(given))
}

/// Copies the list with its final 0. A null pointer gives an empty list.
unsafe fn property_list(properties: *const cl_queue_properties) -> Vec<cl_queue_properties> {
    if properties.is_null() {
        return Vec::new();
    }
    // SAFETY: no read goes past the name of 0.
    unsafe {
        let end = (0..).step_by(2).find(|&at| *properties.add(at) == 0).unwrap_or(0);
        std::slice::from_raw_parts(properties, end + 1).to_vec()
    }
}

/// Adds profiling to the list. It gives `None` if the queue is profiled already, or if the host
/// cannot enqueue to it.
fn with_profiling(given: &[cl_queue_properties]) -> Option<Vec<cl_queue_properties>> {
    let mut pairs = given.as_chunks::<2>().0.to_vec();
    match pairs.iter_mut().find(|[name, _]| *name == PROPERTIES) {
        Some([_, flags]) if *flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE) != 0 => {
            return None;
        }
        Some([_, flags]) => *flags |= CL_QUEUE_PROFILING_ENABLE,
        None => pairs.push([PROPERTIES, CL_QUEUE_PROFILING_ENABLE]),
    }
    Some(pairs.into_iter().flatten().chain([0]).collect())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetCommandQueueInfo(
    queue: cl_command_queue,
    name: cl_command_queue_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: these are the call's own outputs.
    let answer = unsafe { QueryOutput::new(capacity, value, size) };
    if name == CL_QUEUE_PROPERTIES
        && is_forced(queue)
        && let Some(flags) = ask!(clGetCommandQueueInfo(queue, name) as cl_bitfield)
    {
        return answer.give(&[flags & !CL_QUEUE_PROFILING_ENABLE]);
    }
    let mut ignored = 0;
    if name == CL_QUEUE_PROPERTIES_ARRAY
        && let Some(given) = FORCED.with(|queues| queues.get(&queue.addr()).cloned())
        // Drivers before OpenCL 3.0 do not know this query.
        && next!(clGetCommandQueueInfo(queue, name, 0, std::ptr::null_mut(), &raw mut ignored))
            == CL_SUCCESS
    {
        return answer.give(&given);
    }
    next!(clGetCommandQueueInfo(queue, name, capacity, value, size))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetEventProfilingInfo(
    event: cl_event,
    name: cl_profiling_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    match ask!(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE) as cl_command_queue) {
        Some(queue) if is_forced(queue) => CL_PROFILING_INFO_NOT_AVAILABLE,
        _ => next!(clGetEventProfilingInfo(event, name, capacity, value, size)),
    }
}
