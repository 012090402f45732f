//! Runs a program over any kind of number.

use super::{Parameter, Program, Slot, Step};
use crate::Number;
use std::ops::Range;

/// Gives a program its parameters, and adds up the sums that have no closed form.
pub trait Evaluator {
    type Number: Number;

    fn parameter(&mut self, parameter: Parameter) -> Self::Number;

    /// `terms` are those of [`Step::Polynomial`], and `results` those of the earlier steps.
    fn polynomial(&mut self, terms: &[(f64, Vec<Slot>)], results: &[Self::Number]) -> Self::Number {
        add_terms(terms, results)
    }

    /// Adds up `term` at `count` indices in turn. `height` is as in [`Step::Index`].
    fn sum(
        &mut self,
        from: Self::Number,
        count: Self::Number,
        height: u8,
        term: &mut dyn FnMut(&mut Self, Self::Number) -> Self::Number,
    ) -> Self::Number;
}

pub fn add_terms<N: Number>(terms: &[(f64, Vec<Slot>)], results: &[N]) -> N {
    terms.iter().fold(0.0.into(), |sum: N, term| match unsigned_term(term, results) {
        size if term.0 < 0.0 => sum - size,
        size => sum + size,
    })
}

/// Multiplies a term out, without the sign of its coefficient.
pub fn unsigned_term<N: Number>((coefficient, factors): &(f64, Vec<Slot>), results: &[N]) -> N {
    factors.iter().fold(N::from(coefficient.abs()), |product, it| product * results[it.index()])
}

impl Program {
    /// Gives the result of each step.
    pub fn run<E: Evaluator>(&self, evaluator: &mut E) -> Vec<E::Number> {
        let mut results = vec![0.0.into(); self.0.len()];
        self.run_steps(0..self.0.len(), evaluator, &mut results);
        results
    }

    fn run_steps<N: Number, E: Evaluator<Number = N>>(
        &self,
        mut steps: Range<usize>,
        evaluator: &mut E,
        results: &mut [N],
    ) {
        while let Some(at) = steps.next() {
            let of = |slot: &Slot| results[slot.index()];
            results[at] = match &self.0[at] {
                Step::Parameter(which) => evaluator.parameter(*which),
                Step::Polynomial(terms, divisor) => {
                    evaluator.polynomial(terms, results).over(N::from(*divisor))
                }
                Step::Apply(function, operands) => {
                    N::apply(*function, [0, 1, 2].map(|at| operands.get(at).map_or(0.0.into(), of)))
                }
                Step::Index { from, count, sum, height } => {
                    let (from, count, end) = (of(from), of(count), sum.index());
                    let Step::Sum(term) = self.0[end] else { unreachable!("checked when made") };
                    results[end] = evaluator.sum(from, count, *height, &mut |evaluator, index| {
                        results[at] = index;
                        self.run_steps(at + 1..end, evaluator, results);
                        results[term.index()]
                    });
                    // In C these are out of scope now. Only a damaged formula names them again.
                    results[at..end].fill(0.0.into());
                    steps.start = end + 1;
                    continue;
                }
                Step::Sum(_) => unreachable!("its index runs it"),
            };
        }
    }
}
