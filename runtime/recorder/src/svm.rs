//! Shared virtual memory, where an allocation is known by any address within it.

use crate::events::timed;
use crate::guarded::Guarded;
use crate::log;
use crate::traffic::{mapped, moved, unmapped};
use devmap_measure::recording::protocol::{Direction, Event, Id, Memory};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;

/// The allocations, keyed by their first address.
static ALLOCATIONS: Guarded<BTreeMap<usize, Memory>> = Guarded::new(BTreeMap::new());

fn find(pointer: *const c_void) -> Option<Memory> {
    ALLOCATIONS.with(|allocations| {
        let (start, &memory) = allocations.range(..=pointer.addr()).next_back()?;
        (((pointer.addr() - start) as u64) < memory.bytes).then_some(memory)
    })
}

pub fn id(pointer: *const c_void) -> Option<Id> {
    find(pointer).map(|memory| memory.id)
}

/// Finds the allocation behind a pointer that a kernel is given. Some devices also take any host
/// pointer.
pub fn shared(pointer: *const c_void) -> Option<Memory> {
    let memory = find(pointer);
    if memory.is_none() && !pointer.is_null() {
        log::write(&Event::FineGrainedMemory);
    }
    memory
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSVMAlloc(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    let pointer = next!(clSVMAlloc(context, flags, size, alignment));
    if !pointer.is_null() {
        let memory = Memory { id: log::new_id(), bytes: size as u64 };
        ALLOCATIONS.with(|allocations| allocations.insert(pointer.addr(), memory));
        if flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 {
            log::write(&Event::FineGrainedMemory);
        }
    }
    pointer
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSVMFree(context: cl_context, pointer: *mut c_void) {
    // First, as another thread may be given the address at once.
    ALLOCATIONS.with(|allocations| allocations.remove(&pointer.addr()));
    next!(clSVMFree(context, pointer))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueSVMFree(
    queue: cl_command_queue,
    count: cl_uint,
    pointers: *mut *mut c_void,
    free: Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>,
    data: *mut c_void,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // A program's own function either calls `clSVMFree` or keeps the memory.
    let freed = if free.is_none() && !pointers.is_null() { count as usize } else { 0 };
    // SAFETY: the list has `count` pointers.
    let freed = (0..freed).map(|at| unsafe { *pointers.add(at) });
    let freed: Vec<_> = freed.map(|pointer| (pointer.addr(), find(pointer))).collect();
    let status =
        next!(clEnqueueSVMFree(queue, count, pointers, free, data, waits, wait_list, event));
    ALLOCATIONS.with(|allocations| {
        for (address, memory) in freed {
            // Another thread may have been given the address since.
            if status == CL_SUCCESS && allocations.get(&address) == memory.as_ref() {
                allocations.remove(&address);
            }
        }
    });
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueSVMMemcpy(
    queue: cl_command_queue,
    blocking: cl_bool,
    to: *mut c_void,
    from: *const c_void,
    size: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let enqueue =
        |event| next!(clEnqueueSVMMemcpy(queue, blocking, to, from, size, waits, wait_list, event));
    let accepted = || match (id(from), id(to)) {
        (Some(from), Some(to)) => {
            log::write(&Event::Copied { from, to });
            None
        }
        (Some(from), None) => Some(moved(from, size as u64, Direction::ToHost)),
        (None, to) => Some(moved(to?, size as u64, Direction::ToDevice)),
    };
    // SAFETY: `event` is the call's own.
    unsafe { timed(queue, event, enqueue, accepted) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueSVMMap(
    queue: cl_command_queue,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let enqueue = |event| {
        next!(clEnqueueSVMMap(queue, blocking, flags, pointer, size, waits, wait_list, event))
    };
    let accepted = || Some(mapped(id(pointer)?, pointer, flags, size as u64));
    // SAFETY: `event` is the call's own.
    unsafe { timed(queue, event, enqueue, accepted) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueSVMUnmap(
    queue: cl_command_queue,
    pointer: *mut c_void,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let enqueue = |event| next!(clEnqueueSVMUnmap(queue, pointer, waits, wait_list, event));
    // SAFETY: `event` is the call's own.
    unsafe { timed(queue, event, enqueue, || Some(unmapped(id(pointer)?, pointer))) }
}
