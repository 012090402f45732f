//! One launch, with its data and what it must give.

use super::data::{Data, indices};
use crate::generated::{Generated, Role};
use crate::reference::{Reference, evaluate};
use crate::suite::{Kernel, Workload};
use crate::{Argument, Range};
use anyhow::{Context, Result};
use std::borrow::Cow;

/// With no more data than this, every index of a generated kernel fits an `int`.
const MOST_BYTES: usize = 1 << 31;

/// A launch with its data. Only a kernel can make one, and nothing can change it, so the kernel
/// stays within its buffers.
pub struct PreparedLaunch<'a> {
    pub(super) name: &'a str,
    pub(super) source: &'a str,
    range: Range,
    integers: Vec<(&'a str, u32)>,
    pub(super) outputs: Vec<usize>,
    contents: Contents<'a>,
}

enum Contents<'a> {
    Bundled(Workload),
    Generated(Vec<Argument<Cow<'a, [u32]>>>, Reference),
}

impl<'a> PreparedLaunch<'a> {
    pub fn bundled(kernel: &Kernel, scale: f64) -> Result<Self> {
        let (workload, name, source) = (kernel.workload(scale)?, kernel.name(), kernel.source());
        let signature = source.split_once("__kernel").and_then(|(_, rest)| rest.split_once(')'));
        let parameters = signature.context("the source has no kernel")?.0.split(',');
        let integer = |(parameter, argument): (&'a str, &Argument)| match argument {
            Argument::Scalar(word) => Some((parameter.trim().strip_prefix("int ")?, *word)),
            Argument::Buffer(_) => None,
        };
        Ok(Self {
            name,
            source,
            range: workload.range,
            integers: parameters.zip(&workload.arguments).filter_map(integer).collect(),
            outputs: workload.outputs().collect(),
            contents: Contents::Bundled(workload),
        })
    }

    pub(super) fn generated(
        kernel: &'a Generated,
        work: f64,
        data: &'a mut Data,
        steps: u64,
    ) -> Result<Self> {
        let integers = kernel.integers_within(work, MOST_BYTES)?;
        for (at, buffer) in kernel.buffers.iter().enumerate() {
            data.reserve(at, buffer.words(&integers)?);
        }
        let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
        for (at, buffer) in kernel.buffers.iter().enumerate() {
            let words = buffer.words(&integers)?;
            outputs.extend((buffer.role == Role::Output).then_some(at));
            arguments.push(Argument::Buffer(match &buffer.role {
                Role::Indices { below, are_near } => {
                    indices(words, evaluate(below, &integers)?, *are_near).into()
                }
                _ => data.buffer(at, words).into(),
            }));
        }
        let floats = kernel.floats.iter().map(|float| float.to_bits());
        arguments
            .extend(floats.chain(integers.iter().map(|(_, value)| *value)).map(Argument::Scalar));
        let (name, source, range) = (&kernel.name, &kernel.source, kernel.sizes.range(&integers)?);
        let borrowed = Vec::from_iter(arguments.iter().map(Argument::borrowed));
        let reference = Reference::compute(source, &range, &borrowed, steps)
            .with_context(|| format!("the host cannot run {name}"))?;
        let contents = Contents::Generated(arguments, reference);
        Ok(Self { name, source, range, integers, outputs, contents })
    }

    pub fn source(&self) -> &str {
        self.source
    }

    pub fn range(&self) -> Range {
        self.range
    }

    /// `-D` flags that turn a bundled kernel's loop bounds into constants, for static analysis.
    pub fn defines(&self) -> &[String] {
        match &self.contents {
            Contents::Bundled(workload) => &workload.defines,
            Contents::Generated(..) => &[],
        }
    }

    /// The integer scalars, by their names in the source.
    pub fn integers(&self) -> &[(&'a str, u32)] {
        &self.integers
    }

    /// Counts the bytes of writing every buffer, and of reading the outputs.
    pub fn transfer(&self) -> usize {
        let arguments = self.arguments();
        let moved = arguments.iter().chain(self.outputs.iter().map(|&at| &arguments[at]));
        moved.filter_map(|argument| argument.buffer()).map(size_of_val).sum()
    }

    /// The size of all buffers.
    pub fn bytes(&self) -> usize {
        self.arguments().into_iter().filter_map(Argument::buffer).map(size_of_val).sum()
    }

    /// True if any result is known. The interpreter may have run out of steps before the first.
    pub fn is_checked(&self) -> bool {
        !matches!(&self.contents, Contents::Generated(_, reference) if reference.is_empty())
    }

    pub(super) fn arguments(&self) -> Vec<Argument<&[u32]>> {
        match &self.contents {
            Contents::Generated(arguments, _) => arguments.iter().map(Argument::borrowed).collect(),
            Contents::Bundled(workload) => {
                workload.arguments.iter().map(Argument::borrowed).collect()
            }
        }
    }

    pub(super) fn check(&self, argument: usize, words: &[u32]) -> Result<()> {
        match &self.contents {
            Contents::Bundled(workload) => workload.check_output(argument, words),
            Contents::Generated(_, reference) => reference.check(argument, words),
        }
    }
}
