//! Logs the copies and fills that a device makes within its own memory.

use crate::log;
use crate::memory::{Place, locate};
use crate::transfers::{image_bytes, volume};
use devmap_measure::recording::protocol::Event;
use opencl_sys::*;
use std::ffi::c_void;

pub fn copied(from: Place, to: Place, bytes: u64) -> Option<Event> {
    Some(Event::Copied { from: locate(from, bytes)?, to: locate(to, bytes)?, bytes })
}

pub fn filled(place: Place, bytes: u64) -> Option<Event> {
    Some(Event::Filled { memory: locate(place, bytes)?, bytes })
}

/// Hooks for commands, each with the event that it stands for.
macro_rules! commands {
    ($($function:ident($($name:ident: $type:ty),*) => $event:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $function(
            queue: cl_command_queue,
            $($name: $type,)*
            waits: cl_uint,
            wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            let status = next!($function(queue, $($name,)* waits, wait_list, event));
            if status == CL_SUCCESS {
                #[allow(unused_unsafe)]
                // SAFETY: the driver has accepted the region, if there is one.
                unsafe { $event }.iter().for_each(log::write);
            }
            status
        }
    )*};
}
pub(crate) use commands;

commands! {
    clEnqueueCopyBuffer(from: cl_mem, to: cl_mem, from_offset: usize, to_offset: usize, size: usize)
        => copied((from, Some(from_offset)), (to, Some(to_offset)), size as u64);
    clEnqueueCopyBufferRect(
        from: cl_mem, to: cl_mem, from_origin: *const usize, to_origin: *const usize,
        region: *const usize, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize)
        => copied((from, None), (to, None), volume(region));
    clEnqueueCopyImage(
        from: cl_mem, to: cl_mem, from_origin: *const usize, to_origin: *const usize,
        region: *const usize)
        => copied((from, None), (to, None), image_bytes(from, region));
    clEnqueueCopyImageToBuffer(
        from: cl_mem, to: cl_mem, origin: *const usize, region: *const usize, offset: usize)
        => copied((from, None), (to, Some(offset)), image_bytes(from, region));
    clEnqueueCopyBufferToImage(
        from: cl_mem, to: cl_mem, offset: usize, origin: *const usize, region: *const usize)
        => copied((from, Some(offset)), (to, None), image_bytes(to, region));
    clEnqueueFillBuffer(
        buffer: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize)
        => filled((buffer, Some(offset)), size as u64);
    clEnqueueFillImage(
        image: cl_mem, colour: *const c_void, origin: *const usize, region: *const usize)
        => filled((image, None), image_bytes(image, region));
}
