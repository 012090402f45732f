//! Finds the part of each buffer that a kernel reaches.

use super::access::in_bounds;
use super::assumptions::Guess;
use super::launch_values::NamedBuffer;
use super::places::Place;
use super::provisos::Proviso;
use crate::body::NodeId;
use devmap_work::Direction;
use devmap_work::algebra::{Algebra, Case, Expr, Kind, Variables};
use devmap_work::domain::{
    Domain, Reach, Region, confine, footprint, merged_runs, total_bytes, union,
};
use devmap_work::program::Parameter;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

// Past these two limits, each access counts as new bytes. They are tuned by judgement.
/// This many streams have regions.
const MAX_STREAMS: usize = 2048;
/// This many have them worked out, rather than shifted from those of another.
const MAX_SHAPES: usize = 256;

pub(super) struct BufferUse<'a> {
    pub read: Expr<'a>,
    pub written: Expr<'a>,
    pub is_estimated: bool,
    pub is_reached_anywhere: bool,
    /// Where data chooses the addresses, they lie within this many bytes.
    pub span: Option<Expr<'a>>,
    /// These are for reading and for writing, unless the bytes are estimated.
    pub least: [Option<LowerBound<'a>>; 2],
}

/// So many bytes are surely reached, by this access and the others in its direction.
#[derive(Clone, Copy)]
pub(super) struct LowerBound<'a> {
    access: NodeId,
    pub bytes: Expr<'a>,
}

impl<'a> BufferUse<'a> {
    /// The bytes are exact only at the launches where they are at most 5% above their lower bound.
    pub(super) fn provisos(&self) -> impl Iterator<Item = Proviso<'a>> {
        self.least.into_iter().zip([self.read, self.written]).filter_map(|(least, most)| {
            let LowerBound { access, bytes } = least.filter(|it| it.bytes != most)?;
            Some((access, Guess::NoCollision, most * 20 - bytes * 21))
        })
    }
}

/// A stream is the accesses to one buffer from one place, at offsets that differ by constants.
struct Stream<'a> {
    first_access: NodeId,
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

/// These are a place's depth, and the tests of each of its cases.
type Points<'a> = (u32, Vec<Vec<Expr<'a>>>);
type StreamKey<'a> = (NodeId, Direction, Points<'a>, Option<Expr<'a>>, Option<Expr<'a>>);
/// The key has the part of the offset that moves, and the bytes and span from each offset.
type Shapes<'a> = FxHashMap<(Points<'a>, [Expr<'a>; 3]), Option<Vec<Region<'a>>>>;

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
        access: NodeId,
        buffer: NodeId,
        direction: Direction,
        place: &Place<'a>,
        offset: Option<Expr<'a>>,
        length: Expr<'a>,
    ) {
        let offset = offset.map(in_bounds);
        let start = offset.map_or(0, |offset| offset.constant_term() / offset.divisor());
        let (offset, width) = (offset.map(|offset| offset - start), length.as_constant());
        let length = width.is_none().then_some(length);
        let key = (buffer, direction, points(place.depth, &place.cases), offset, length);
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.streams.push(Stream {
                first_access: access,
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
        let (algebra, mut shapes) = (work_items.algebra(), Shapes::default());
        let of_buffer = |buffer: &NamedBuffer| {
            let (mut is_estimated, mut is_reached_anywhere) =
                (self.doubtful.contains(&buffer.root), false);
            let own = self.streams.iter().enumerate().filter(|it| it.1.buffer == buffer.root);
            let own = Vec::from_iter(own.map(|(number, stream)| {
                let exact =
                    (number < MAX_STREAMS).then(|| stream.own_regions(&mut shapes)).flatten();
                is_reached_anywhere |=
                    exact.is_none() || stream.offset.is_some_and(is_chosen_by_data);
                is_estimated |=
                    stream.place.is_guessed || stream.offset.is_some_and(Expr::has_unknown);
                let regions = exact.unwrap_or_else(|| vec![stream.rough_region(work_items)]);
                (stream, stream.within_accessed(regions))
            }));
            // An atomic both reads and writes.
            let [reading, writing] = [Direction::Store, Direction::Load]
                .map(|unwanted| own.iter().filter(move |it| it.0.direction != unwanted));
            let [read, written] = [&reading, &writing].map(|it| joined(it.clone(), &mut shapes));
            let declared = buffer.declared_bytes.map(|bytes| algebra.constant(bytes.into()));
            let within = |bytes: Expr<'a>| declared.map_or(bytes, |most| bytes.lesser(most));
            let span = is_reached_anywhere
                .then(|| {
                    footprint(algebra, &[&read[..], &written].concat()).1.map(within).or(declared)
                })
                .flatten();
            is_estimated |= is_reached_anywhere;
            let [(read, least_read), (written, least_written)] =
                [(reading, read), (writing, written)].map(|(streams, regions)| {
                    let (bytes, least) =
                        bounds(algebra, streams.filter(|_| !is_estimated), &regions);
                    (within(bytes), least.map(|it| LowerBound { bytes: within(it.bytes), ..it }))
                });
            BufferUse {
                least: [least_read, least_written],
                read,
                written,
                is_estimated,
                is_reached_anywhere,
                span,
            }
        };
        buffers.iter().map(of_buffer).collect()
    }
}

/// Lists the regions of some streams. Those at one address reach no more under all their guards than
/// under the tests that the guards share.
fn joined<'s, 'a: 's>(
    streams: impl Iterator<Item = &'s (&'s Stream<'a>, Vec<Region<'a>>)>,
    shapes: &mut Shapes<'a>,
) -> Vec<Region<'a>> {
    let mut by_address = BTreeMap::<_, Vec<_>>::new();
    for own @ (stream, _) in streams {
        by_address
            .entry((stream.offset, stream.shape(), stream.place.depth))
            .or_default()
            .push(own);
    }
    let of_address = |alike: Vec<&(&Stream<'a>, Vec<Region<'a>>)>| {
        let mut regions = Vec::from_iter(alike.iter().flat_map(|it| it.1.iter().cloned()));
        let cases = Vec::from_iter(alike.iter().flat_map(|it| it.0.place.cases.iter()));
        if let [first, others @ ..] = &cases[..]
            && !others.is_empty()
        {
            let mut shared = (*first).clone();
            shared.tests.retain(|test| others.iter().all(|other| other.tests.contains(test)));
            let (algebra, whole) = (shared.share.algebra(), alike[0].0.regions(&[shared], shapes));
            if let Some(most) = whole.map(|it| total_bytes(algebra, &it)).filter(|it| !it.has_sum())
            {
                confine(&mut regions, most);
            }
        }
        regions
    };
    by_address.into_values().flat_map(of_address).collect()
}

/// Bounds the bytes of `regions` from above, and from below by `streams`, whose regions they are.
fn bounds<'s, 'a: 's>(
    algebra: &'a Algebra<'a>,
    streams: impl Iterator<Item = &'s (&'s Stream<'a>, Vec<Region<'a>>)> + Clone,
    regions: &[Region<'a>],
) -> (Expr<'a>, Option<LowerBound<'a>>) {
    let most = footprint(algebra, regions).0;
    let Some((first, _)) = streams.clone().next() else { return (most, None) };
    let reaches =
        streams.map(|(it, regions)| Reach { regions, runs: it.runs(), length: it.length });
    let union = union(algebra, &Vec::from_iter(reaches));
    let most = union.most.map_or(most, |it| most.lesser(it));
    let bytes = if union.least == total_bytes(algebra, regions) { most } else { union.least };
    (most, Some(LowerBound { access: first.first_access, bytes }))
}

/// Places that differ only in tests on data reach the same bytes at most.
fn points<'a>(depth: u32, cases: &[Case<'a>]) -> Points<'a> {
    (depth, cases.iter().map(|case| case.tests.clone()).collect())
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

    /// Lists the pieces from the first one's start, with those that touch as one.
    fn runs(&self) -> Vec<(i128, i128)> {
        if self.length.is_some() {
            return vec![(0, 1)];
        }
        let first = self.shape().0;
        merged_runs(self.pieces.iter().map(|(start, end)| (start - first, end - first)).collect())
    }

    fn own_regions(&self, shapes: &mut Shapes<'a>) -> Option<Vec<Region<'a>>> {
        let (place, regions) = (&self.place, self.regions(&self.place.cases, shapes)?);
        let is_fixed = self.offset?.variables().is_empty() && !place.is_guessed;
        if !is_fixed || !regions.iter().any(Region::is_loose) {
            return Some(regions);
        }
        // A fixed address is reached if its place runs at all.
        let ((first, bytes, span), runs) = (self.shape(), place.times - 1);
        Domain::of_point(runs, self.offset? + first).regions(bytes, span)
    }

    fn regions(&self, cases: &[Case<'a>], shapes: &mut Shapes<'a>) -> Option<Vec<Region<'a>>> {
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
        let moving = if offset.has_unknown() { offset + first } else { offset.moving() };
        let (key, shift) =
            ((points(self.place.depth, cases), [moving, bytes, span]), offset + first - moving);
        if shapes.len() >= MAX_SHAPES && !shapes.contains_key(&key) {
            return None;
        }
        let regions = shapes.entry(key).or_insert_with(|| {
            let of = |case| Domain::of_launch(case, self.place.depth, moving).regions(bytes, span);
            Some(cases.iter().map(of).collect::<Option<Vec<_>>>()?.concat())
        });
        Some(regions.as_ref()?.iter().map(|region| region.shifted(shift)).collect())
    }

    /// Regions may overlap, and may be wider than the lanes that run. They still hold no more than is
    /// accessed.
    fn within_accessed(&self, mut regions: Vec<Region<'a>>) -> Vec<Region<'a>> {
        let ((_, bytes, _), place) = (self.shape(), &self.place);
        let may_be_wider = regions.len() > 1 || place.is_divergent && !place.times.has_sum();
        if may_be_wider && !place.is_guessed && bytes.variables().is_empty() {
            confine(&mut regions, place.times * bytes);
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
        Region::guessed(times, bytes)
    }
}
