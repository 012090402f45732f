//! Times a device by the counts as they stand. Every amount grows with its count.

use crate::{Kind, Processor, Rate, Rates, Resource};
use devmap_work::{Count, Demand, Number, Pattern};

/// A driver is taken to choose groups of at most this size. It is a judgement, from common drivers.
const USUAL_GROUP: f64 = 256.0;
/// The work-items that a GPU runs in step. A smaller group leaves the other lanes idle.
const WARP: f64 = 32.0;

/// The rates whose amount is a count as it stands.
pub(crate) const COUNTED: [(Rate, Count); 20] = [
    (Rate::WorkItems, Count::WorkItems),
    (Rate::SingleFlops, Count::SingleFlops),
    (Rate::DoubleFlops, Count::DoubleFlops),
    (Rate::IntegerOps, Count::IntegerOps),
    (Rate::Divisions, Count::Divisions),
    (Rate::SpecialOps, Count::SpecialOps),
    (Rate::IntegerDivisions, Count::IntegerDivisions),
    (Rate::Transcendentals, Count::Transcendentals),
    (Rate::Powers, Count::Powers),
    (Rate::LoopAccesses, Count::LoopAccesses),
    (Rate::LoopInstructions, Count::LoopInstructions),
    (Rate::ChainCycles, Count::ChainCycles),
    (Rate::DivergentOps, Count::DivergentOps),
    (Rate::Barriers, Count::Barriers),
    (Rate::LocalBytes, Count::LocalBytes),
    (Rate::Atomics, Count::Atomics),
    (Rate::LocalAtomics, Count::LocalAtomics),
    (Rate::PathOps, Count::LongestPath),
    (Rate::PathLoads, Count::LongestPathLoads),
    (Rate::PathChain, Count::LongestPathChain),
];

/// How much there is to do at each rate.
pub(crate) fn amounts<N: Number>(device: &Processor, demand: &Demand<N>) -> Rates<N> {
    let counts = &demand.counts;
    let items = counts[Count::WorkItems];
    let stated = demand.group_size;
    let usual = (items / device.compute_units).max(N::from(1.0)).min(N::from(USUAL_GROUP));
    let group = stated.if_positive(stated, usual).named("group");
    let sum =
        |bytes: fn(&devmap_work::BufferBytes<N>) -> N| N::sum(demand.buffers.iter().map(bytes));
    let reached = demand.footprint().named("bytes_reached");
    let one = N::from(1.0);
    let busy_units = (items / group).min(N::from(device.compute_units)).max(one);
    let mut amounts = Rates([N::from(0.0); _]);
    for (rate, count) in COUNTED {
        amounts[rate] = counts[count];
    }
    amounts[Rate::SingleFlops] = amounts[Rate::SingleFlops]
        + counts[Count::MatrixFlops] / N::from(devmap_work::MATRIX_SPEEDUP);
    let past_far = missed(reached, device.far_cache);
    amounts[Rate::WorkGroups] = items / group;
    amounts[Rate::Wakings] = one - one / busy_units;
    amounts[Rate::CachedBytes] = sum(|bytes| bytes.read + bytes.written);
    amounts[Rate::ReadBytes] = sum(|bytes| bytes.read) * past_far;
    amounts[Rate::WrittenBytes] = sum(|bytes| bytes.written) * past_far;
    amounts[Rate::GroupOps] = counts[Count::Operations].min(counts[Count::LongestPath] * group);
    for stream in &demand.streams {
        let [every, past_near, past_far] = rates_of(stream.pattern);
        let mut add = |rate, share| amounts[rate] = amounts[rate] + stream.accesses * share;
        add(every, one);
        add(past_near, missed(stream.bytes_reached, device.near_cache));
        add(past_far, missed(stream.bytes_reached, device.far_cache));
    }
    if device.kind == Kind::Cpu {
        return amounts;
    }
    let lanes = stated.if_positive(N::from(WARP) / group, one).max(one).named("lanes_an_item");
    Rates::from_fn(|rate| if is_by_warp(rate) { amounts[rate] * lanes } else { amounts[rate] })
}

/// The share of accesses to `bytes` of memory that a cache misses.
fn missed<N: Number>(bytes: N, cache: f64) -> N {
    // Bounded, so that the square is finite.
    let bytes = bytes.min(N::from(1e150));
    (bytes * bytes / (bytes * bytes + cache * cache)).named("missed")
}

/// True if a GPU pays for a whole warp at once. Atomics and uncoalesced accesses go lane by lane.
fn is_by_warp(rate: Rate) -> bool {
    use Rate::*;
    rate.resource() == Resource::Units
        && !matches!(rate, WorkGroups | Atomics | LocalAtomics | Rows | Scattered | Indirect)
}

fn rates_of(pattern: Pattern) -> [Rate; 3] {
    use Rate::*;
    match pattern {
        Pattern::Shared => [Shared, SharedPastNear, SharedPastFar],
        Pattern::Contiguous => [Contiguous, ContiguousPastNear, ContiguousPastFar],
        Pattern::Rows => [Rows, RowsPastNear, RowsPastFar],
        Pattern::Columns => [Columns, ColumnsPastNear, ColumnsPastFar],
        Pattern::Scattered => [Scattered, ScatteredPastNear, ScatteredPastFar],
        Pattern::Indirect => [Indirect, IndirectPastNear, IndirectPastFar],
    }
}
