//! What OpenCL and CUDA have in common.

use crate::{Argument, Range};
use anyhow::Result;
use std::time::Duration;

/// Each command runs to its end, and gives its time. Transfers start at the buffer's start.
pub trait Driver {
    type Function;
    type Buffer;

    /// Gives the named kernels of one source.
    fn compile(&self, names: &[&str], source: &str) -> Result<Vec<Self::Function>>;
    fn allocate(&self, words: usize) -> Result<Self::Buffer>;
    fn write(&self, buffer: &mut Self::Buffer, words: &[u32]) -> Result<Duration>;
    fn read(&self, buffer: &Self::Buffer, words: &mut [u32]) -> Result<Duration>;

    /// With `is_queued`, none of the host's latency is in the time, but the host may wait longer.
    ///
    /// # Safety
    /// The arguments must suit the kernel's parameters, and it must stay within their buffers.
    unsafe fn launch(
        &self,
        function: &Self::Function,
        range: &Range,
        arguments: &[Argument<&Self::Buffer>],
        is_queued: bool,
    ) -> Result<Duration>;
}
