//! The two devices of a recording.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The part that a device plays, whatever its real type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Side {
    Cpu,
    Gpu,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Cpu, Self::Gpu];
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Cpu { "CPU" } else { "GPU" })
    }
}
