//! Asks OpenMP's run time what is on a device.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering};

type Address = *const c_void;

/// The program hands these over, so that the library need not link OpenMP's run time.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Routines {
    update: extern "C" fn(Address, i64, i32, Address, Address, Address, Address, Address, Address),
    pub(super) offload_policy: extern "C" fn() -> c_int,
    pub(super) processors: extern "C" fn() -> c_int,
    pub(super) devices: extern "C" fn() -> c_int,
    pub(super) default_device: extern "C" fn() -> c_int,
    pub(super) level: extern "C" fn() -> c_int,
    is_present: extern "C" fn(*const c_void, c_int) -> c_int,
}

impl Routines {
    pub(super) fn is_present(&self, address: usize, device: c_int) -> bool {
        (self.is_present)(address as Address, device) != 0
    }

    /// LLVM 19 enters a library's `declare target` variables only when a construct next uses the
    /// device. An update of nothing has it do so, but is too slow for every launch.
    pub(super) fn enter_variables(&self, device: c_int) {
        static ENTERED: AtomicU64 = AtomicU64::new(0);
        let now = libraries_loaded() << 16 | device as u64;
        if ENTERED.load(Ordering::Acquire) != now {
            let none = std::ptr::null();
            (self.update)(none, device.into(), 0, none, none, none, none, none, none);
            ENTERED.store(now, Ordering::Release);
        }
    }
}

/// Counts the objects that this process has loaded so far, the program among them.
fn libraries_loaded() -> u64 {
    unsafe extern "C" fn first(
        info: *mut libc::dl_phdr_info,
        _: usize,
        count: *mut c_void,
    ) -> c_int {
        // SAFETY: the C library gives a whole record, and `count` is the variable below.
        unsafe { *count.cast() = (*info).dlpi_adds };
        1
    }
    let mut count = 0u64;
    // SAFETY: `first` is called only before this returns.
    unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut count).cast()) };
    count
}
