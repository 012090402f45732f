//! Both sides of OpenCL's `clGet...Info` convention.

use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS, cl_int};
use std::ffi::c_void;
use std::ptr;

/// The caller's memory that the answer to a query goes into.
pub struct QueryOutput {
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
}

impl QueryOutput {
    /// # Safety
    /// `value` is null or has room for `capacity` bytes, and `size` is null or writable.
    pub unsafe fn new(capacity: usize, value: *mut c_void, size: *mut usize) -> Self {
        Self { capacity, value, size }
    }

    pub fn give<T: Copy>(self, items: &[T]) -> cl_int {
        let bytes = size_of_val(items);
        if !self.value.is_null() && self.capacity < bytes {
            return CL_INVALID_VALUE;
        }
        // SAFETY: as promised to `new`, and there is room.
        unsafe {
            if !self.value.is_null() {
                items.as_ptr().cast::<u8>().copy_to(self.value.cast(), bytes);
            }
            set(self.size, bytes);
        }
        CL_SUCCESS
    }
}

/// Fills an output that the caller may have declined.
///
/// # Safety
/// `output` is null or writable.
pub unsafe fn set<T>(output: *mut T, value: T) {
    if !output.is_null() {
        // SAFETY: as the caller promises.
        unsafe { output.write_unaligned(value) }
    }
}

/// Asks the driver for a number or a handle.
macro_rules! ask {
    ($function:ident($object:expr, $name:expr) as $type:ty) => {{
        let (mut value, size) = (<$type>::default(), size_of::<$type>());
        let (object, place) = ($object, (&raw mut value).cast());
        let status = next!($function(object, $name, size, place, std::ptr::null_mut()));
        (status == opencl_sys::CL_SUCCESS).then_some(value)
    }};
}
pub(crate) use ask;

/// Asks the driver for an answer of any length, which is empty if the driver gives none.
pub fn ask_bytes(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Vec<u8> {
    let mut size = 0;
    query(0, ptr::null_mut(), &raw mut size);
    let mut bytes = vec![0u8; size];
    query(size, bytes.as_mut_ptr().cast(), ptr::null_mut());
    bytes
}

pub fn ask_text(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> String {
    String::from_utf8_lossy(&ask_bytes(query)).trim_end_matches('\0').trim().to_owned()
}
