//! What a device cannot run at all.

use serde::Serialize;

/// `None` means that no limit is known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Limits {
    pub memory_bytes: Option<f64>,
    /// The most work-items in a work-group.
    pub work_group_size: Option<u64>,
    /// The most local memory that one work-group can have.
    pub local_bytes: Option<u64>,
    pub doubles: Doubles,
}

/// What is known of a device's double precision. Unless it is `Rated`, the device's rate for
/// doubles is only a placeholder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Doubles {
    Rated,
    /// The device has none.
    Absent,
    /// Nothing gave the rate, which among GPUs is anything up to that of floats.
    #[default]
    Unknown,
}
