//! Runs kernels through OpenCL or CUDA. Both libraries are loaded at run time.

mod cuda;
mod description;
mod driver;
mod gpus;
mod opencl;
mod probe;
mod ptx;
mod target;

pub use description::Description;
pub use driver::Dispatch;
pub use ptx::{as_cuda, compile_to_ptx};
pub use target::Target;

pub(crate) use cuda::Cuda;
pub(crate) use driver::{Driver, Operand};
pub(crate) use opencl::OpenCl;
pub(crate) use probe::{has_sound_clock, macro_values};
