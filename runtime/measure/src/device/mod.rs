//! Runs kernels through OpenCL or CUDA. Both libraries are loaded at run time.

mod cuda;
mod description;
pub(crate) mod driver;
mod opencl;
mod ptx;

pub use cuda::Cuda;
pub use description::Description;
pub use driver::Range;
pub use opencl::OpenCl;
pub use ptx::compile_to_ptx;

pub(crate) use driver::Operand;
pub(crate) use ptx::as_cuda;

use crate::suite::{Kernel, Workload};
use anyhow::{Context, Result};
use std::time::Duration;

pub trait Device {
    fn name(&self) -> &str;

    /// Compiles the kernel and writes its buffers. It refuses a pair that fails
    /// [`Workload::check_bounds`].
    fn load<'a>(&'a self, kernel: &Kernel, workload: &Workload) -> Result<Box<dyn Loaded + 'a>>;
}

/// A kernel with its arguments in place.
pub trait Loaded {
    /// Runs it to its end, and returns the time on the device's clock.
    fn launch(&mut self) -> Result<Duration>;

    /// Fills `words`, which is as long as that argument's buffer.
    fn read(&mut self, argument: usize, words: &mut [u32]) -> Result<()>;

    /// The first launch. Later ones may add to its results.
    fn launch_checked(&mut self, kernel: &Kernel, workload: &Workload) -> Result<Duration> {
        let time = self.launch().with_context(|| format!("cannot run {}", kernel.name))?;
        let checked = workload.check(|argument, words| self.read(argument, words));
        checked.with_context(|| format!("{} gave a wrong result", kernel.name))?;
        Ok(time)
    }
}

impl Kernel {
    /// Writes the inputs, launches once, reads the results and checks them.
    /// Returns the kernel's own time.
    pub fn run(&self, device: &dyn Device, scale: f64) -> Result<Duration> {
        let workload = self.workload(scale)?;
        device.load(self, &workload)?.launch_checked(self, &workload)
    }
}
