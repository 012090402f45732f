//! Checked calls into the CUDA driver's library.

use anyhow::{Result, bail, ensure};
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

pub type Handle = *mut c_void;
pub type Address = u64;

/// Calls a driver function whose parameters have the given types, and checks its status.
macro_rules! call {
    ($api:expr, $name:ident($($value:expr => $type:ty),*)) => {{
        let name = stringify!($name);
        let function = $api.0.get::<unsafe extern "C" fn($($type),*) -> c_int>(name.as_bytes());
        function.map_err(anyhow::Error::from).and_then(|f| $api.check(name, f($($value),*)))
    }};
}

pub(super) use call;

/// The library is never unloaded, as the driver keeps threads of its own.
#[derive(Clone, Copy)]
pub struct Api(pub &'static Library);

impl Api {
    pub fn check(&self, function: &str, status: c_int) -> Result<()> {
        type Name = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;
        if status == 0 {
            return Ok(());
        }
        let mut name = null();
        // SAFETY: the type is that of cuda.h, and the name is a static string or stays null.
        unsafe {
            self.0.get::<Name>(b"cuGetErrorName")?(status, &mut name);
            ensure!(!name.is_null(), "{function} failed with status {status}");
            bail!("{function} failed: {}", CStr::from_ptr(name).to_string_lossy())
        }
    }

    pub fn attribute(&self, device: c_int, which: c_int) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the types are those of cuda.h.
        unsafe {
            call!(self, cuDeviceGetAttribute(&mut value => *mut c_int, which => c_int, device => c_int))?;
        }
        Ok(value.try_into()?)
    }

    /// Loads PTX, and gives the module's handle.
    pub fn load(&self, ptx: &str) -> Result<Handle> {
        let (ptx, mut module) = (CString::new(ptx)?, null_mut());
        // SAFETY: the types are those of cuda.h, and the text outlives the call.
        unsafe {
            call!(self, cuModuleLoadData(&mut module => *mut Handle, ptx.as_ptr() => *const c_char))?;
        }
        Ok(module)
    }

    pub fn function(&self, module: Handle, name: &str) -> Result<Handle> {
        let (name, mut function) = (CString::new(name)?, null_mut());
        // SAFETY: the types are those of cuda.h, and the name outlives the call.
        unsafe {
            call!(self, cuModuleGetFunction(
                &mut function => *mut Handle, module => Handle, name.as_ptr() => *const c_char
            ))?;
        }
        Ok(function)
    }

    /// Puts a launch in the default stream.
    ///
    /// # Safety
    /// `parameters` must point to values that suit the kernel.
    pub unsafe fn enqueue(
        &self,
        function: Handle,
        grid: [c_uint; 3],
        block: [c_uint; 3],
        shared_bytes: c_uint,
        parameters: &mut [Handle],
    ) -> Result<()> {
        // SAFETY: the types are those of cuda.h, and the caller vouches for the parameters.
        unsafe {
            call!(self, cuLaunchKernel(
                function => Handle,
                grid[0] => c_uint, grid[1] => c_uint, grid[2] => c_uint,
                block[0] => c_uint, block[1] => c_uint, block[2] => c_uint,
                shared_bytes => c_uint, null_mut() => Handle,
                parameters.as_mut_ptr() => *mut Handle, null_mut() => *mut Handle
            ))
        }
    }
}
