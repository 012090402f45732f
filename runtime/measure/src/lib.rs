//! Times kernels on OpenCL and CUDA devices: devmap's own, and those of a recorded program.

mod argument;
pub mod clang;
pub mod device;
mod generated;
pub mod opencl;
mod range;
pub mod recording;
mod reference;
pub mod suite;
pub mod timing;

pub use argument::Argument;
pub use range::Range;
