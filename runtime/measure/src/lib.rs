//! Times kernels on OpenCL and CUDA devices: devmap's own, and those of a recorded program.
//!
//! ```no_run
//! use devmap_measure::{device::OpenCl, suite};
//!
//! let device = OpenCl::select("0")?;
//! for kernel in suite::KERNELS {
//!     let time = kernel.run(&device, 0.25)?;
//!     println!("{}: {} lines, {time:?}", kernel.name, kernel.source.lines().count());
//! }
//! # anyhow::Ok(())
//! ```

pub mod clang;
pub mod device;
mod generated;
pub mod opencl;
pub mod recording;
mod reference;
pub mod suite;
pub mod timing;
