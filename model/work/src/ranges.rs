//! The least and the most that each count can be, whatever the data.

use crate::algebra::{Expr, Kind, Range};
use crate::program::{Parameter, Sampler, Slot, Step};
use crate::values::Values;
use crate::{Count, Counts, Formula, Launch, MAX_SIZE, Number, Work};

impl Formula {
    /// `work` is the formula's value at `launch`. A count with no upper bound has an infinite one.
    /// What the launch states of trips and branches is believed.
    pub fn ranges(&self, launch: &Launch, work: &Work) -> Counts<Range> {
        let middle = &work.demand.counts;
        let (global, local) = (work.global.get(), work.local.get());
        let values =
            Values { formula: self, launch, global, local, arguments: work.arguments.clone() };
        // No count falls as a loop makes more trips, so their extremes give its own.
        let low = self.step_ranges(work, &values, 0.0);
        let has_trips = self.steps.parameters().any(is_trips);
        let high = has_trips.then(|| self.step_ranges(work, &values, MAX_SIZE as f64));
        let high = high.as_ref().unwrap_or(&low);
        let leeway = self.leeway_of(work);
        Counts::from_fn(|count| {
            let at = self.counts[count].index();
            let (least, most) = (low[at].least.to_count(), high[at].most.to_count());
            let is_endless = most >= MAX_SIZE as f64 / 2.0 && most > 2.0 * middle[count];
            let is_absent = !self.has(count) && self.is_exact();
            match count {
                _ if count == Count::WorkItems || is_absent => {
                    Range::new(middle[count], middle[count])
                }
                _ => Range::new(
                    if leeway.may_be_less { 0.0 } else { least.min(middle[count]) },
                    if leeway.may_be_more || is_endless {
                        f64::INFINITY
                    } else {
                        most.max(middle[count])
                    },
                ),
            }
        })
    }

    /// Gives each step's range over all outcomes of the branches and all parts of arguments that the launch
    /// leaves out, at these trips of the loops.
    fn step_ranges(&self, work: &Work, values: &Values, trips: f64) -> Vec<Range> {
        use Parameter::*;
        let is_open = |parameter| values.launch.stated(parameter).is_none();
        let results = self.steps.run(&mut Sampler::new(work.effort, |parameter| match parameter {
            _ if is_trips(parameter) && is_open(parameter) => trips,
            _ => values.of(parameter),
        }));
        let is_untold = |parameter: Parameter| {
            let argument = parameter.position().and_then(|at| self.argument(at));
            argument.is_some_and(|it| values.launch.argument(it).is_none())
        };
        // Within a sum, a step's range is only that of its last term. So it is also kept whether a
        // step reads anything that is open.
        let (mut ranges, mut reads_open) = (Vec::<Range>::new(), Vec::<bool>::new());
        for (step, result) in self.steps.steps().iter().zip(results) {
            let of = |slot: &Slot| ranges[slot.index()];
            let operands = step.operands();
            let varies = operands.iter().map(of).any(|range| range.least < range.most);
            let is_reading = varies || operands.iter().any(|it| reads_open[it.index()]);
            reads_open.push(is_reading);
            ranges.push(match step {
                &Step::Parameter(taken @ Taken(_)) if is_open(taken) => Range::new(0.0, 1.0),
                &Step::Parameter(part) if is_untold(part) => {
                    Kind::Parameter(part).range(false, &Expr::range)
                }
                Step::Sum(_) if is_reading || work.is_sampled => Range::new(0.0, f64::INFINITY),
                Step::Polynomial(terms, divisor) if varies => {
                    of_polynomial(terms, *divisor, &ranges)
                }
                Step::Apply(function, operands) if varies => {
                    let operand = |at: usize| of(operands.get(at).unwrap_or(&operands[0]));
                    Range::of_function(*function, [0, 1, 2].map(operand))
                }
                _ => Range::new(result, result),
            });
        }
        ranges
    }
}

fn is_trips(parameter: Parameter) -> bool {
    use Parameter::*;
    matches!(parameter, Trips | MaxTrips | TripsAt(_) | MaxTripsAt(_) | TriesAt(_))
}

/// Terms with the same open factors are added up first, as they often cancel.
fn of_polynomial(terms: &[(f64, Vec<Slot>)], divisor: f64, ranges: &[Range]) -> Range {
    let mut open = Vec::new();
    let mut scaled = Vec::from_iter(terms.iter().map(|(coefficient, factors)| {
        let (start, mut scale) = (open.len(), *coefficient);
        for at in factors.iter().map(|it| it.index()) {
            if ranges[at].least < ranges[at].most {
                open.push(at);
            } else {
                scale *= ranges[at].least;
            }
        }
        (start..open.len(), scale)
    }));
    scaled.sort_by_key(|term| &open[term.0.clone()]);
    let alike = scaled.chunk_by(|a, b| open[a.0.clone()] == open[b.0.clone()]);
    alike.fold(Range::new(0.0, 0.0), |sum, alike| {
        let scale = alike.iter().map(|term| term.1).sum::<f64>() / divisor;
        let factors = open[alike[0].0.clone()].iter().map(|&at| ranges[at]);
        let term = factors.fold(Range::new(scale, scale), Range::times);
        Range::new(sum.least + term.least, sum.most + term.most)
    })
}
