//! The least and the greatest value that an expression can have.

use super::{Expr, Kind, Term};
use crate::MAX_SIZE;
use crate::program::{Function, Parameter};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    pub least: f64,
    pub most: f64,
}

const ANY: Range = Range::new(f64::NEG_INFINITY, f64::INFINITY);

impl Range {
    pub const fn new(least: f64, most: f64) -> Self {
        Self { least, most }
    }

    pub(super) fn intersection(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.most.min(other.most))
    }

    fn union(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    fn times(self, other: Self) -> Self {
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let [a, b] = [self.least, self.most].map(|a| product(a, other.least));
        let [c, d] = [self.least, self.most].map(|a| product(a, other.most));
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    fn of_bits(bits: u8) -> Self {
        let values = f64::from(bits).exp2();
        Self::new(-values / 2.0, values - 1.0)
    }
}

pub(super) fn of_terms<'a>(
    terms: impl Iterator<Item = Term<'a>>,
    of_factor: &dyn Fn(Expr<'a>) -> Range,
) -> Range {
    terms.fold(Range::new(0.0, 0.0), |sum, Term { coefficient, factors }| {
        let start = Range::new(coefficient as f64, coefficient as f64);
        let term = factors.iter().fold(start, |term, &factor| term.times(of_factor(factor)));
        Range::new(sum.least + term.least, sum.most + term.most)
    })
}

pub(super) fn of<'a>(
    kind: Kind<'a>,
    positive_arguments: bool,
    of_operand: &dyn Fn(Expr<'a>) -> Range,
) -> Range {
    let size = MAX_SIZE as f64;
    match kind {
        Kind::Polynomial(terms, divisor) => {
            let Range { least, most } = of_terms(terms.iter().copied(), of_operand);
            Range::new(least / divisor as f64, most / divisor as f64)
        }
        Kind::Parameter(Parameter::Argument { .. }) if positive_arguments => {
            Range::new(1.0, i32::MAX.into())
        }
        Kind::Parameter(Parameter::Argument { bits, is_unsigned, .. }) => {
            let range = Range::of_bits(bits);
            Range { least: if is_unsigned { 0.0 } else { range.least }, ..range }
        }
        Kind::Parameter(Parameter::Trips | Parameter::MaxTrips) if !positive_arguments => {
            Range::new(0.0, size)
        }
        Kind::Parameter(_) => Range::new(1.0, size),
        Kind::Variable(variable) => {
            Range::new(if variable.is_signed() { -size } else { 0.0 }, size)
        }
        Kind::Unknown(_, bits, _) => Range::of_bits(bits),
        Kind::Sum(..) => ANY,
        Kind::Apply(function, operands) => {
            let operand = |at: usize| operands.get(at).map_or(ANY, |&operand| of_operand(operand));
            of_function(function, [operand(0), operand(1), operand(2)])
        }
    }
}

fn of_function(function: Function, [a, b, c]: [Range; 3]) -> Range {
    let monotone = || {
        Range::new(function.apply([a.least, b.least, 0.0]), function.apply([a.most, b.most, 0.0]))
    };
    match function {
        Function::Holds => Range::new(0.0, 1.0),
        Function::Select => b.union(c),
        Function::Minimum | Function::Maximum | Function::Power(_) | Function::Digits(_) => {
            monotone()
        }
        Function::Quotient => {
            let (least, most) = (b.least.max(1.0), b.most.max(1.0));
            let by = |divisor: f64| {
                let [least, most] = [a.least, a.most].map(|end| (end / divisor).floor());
                Range::new(least, most)
            };
            by(least).union(by(most.min(f64::MAX)))
        }
        Function::Modulo => {
            let most = (b.most - 1.0).max(0.0);
            Range::new(0.0, if a.least >= 0.0 { most.min(a.most) } else { most })
        }
        Function::Unsigned(_) if a.least >= 0.0 => a,
        Function::Unsigned(bits) => Range::new(0.0, a.most.max(Range::of_bits(bits).most)),
        Function::And if a.least >= 0.0 && b.least >= 0.0 => Range::new(0.0, a.most.min(b.most)),
        Function::And if a.least >= 0.0 || b.least >= 0.0 => {
            Range::new(0.0, if a.least >= 0.0 { a.most } else { b.most })
        }
        Function::Or | Function::Xor if a.least >= 0.0 && b.least >= 0.0 => {
            Range::new(0.0, a.most + b.most)
        }
        Function::And | Function::Or | Function::Xor => ANY,
    }
}
