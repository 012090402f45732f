//! Gathers accesses into sites, and counts the instructions that unrolling and merging leave.

use super::offsets::{Offsets, Progression, WIDEST};
use super::strides::{Stride, strides, usual_size};
use super::unrolling::Unrolling;
use crate::body::*;
use crate::work::access::in_bounds;
use crate::work::values::Values;
use devmap_work::Direction;
use devmap_work::algebra::{Expr, Variable};
use devmap_work::gpu::{Along, Axis, Instruction, Passage, Site, SiteUse};
use devmap_work::program::Exporter;
use std::collections::BTreeMap;

// These figures are tuned by judgement.
/// The offsets of this many copies are listed, to find those that are equal or adjacent.
const MAX_COPIES: usize = 16_384;
/// Stepping a global address takes this many instructions, and a local one takes one.
const GLOBAL_STEP: f32 = 2.0;

/// The accesses of one site have all this in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind<'a> {
    pub buffer: Option<u32>,
    pub direction: Direction,
    pub root: Option<NodeId>,
    pub is_local: bool,
    pub in_loop: LoopId,
    pub bytes: u64,
    /// Before `Sites::add`, this is the whole offset. After it, only the terms that move.
    pub offset: Expr<'a>,
}

/// Each access is kept by its passage and by the part of its offset that the launch fixes.
struct Members<'a> {
    first: NodeId,
    constants: BTreeMap<(u32, Expr<'a>), Vec<i64>>,
}

#[derive(Default)]
pub(super) struct Sites<'a>(BTreeMap<Kind<'a>, Members<'a>>);

/// What a site is made with.
pub(super) struct Context<'c, 'k, 'a> {
    pub values: &'c Values<'k, 'a>,
    pub unrolling: &'c Unrolling,
    /// Each loop makes this many trips, on average, whenever it is entered.
    pub trips: &'c BTreeMap<LoopId, Expr<'a>>,
    pub exporter: &'c mut Exporter<'a>,
    pub passages: &'c mut [Passage],
}

/// An axis before its values are exported.
struct Draft<'a> {
    along: Along,
    stride: Option<Expr<'a>>,
    unit: Option<Expr<'a>>,
    until: Option<Expr<'a>>,
}

impl<'a> Sites<'a> {
    pub(super) fn add(&mut self, id: NodeId, passage: u32, kind: Kind<'a>) {
        let whole = in_bounds(kind.offset);
        let (constant, offset) = (whole.constant_term() / whole.divisor(), whole.moving());
        let fixed = whole - offset - constant;
        let bytes = kind.bytes.clamp(1, WIDEST as u64);
        let members = self.0.entry(Kind { offset, bytes, ..kind });
        let members = members.or_insert(Members { first: id, constants: BTreeMap::new() });
        let pieces = (0..kind.bytes.div_ceil(bytes) as i64)
            .map(|at| (constant as i64).wrapping_add(at * WIDEST));
        members.constants.entry((passage, fixed)).or_default().extend(pieces);
    }

    pub(super) fn loops(&self) -> impl Iterator<Item = LoopId> {
        self.0.keys().map(|kind| kind.in_loop)
    }

    /// Gives each site with its first access.
    pub(super) fn finish(self, mut context: Context<'_, '_, 'a>) -> Vec<(NodeId, Site)> {
        let mut known = BTreeMap::new();
        let site = |(kind, members): (Kind<'a>, Members<'a>)| {
            let strides =
                known.entry(kind.offset).or_insert_with(|| strides(context.values, kind.offset));
            (members.first, context.site(&kind, &members, strides))
        };
        self.0.into_iter().map(site).collect()
    }
}

impl<'a> Context<'_, '_, 'a> {
    fn site(&mut self, kind: &Kind<'a>, members: &Members<'a>, strides: &[Stride<'a>]) -> Site {
        let (values, unrolling, algebra) = (self.values, self.unrolling, self.values.algebra);
        let (mut drafts, mut listed, mut unlisted) = (Vec::new(), Vec::new(), Vec::new());
        let (mut unrolled_trips, mut inner_trips, mut outer_trips) = (1.0, None, None::<Expr>);
        let mut room = MAX_COPIES / members.constants.values().map(Vec::len).sum::<usize>().max(1);
        for at in values.body.nest(kind.in_loop) {
            let own = || strides.iter().filter(|it| it.variable == values.counter(at));
            let is_straight =
                inner_trips.is_none() && unrolling.is_free_in(values, members.first, at);
            let copies = unrolling.loops[at].copies.filter(|_| is_straight);
            let trips = self.trips[&at];
            let along = match (copies, inner_trips) {
                (Some(copies), _) => (unrolled_trips *= copies, Along::Unrolled).1,
                (None, None) => (inner_trips = Some(trips), Along::InnerLoop).1,
                _ => {
                    (
                        outer_trips = Some(outer_trips.map_or(trips, |it| it * trips)),
                        Along::OuterLoop,
                    )
                        .1
                }
            };
            match copies.map(|it| it as usize).zip(constant_gap(own())) {
                Some((count, gap)) if count <= room => {
                    (room /= count, listed.push(Progression { count, gap })).1
                }
                _ => drafts.extend(own().map(|it| {
                    Draft::of(it, along, Some(it.until.map_or(trips, |it| it.lesser(trips))))
                })),
            }
        }
        drafts.extend(strides.iter().filter_map(|it| Some(Draft::of(it, along_id(it)?, it.until))));
        unlisted.extend(
            drafts.iter().map(|it| it.stride.unwrap_or(algebra.constant(kind.bytes.into()))),
        );
        unlisted.extend(members.constants.keys().map(|key| key.1));

        let unrolled = |constants: &mut dyn Iterator<Item = i64>| {
            listed.iter().fold(Offsets::new(constants), Offsets::repeated)
        };
        let constants = || members.constants.values().flatten().copied();
        let all = unrolled(&mut constants());
        // Only in local memory does a compiler know that the elements of an array are aligned.
        let adjacent = if kind.is_local { &all } else { &Offsets::new(constants()) };
        let bytes = match kind.direction {
            Direction::Atomic => kind.bytes as i64,
            _ => adjacent.merged_width(kind.bytes as i64, &unlisted),
        };
        let copies = listed.iter().map(|it| it.count).product::<usize>() as f32;
        let mut uses: Vec<SiteUse> = Vec::new();
        for (&(passage, _), constants) in &members.constants {
            let accesses = match kind.direction {
                Direction::Load if copies > 1.0 && members.constants.len() == 1 => {
                    all.len() as f32 / copies
                }
                Direction::Load if copies > 1.0 => {
                    unrolled(&mut constants.iter().copied()).len() as f32 / copies
                }
                _ => constants.len() as f32,
            };
            let instructions = accesses * kind.bytes as f32 / bytes as f32;
            match uses.last_mut() {
                Some(last) if last.passage == passage => last.instructions += instructions,
                _ => uses.push(SiteUse { passage, instructions }),
            }
            self.passages[passage as usize].mix[Instruction::Integer] +=
                self.stepping(kind, strides);
        }

        let unrolled = |stride, count: usize| Draft {
            along: Along::Unrolled,
            stride,
            unit: None,
            until: Some(algebra.constant(count as i128)),
        };
        drafts.extend(
            all.progressions(bytes)
                .map(|it| unrolled(Some(algebra.constant(it.gap.into())), it.count)),
        );
        drafts.extend(displacements(members).map(|(gap, count)| unrolled(gap, count)));
        let size = |draft: &Draft| draft.stride.map_or(f64::INFINITY, usual_size);
        drafts.sort_by(|a, b| size(a).total_cmp(&size(b)));
        let mut export = |value: Option<Expr<'a>>| value.map(|it| self.exporter.export(it));
        let axes =
            Vec::from_iter(drafts.into_iter().map(|Draft { along, stride, unit, until }| Axis {
                along,
                stride: export(stride),
                unit: export(unit),
                until: export(until),
            }));
        Site {
            buffer: kind.buffer,
            is_local: kind.is_local,
            direction: kind.direction,
            bytes: bytes as u8,
            combines: kind.direction == Direction::Atomic
                && values.lowered.sources[members.first].ty().integer_bits().is_some(),
            uses,
            unrolled_trips,
            inner_trips: export(inner_trips),
            outer_trips: export(outer_trips),
            axes,
        }
    }

    /// Gives the instructions that step an address in one run. A constant step is an operand.
    fn stepping(&self, kind: &Kind<'a>, strides: &[Stride<'a>]) -> f32 {
        let is_constant = |at: LoopId| {
            constant_gap(strides.iter().filter(|it| it.variable == self.values.counter(at)))
                .is_some()
        };
        let step = if kind.is_local { 1.0 } else { GLOBAL_STEP };
        match kind.in_loop {
            KERNEL => 0.0,
            inside => step / self.unrolling.straight_copies(self.values.body, inside, is_constant),
        }
    }
}

impl<'a> Draft<'a> {
    fn of(stride: &Stride<'a>, along: Along, until: Option<Expr<'a>>) -> Self {
        Self { along, stride: stride.bytes, unit: stride.unit, until }
    }
}

/// Gives the bytes by which one variable moves an address, if they are always the same constant.
fn constant_gap<'s, 'a: 's>(mut strides: impl Iterator<Item = &'s Stride<'a>>) -> Option<i64> {
    match (strides.next(), strides.next()) {
        (None, _) => Some(0),
        (Some(Stride { bytes, unit: None, until: None, .. }), None) => {
            (*bytes)?.as_constant()?.try_into().ok()
        }
        _ => None,
    }
}

fn along_id(stride: &Stride) -> Option<Along> {
    (0..3).find_map(|at| match stride.variable {
        _ if stride.is_linear => Some(Along::LinearId),
        id if id == Variable::global_id(at) => Some(Along::GlobalId(at)),
        id if id == Variable::local_id(at) => Some(Along::LocalId(at)),
        id => (id == Variable::group_id(at)).then_some(Along::GroupId(at)),
    })
}

/// Gives the least gap between the parts of the offsets that the launch fixes, and their number.
/// The rows of a stencil differ so.
fn displacements<'a>(members: &Members<'a>) -> Option<(Option<Expr<'a>>, usize)> {
    let mut parts = Vec::from_iter(members.constants.keys().map(|key| key.1));
    parts.sort_unstable();
    parts.dedup();
    let gaps = parts[1..].iter().map(|&part| part - parts[0]);
    let least = gaps.min_by(|&a, &b| usual_size(a).total_cmp(&usual_size(b)))?;
    Some((Some(least).filter(|it| !it.has_unknown()), parts.len()))
}
