//! Makes axes of the shifts between accesses that move alike.

use super::lattice::{Axis, Member, Run};
use super::strides::Steps;
use crate::algebra::Expr;
use num_integer::gcd;
use std::collections::BTreeMap;

/// Gives axes along which the members' starts and runs lie: some for the constants, and some for each
/// product of arguments.
pub(super) fn steps<'a>(members: &[Member<'a>], axes: &[Axis<'a>]) -> Vec<Steps<'a>> {
    let algebra = members[0].start.algebra();
    let mut starts = Vec::from_iter(members.iter().map(|it| it.start));
    starts.dedup();
    let divisor = starts.iter().fold(1, |all, it| num_integer::lcm(all, it.divisor()));
    let mut multiples = BTreeMap::<_, Vec<i128>>::new();
    for term in starts.iter().flat_map(|&it| ((it - starts[0]) * divisor).terms()) {
        multiples.entry(term.factors).or_insert(vec![0]).push(term.coefficient);
    }
    let along = |factors: &[Expr<'a>], unit: i128, divisor: i128, runs: Vec<Run>| {
        let room = axes.iter().filter_map(|axis| match axis.stride.terms() {
            [term] if term.factors == factors => Some(term.coefficient.abs() * divisor / unit),
            _ => None,
        });
        let base = (algebra.product(factors.iter().copied()) * unit).over(divisor);
        let levels = levels(runs, room.min().unwrap_or(i128::MAX)).into_iter().rev();
        levels.map(move |(stride, count)| Steps {
            stride: base * stride,
            count: algebra.constant(count),
        })
    };
    let mut steps = Vec::from_iter(along(&[], 1, 1, members.iter().map(|it| it.run).collect()));
    for (factors, all) in multiples {
        let unit = all.iter().copied().fold(0, gcd);
        steps.extend(along(
            factors,
            unit,
            divisor,
            all.iter().map(|it| (it / unit, it / unit + 1)).collect(),
        ));
    }
    steps
}

/// Sorts `runs`, drops the empty ones, and joins those that touch.
pub fn merged_runs(mut runs: Vec<Run>) -> Vec<Run> {
    runs.retain(|run| run.0 < run.1);
    runs.sort_unstable();
    runs.dedup_by(|next, run| {
        let touches = next.0 <= run.1;
        run.1 = if touches { run.1.max(next.1) } else { run.1 };
        touches
    });
    runs
}

/// Gives strides and counts whose box holds `runs`, from the longest stride. Runs are split at their
/// widest gaps until they fit in `room`, so that other axes can lie in those gaps.
fn levels(mut runs: Vec<Run>, room: i128) -> Vec<(i128, i128)> {
    let mut levels = Vec::new();
    loop {
        runs = merged_runs(runs);
        let (first, span) = (runs[0].0, runs[runs.len() - 1].1 - runs[0].0);
        let widest = runs.windows(2).map(|it| it[1].0 - it[0].1).max();
        let Some(widest) = widest.filter(|_| span > room) else {
            levels.push((1, span));
            return levels;
        };
        let clusters = Vec::from_iter(runs.chunk_by(|a, b| 2 * (b.0 - a.1) <= widest));
        let stride = clusters.iter().fold(0, |all, it| gcd(all, it[0].0 - first));
        levels.push((stride, (clusters[clusters.len() - 1][0].0 - first) / stride + 1));
        let within = |cluster: &&[Run]| {
            Vec::from_iter(cluster.iter().map(|run| (run.0 - cluster[0].0, run.1 - cluster[0].0)))
        };
        runs = clusters.iter().flat_map(within).collect();
    }
}
