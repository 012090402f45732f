//! What a launch asks of any device.

use crate::gpu::Grid;
use crate::program::Slot;
use crate::{Buffer, Counts, Formula, Map, Number, Pattern, Traffic};

#[derive(Debug, Clone, PartialEq)]
pub struct Demand<N = f64> {
    pub counts: Counts<N>,
    /// The work-items in a work-group, or 0 where the driver chooses.
    pub group_size: N,
    /// The bytes of local memory that each work-group takes.
    pub local_bytes: N,
    /// These are in the order of the formula's buffers.
    pub buffers: Vec<BufferBytes<N>>,
    pub streams: Vec<Stream<N>>,
    /// A GPU is timed by this. It is `None` where only the counts were asked for.
    pub grid: Option<Grid<N>>,
    /// True if no count is a guess.
    pub is_exact: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct BufferBytes<N = f64> {
    pub read: N,
    pub written: N,
    /// `written` is an upper bound, and this a lower one.
    pub least_written: N,
    /// The kernel may reach any of this many bytes, so all are moved. It is 0 for most buffers.
    pub whole: N,
    pub map: Option<Map<N>>,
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

    /// The bytes that a device must be sent. A part that is not overwritten must be kept.
    pub fn sent(&self) -> N {
        if let Some(map) = self.map {
            return self.mapped(map, map.is_sent);
        }
        let kept = self.written.if_positive(self.whole - self.written, 0.0.into());
        self.whole.if_positive((self.read + kept).if_positive(self.whole, 0.0.into()), self.read)
    }

    pub fn fetched(&self) -> N {
        if let Some(map) = self.map {
            return self.mapped(map, map.is_fetched);
        }
        self.whole.if_positive(self.written.if_positive(self.whole, 0.0.into()), self.written)
    }

    fn mapped(&self, map: Map<N>, is_copied: bool) -> N {
        let bytes = || map.bytes.unwrap_or_else(|| self.reached().max(self.whole));
        if is_copied { bytes() } else { 0.0.into() }
    }

    /// Applies the size that the host knows the buffer to have.
    pub fn confine(&mut self, size: N, is_reached_anywhere: bool) {
        let whole = if is_reached_anywhere { size } else { self.whole };
        let map = self.map.map(|map| Map { bytes: map.bytes.or(Some(size)), ..map });
        *self = Self {
            read: self.read.min(size),
            written: self.written.min(size),
            whole,
            map,
            ..*self
        };
    }
}

impl<N: Number> Demand<N> {
    /// `results` are those of the formula's steps at a launch.
    pub fn of(formula: &Formula, results: &[N], group_size: N) -> Self {
        let count = |slot: Slot| results[slot.index()].to_count();
        let counts = Counts::from_fn(|which| count(formula.counts[which]).named(which.name()));
        let bytes = |Buffer {
                         name,
                         read_bytes,
                         written_bytes,
                         least_written_bytes,
                         span,
                         map,
                         ..
                     }: &Buffer| BufferBytes {
            read: count(*read_bytes).named(format_args!("read_of_{name}")),
            written: count(*written_bytes).named(format_args!("written_of_{name}")),
            least_written: least_written_bytes.map_or(0.0.into(), count),
            whole: span.map_or(0.0.into(), |it| count(it).named(format_args!("span_of_{name}"))),
            map: map.map(|Map { is_sent, is_fetched, bytes }| Map {
                is_sent,
                is_fetched,
                bytes: bytes.map(count),
            }),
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
        let local_bytes = N::from(formula.declared_local_bytes as f64);
        let is_exact = formula.is_exact();
        Self { counts, group_size, local_bytes, buffers, streams, grid: None, is_exact }
    }

    /// The bytes that the launch reaches in all its buffers.
    pub fn footprint(&self) -> N {
        N::sum(self.buffers.iter().map(BufferBytes::reached))
    }
}
