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
    /// AMD's driver names the architecture in `name`, and the product here. Older files lack the
    /// fields from this one on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
    /// The architecture is a name such as `sm_86` or `gfx1100`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub architecture: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_work_group: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_bytes: Option<u64>,
}

impl Description {
    pub fn of_opencl(device: &Device, host_clock: bool) -> Result<Self> {
        let handle = device.handle;
        // OpenCL 2.0 deprecated this query, and offers no other.
        let is_unified = handle.host_unified_memory().unwrap_or(false);
        let capability = handle
            .compute_capability_major_nv()
            .ok()
            .zip(handle.compute_capability_minor_nv().ok());
        let amd = device.name.split(':').next().filter(|name| name.starts_with("gfx"));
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
            board: handle.board_name_amd().ok().filter(|name| !name.is_empty()),
            architecture: (capability.map(|(major, minor)| format!("sm_{major}{minor}")))
                .or(amd.map(str::to_owned)),
            max_work_group: Some(handle.max_work_group_size()? as u64),
            local_bytes: Some(handle.local_mem_size()?),
        })
    }
}
