//! Names buffers and images, and notes which of them hold the same data.

use crate::guarded::Guarded;
use crate::query::ask;
use crate::{log, svm, traffic};
use devmap_measure::recording::protocol::{Direction, Event, Id, Memory};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::time::Instant;

static MEMORIES: Guarded<BTreeMap<usize, Memory>> = Guarded::new(BTreeMap::new());

pub fn find(object: cl_mem) -> Option<Memory> {
    MEMORIES.with(|memories| memories.get(&object.addr()).copied())
}

pub fn id(object: cl_mem) -> Option<Id> {
    find(object).map(|memory| memory.id)
}

/// An image's `CL_MEM_SIZE` includes padding, which differs between devices.
fn bytes(object: cl_mem) -> u64 {
    if ask!(clGetMemObjectInfo(object, CL_MEM_TYPE) as cl_uint) == Some(CL_MEM_OBJECT_BUFFER) {
        return ask!(clGetMemObjectInfo(object, CL_MEM_SIZE) as usize).unwrap_or(0) as u64;
    }
    // What an image's kind lacks is 0.
    [CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE]
        .map(|name| ask!(clGetImageInfo(object, name) as usize).unwrap_or(0).max(1) as u64)
        .into_iter()
        .fold(1, u64::saturating_mul)
}

fn create(flags: cl_mem_flags, create: impl FnOnce() -> cl_mem) -> cl_mem {
    unsafe extern "C" fn forget(memory: cl_mem, _: *mut c_void) {
        MEMORIES.with(|memories| memories.remove(&memory.addr()));
    }
    let start = Instant::now();
    let memory = create();
    let nanoseconds = start.elapsed().as_nanos() as u64;
    if memory.is_null() {
        return memory;
    }
    // A sub-buffer, or an image made of a buffer, is a view of its parent. So is an object whose
    // storage is shared virtual memory.
    let parent = ask!(clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT) as cl_mem);
    let storage = ask!(clGetMemObjectInfo(memory, CL_MEM_HOST_PTR) as *mut c_void);
    let storage = storage.filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
    let shown = parent.and_then(id).or_else(|| svm::id(storage?));
    let (id, bytes) = (shown.unwrap_or_else(log::new_id), bytes(memory));
    MEMORIES.with(|memories| memories.insert(memory.addr(), Memory { id, bytes }));
    next!(clSetMemObjectDestructorCallback(memory, Some(forget), std::ptr::null_mut()));
    if shown.is_none() && flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0 {
        traffic::moved(id, bytes, Direction::ToDevice);
        log::write(&Event::Transferred { memory: id, nanoseconds });
    }
    memory
}

/// Hooks for calls that take `flags` and return a new memory object.
macro_rules! creations {
    ($($function:ident[$flags:ident]($($name:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $function($($name: $type,)* error: *mut cl_int) -> cl_mem {
            create($flags, || next!($function($($name,)* error)))
        }
    )*};
}

creations! {
    clCreateBuffer[flags](context: cl_context, flags: cl_mem_flags, size: usize, host: *mut c_void);
    clCreateBufferWithProperties[flags](
        context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags,
        size: usize, host: *mut c_void);
    clCreateSubBuffer[flags](
        parent: cl_mem, flags: cl_mem_flags, kind: cl_buffer_create_type, region: *const c_void);
    clCreateImage[flags](
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
        description: *const cl_image_desc, host: *mut c_void);
    clCreateImageWithProperties[flags](
        context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags,
        format: *const cl_image_format, description: *const cl_image_desc, host: *mut c_void);
    clCreateImage2D[flags](
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
        width: usize, height: usize, row_pitch: usize, host: *mut c_void);
    clCreateImage3D[flags](
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
        width: usize, height: usize, depth: usize, row_pitch: usize, slice_pitch: usize,
        host: *mut c_void);
}

/// Hooks for copies within the device, given the arguments that say which part is copied.
macro_rules! copies {
    ($($function:ident($($name:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $function(
            queue: cl_command_queue,
            from: cl_mem,
            to: cl_mem,
            $($name: $type,)*
            waits: cl_uint,
            wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            let status = next!($function(queue, from, to, $($name,)* waits, wait_list, event));
            if let (CL_SUCCESS, Some(from), Some(to)) = (status, id(from), id(to)) {
                log::write(&Event::Copied { from, to });
            }
            status
        }
    )*};
}

copies! {
    clEnqueueCopyBuffer(from_offset: usize, to_offset: usize, size: usize);
    clEnqueueCopyBufferRect(
        from_origin: *const usize, to_origin: *const usize, region: *const usize,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize);
    clEnqueueCopyImage(from_origin: *const usize, to_origin: *const usize, region: *const usize);
    clEnqueueCopyImageToBuffer(from_origin: *const usize, region: *const usize, to_offset: usize);
    clEnqueueCopyBufferToImage(from_offset: usize, to_origin: *const usize, region: *const usize);
}
