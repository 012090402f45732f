//! Holds the stream back while the host queues a launch between its two events. On an idle stream
//! the first event fires at once, and the time that the host then takes would count as the kernel's.

use super::api::{Address, Api, Handle, call};
use anyhow::Result;
use std::ffi::{c_int, c_uint};
use std::ptr::null_mut;

/// This is `CU_MEMHOSTALLOC_DEVICEMAP` in cuda.h.
const DEVICE_MAP: c_uint = 2;

pub struct Gate {
    api: Api,
    function: Handle,
    /// The flag is in the host's memory, where the device can read it.
    flag: *mut u32,
    address: Address,
}

impl Gate {
    pub fn new(api: Api) -> Result<Self> {
        let function = api.function(api.load(include_str!("gate.ptx"))?, "devmap_gate")?;
        let mut flag = null_mut();
        // SAFETY: the types are those of cuda.h, and each pointer is to a local of that type.
        unsafe {
            call!(api, cuMemHostAlloc(
                &mut flag => *mut *mut u32, size_of::<u32>() => usize, DEVICE_MAP => c_uint
            ))?;
            let mut gate = Self { api, function, flag, address: 0 };
            call!(api, cuMemHostGetDevicePointer_v2(
                &mut gate.address => *mut Address, flag => *mut u32, 0 => c_uint
            ))?;
            Ok(gate)
        }
    }

    /// Nothing that `enqueue` puts in the stream starts before it returns.
    pub fn hold(&self, enqueue: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut parameters = [std::ptr::from_ref(&self.address).cast_mut().cast()];
        // SAFETY: the flag lives as long as the gate, and its address is the kernel's one parameter.
        unsafe {
            self.flag.write_volatile(0);
            self.api.enqueue(self.function, [1; 3], [1; 3], 0, &mut parameters)?;
            let queued = enqueue();
            self.flag.write_volatile(1);
            queued
        }
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        // SAFETY: the type is that of cuda.h, and the memory is released once.
        unsafe { call!(self.api, cuMemFreeHost(self.flag => *mut u32)).ok() };
    }
}
