//! Stands between the program and the extension functions that could do work unseen.
//!
//! Their signatures differ by vendor and by revision, but all take integers and pointers. So one
//! stand-in passes on as many words as the longest takes, which the C calling convention allows.

use crate::guarded::Guarded;
use crate::within::commands;
use crate::{command_buffers, log};
use devmap_measure::recording::protocol::Event;
use opencl_sys::*;
use std::ffi::{CStr, c_char, c_void};

/// Functions that begin so launch kernels, or make, fill or move their memory.
const WATCHED: [&str; 8] = [
    "clCommand",
    "clCreateBuffer",
    "clCreateCommandBuffer",
    "clEnqueue",
    "clImportMemory",
    "clRemapCommandBuffer",
    "clSetKernelArg",
    "clUpdateMutableCommands",
];
/// Those of them that contain one of these only order other commands, or give a hint.
const IDLE: [&str; 3] = ["Barrier", "Semaphore", "MemAdvise"];

/// A call's arguments, and then whatever follows them on the caller's stack.
pub type Words = [usize; 16];

#[derive(Clone, PartialEq)]
struct Extension {
    name: String,
    address: usize,
}

/// The function behind each of [`STAND_INS`].
static EXTENSIONS: Guarded<Vec<Extension>> = Guarded::new(Vec::new());

macro_rules! stand_ins {
    ($($word:ident)*; $($slot:literal)*) => {
        type Function = unsafe extern "C" fn($($word: usize),*) -> usize;

        const STAND_INS: &[Function] = &[$(stand_in::<$slot>),*];

        unsafe extern "C" fn stand_in<const SLOT: usize>($($word: usize),*) -> usize {
            // SAFETY: the program calls this as it would call the extension.
            unsafe { call(SLOT, [$($word),*]) }
        }

        /// # Safety
        /// The words begin with the arguments of the extension in this slot.
        #[inline(never)]
        unsafe fn call(slot: usize, words @ [$($word),*]: Words) -> usize {
            let Some(Extension { name, address }) = EXTENSIONS.with(|all| all.get(slot).cloned())
            else {
                return CL_INVALID_OPERATION as usize;
            };
            // SAFETY: the driver gave this address, and ignores the words that it does not take.
            unsafe {
                let result = std::mem::transmute::<usize, Function>(address)($($word),*);
                if command_buffers::follow(&name, &words, result).is_none() {
                    log::write(&Event::Unfollowed(name));
                }
                result
            }
        }
    };
}

stand_ins! {
    a b c d e f g h i j k l m n o p;
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34
    35 36 37 38 39 40 41 42 43 44 45 46 47
}

/// Many programs look up functions that they never call, so only a call counts.
///
/// # Safety
/// `name` is a C string, unless `address` is null.
unsafe fn watched(name: *const c_char, address: *mut c_void) -> *mut c_void {
    if address.is_null() {
        return address;
    }
    // SAFETY: as the caller promises.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
    let is_watched = WATCHED.iter().any(|start| name.starts_with(start))
        && !IDLE.iter().any(|part| name.contains(part));
    if !is_watched {
        return address;
    }
    let extension = Extension { name, address: address as usize };
    let slot = EXTENSIONS.with(|all| {
        all.iter().position(|known| *known == extension).unwrap_or_else(|| {
            all.push(extension.clone());
            all.len() - 1
        })
    });
    let Some(&stand_in) = STAND_INS.get(slot) else {
        log::write(&Event::Unfollowed(extension.name));
        return address;
    };
    stand_in as *mut c_void
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the driver knew the name.
    unsafe { watched(name, driver_address(None, name)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the driver knew the name.
    unsafe { watched(name, driver_address(Some(platform), name)) }
}

fn driver_address(platform: Option<cl_platform_id>, name: *const c_char) -> *mut c_void {
    match platform {
        Some(platform) => next!(clGetExtensionFunctionAddressForPlatform(platform, name)),
        None => next!(clGetExtensionFunctionAddress(name)),
    }
}

// These are calls of the loader's own whose work or data the recorder cannot see.
commands! {
    clEnqueueAcquireGLObjects(count: cl_uint, objects: *const cl_mem)
        => Some(Event::Unfollowed("clEnqueueAcquireGLObjects".into()));
    clEnqueueNativeKernel(
        function: Option<unsafe extern "C" fn(*mut c_void)>, arguments: *mut c_void, size: usize,
        count: cl_uint, objects: *const cl_mem, places: *mut *const c_void)
        => Some(Event::Unfollowed("clEnqueueNativeKernel".into()));
}
