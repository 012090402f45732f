//! What a launch asks of any device.

use crate::program::{Evaluator, Slot};
use crate::{Buffer, Counts, Formula, Number, Pattern, Traffic};

#[derive(Debug, Clone, PartialEq)]
pub struct Demand<N = f64> {
    pub counts: Counts<N>,
    /// The work-items in a work-group, or 0 where the driver chooses.
    pub group_size: N,
    /// These are in the order of the formula's buffers.
    pub buffers: Vec<BufferBytes<N>>,
    pub streams: Vec<Stream<N>>,
    /// True if no count is a guess.
    pub is_exact: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BufferBytes<N = f64> {
    pub read: N,
    pub written: N,
}

/// Accesses of one pattern, to memory of one size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stream<N = f64> {
    pub pattern: Pattern,
    pub accesses: N,
    pub bytes_reached: N,
}

impl<N: Number> BufferBytes<N> {
    pub fn reached(&self) -> N {
        self.read.max(self.written)
    }
}

impl<N: Number> Demand<N> {
    /// Runs the formula at the launch that `evaluator` stands for.
    pub fn of(
        formula: &Formula,
        evaluator: &mut impl Evaluator<Number = N>,
        group_size: N,
    ) -> Self {
        let results = formula.steps.run(evaluator);
        let count = |slot: Slot| results[slot.index()].to_count();
        let counts = Counts::from_fn(|which| count(formula.counts[which]).named(which.name()));
        let bytes = |Buffer { name, read_bytes, written_bytes, .. }: &Buffer| BufferBytes {
            read: count(*read_bytes).named(format_args!("read_of_{name}")),
            written: count(*written_bytes).named(format_args!("written_of_{name}")),
        };
        let buffers = Vec::from_iter(formula.buffers.iter().map(bytes));
        let stream = |&Traffic { buffer, pattern, accesses }: &Traffic| {
            let name = buffer.map_or("other", |at| &formula.buffers[at as usize].name);
            Stream {
                pattern,
                accesses: count(accesses).named(format_args!("accesses_to_{name}")),
                bytes_reached: buffer.map_or(0.0.into(), |at| buffers[at as usize].reached()),
            }
        };
        let streams = formula.traffic.iter().map(stream).collect();
        Self { counts, group_size, buffers, streams, is_exact: formula.is_exact() }
    }

    /// The bytes that the launch reaches in all its buffers.
    pub fn footprint(&self) -> N {
        N::sum(self.buffers.iter().map(BufferBytes::reached))
    }
}
