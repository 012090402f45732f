//! Which of a run's memory is on the device, and which parts of it move together.
//!
//! Memory is on the device if a kernel takes it, or if the device copies it and it was not made to
//! lie in the host's memory. Views that overlap are one buffer, and others are apart, even where
//! they are sub-buffers of one object. All other memory stays on the host.

use devmap_measure::recording::protocol::{Id, Memory};
use devmap_measure::recording::trace::{Command, Trace};
use devmap_runtime::{Access, Buffer};

pub(super) struct Buffers {
    /// They are sorted, and none overlaps another.
    spans: Vec<Span>,
    /// The same, as the planner takes them.
    pub list: Vec<Buffer>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    id: Id,
    start: u64,
    end: u64,
}

impl From<Memory> for Span {
    fn from(Memory { id, offset, bytes, .. }: Memory) -> Self {
        Self { id, start: offset, end: offset.saturating_add(bytes.max(1)) }
    }
}

impl Buffers {
    pub fn of(trace: &Trace) -> devmap_files::Result<Self> {
        let mut spans = Vec::new();
        let mut add = |memory: Memory| {
            // A loop names the same few again and again.
            if spans.len() == spans.capacity() {
                merge(&mut spans);
                spans.reserve(spans.len());
            }
            spans.push(memory.into());
        };
        trace.replay(|command| match command {
            Command::Prepare(launch) => launch.memory().for_each(&mut add),
            Command::Copy { from, to, .. } => {
                [from, to].into_iter().filter(|memory| !memory.is_on_host).for_each(&mut add);
            }
            _ => {}
        })?;
        merge(&mut spans);
        spans.shrink_to_fit();
        let buffer = |span: &Span| Buffer { bytes: span.end - span.start, ..Buffer::default() };
        Ok(Self { list: spans.iter().map(buffer).collect(), spans })
    }

    /// Frees the rest, before the planner needs the room.
    pub fn into_list(self) -> Vec<Buffer> {
        self.list
    }

    /// The indices of the buffers that share bytes with this memory. It has none on the host.
    pub fn overlapping(&self, memory: Memory) -> std::ops::Range<usize> {
        let Span { id, start, end } = memory.into();
        let first = self.spans.partition_point(|span| (span.id, span.end) <= (id, start));
        first..self.spans.partition_point(|span| (span.id, span.start) < (id, end))
    }

    pub fn reading(&self, memory: Memory) -> impl Iterator<Item = (usize, Access)> {
        self.overlapping(memory).map(|index| (index, Access::Read))
    }

    /// `bytes` of the memory are written, which is less than all for a rectangle.
    pub fn writing(&self, memory: Memory, bytes: u64) -> impl Iterator<Item = (usize, Access)> {
        let written = Span::from(memory);
        self.overlapping(memory).map(move |index| {
            let Span { start, end, .. } = self.spans[index];
            let is_whole = bytes >= memory.bytes && written.start <= start && end <= written.end;
            (index, if is_whole { Access::Overwrite } else { Access::Update })
        })
    }
}

fn merge(spans: &mut Vec<Span>) {
    spans.sort_unstable();
    spans.dedup_by(|next, kept| {
        let overlaps = next.id == kept.id && next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
}
