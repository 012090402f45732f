//! One launch, with its data and what it must give.

use super::data::{Data, indices};
use crate::device::{Operand, Range};
use crate::generated::{Generated, Role};
use crate::reference::{Reference, evaluate};
use crate::suite::{Argument, Kernel, Workload};
use anyhow::{Context, Result};
use std::borrow::Cow;

/// Every index of a generated kernel fits an `int` within this.
const MOST_BYTES: usize = 1 << 31;

/// Only a kernel makes one, and nothing can change it, so it stays within its buffers.
pub struct Launch<'a> {
    pub(super) name: &'a str,
    pub(super) source: &'a str,
    range: Range,
    integers: Vec<(&'a str, u32)>,
    pub(super) outputs: Vec<usize>,
    contents: Contents<'a>,
}

enum Contents<'a> {
    Bundled(Workload),
    Generated(Vec<Operand<Cow<'a, [u32]>>>, Reference),
}

impl<'a> Launch<'a> {
    pub(super) fn bundled(kernel: &Kernel, scale: f64) -> Result<Self> {
        let (workload, Kernel { name, source, .. }) = (kernel.workload(scale)?, *kernel);
        let signature = source.split_once("__kernel").and_then(|(_, rest)| rest.split_once(')'));
        let parameters = signature.context("the source has no kernel")?.0.split(',');
        let integer = |(parameter, argument): (&'a str, &Argument)| match argument {
            Argument::Scalar(word) => Some((parameter.trim().strip_prefix("int ")?, *word)),
            Argument::Buffer(_) => None,
        };
        Ok(Self {
            name,
            source,
            range: Range::of(&workload),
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
        let (mut operands, mut outputs) = (Vec::new(), Vec::new());
        for (at, buffer) in kernel.buffers.iter().enumerate() {
            let words = buffer.words(&integers)?;
            outputs.extend((buffer.role == Role::Output).then_some(at));
            operands.push(Operand::Buffer(match &buffer.role {
                Role::Indices { below, are_near } => {
                    indices(words, evaluate(below, &integers)?, *are_near).into()
                }
                _ => data.buffer(at, words).into(),
            }));
        }
        let floats = kernel.floats.iter().map(|float| float.to_bits());
        operands
            .extend(floats.chain(integers.iter().map(|(_, value)| *value)).map(Operand::Scalar));
        let (name, source, range) = (&kernel.name, &kernel.source, kernel.sizes.range(&integers)?);
        let reference = Reference::compute(source, &range, &borrow(&operands), steps)
            .with_context(|| format!("the host cannot run {name}"))?;
        let contents = Contents::Generated(operands, reference);
        Ok(Self { name, source, range, integers, outputs, contents })
    }

    pub fn range(&self) -> Range {
        self.range
    }

    /// The integer scalars, by their names in the source.
    pub fn integers(&self) -> &[(&'a str, u32)] {
        &self.integers
    }

    /// The bytes of writing every buffer, and of reading the outputs.
    pub fn transfer(&self) -> usize {
        let operands = self.operands();
        let moved = operands.iter().chain(self.outputs.iter().map(|&at| &operands[at]));
        moved.filter_map(|operand| operand.buffer()).map(size_of_val).sum()
    }

    /// The size of all buffers.
    pub fn bytes(&self) -> usize {
        self.operands().into_iter().filter_map(Operand::buffer).map(size_of_val).sum()
    }

    /// Whether any result is known. The steps may not have sufficed.
    pub fn is_checked(&self) -> bool {
        !matches!(&self.contents, Contents::Generated(_, reference) if reference.is_empty())
    }

    pub(super) fn operands(&self) -> Vec<Operand<&[u32]>> {
        match &self.contents {
            Contents::Generated(operands, _) => borrow(operands),
            Contents::Bundled(workload) => {
                Vec::from_iter(workload.arguments.iter().map(|argument| match argument {
                    Argument::Buffer(words) => Operand::Buffer(words.as_slice()),
                    Argument::Scalar(word) => Operand::Scalar(*word),
                }))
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

fn borrow<'a>(operands: &'a [Operand<Cow<[u32]>>]) -> Vec<Operand<&'a [u32]>> {
    Vec::from_iter(operands.iter().map(|operand| match operand {
        Operand::Buffer(words) => Operand::Buffer(&**words),
        Operand::Scalar(word) => Operand::Scalar(*word),
    }))
}
