//! What `devmap advise` reports. Times are in seconds.

use devmap_machine::Bound;
use devmap_model::{Device, PerDevice};
use serde::Serialize;

pub const ADVICE_FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize)]
pub struct Advice {
    pub format: u32,
    /// The machine's name, as `NAME@DIGEST`.
    pub machine: String,
    pub device_names: PerDevice<String>,
    /// The device that the program ran on.
    pub measured_on: String,
    /// The faster device for the program as it is, or `None` if its runs do not tell.
    pub device: Option<Device>,
    /// The time of all its launches and transfers, without the host's own work.
    pub seconds: PerDevice<f64>,
    /// Why a device cannot run the program. Its times are then as if it could.
    pub obstacles: PerDevice<Option<String>>,
    /// The kernels are in the order of their first launches.
    pub kernels: Vec<KernelAdvice>,
    pub transfers: Transfers,
    /// There is none where the program has too many commands to plan.
    pub split: Option<Split>,
    /// Kernels whose times are left out.
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

/// All launches of the kernels of one name.
#[derive(Debug, Clone, Serialize)]
pub struct KernelAdvice {
    pub name: String,
    /// The launches that the advice's device would get.
    pub launches: u64,
    /// A program that tunes itself to the device gives each its own number.
    pub device_launches: PerDevice<u64>,
    /// The launches' time with their dispatch, and without transfers.
    pub seconds: PerDevice<f64>,
    pub bound: PerDevice<Bound>,
    /// True if no count is a guess.
    pub exact: bool,
    /// What its formulas take for granted.
    pub assumptions: Vec<String>,
    /// The time by the clock of the device that it ran on.
    pub measured_seconds: f64,
    /// Its launches on each device in the best split.
    pub split: Option<PerDevice<u64>>,
}

/// The transfers, copies and fills that the program makes itself.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Transfers {
    pub to_device: CopyTotals,
    pub to_host: CopyTotals,
    pub within_device: CopyTotals,
    /// Those of memory that no kernel uses. They are the host's own work, and are not timed.
    pub within_host: CopyTotals,
    pub seconds: PerDevice<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct CopyTotals {
    pub count: u64,
    pub bytes: u64,
}

impl CopyTotals {
    pub(super) fn add(&mut self, bytes: u64) {
        *self = Self { count: self.count + 1, bytes: self.bytes.saturating_add(bytes) };
    }
}

/// The least time that the program takes if each launch may have its own device.
#[derive(Debug, Clone, Serialize)]
pub struct Split {
    pub seconds: f64,
    /// The part of that for transfers, and for moves between the devices.
    pub transfer_seconds: f64,
    pub launches: PerDevice<u64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    pub name: String,
    pub launches: u64,
    pub measured_seconds: f64,
    pub reason: String,
}
