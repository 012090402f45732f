//! One device's formula. Every term grows with its count, so more work never takes less time.
//!
//! ```text
//! kernel = latency + (units^p + memory^p + serial^p)^(1/p)
//! ```
//!
//! Each of the three is a sum of amounts over rates.

use crate::history::LEAST_SECONDS;
use crate::{Copies, Kind, Limits, Link, Rate, Rates, Resource};
use devmap_work::{Count, Demand, Number, Pattern};

/// A driver is taken to choose groups of at most this size. It is a judgement, from common drivers.
const USUAL_GROUP: f64 = 256.0;
/// The work-items that a GPU runs in step. A smaller group leaves the other lanes idle.
const WARP: f64 = 32.0;

/// The rates whose amount is a count as it stands.
const COUNTED: [(Rate, Count); 19] = [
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
];

/// Times are in seconds, sizes in bytes, and rates per second.
#[derive(Debug, Clone, PartialEq)]
pub struct Processor {
    pub name: String,
    pub kind: Kind,
    /// Such as `sm_86` or `zen4`.
    pub architecture: Option<String>,
    pub limits: Limits,
    pub compute_units: f64,
    /// The least that a kernel takes, by the device's clock.
    pub latency: f64,
    /// What the host waits for a launch beyond that.
    pub dispatch: f64,
    /// One compute unit's own cache, and the last cache before the memory.
    pub near_cache: f64,
    pub far_cache: f64,
    /// The `p` above. At 1 the resources take turns; the greater, the better they overlap.
    pub overlap: f64,
    pub rates: Rates,
    /// This is `None` where it shares the host's memory.
    pub link: Option<Link>,
    /// The median factor by which its predictions miss.
    pub error: f64,
}

/// A kernel's time without its latency.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Execution<N = f64> {
    pub seconds: N,
    /// What each term accounts for. They add up to `seconds`.
    pub terms: Rates<N>,
}

impl Processor {
    /// The seconds that these copies take. A device without a link needs none.
    pub fn transfer<N: Number>(&self, copies: Copies<N>) -> N {
        self.link.map_or(N::from(0.0), |link| link.seconds(copies))
    }

    /// The part of a kernel's time that grows with its work.
    pub(crate) fn busy_time(&self, kernel_seconds: f64) -> f64 {
        (kernel_seconds - self.latency).max(LEAST_SECONDS)
    }

    pub fn execute<N: Number>(&self, demand: &Demand<N>) -> Execution<N> {
        Execution::new(&self.amounts(demand), &self.rates, self.overlap)
    }

    /// How much there is to do at each rate.
    pub fn amounts<N: Number>(&self, demand: &Demand<N>) -> Rates<N> {
        let counts = &demand.counts;
        let items = counts[Count::WorkItems];
        let stated = demand.group_size;
        let usual = (items / self.compute_units).max(N::from(1.0)).min(N::from(USUAL_GROUP));
        let group = stated.if_positive(stated, usual).named("group");
        let sum =
            |bytes: fn(&devmap_work::BufferBytes<N>) -> N| N::sum(demand.buffers.iter().map(bytes));
        let reached = demand.footprint().named("bytes_reached");
        let one = N::from(1.0);
        let busy_units = (items / group).min(N::from(self.compute_units)).max(one);
        let mut amounts = Rates([N::from(0.0); _]);
        for (rate, count) in COUNTED {
            amounts[rate] = counts[count];
        }
        amounts[Rate::SingleFlops] = amounts[Rate::SingleFlops]
            + counts[Count::MatrixFlops] / N::from(devmap_work::MATRIX_SPEEDUP);
        let past_far = missed(reached, self.far_cache);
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
            add(past_near, missed(stream.bytes_reached, self.near_cache));
            add(past_far, missed(stream.bytes_reached, self.far_cache));
        }
        if self.kind == Kind::Cpu {
            return amounts;
        }
        let lanes = stated.if_positive(N::from(WARP) / group, one).max(one).named("lanes_an_item");
        Rates::from_fn(|rate| if is_by_warp(rate) { amounts[rate] * lanes } else { amounts[rate] })
    }
}

impl<N: Number> Execution<N> {
    pub fn new(amounts: &Rates<N>, rates: &Rates, overlap: f64) -> Self {
        let alone = Rates::from_fn(|rate| amounts[rate].named(rate.name()) / rates[rate]);
        let resources = [0, 1, 2].map(|at| {
            let seconds = alone.sum_where(|rate| rate.resource() as usize == at);
            seconds.named(["units", "memory", "serial"][at])
        });
        // Scaled by the greatest, so that no power overflows.
        let least = N::from(f64::MIN_POSITIVE);
        let most = resources.into_iter().fold(least, N::max).named("most");
        let powers = resources.map(|seconds| (seconds / most).powf(N::from(overlap)));
        let sum = N::sum(powers).max(N::from(1.0));
        let seconds = (most * sum.powf(N::from(overlap.recip()))).named("busy");
        let weights = [0, 1, 2].map(|at| seconds * powers[at] / sum / resources[at].max(least));
        Self {
            seconds,
            terms: Rates::from_fn(|rate| alone[rate] * weights[rate.resource() as usize]),
        }
    }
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
