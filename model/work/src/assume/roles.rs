//! Tells what each argument is for, by what happens to the work when it grows.

use super::probe::{Probe, activity};
use crate::{Count, Demand, Formula, IdSpan};

// The figures below are judgements, which were checked on textbook kernels.
/// Each argument is tried at these two values, while the others have the large one.
const SMALL: f64 = 2.0;
const LARGE: f64 = 256.0;
/// A buffer grows this much from one to the other if the argument is its extent or its stride. A
/// window's radius makes it grow by less, which is 27 times in three dimensions.
const SIZE_GROWTH: f64 = 30.0;
/// So many work-items in each of one, two or three dimensions pass every guard at those values.
const UNBOUNDED: [u64; 3] = [1 << 30, 1 << 20, 1 << 18];
/// The usual value of an argument that repeats loads, such as a radius.
const USUAL_WINDOW: f64 = 4.0;
/// The usual value of an argument that repeats only arithmetic.
const USUAL_ITERATIONS: f64 = 256.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It bounds an id, or gives a buffer's extent or stride.
    Size,
    /// The work grows with it and the data does not, so nothing fixes it. This is its usual value.
    Repeats(f64),
    /// It is an offset, a step or a flag, and this value leaves the kernel most to do.
    Fixed(f64),
}

/// Gives the role of the argument at each of `positions`.
pub(super) fn roles(formula: &Formula, positions: &[u32], local: [u64; 3]) -> Vec<Role> {
    let spans = formula.id_spans();
    let dimensions = spans.iter().filter(|&&span| span == IdSpan::Launch).count();
    let global = |size: u64| {
        [0, 1, 2]
            .map(|at| if spans[at] == IdSpan::Launch { size.max(local[at]) } else { local[at] })
    };
    let arguments = positions.iter().map(|&position| (position, LARGE)).collect();
    let global_past_guards = global(UNBOUNDED[dimensions.max(1) - 1]);
    let mut wide = Probe { formula, global: global_past_guards, local, arguments };
    let mut roles = offsets_and_steps(&mut wide);
    let mut square = Probe { global: global(LARGE as u64), ..wide.clone() };
    let (at_wide, at_square) = (wide.demand(), square.demand());
    for (index, role) in roles.iter_mut().enumerate().filter(|(_, role)| role.is_none()) {
        let small = square.demand_with(index, SMALL);
        // A loop over the buffer that the ids index too reaches no further until it outgrows them.
        let outgrows_ids = || {
            let beyond = square.clone().demand_with(index, 4.0 * LARGE);
            let mut growths = growths(&small, &at_square).zip(growths(&at_square, &beyond));
            growths.any(|(within, beyond)| within < 1.1 && beyond > 3.5)
        };
        let grows = |count| at_square.counts[count] > 2.0 * small.counts[count];
        let is_extent =
            growths(&wide.demand_with(index, SMALL), &at_wide).any(|it| it > SIZE_GROWTH);
        *role = Some(match () {
            _ if is_extent || outgrows_ids() => Role::Size,
            _ if grows(Count::LoadBytes) => Role::Repeats(USUAL_WINDOW),
            _ if grows(Count::Operations) => Role::Repeats(USUAL_ITERATIONS),
            _ => Role::Fixed(busier_of_0_and_1(&mut wide, index)),
        });
    }
    roles.into_iter().flatten().collect()
}

/// Finds the arguments whose growth takes work away, and gives them their values in `probe`.
fn offsets_and_steps(probe: &mut Probe) -> Vec<Option<Role>> {
    let count = probe.arguments.len();
    // A range is empty where its start and its end are equal, so they are set apart if need be.
    let busy = [0.0, 0.5, -0.5].into_iter().find_map(|slope| {
        for (index, argument) in probe.arguments.iter_mut().enumerate() {
            argument.1 = (LARGE * (1.0 + slope * index as f64 / count as f64)).round();
        }
        Some(activity(&probe.demand())).filter(|&busy| busy > 0.0)
    });
    let lessens = |index| activity(&probe.demand_with(index, SMALL)) > 1.5 * busy.unwrap_or(0.0);
    let lessening = Vec::from_iter((0..count).map(lessens));
    for (argument, &lessens) in probe.arguments.iter_mut().zip(&lessening) {
        argument.1 = if lessens { 1.0 } else { LARGE };
    }
    let fix = |index: usize| {
        lessening[index].then(|| {
            probe.arguments[index].1 = busier_of_0_and_1(probe, index);
            Role::Fixed(probe.arguments[index].1)
        })
    };
    (0..count).map(fix).collect()
}

/// A step of 0 divides by zero or stands still, so 1 wins a tie.
fn busier_of_0_and_1(probe: &mut Probe, index: usize) -> f64 {
    let [at_0, at_1] = [0.0, 1.0].map(|value| probe.demand_with(index, value));
    let is_endless = at_0.counts[Count::LongestPath] > 1e12;
    f64::from(is_endless || activity(&at_0) <= activity(&at_1))
}

/// Gives the factor by which each buffer's bytes grow.
fn growths(before: &Demand, after: &Demand) -> impl Iterator<Item = f64> {
    let pairs = before.buffers.iter().zip(&after.buffers);
    pairs.flat_map(|(before, after)| {
        [after.read / before.read.max(1.0), after.written / before.written.max(1.0)]
    })
}
