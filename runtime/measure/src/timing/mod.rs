//! Bundled and generated kernels alike, at any size, and a stopwatch for each device.
//!
//! ```no_run
//! use devmap_measure::timing::{Data, Stopwatch, TimedKernel};
//!
//! let (mut stopwatch, mut data) = (Stopwatch::opencl(&crate::opencl::select("0")?)?, Data::new());
//! for kernel in TimedKernel::generated(0, 0) {
//!     let launch = kernel.launch(1e6, &mut data, 100_000)?;
//!     println!("{}: {:?}", kernel.name(), stopwatch.time(&launch, &mut |times| times.len() < 3)?);
//! }
//! # anyhow::Ok(())
//! ```

mod data;
mod kernel;
mod launch;
mod stopwatch;

pub use data::Data;
pub use kernel::TimedKernel;
pub use launch::Launch;
pub use stopwatch::{Stopwatch, Timing};
