//! What a device says of itself.

use crate::opencl::{Device, Kind};
use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    /// It is `CPU`, `GPU`, `ACCELERATOR` or `OTHER`.
    #[serde(rename = "type")]
    pub kind: String,
    pub platform: String,
    pub driver: String,
    pub compute_units: u32,
    pub clock_mhz: u32,
    /// The cache of global memory. OpenCL drivers differ in which level they state.
    pub cache_bytes: u64,
    pub memory_bytes: u64,
    /// True if it is a CPU, or its memory is unified with the host's.
    pub shares_host_memory: bool,
    pub has_doubles: bool,
    /// True if its own clock does not work, so that its times are the host's.
    pub host_clock: bool,
}

impl Description {
    pub fn of_opencl(device: &Device, host_clock: bool) -> Result<Self> {
        let handle = device.handle;
        // OpenCL 2.0 deprecated this query, and offers no other.
        let is_unified = handle.host_unified_memory().unwrap_or(false);
        Ok(Self {
            name: device.name.clone(),
            kind: device.kind.to_string(),
            platform: device.platform.clone(),
            driver: device.driver.clone(),
            compute_units: device.compute_units,
            clock_mhz: handle.max_clock_frequency()?,
            cache_bytes: handle.global_mem_cache_size()?,
            memory_bytes: device.memory_bytes,
            shares_host_memory: device.kind == Kind::Cpu || is_unified,
            has_doubles: handle.extensions()?.contains("cl_khr_fp64"),
            host_clock,
        })
    }
}
