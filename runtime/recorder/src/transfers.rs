//! Counts and times reads, writes and maps.

use crate::events::timed;
use crate::query::{ask, set};
use crate::traffic::{copied, mapped, unmapped};
use crate::{contents, memory};
use devmap_measure::recording::protocol::Direction;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr;

/// # Safety
/// `region` points to three sizes.
pub unsafe fn volume(region: *const usize) -> u64 {
    // SAFETY: as the caller promises.
    let sizes = unsafe { region.cast::<[usize; 3]>().read() };
    sizes.into_iter().fold(1, usize::saturating_mul) as u64
}

/// # Safety
/// `region` points to three sizes.
pub unsafe fn image_bytes(image: cl_mem, region: *const usize) -> u64 {
    let pixel_bytes = ask!(clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE) as usize).unwrap_or(0);
    // SAFETY: as the caller promises.
    unsafe { volume(region) }.saturating_mul(pixel_bytes as u64)
}

/// Hooks for a read and its write, which take the same arguments.
macro_rules! read_and_write {
    ($read:ident, $write:ident, $arguments:tt, $offset:expr, $bytes:expr) => {
        read_and_write!($read, *mut c_void, ToHost; $arguments, $offset, $bytes);
        read_and_write!($write, *const c_void, ToDevice; $arguments, $offset, $bytes);
    };
    (
        $function:ident, $host:ty, $direction:ident;
        ($object:ident, $($name:ident: $type:ty),*), $offset:expr, $bytes:expr
    ) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $function(
            queue: cl_command_queue,
            $object: cl_mem,
            blocking: cl_bool,
            $($name: $type,)*
            host: $host,
            waits: cl_uint,
            wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            let enqueue = |event| {
                next!($function(queue, $object, blocking, $($name,)* host, waits, wait_list, event))
            };
            // SAFETY: `event` is the call's own, and a region is read once the driver accepts it.
            unsafe {
                timed(queue, event, enqueue, || {
                    let bytes = $bytes;
                    let (offset, direction): (Option<usize>, _) = ($offset, Direction::$direction);
                    let memory = memory::locate(($object, offset), bytes)?;
                    let account = copied(memory, bytes, direction);
                    // The bytes of a write that waits for events may not be there yet.
                    let is_ready = blocking != CL_FALSE || waits == 0;
                    if direction == Direction::ToDevice && offset.is_some() && is_ready {
                        contents::written(memory, host);
                    }
                    Some(account)
                })
            }
        }
    };
}

read_and_write! {
    clEnqueueReadBuffer, clEnqueueWriteBuffer,
    (buffer, offset: usize, size: usize),
    Some(offset), size as u64
}

read_and_write! {
    clEnqueueReadBufferRect, clEnqueueWriteBufferRect,
    (buffer, origin: *const usize, host_origin: *const usize, region: *const usize,
        row: usize, slice: usize, host_row: usize, host_slice: usize),
    None, volume(region)
}

read_and_write! {
    clEnqueueReadImage, clEnqueueWriteImage,
    (image, origin: *const usize, region: *const usize, row: usize, slice: usize),
    None, image_bytes(image, region)
}

/// Hooks for maps, given the arguments that say which part is mapped.
macro_rules! map {
    ($function:ident, ($object:ident, $($name:ident: $type:ty),*), $offset:expr, $bytes:expr) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $function(
            queue: cl_command_queue,
            $object: cl_mem,
            blocking: cl_bool,
            flags: cl_map_flags,
            $($name: $type,)*
            waits: cl_uint,
            wait_list: *const cl_event,
            event: *mut cl_event,
            error: *mut cl_int,
        ) -> *mut c_void {
            let address = std::cell::Cell::new(ptr::null_mut());
            let enqueue = |event| {
                let mut status = CL_INVALID_OPERATION;
                address.set(next!($function(
                    queue, $object, blocking, flags, $($name,)* waits, wait_list, event,
                    &raw mut status
                )));
                status
            };
            // SAFETY: the outputs are the call's own, and a region is read once it is accepted.
            unsafe {
                let accepted = || {
                    let bytes = $bytes;
                    let memory = memory::locate(($object, $offset), bytes)?;
                    Some(mapped(memory, address.get(), flags, bytes))
                };
                set(error, timed(queue, event, enqueue, accepted));
            }
            address.get()
        }
    };
}

map! { clEnqueueMapBuffer, (buffer, offset: usize, size: usize), Some(offset), size as u64 }

map! {
    clEnqueueMapImage,
    (image, origin: *const usize, region: *const usize, row: *mut usize, slice: *mut usize),
    None, image_bytes(image, region)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueUnmapMemObject(
    queue: cl_command_queue,
    object: cl_mem,
    address: *mut c_void,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let enqueue =
        |event| next!(clEnqueueUnmapMemObject(queue, object, address, waits, wait_list, event));
    let id = memory::find(object).map(|memory| memory.id);
    // SAFETY: `event` is the call's own.
    unsafe { timed(queue, event, enqueue, || Some(unmapped(id?, address))) }
}
