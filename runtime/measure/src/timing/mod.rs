//! Bundled and generated kernels alike, at any size, and a stopwatch for each device. A user's
//! kernel runs as a [`Job`].

mod data;
mod job;
mod kernel;
mod launch;
mod stopwatch;

pub use data::Data;
pub use job::{BufferPlan, Code, Fill, Input, Job, Measured};
pub use kernel::TimedKernel;
pub use launch::PreparedLaunch;
pub use stopwatch::{Fault, Stopwatch, Timing};
