//! Lets the device answer as the one that it stands in for, since programs tune their launches.

use crate::log;
use crate::query::set;
use devmap_measure::recording::protocol::{Claims, Event, Settings};
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Changes the `count` numbers that a query has answered, if there is a claim about them.
///
/// # Safety
/// `value` has room for `count` numbers.
unsafe fn claim<T: Copy + PartialEq>(
    settings: &Settings,
    claimed: fn(Claims) -> Option<T>,
    (value, count): (*mut c_void, usize),
    merge: fn(T, T) -> T,
) {
    static HAS_ASKED: AtomicBool = AtomicBool::new(false);
    for at in 0..count {
        // SAFETY: as the caller promises.
        unsafe {
            let number = value.cast::<T>().add(at);
            let truth = number.read_unaligned();
            let answer = |claims| claimed(claims).map_or(truth, |claimed| merge(truth, claimed));
            let own = answer(settings.claims);
            set(number, own);
            let tells_apart = settings.other_claims.is_none_or(|other| answer(other) != own);
            if tells_apart && !HAS_ASKED.swap(true, Relaxed) {
                log::write(&Event::AskedAboutDevice);
            }
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetDeviceInfo(
    device: cl_device_id,
    name: cl_device_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let status = next!(clGetDeviceInfo(device, name, capacity, value, size));
    let is_answered = status == CL_SUCCESS && !value.is_null();
    let Some(settings) = log::settings().filter(|_| is_answered) else { return status };
    let (one, three) = ((value, 1), (value, 3));
    // A limit is only ever lowered, as the real device has to run the launches.
    // SAFETY: the driver has written numbers of these types, and one for each of three dimensions.
    unsafe {
        match name {
            CL_DEVICE_TYPE => claim(settings, Claims::device_type, one, |_, claimed| claimed),
            CL_DEVICE_MAX_COMPUTE_UNITS => claim(settings, |it| it.compute_units, one, |_, it| it),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => {
                claim(settings, |it| it.work_group_size, one, Ord::min)
            }
            CL_DEVICE_MAX_WORK_ITEM_SIZES => {
                claim(settings, |it| it.work_group_size, three, Ord::min)
            }
            CL_DEVICE_LOCAL_MEM_SIZE => claim(settings, |it| it.local_bytes, one, Ord::min),
            _ => {}
        }
    }
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetKernelWorkGroupInfo(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let status = next!(clGetKernelWorkGroupInfo(kernel, device, name, capacity, value, size));
    let is_answered = status == CL_SUCCESS && !value.is_null() && name == CL_KERNEL_WORK_GROUP_SIZE;
    if let Some(settings) = log::settings().filter(|_| is_answered) {
        // SAFETY: the driver has written one size.
        unsafe { claim(settings, |it| it.work_group_size, (value, 1), Ord::min) };
    }
    status
}
