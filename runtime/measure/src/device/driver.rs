//! What OpenCL and CUDA have in common, and a bundled kernel loaded through either.

use super::Loaded;
use crate::suite::{Argument, Workload};
use anyhow::{Context, Result};
use std::time::Duration;

/// An NDRange, with 1 in unused dimensions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub dimensions: usize,
    pub global: [usize; 3],
    /// Without it, the driver chooses.
    pub local: Option<[usize; 3]>,
}

impl Range {
    pub(crate) fn line(items: usize, group: Option<usize>) -> Self {
        Self { dimensions: 1, global: [items, 1, 1], local: group.map(|group| [group, 1, 1]) }
    }

    pub fn of(&Workload { items, group, rows, .. }: &Workload) -> Self {
        let line = Self::line(items, Some(group));
        rows.map_or(line, |rows| Self { dimensions: 2, global: [items, rows, 1], ..line })
    }

    /// The global and the local size.
    pub fn sizes(&self) -> ([u64; 3], Option<[u64; 3]>) {
        let wide = |sizes: [usize; 3]| sizes.map(|size| size as u64);
        (wide(self.global), self.local.map(wide))
    }
}

/// A kernel's argument, with its buffer on the host or on a device.
#[derive(Clone, Copy)]
pub enum Operand<Buffer> {
    Buffer(Buffer),
    Scalar(u32),
}

impl<Buffer> Operand<Buffer> {
    pub fn buffer(self) -> Option<Buffer> {
        match self {
            Self::Buffer(buffer) => Some(buffer),
            Self::Scalar(_) => None,
        }
    }

    pub fn as_ref(&self) -> Operand<&Buffer> {
        match self {
            Self::Buffer(buffer) => Operand::Buffer(buffer),
            Self::Scalar(word) => Operand::Scalar(*word),
        }
    }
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

    /// # Safety
    /// The operands must suit the kernel's parameters, and it must stay within their buffers.
    unsafe fn launch(
        &self,
        function: &Self::Function,
        range: &Range,
        operands: &[Operand<&Self::Buffer>],
    ) -> Result<Duration>;

    /// As `launch`, but none of the host's latency is in the time. The host may wait longer for it.
    ///
    /// # Safety
    /// As for `launch`.
    unsafe fn launch_queued(
        &self,
        function: &Self::Function,
        range: &Range,
        operands: &[Operand<&Self::Buffer>],
    ) -> Result<Duration> {
        // SAFETY: the caller vouches for the operands.
        unsafe { self.launch(function, range, operands) }
    }
}

pub struct LoadedKernel<'a, D: Driver> {
    driver: &'a D,
    function: D::Function,
    range: Range,
    operands: Vec<Operand<D::Buffer>>,
    has_run: bool,
}

impl<'a, D: Driver> LoadedKernel<'a, D> {
    /// # Safety
    /// The workload must have passed [`Workload::check_bounds`] for this function's kernel.
    pub unsafe fn new(driver: &'a D, function: D::Function, workload: &Workload) -> Result<Self> {
        let upload = |argument: &Argument| match argument {
            Argument::Scalar(word) => Ok(Operand::Scalar(*word)),
            Argument::Buffer(words) => {
                let mut buffer = driver.allocate(words.len())?;
                driver.write(&mut buffer, words).map(|_| Operand::Buffer(buffer))
            }
        };
        let operands = workload.arguments.iter().map(upload).collect::<Result<_>>();
        let operands = operands.context("no room for a buffer; lower the scale")?;
        Ok(Self { driver, function, range: Range::of(workload), operands, has_run: false })
    }
}

impl<D: Driver> Loaded for LoadedKernel<'_, D> {
    fn launch(&mut self) -> Result<Duration> {
        let operands: Vec<_> = self.operands.iter().map(Operand::as_ref).collect();
        // The first launch may load the kernel, or be profiled. Either waits for the stream.
        let launch =
            if std::mem::replace(&mut self.has_run, true) { D::launch_queued } else { D::launch };
        // SAFETY: the workload's bounds were checked before `new`.
        unsafe { launch(self.driver, &self.function, &self.range, &operands) }
    }

    fn read(&mut self, argument: usize, words: &mut [u32]) -> Result<()> {
        let buffer = self.operands.get(argument).and_then(|operand| operand.as_ref().buffer());
        let buffer = buffer.with_context(|| format!("argument {argument} is not a buffer"))?;
        self.driver.read(buffer, words).map(drop)
    }
}
