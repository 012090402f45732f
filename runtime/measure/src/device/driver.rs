//! What OpenCL and CUDA have in common.

use crate::Range;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A launch, but for its kernel and its arguments.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Dispatch {
    pub range: Range,
    /// Only OpenCL has a global offset, and only CUDA dynamic shared memory.
    pub offset: [u64; 3],
    pub shared_bytes: u64,
}

impl From<Range> for Dispatch {
    fn from(range: Range) -> Self {
        Self { range, offset: [0; 3], shared_bytes: 0 }
    }
}

/// An argument as a driver takes it.
pub enum Operand<'a, Buffer> {
    /// The kernel gets a pointer to the word at this index.
    Buffer(&'a Buffer, usize),
    Value(&'a [u8]),
    Local(usize),
}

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
        dispatch: &Dispatch,
        operands: &[Operand<Self::Buffer>],
        is_queued: bool,
    ) -> Result<Duration>;
}
