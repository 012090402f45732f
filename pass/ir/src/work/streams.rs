//! Finds the part of each buffer that a kernel reaches.

use super::launch_values::NamedBuffer;
use super::places::Place;
use crate::body::NodeId;
use devmap_work::Direction;
use devmap_work::algebra::{Expr, Kind, Variables};
use devmap_work::domain::{Domain, Region, footprint};
use devmap_work::program::Parameter;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// This many streams have their regions worked out, which is tuned by judgement. For later ones,
/// each access counts as new bytes.
const MAX_STREAMS: usize = 192;

pub(super) struct BufferUse<'a> {
    pub read: Expr<'a>,
    pub written: Expr<'a>,
    pub is_estimated: bool,
    pub is_reached_anywhere: bool,
    /// Where data chooses the addresses, they lie within this many bytes.
    pub span: Option<Expr<'a>>,
}

/// A stream is the accesses to one buffer from one place, at offsets that differ by constants.
struct Stream<'a> {
    buffer: NodeId,
    direction: Direction,
    place: Place<'a>,
    /// An image has no offset.
    offset: Option<Expr<'a>>,
    /// This maps each of those constants to the end of what is reached from it.
    pieces: BTreeMap<i128, i128>,
    /// This is the length in bytes, if it is no constant.
    length: Option<Expr<'a>>,
}

type StreamKey<'a> =
    (NodeId, Direction, (u32, Vec<Vec<Expr<'a>>>), Option<Expr<'a>>, Option<Expr<'a>>);

#[derive(Default)]
pub(super) struct Streams<'a> {
    streams: Vec<Stream<'a>>,
    numbers: FxHashMap<StreamKey<'a>, usize>,
    /// A pointer may or may not point into these buffers.
    pub doubtful: FxHashSet<NodeId>,
}

impl<'a> Streams<'a> {
    pub(super) fn note(
        &mut self,
        buffer: NodeId,
        direction: Direction,
        place: &Place<'a>,
        offset: Option<Expr<'a>>,
        length: Expr<'a>,
    ) {
        let start = offset.map_or(0, |offset| offset.constant_term() / offset.divisor());
        let (offset, width) = (offset.map(|offset| offset - start), length.as_constant());
        let length = width.is_none().then_some(length);
        // Places that differ only in tests on data reach the same bytes at most.
        let points = (place.depth, place.cases.iter().map(|case| case.tests.clone()).collect());
        let key = (buffer, direction, points, offset, length);
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.streams.push(Stream {
                buffer,
                direction,
                place: place.clone(),
                offset,
                pieces: BTreeMap::new(),
                length,
            });
            self.streams.len() - 1
        });
        let end = self.streams[number].pieces.entry(start).or_insert(start);
        *end = (start + width.unwrap_or(0)).max(*end);
    }

    /// Gives the use of each of `buffers`, in order.
    pub(super) fn buffers(
        &self,
        buffers: &[NamedBuffer],
        work_items: Expr<'a>,
    ) -> Vec<BufferUse<'a>> {
        let algebra = work_items.algebra();
        let of_buffer = |buffer: &NamedBuffer| {
            let (mut read, mut written) = (Vec::new(), Vec::new());
            let (mut is_estimated, mut is_reached_anywhere) =
                (self.doubtful.contains(&buffer.root), false);
            let own = self.streams.iter().enumerate().filter(|it| it.1.buffer == buffer.root);
            for (number, stream) in own {
                let exact = (number < MAX_STREAMS).then(|| stream.regions()).flatten();
                is_reached_anywhere |=
                    exact.is_none() || stream.offset.is_some_and(is_chosen_by_data);
                is_estimated |=
                    stream.place.is_guessed || stream.offset.is_some_and(Expr::has_unknown);
                let regions = exact.unwrap_or_else(|| vec![stream.rough_region(work_items)]);
                let regions = stream.within_accessed(regions);
                read.extend(regions.iter().filter(|_| stream.direction != Direction::Store));
                written.extend(regions.iter().filter(|_| stream.direction != Direction::Load));
            }
            let declared = buffer.declared_bytes.map(|bytes| algebra.constant(bytes.into()));
            let within = |bytes: Expr<'a>| declared.map_or(bytes, |most| bytes.lesser(most));
            let span = is_reached_anywhere
                .then(|| {
                    footprint(algebra, &[&read[..], &written].concat()).1.map(within).or(declared)
                })
                .flatten();
            let [read, written] = [read, written].map(|it| within(footprint(algebra, &it).0));
            BufferUse {
                read,
                written,
                is_estimated: is_estimated || is_reached_anywhere,
                is_reached_anywhere,
                span,
            }
        };
        buffers.iter().map(of_buffer).collect()
    }
}

/// A value that data sets once for the whole launch only shifts what is reached.
fn is_chosen_by_data(offset: Expr) -> bool {
    let mut terms = offset.terms().iter().map(|term| term.factors);
    terms.any(|factors| {
        factors.iter().any(|it| it.has_unknown())
            && factors.iter().any(|it| !it.variables().is_empty())
    })
}

impl<'a> Stream<'a> {
    /// Gives the first constant, the bytes that are reached from one offset, and their span.
    fn shape(&self) -> (i128, Expr<'a>, Expr<'a>) {
        let first = self.pieces.keys().next().copied().unwrap_or(0);
        let (covered, end) =
            self.pieces.iter().fold((0, first), |(covered, reached), (&start, &end)| {
                (covered + (end - start.max(reached)).max(0), reached.max(end))
            });
        let extra = self.length.unwrap_or(self.place.times.algebra().constant(0));
        (first, extra * self.pieces.len() as i128 + covered, extra + (end - first))
    }

    fn regions(&self) -> Option<Vec<Region<'a>>> {
        let (first, bytes, span) = self.shape();
        if !bytes.variables().is_empty() {
            return None;
        }
        // Data is taken to lead each work-item to one place of its own.
        let offset = self.offset?.rewrite(&Expr::has_unknown, &mut |factor| match factor.kind() {
            Kind::Unknown(number, bits, inputs) => {
                Some(factor.algebra().unknown(number, bits, inputs.variables() & Variables::IDS))
            }
            _ => None,
        });
        let each = self.place.cases.iter().map(|case| {
            Domain::of_launch(case, self.place.depth, offset + first).regions(bytes, span)
        });
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    }

    /// The regions of several cases may overlap, and may each be wider than its case. Together they
    /// still hold no more than is accessed, so the first then stands for the bytes of all.
    fn within_accessed(&self, mut regions: Vec<Region<'a>>) -> Vec<Region<'a>> {
        let (algebra, (_, bytes, _)) = (self.place.times.algebra(), self.shape());
        if regions.len() > 1 && !self.place.is_guessed && bytes.variables().is_empty() {
            let all = algebra.total(regions.iter().map(|region| region.bytes));
            let accessed = self.place.times * bytes;
            if all != accessed {
                regions.iter_mut().for_each(|region| region.bytes = algebra.constant(0));
                regions[0].bytes = all.lesser(accessed);
            }
        }
        regions
    }

    /// Assumes new bytes at each access, but at most one pixel of an image for each work-item.
    fn rough_region(&self, work_items: Expr<'a>) -> Region<'a> {
        let (algebra, (_, bytes, _)) = (work_items.algebra(), self.shape());
        let bytes =
            if bytes.variables().is_empty() { bytes } else { algebra.parameter(Parameter::Trips) };
        let times = if self.offset.is_some() {
            self.place.times
        } else {
            self.place.times.lesser(work_items)
        };
        Region { offsets: times, ends: None, bytes: bytes * times }
    }
}
