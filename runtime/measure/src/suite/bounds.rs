//! What keeps a bundled kernel within its buffers. A caller can change the public fields of a
//! kernel and of a workload, so a device compares them with this private record first.

use super::{Argument, Kernel, Workload};
use anyhow::{Context, Result, ensure};

/// A kernel as it is bundled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Program {
    pub name: &'static str,
    pub source: &'static str,
}

pub(super) struct Bounds {
    program: Program,
    sizes: Sizes,
}

/// A buffer of indices into another one.
pub(super) struct Indices {
    pub argument: usize,
    pub below: usize,
}

#[derive(PartialEq)]
struct Sizes {
    items: usize,
    group: usize,
    rows: Option<usize>,
    arguments: Vec<Size>,
}

#[derive(PartialEq)]
enum Size {
    Buffer(usize),
    /// Most scalars are a buffer's length, so none may change.
    Scalar(u32),
}

impl Sizes {
    fn of(workload: &Workload) -> Self {
        let size = |argument: &Argument| match argument {
            Argument::Buffer(words) => Size::Buffer(words.len()),
            Argument::Scalar(word) => Size::Scalar(*word),
        };
        let Workload { items, group, rows, .. } = *workload;
        Self { items, group, rows, arguments: workload.arguments.iter().map(size).collect() }
    }
}

impl Workload {
    pub(super) fn made_for(mut self, program: Program) -> Self {
        self.bounds = Some(Bounds { program, sizes: Sizes::of(&self) });
        self
    }

    /// Succeeds only where `kernel` is sure to stay within the buffers: this workload was made for
    /// it, and only data has changed since.
    pub fn check_bounds(&self, kernel: &Kernel) -> Result<()> {
        let Bounds { program, sizes } =
            self.bounds.as_ref().context("the workload has no kernel")?;
        let name = program.name;
        ensure!(kernel.name == name, "the workload was made for {name}, not {}", kernel.name);
        ensure!(kernel.source == program.source, "the source of {name} has been changed");
        ensure!(
            Sizes::of(self) == *sizes,
            "a size or scalar of {name}'s workload has been changed"
        );
        for &Indices { argument, below } in &self.indices {
            let is_inside = self.words(argument).iter().all(|&index| (index as usize) < below);
            ensure!(is_inside, "argument {argument} of {name} must hold indices below {below}");
        }
        Ok(())
    }
}
