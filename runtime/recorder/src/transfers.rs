//! Counts and times reads, writes and maps.

use crate::events::timed;
use crate::memory;
use crate::query::{ask, set};
use crate::traffic::{mapped, moved, unmapped};
use devmap_measure::recording::protocol::Direction;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr;

/// # Safety
/// `region` points to three sizes.
unsafe fn volume(region: *const usize) -> u64 {
    // SAFETY: as the caller promises.
    let sizes = unsafe { region.cast::<[usize; 3]>().read() };
    sizes.into_iter().fold(1, usize::saturating_mul) as u64
}

fn pixel_bytes(image: cl_mem) -> u64 {
    ask!(clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE) as usize).unwrap_or(0) as u64
}

/// Hooks for a read and its write, which take the same arguments.
macro_rules! read_and_write {
    ($read:ident, $write:ident, $arguments:tt, $bytes:expr) => {
        read_and_write!($read, *mut c_void, ToHost; $arguments, $bytes);
        read_and_write!($write, *const c_void, ToDevice; $arguments, $bytes);
    };
    (
        $function:ident, $host:ty, $direction:ident;
        ($object:ident, $($name:ident: $type:ty),*), $bytes:expr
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
            let id = memory::id($object);
            // SAFETY: `event` is the call's own, and a region is read once the driver accepts it.
            unsafe {
                timed(queue, event, enqueue, || Some(moved(id?, $bytes, Direction::$direction)))
            }
        }
    };
}

read_and_write! {
    clEnqueueReadBuffer, clEnqueueWriteBuffer,
    (buffer, offset: usize, size: usize),
    size as u64
}

read_and_write! {
    clEnqueueReadBufferRect, clEnqueueWriteBufferRect,
    (buffer, origin: *const usize, host_origin: *const usize, region: *const usize,
        row: usize, slice: usize, host_row: usize, host_slice: usize),
    volume(region)
}

read_and_write! {
    clEnqueueReadImage, clEnqueueWriteImage,
    (image, origin: *const usize, region: *const usize, row: usize, slice: usize),
    volume(region).saturating_mul(pixel_bytes(image))
}

/// Hooks for maps, given the arguments that say which part is mapped.
macro_rules! map {
    ($function:ident, ($object:ident, $($name:ident: $type:ty),*), $bytes:expr) => {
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
            let id = memory::id($object);
            // SAFETY: the outputs are the call's own, and a region is read once it is accepted.
            unsafe {
                let accepted = || Some(mapped(id?, address.get(), flags, $bytes));
                set(error, timed(queue, event, enqueue, accepted));
            }
            address.get()
        }
    };
}

map! { clEnqueueMapBuffer, (buffer, offset: usize, size: usize), size as u64 }

map! {
    clEnqueueMapImage,
    (image, origin: *const usize, region: *const usize, row: *mut usize, slice: *mut usize),
    volume(region).saturating_mul(pixel_bytes(image))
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
    let id = memory::id(object);
    // SAFETY: `event` is the call's own.
    unsafe { timed(queue, event, enqueue, || Some(unmapped(id?, address))) }
}
