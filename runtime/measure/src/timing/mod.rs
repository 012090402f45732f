//! Bundled and generated kernels alike, at any size, and a stopwatch for each device.

mod data;
mod kernel;
mod launch;
mod stopwatch;

pub use data::Data;
pub use kernel::TimedKernel;
pub use launch::PreparedLaunch;
pub use stopwatch::{Fault, Stopwatch, Timing};
