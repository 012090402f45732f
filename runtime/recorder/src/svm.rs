//! Shared virtual memory, where an allocation is known by any address within it.

use crate::events::timed;
use crate::guarded::Guarded;
use crate::log;
use crate::traffic::{copied, mapped, unmapped};
use devmap_measure::recording::protocol::{Direction, Event, Memory};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;

/// The allocations, keyed by their first address.
static ALLOCATIONS: Guarded<BTreeMap<usize, Memory>> = Guarded::new(BTreeMap::new());

/// Gives the allocation that a pointer lies in, and its offset there.
fn find_offset(pointer: *const c_void) -> Option<(Memory, u64)> {
    ALLOCATIONS.with(|allocations| {
        let (start, &memory) = allocations.range(..=pointer.addr()).next_back()?;
        Some((memory, (pointer.addr() - start) as u64)).filter(|&(_, offset)| offset < memory.bytes)
    })
}

fn find(pointer: *const c_void) -> Option<Memory> {
    find_offset(pointer).map(|(memory, _)| memory)
}

/// The part of an allocation that begins at this pointer.
pub fn locate(pointer: *const c_void, bytes: u64) -> Option<Memory> {
    find_offset(pointer).map(|(memory, offset)| memory.part(offset, bytes))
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
        let memory = Memory { id: log::new_id(), offset: 0, bytes: size as u64, is_on_host: false };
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
    let bytes = size as u64;
    let accepted = || match (locate(from, bytes), locate(to, bytes)) {
        (Some(from), Some(to)) => {
            log::write(&Event::Copied { from, to, bytes });
            None
        }
        (Some(from), None) => Some(copied(from, bytes, Direction::ToHost)),
        (None, to) => Some(copied(to?, bytes, Direction::ToDevice)),
    };
    // SAFETY: `event` is the call's own.
    unsafe { timed(queue, event, enqueue, accepted) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueSVMMemFill(
    queue: cl_command_queue,
    pointer: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let status = next!(clEnqueueSVMMemFill(
        queue,
        pointer,
        pattern,
        pattern_size,
        size,
        waits,
        wait_list,
        event
    ));
    if let (CL_SUCCESS, Some(memory)) = (status, locate(pointer, size as u64)) {
        log::write(&Event::Filled { memory, bytes: memory.bytes });
    }
    status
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
    let accepted = || Some(mapped(locate(pointer, size as u64)?, pointer, flags, size as u64));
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
    unsafe { timed(queue, event, enqueue, || Some(unmapped(find(pointer)?.id, pointer))) }
}
