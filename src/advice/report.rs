//! What `devmap advise` reports. Times are in seconds.

use devmap_machine::Bound;
use devmap_runtime::Device;
use serde::Serialize;

pub const ADVICE_FORMAT: u32 = 1;

/// A value for each device.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Pair<T> {
    pub cpu: T,
    pub gpu: T,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Advice {
    pub format: u32,
    /// `NAME@DIGEST`
    pub machine: String,
    pub device_names: Pair<String>,
    /// The device that the program ran on.
    pub measured_on: String,
    /// The faster for the program as it is.
    pub device: Device,
    /// Of all its launches and transfers, without the host's own work.
    pub seconds: Pair<f64>,
    /// In the order of their first launches.
    pub kernels: Vec<KernelAdvice>,
    pub transfers: Transfers,
    /// `None` where the program has too many commands to plan.
    pub split: Option<Split>,
    /// Kernels whose times are left out.
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

/// All launches of the kernels of one name.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct KernelAdvice {
    pub name: String,
    pub launches: u64,
    /// With their dispatch, and without transfers.
    pub seconds: Pair<f64>,
    pub bound: Pair<Bound>,
    /// Whether the counts are.
    pub exact: bool,
    /// What its formulas take for granted.
    pub assumptions: Vec<String>,
    /// By the clock of the device that it ran on.
    pub measured_seconds: f64,
    /// Its launches on each device in the best split.
    pub split: Option<Pair<u64>>,
}

/// Those that the program makes itself.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Transfers {
    pub to_device: Copies,
    pub to_host: Copies,
    pub seconds: Pair<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Copies {
    pub count: u64,
    pub bytes: u64,
}

/// The least time that the program takes if each launch may have its own device.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Split {
    pub seconds: f64,
    /// The part of that for transfers, and for moves between the devices.
    pub transfer_seconds: f64,
    pub launches: Pair<u64>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    pub name: String,
    pub launches: u64,
    pub measured_seconds: f64,
    pub reason: String,
}

impl<T> From<[T; 2]> for Pair<T> {
    fn from([cpu, gpu]: [T; 2]) -> Self {
        Self { cpu, gpu }
    }
}

impl<T: Copy> Pair<T> {
    pub fn both(&self) -> [T; 2] {
        [self.cpu, self.gpu]
    }
}

impl<T: std::ops::AddAssign> Pair<T> {
    pub(crate) fn add(&mut self, [cpu, gpu]: [T; 2]) {
        self.cpu += cpu;
        self.gpu += gpu;
    }
}
