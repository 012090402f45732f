//! Finds this computer's GPUs, through either driver.

use super::{Cuda, Description};
use crate::opencl::Kind;
use anyhow::Result;

impl Description {
    /// Describes CUDA's first GPU, which is its fastest, and all of OpenCL's. An error is that of a driver
    /// which is installed and gives no answer.
    pub fn of_gpus() -> Vec<Result<Self>> {
        let cuda = Cuda::open(0).and_then(|device| device.describe());
        let is_installed = !cuda.as_ref().is_err_and(|cause| cause.is::<libloading::Error>());
        let mut gpus = Vec::from_iter(is_installed.then_some(cuda));
        match crate::opencl::devices() {
            Ok(all) => gpus.extend(
                all.iter().filter(|it| it.kind == Kind::Gpu).map(|it| Self::of_opencl(it, false)),
            ),
            Err(crate::opencl::Error::NoLoader) => {}
            Err(cause) => gpus.push(Err(cause.into())),
        }
        gpus
    }
}
