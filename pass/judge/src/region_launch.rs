//! An OpenMP region has no global size of its own choosing: its loop's bounds tell it.

use devmap_ir::Kernel;
use devmap_work::program::Effort;
use devmap_work::{Count, Counts, Formula, IdSpan, Launch, MAX_SIZE, Sizes};

/// The search starts from at least this many work-items, at twice which no `int` overflows.
const AMPLE_ITEMS: u64 = 1 << 29;

/// Adds the least global size at which a region does all its work, once its variables are given.
pub(crate) fn with_global(kernel: Kernel, formula: &Formula, given: &Launch) -> Launch {
    let is_known = || formula.needed_arguments().iter().all(|it| given.argument(it).is_some());
    let is_wanted = kernel.is_region() && given.global.is_none() && is_known();
    let global = is_wanted.then(|| least_global(formula, given)).flatten();
    Launch { global: global.or(given.global), ..given.clone() }
}

fn least_global(formula: &Formula, given: &Launch) -> Option<Sizes> {
    let team = formula.required_local.map(|it| it[0]).or(given.group_size().filter(|&it| it > 0));
    let team = team.or((!formula.uses_local()).then_some(1))?;
    let global =
        |teams: u64| Sizes::new([teams.checked_mul(team).filter(|&it| it <= MAX_SIZE)?, 1, 1]);
    if formula.id_spans()[0] != IdSpan::Launch {
        return global(1);
    }
    let counts = |teams| {
        let work =
            formula.work(&Launch { global: Some(global(teams)?), ..given.clone() }, Effort::Rough);
        Some(work.ok()?.demand.counts)
    };
    let assumed = formula.complete(given).global?.product();
    let (mut too_few, mut enough) = (0, (2 * assumed).max(AMPLE_ITEMS).div_ceil(team));
    // A surplus team adds only the test that stops it.
    let [ample, double] = [counts(enough)?, counts(2 * enough)?];
    let test = (double[Count::Operations] - ample[Count::Operations]) / enough as f64;
    let work = |counts: Counts<f64>, teams: u64| {
        let useful = (counts[Count::Operations] - test * teams as f64).round();
        (
            [Count::LoadBytes, Count::StoreBytes, Count::Flops, Count::Atomics]
                .map(|it| counts[it]),
            useful,
        )
    };
    let all = work(ample, enough);
    // Without a loop or `num_teams`, the work grows for ever.
    if work(double, 2 * enough).0 != all.0 {
        return None;
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        let (counted, useful) = work(counts(middle)?, middle);
        // A float cannot hold the last operations of a very large launch.
        let is_all = counted == all.0 && useful >= all.1 * (1.0 - 1e-12);
        *(if is_all { &mut enough } else { &mut too_few }) = middle;
    }
    global(enough)
}
