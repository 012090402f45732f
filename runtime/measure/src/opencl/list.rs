//! Lists OpenCL devices.

use opencl3::device::{
    CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};
use serde::Serialize;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::sync::{Mutex, OnceLock};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot load libOpenCL.so.1; install an OpenCL loader (Debian: ocl-icd-libopencl1) \
         and a driver for your device"
    )]
    NoLoader,
    #[error("there is no OpenCL device; install a driver (for the CPU, Debian: pocl-opencl-icd)")]
    NoDevices,
    #[error("no OpenCL device is '{wanted}'; give an index or part of a name from:{devices}")]
    NoMatch { wanted: String, devices: String },
    #[error("'{wanted}' names several OpenCL devices; give the index of one:{devices}")]
    Ambiguous { wanted: String, devices: String },
    #[error("cannot list OpenCL devices: {0}")]
    Driver(String),
}

impl From<ClError> for Error {
    fn from(error: ClError) -> Self {
        match error.0 {
            DLOPEN_RUNTIME_LOAD_FAILED => Self::NoLoader,
            _ => Self::Driver(error.to_string()),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Kind {
    Cpu,
    Gpu,
    Accelerator,
    Other,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
            Self::Accelerator => "ACCELERATOR",
            Self::Other => "OTHER",
        })
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Device {
    /// The position among the devices of all platforms, in enumeration order.
    pub index: usize,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub platform: String,
    pub driver: String,
    pub compute_units: u32,
    pub memory_bytes: u64,
    #[serde(skip)]
    pub handle: opencl3::device::Device,
}

/// Gives `OPENCL_LAYERS` as the user set it. ocl-icd cuts the variable short when it lists the
/// devices.
pub fn user_layers() -> Option<&'static OsStr> {
    static LAYERS: OnceLock<Option<OsString>> = OnceLock::new();
    LAYERS.get_or_init(|| std::env::var_os("OPENCL_LAYERS")).as_deref()
}

/// Lists every device of every platform. The list is empty if there is a loader but no driver.
pub fn devices() -> Result<Vec<Device>, Error> {
    // While PoCL sets itself up for one thread, it tells any other that it has no devices.
    static LISTING: Mutex<()> = Mutex::new(());
    let _alone = LISTING.lock();
    user_layers();
    let platforms = match get_platforms() {
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        platforms => platforms?,
    };
    let mut devices = Vec::new();
    for platform in platforms {
        // One broken driver must not hide the others' devices.
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            devices.push(describe(devices.len(), &platform, opencl3::device::Device::new(id))?);
        }
    }
    Ok(devices)
}

fn describe(
    index: usize,
    platform: &Platform,
    handle: opencl3::device::Device,
) -> Result<Device, ClError> {
    let kind = match handle.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => Kind::Gpu,
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => Kind::Cpu,
        bits if bits & CL_DEVICE_TYPE_ACCELERATOR != 0 => Kind::Accelerator,
        _ => Kind::Other,
    };
    Ok(Device {
        index,
        name: handle.name()?.trim().to_owned(),
        kind,
        platform: platform.name()?.trim().to_owned(),
        driver: handle.driver_version()?.trim().to_owned(),
        compute_units: handle.max_compute_units()?,
        memory_bytes: handle.global_mem_size()?,
        handle,
    })
}
