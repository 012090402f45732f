//! Diagnoses a device that is timed by sums of counts, as a CPU is.

use super::{Case, Cause, Shares, dearest};
use crate::Rate::{self, *};
use crate::sums::COUNTED;
use crate::{Rates, Resource};
use devmap_work::{Count, Counts, Launch};

/// The rates of each kind of access: its own, and those of its misses in the two caches.
const SHARED: [Rate; 3] = [Shared, SharedPastNear, SharedPastFar];
const CONTIGUOUS: [Rate; 3] = [Contiguous, ContiguousPastNear, ContiguousPastFar];
const ROWS: [Rate; 3] = [Rows, RowsPastNear, RowsPastFar];
const COLUMNS: [Rate; 3] = [Columns, ColumnsPastNear, ColumnsPastFar];
const SCATTERED: [Rate; 3] = [Scattered, ScatteredPastNear, ScatteredPastFar];
const INDIRECT: [Rate; 3] = [Indirect, IndirectPastNear, IndirectPastFar];

pub(super) fn shares(case: &Case, launch: &Launch) -> Shares {
    let lines = case.formula.line_counts(launch);
    let mut asked = Vec::from_iter(lines.keys().map(|&source| (source, Rates([0.0; _]))));
    for &rate in case
        .device
        .method()
        .rates()
        .iter()
        .filter(|it| !matches!(it, WorkItems | WorkGroups | Wakings))
    {
        let is_told = lines.values().any(|counts| asks(counts, rate) > 0.0);
        for ((_, own), counts) in asked.iter_mut().zip(lines.values()) {
            own[rate] = if is_told { asks(counts, rate) } else { operations(counts) };
        }
    }
    case.share_out(asked)
}

fn asks(counts: &Counts<f64>, rate: Rate) -> f64 {
    let is = |kinds: &[[Rate; 3]]| kinds.as_flattened().contains(&rate);
    match rate {
        ReadBytes | PathLoads => counts[Count::LoadBytes],
        PathChain => counts[Count::ChainCycles],
        WrittenBytes => counts[Count::StoreBytes],
        _ if is(&[SHARED]) => counts[Count::UniformBytes],
        _ if is(&[CONTIGUOUS]) => counts[Count::CoalescedBytes],
        _ if is(&[ROWS, SCATTERED]) => counts[Count::StridedBytes],
        _ if is(&[INDIRECT]) => counts[Count::IndirectBytes],
        _ if is(&[COLUMNS]) || rate == CachedBytes => {
            counts[Count::LoadBytes] + counts[Count::StoreBytes]
        }
        _ => COUNTED.iter().find(|it| it.0 == rate).map_or(0.0, |it| counts[it.1]),
    }
}

fn operations(counts: &Counts<f64>) -> f64 {
    let words =
        (counts[Count::LoadBytes] + counts[Count::StoreBytes] + counts[Count::LocalBytes]) / 4.0;
    counts[Count::Flops] + counts[Count::IntegerOps] + counts[Count::SpecialOps] + words
}

/// `seconds` has a line's time at each rate.
pub(super) fn cause(case: &Case, seconds: &Rates) -> Cause {
    let mendable: [(&[Rate], &str); 8] = [
        (&COLUMNS[1..], "its loop steps across rows, and misses the caches"),
        (&SCATTERED, "its accesses lie far apart, so each takes a cache line"),
        (&INDIRECT, "data chooses its addresses, which misses the caches"),
        (
            &[Divisions, IntegerDivisions, SpecialOps, Transcendentals, Powers],
            "divisions and maths functions",
        ),
        (&[Atomics], "atomics, at which the cores take turns"),
        (&[Barriers], "barriers, at which the driver switches between work-items"),
        (&[DivergentOps], "neighbours take different paths, so the driver cannot vectorise it"),
        (&[ChainCycles, PathChain], "each iteration waits for the one before"),
    ];
    let amounts = case.device.amounts(case.demand);
    let without = |(rates, words): (&[Rate], &str)| {
        let mut left = amounts;
        for &rate in rates.iter().filter(|&&rate| seconds[rate] > 0.0) {
            left[rate] *= 1.0 - seconds[rate] / case.execution.terms[rate];
        }
        case.if_worth(case.device.execution(&left).seconds, || words.into())
    };
    let best = mendable
        .into_iter()
        .filter_map(without)
        .min_by(|a, b| a.busy.partial_cmp(&b.busy).expect("times are finite"));
    best.unwrap_or_else(|| {
        let words = match dearest(seconds) {
            LocalBytes | LocalAtomics => "accesses to local memory",
            rate if rate.resource() == Resource::Memory => {
                "it streams through the caches and the memory"
            }
            rate if rate.bound() == crate::Bound::Memory => "loads and stores",
            _ => "arithmetic",
        };
        Cause { words: words.into(), busy: None }
    })
}

pub(super) fn launch_causes(case: &Case) -> Vec<Cause> {
    let mut amounts = case.device.amounts(case.demand);
    let (groups, units) = (amounts[WorkGroups].ceil(), case.device.compute_units);
    [PathOps, PathLoads, GroupOps, PathChain].into_iter().for_each(|rate| amounts[rate] = 0.0);
    let words = || format!("too few work-groups: {groups} for {units} hardware threads");
    let cause = case.if_worth(case.device.execution(&amounts).seconds, words);
    Vec::from_iter(cause.filter(|_| groups < units))
}
