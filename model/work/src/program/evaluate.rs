//! Runs a program over any kind of number.

use super::{Parameter, Program, Slot, Step};
use crate::Number;
use std::cell::OnceCell;
use std::ops::Range;

// These are budgets, chosen by judgement.
/// A sum adds at most `TERMS` terms, times `NESTED_TERMS` for each of up to two levels inside it.
const TERMS: f64 = 1024.0;
const NESTED_TERMS: f64 = 16.0;
/// In a prediction, all sums of a program together make about this many multiplications, which takes a
/// few tenths of a millisecond. A step's own cost counts as `STEP_COST` of them.
const QUICK_COST: f64 = 120_000.0;
const STEP_COST: usize = 4;

/// How many terms an outermost sum may add, nested ones included, at each `Effort`.
#[derive(Debug, Clone, Copy)]
pub struct Allowance {
    /// This is as in [`Step::Index`].
    pub height: u8,
    pub full: f64,
    pub quick: f64,
}

/// Gives a program its parameters, and adds up the sums that have no closed form.
pub trait Evaluator {
    type Number: Number;

    fn parameter(&mut self, parameter: Parameter) -> Self::Number;

    /// `terms` are those of [`Step::Polynomial`], and `results` those of the earlier steps.
    fn polynomial(&mut self, terms: &[(f64, Vec<Slot>)], results: &[Self::Number]) -> Self::Number {
        add_terms(terms, results)
    }

    /// Adds up `term` at `count` indices in turn.
    fn sum(
        &mut self,
        from: Self::Number,
        count: Self::Number,
        allowance: Allowance,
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
        self.run_with(evaluator, &|_| None)
    }

    /// Runs the steps up to `last`, which is in no sum. The results of later ones are 0.
    pub fn run_up_to<E: Evaluator>(&self, last: Slot, evaluator: &mut E) -> Vec<E::Number> {
        let mut results = vec![0.0.into(); self.0.len()];
        self.run_steps(0..last.index() + 1, evaluator, &|_| None, &OnceCell::new(), &mut results);
        results
    }

    /// Runs it with the parameters that `given` has, and the evaluator's for the rest.
    pub fn run_with<E: Evaluator>(
        &self,
        evaluator: &mut E,
        given: &impl Fn(Parameter) -> Option<E::Number>,
    ) -> Vec<E::Number> {
        let mut results = vec![0.0.into(); self.0.len()];
        self.run_steps(0..self.0.len(), evaluator, given, &OnceCell::new(), &mut results);
        results
    }

    /// Gives the terms that each sum may add in a prediction.
    fn affordable_terms(&self) -> f64 {
        let (mut open, mut cost) = (0, 0);
        for step in &self.0 {
            match step {
                Step::Index { .. } => open += 1,
                Step::Sum(_) => open -= 1,
                _ if open == 0 => {}
                Step::Polynomial(terms, _) => {
                    cost += STEP_COST + terms.iter().map(|it| 1 + it.1.len()).sum::<usize>()
                }
                _ => cost += STEP_COST,
            }
        }
        (QUICK_COST / cost.max(1) as f64).ceil()
    }

    fn run_steps<N: Number, E: Evaluator<Number = N>>(
        &self,
        mut steps: Range<usize>,
        evaluator: &mut E,
        given: &impl Fn(Parameter) -> Option<N>,
        affordable: &OnceCell<f64>,
        results: &mut [N],
    ) {
        while let Some(at) = steps.next() {
            let of = |slot: &Slot| results[slot.index()];
            results[at] = match &self.0[at] {
                Step::Parameter(which) => {
                    given(*which).unwrap_or_else(|| evaluator.parameter(*which))
                }
                Step::Polynomial(terms, 1.0) => evaluator.polynomial(terms, results),
                Step::Polynomial(terms, divisor) => {
                    evaluator.polynomial(terms, results).over(N::from(*divisor))
                }
                Step::Apply(function, operands) => {
                    N::apply(*function, [0, 1, 2].map(|at| operands.get(at).map_or(0.0.into(), of)))
                }
                Step::Index { from, count, sum, height } => {
                    let (from, count, end) = (of(from), of(count), sum.index());
                    let Step::Sum(term) = self.0[end] else { unreachable!("checked when made") };
                    let full = TERMS * NESTED_TERMS.powi(i32::from(*height).min(3) - 1);
                    let quick = full.min(*affordable.get_or_init(|| self.affordable_terms()));
                    let allowance = Allowance { height: *height, full, quick };
                    results[end] =
                        evaluator.sum(from, count, allowance, &mut |evaluator, index| {
                            results[at] = index;
                            self.run_steps(at + 1..end, evaluator, given, affordable, results);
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
