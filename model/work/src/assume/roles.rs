//! Tells what each argument is for, by what happens to the work when it grows.

use super::probe::activity;
use crate::values::Values;
use crate::{Argument, Count, Demand, Formula, IdSpan, Launch, PartPlace, ScalarType};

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

/// Gives the role of each of the `needed` arguments. `trips` stands for any part of an argument
/// that lengthens a loop, as data may well have set that.
pub(super) fn roles(
    formula: &Formula,
    needed: &[&Argument],
    local: [u64; 3],
    trips: Option<u64>,
) -> Vec<Role> {
    let spans = formula.id_spans();
    let dimensions = spans.iter().filter(|&&span| span == IdSpan::Launch).count();
    let global = |size: u64| {
        [0, 1, 2]
            .map(|at| if spans[at] == IdSpan::Launch { size.max(local[at]) } else { local[at] })
    };
    let arguments = needed.iter().map(|it| (it.position, LARGE.into())).collect();
    let launch = &Launch::default();
    let global_past_guards = global(UNBOUNDED[dimensions.max(1) - 1]);
    let mut wide = Values { formula, launch, global: global_past_guards, local, arguments };
    let mut roles = offsets_and_steps(&mut wide, needed.iter().map(|it| by_type(it)).collect());
    let mut square = Values { global: global(LARGE as u64), ..wide.clone() };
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
        let part = needed[index].part.as_ref();
        let is_real = part.is_some_and(|it| !matches!(it.ty, ScalarType::Integer(_)));
        *role = Some(match trips {
            Some(trips) if part.is_some() && grows(Count::LongestPath) => Role::Fixed(trips as f64),
            _ if is_real && !grows(Count::Operations) => Role::Fixed(busier_real(&mut wide, index)),
            _ if !is_real && (is_extent || outgrows_ids()) => Role::Size,
            _ if grows(Count::LoadBytes) => Role::Repeats(USUAL_WINDOW),
            _ if grows(Count::Operations) => Role::Repeats(USUAL_ITERATIONS),
            _ => Role::Fixed(busier_of_0_and_1(&mut wide, index)),
        });
    }
    roles.into_iter().flatten().collect()
}

/// Some parts need no trial: a pointer is taken not to be null, and a pixel to be a `float4`.
fn by_type(argument: &Argument) -> Option<f64> {
    match argument.part.as_ref()?.place {
        PartPlace::Size | PartPlace::SizeWithin(_) | PartPlace::SizeBehind(_) => Some(1.0),
        PartPlace::PixelBytes => Some(16.0),
        _ => None,
    }
}

/// Finds the arguments whose growth takes work away, and gives them their values in `probe`. Those
/// that are `fixed` already keep theirs.
fn offsets_and_steps(probe: &mut Values, fixed: Vec<Option<f64>>) -> Vec<Option<Role>> {
    let count = probe.arguments.len();
    // A range is empty where its start and its end are equal, so they are set apart if need be.
    let busy = [0.0, 0.5, -0.5].into_iter().find_map(|slope| {
        for (index, argument) in probe.arguments.iter_mut().enumerate() {
            let tried = (LARGE * (1.0 + slope * index as f64 / count as f64)).round();
            argument.1 = fixed[index].unwrap_or(tried).into();
        }
        Some(activity(&probe.demand())).filter(|&busy| busy > 0.0)
    });
    let lessens = |index| activity(&probe.demand_with(index, SMALL)) > 1.5 * busy.unwrap_or(0.0);
    let lessening = Vec::from_iter((0..count).map(lessens));
    for (index, argument) in probe.arguments.iter_mut().enumerate() {
        argument.1 = fixed[index].unwrap_or(if lessening[index] { 1.0 } else { LARGE }).into();
    }
    let fix = |index: usize| {
        let value =
            fixed[index].or_else(|| lessening[index].then(|| busier_of_0_and_1(probe, index)))?;
        probe.arguments[index].1 = value.into();
        Some(Role::Fixed(value))
    };
    (0..count).map(fix).collect()
}

/// A step of 0 divides by zero or stands still, so 1 wins a tie.
fn busier_of_0_and_1(probe: &mut Values, index: usize) -> f64 {
    let [at_0, at_1] = [0.0, 1.0].map(|value| probe.demand_with(index, value));
    let is_endless = at_0.counts[Count::LongestPath] > 1e12;
    f64::from(is_endless || activity(&at_0) <= activity(&at_1))
}

/// Kernels often skip work for a factor of 0 or 1, so another value is tried first.
fn busier_real(probe: &mut Values, index: usize) -> f64 {
    let tried = [0.0, 1.0, 0.5].map(|value| (value, activity(&probe.demand_with(index, value))));
    tried.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.5, |it| it.0)
}

/// Gives the factor by which each buffer's bytes grow.
fn growths(before: &Demand, after: &Demand) -> impl Iterator<Item = f64> {
    let pairs = before.buffers.iter().zip(&after.buffers);
    pairs.flat_map(|(before, after)| {
        [after.read / before.read.max(1.0), after.written / before.written.max(1.0)]
    })
}
