//! Shows the program one platform with one device, whichever type it asks for.

use crate::log;
use crate::query::{ask_bytes, ask_text, set};
use devmap_measure::recording::protocol::{Event, Settings};
use opencl_sys::*;
use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

#[derive(Clone, Copy)]
struct Chosen {
    platform: cl_platform_id,
    device: cl_device_id,
}

// SAFETY: OpenCL's handles may be used from any thread.
unsafe impl Send for Chosen {}
// SAFETY: as above.
unsafe impl Sync for Chosen {}

fn chosen(settings: &Settings) -> Option<Chosen> {
    static CHOSEN: OnceLock<Option<Chosen>> = OnceLock::new();
    // Searched outside the cell's lock, like every call to the driver.
    CHOSEN.get().copied().unwrap_or_else(|| {
        log::start();
        let found = find(settings);
        if found.is_none() {
            log::write(&Event::NoDevice);
        }
        *CHOSEN.get_or_init(|| found)
    })
}

/// The program's environment may order the devices differently, so the name has the last word.
fn find(settings: &Settings) -> Option<Chosen> {
    let mut all = Vec::new();
    for platform in list(|room, items, count| next!(clGetPlatformIDs(room, items, count))) {
        let devices = list(|room, items, count| {
            next!(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, items, count))
        });
        all.extend(devices.into_iter().map(|device| Chosen { platform, device }));
    }
    all.get(settings.device_index).into_iter().chain(&all).copied().find(|candidate| {
        let name = ask_text(|capacity, value, size| {
            next!(clGetDeviceInfo(candidate.device, CL_DEVICE_NAME, capacity, value, size))
        });
        name == settings.device_name
    })
}

/// The revision of an extension that the device offers.
pub fn extension_version(name: &str) -> Option<cl_version> {
    let device = chosen(log::settings()?)?.device;
    let list = ask_bytes(|capacity, value, size| {
        next!(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, capacity, value, size))
    });
    let mut entries =
        list.chunks(size_of::<cl_name_version>()).filter_map(<[u8]>::split_first_chunk);
    let is_named = |text: &[u8]| text.split(|&byte| byte == 0).next() == Some(name.as_bytes());
    entries.find(|(_, text)| is_named(text)).map(|(&version, _)| cl_version::from_ne_bytes(version))
}

fn list(query: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int) -> Vec<*mut c_void> {
    let mut count = 0;
    query(0, ptr::null_mut(), &raw mut count);
    let mut handles = vec![ptr::null_mut(); count as usize];
    if count == 0 || query(count, handles.as_mut_ptr(), ptr::null_mut()) != CL_SUCCESS {
        handles.clear();
    }
    handles
}

/// Answers a request for a list of handles with one handle, or with an error.
///
/// # Safety
/// `items` is null or has room for `room` handles, and `count` is null or writable.
unsafe fn give_one(
    handle: Result<*mut c_void, cl_int>,
    room: cl_uint,
    items: *mut *mut c_void,
    count: *mut cl_uint,
) -> cl_int {
    if (room == 0 && !items.is_null()) || (items.is_null() && count.is_null()) {
        return CL_INVALID_VALUE;
    }
    // SAFETY: as the caller promises, and `room` is at least 1.
    unsafe {
        set(count, handle.is_ok().into());
        handle.map(|handle| set(items, handle)).err().unwrap_or(CL_SUCCESS)
    }
}

fn device_of_type(settings: &Settings, wanted: cl_device_type) -> Result<Chosen, cl_int> {
    let known = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    match wanted & known {
        0 => Err(CL_INVALID_DEVICE_TYPE),
        _ => chosen(settings).ok_or(CL_DEVICE_NOT_FOUND),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformIDs(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    let Some(settings) = log::settings() else {
        return next!(clGetPlatformIDs(room, platforms, count));
    };
    let platform = chosen(settings).map(|chosen| chosen.platform).ok_or(CL_PLATFORM_NOT_FOUND_KHR);
    // SAFETY: these are the call's own outputs.
    unsafe { give_one(platform, room, platforms, count) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetDeviceIDs(
    platform: cl_platform_id,
    wanted: cl_device_type,
    room: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    let Some(settings) = log::settings() else {
        return next!(clGetDeviceIDs(platform, wanted, room, devices, count));
    };
    let device = device_of_type(settings, wanted).and_then(|chosen| {
        let is_shown = platform.is_null() || platform == chosen.platform;
        is_shown.then_some(chosen.device).ok_or(CL_INVALID_PLATFORM)
    });
    // SAFETY: these are the call's own outputs.
    unsafe { give_one(device, room, devices, count) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateContextFromType(
    properties: *const cl_context_properties,
    wanted: cl_device_type,
    notify: Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>,
    data: *mut c_void,
    error: *mut cl_int,
) -> cl_context {
    match log::settings().map(|settings| device_of_type(settings, wanted)) {
        None => next!(clCreateContextFromType(properties, wanted, notify, data, error)),
        Some(Ok(chosen)) => {
            next!(clCreateContext(properties, 1, &raw const chosen.device, notify, data, error))
        }
        Some(Err(status)) => {
            // SAFETY: this is the call's own output.
            unsafe { set(error, status) };
            ptr::null_mut()
        }
    }
}
