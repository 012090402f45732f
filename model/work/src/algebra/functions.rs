//! Applies functions to expressions, and simplifies each result as it is made.

use super::expr::{Expr, Kind, Term};
use super::proof::Facts;
use super::variable::Variable;
use crate::program::{Function, Parameter, Taken};
use num_integer::gcd;

impl<'a> Expr<'a> {
    /// There must be as many `operands` as the function takes.
    pub fn apply(function: Function, operands: &[Self]) -> Self {
        let a = operands[0];
        match function {
            Function::Holds => a.holds(),
            Function::Select => a.select(operands[1], operands[2]),
            Function::Minimum => a.lesser(operands[1]),
            Function::Maximum => a.greater(operands[1]),
            Function::Quotient => a.quotient(operands[1]),
            Function::Modulo => a.modulo(operands[1]),
            Function::Unsigned(bits) => a.unsigned(bits),
            Function::Power(base) => a.power_of(base),
            Function::Mean => a.mean(operands[1], operands[2]),
            Function::Digits(_)
            | Function::SquareRoot
            | Function::And
            | Function::Or
            | Function::Xor => Self::call(function, operands),
        }
    }

    fn call(function: Function, operands: &[Self]) -> Self {
        let algebra = operands[0].algebra();
        if operands.iter().all(|operand| operand.as_constant().is_some()) {
            let value = |at| operands.get(at).map_or(0.0, |operand: &Self| operand.range().least);
            return algebra.constant(function.apply([0, 1, 2].map(value)) as i128);
        }
        let made = algebra.intern(Kind::Apply(function, algebra.arena.alloc_slice_copy(operands)));
        let is_fixed = made.range().least == made.range().most && made.range().least.abs() < 1e15;
        if is_fixed { algebra.constant(made.range().least as i128) } else { made }
    }

    /// Gives the simplest integer expression that is negative just where this is.
    pub fn as_test(self) -> Self {
        let varying = self.terms().iter().filter(|term| !term.factors.is_empty());
        let common = varying.fold(0, |common, term| gcd(common, term.coefficient)).max(1);
        if common == 1 && self.divisor() == 1 {
            return self;
        }
        let reduced =
            |term: &Term<'a>| Term { coefficient: term.coefficient.div_euclid(common), ..*term };
        self.algebra().polynomial(self.terms().iter().map(reduced).collect(), 1)
    }

    /// Gives 1 where this is at least 0, and otherwise 0.
    pub fn holds(self) -> Self {
        let test = self.as_test();
        match Facts::default().decide(test) {
            Some(holds) => self.algebra().constant(holds.into()),
            None => Self::call(Function::Holds, &[test]),
        }
    }

    /// Gives `if_true` where this is at least 0, and otherwise `if_false`.
    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        let (test, gap) = (self.as_test(), if_true - if_false);
        // At a tie, either answer is right.
        let asks = |gap: Self| test == gap.as_test() || test == (gap - 1).as_test();
        match Facts::default().decide(test) {
            Some(false) => if_false,
            Some(true) => if_true,
            None if gap.is_zero() => if_true,
            None if asks(gap) => if_true.greater(if_false),
            None if asks(-gap) => if_true.lesser(if_false),
            None => Self::call(Function::Select, &[test, if_true, if_false]),
        }
    }

    /// Gives `taken` for this share of the time, and `other` for the rest. A single share is
    /// multiplied out, so that two sides which cost the same cancel it.
    pub fn mean(self, taken: Self, other: Self) -> Self {
        let is_unnumbered = matches!(
            self.kind(),
            Kind::Parameter(Parameter::Taken(Taken { number: Taken::UNNUMBERED, .. }))
        );
        match taken - other {
            gap if gap.is_zero() => taken,
            gap if self.factors().next().is_none() => other + self * gap,
            gap if gap.factors().next().is_none() && !is_unnumbered => other + self * gap,
            _ => Self::call(Function::Mean, &[self, taken, other]),
        }
    }

    pub fn lesser(self, other: Self) -> Self {
        self.extreme(Function::Minimum, other, other - self)
    }

    pub fn greater(self, other: Self) -> Self {
        self.extreme(Function::Maximum, other, self - other)
    }

    /// `self` wins where `lead` is not negative.
    fn extreme(self, function: Function, other: Self, lead: Self) -> Self {
        let facts = Facts::default();
        if facts.prove(lead) {
            self
        } else if facts.prove(-lead) {
            other
        } else {
            // `min(n - 1, m - 1)` is `min(n, m) - 1`, so that equal bounds look equal.
            let is_short = |side: Self| {
                side.divisor() == 1
                    && matches!(
                        side.terms(),
                        [Term { factors: [], .. }, _] | [Term { factors: [_, ..], .. }]
                    )
            };
            let shared = match (self.constant_term(), other.constant_term()) {
                _ if !is_short(self) || !is_short(other) => 0,
                (a, b) if a < 0 && b < 0 => a.max(b),
                (a, b) => a.min(b).max(0),
            };
            let (a, b) = (self - shared, other - shared);
            Self::call(function, &[a.min(b), a.max(b)]) + shared
        }
    }

    /// Divides, and rounds down. `divisor` is taken to be positive.
    pub fn quotient(self, divisor: Self) -> Self {
        let scale = self.divisor().saturating_mul(divisor.divisor());
        let (dividend, divisor) = (self * scale, divisor * scale);
        let (whole, rest) = dividend.divided(divisor);
        if let Some([inner, by]) = (rest - rest.constant_term()).as_call(Function::Quotient) {
            return whole + (inner + by * rest.constant_term()).quotient(by * divisor);
        }
        if rest.is_zero() {
            return whole;
        }
        let coefficients = rest.terms().iter().filter(|term| !term.factors.is_empty());
        let common =
            coefficients.chain(divisor.terms()).fold(0, |all, term| gcd(all, term.coefficient));
        let reduced = |value: Self| {
            let rounded = value - value.constant_term().rem_euclid(common.max(1));
            rounded.over(common.max(1))
        };
        whole + Self::call(Function::Quotient, &[reduced(rest), reduced(divisor)])
    }

    /// Gives the remainder, from 0 to `divisor - 1`.
    pub fn modulo(self, divisor: Self) -> Self {
        if self.divisor() != 1 || divisor.divisor() != 1 {
            return self - self.quotient(divisor) * divisor;
        }
        let (_, rest) = self.divided(divisor);
        match rest.is_zero()
            || rest.range().least >= 0.0 && rest.range().most < divisor.range().least
        {
            true => rest,
            false => Self::call(Function::Modulo, &[rest, divisor]),
        }
    }

    /// Splits this into `q * divisor + r`, where `q` has the terms that plainly divide.
    fn divided(self, divisor: Self) -> (Self, Self) {
        let algebra = self.algebra();
        let &[by] = divisor.terms() else { return (algebra.constant(0), self) };
        let quotient = |term: &Term<'a>| {
            let mut factors = term.factors.to_vec();
            for factor in by.factors {
                factors.remove(factors.iter().position(|other| other == factor)?);
            }
            let divides = term.factors.is_empty() || term.coefficient % by.coefficient == 0;
            let coefficient = term.coefficient.div_euclid(by.coefficient);
            divides.then(|| Term { coefficient, factors: algebra.arena.alloc_slice_copy(&factors) })
        };
        let whole = algebra.polynomial(self.terms().iter().filter_map(quotient).collect(), 1);
        (whole, self - whole * divisor)
    }

    /// Reads this as C's unsigned type of `bits` bits does.
    pub fn unsigned(self, bits: u8) -> Self {
        match self.range() {
            range if range.least >= 0.0 => self,
            range if range.most < 0.0 => self + (1 << bits),
            _ => Self::call(Function::Unsigned(bits), &[self]),
        }
    }

    /// Raises `base` to the power of this.
    pub fn power_of(self, base: u32) -> Self {
        let (offset, function) = (self.constant_term(), Function::Power(base));
        let scale = u32::try_from(offset.abs()).ok().and_then(|at| u64::from(base).checked_pow(at));
        let rest = self - offset;
        match scale.map(i128::from).filter(|_| rest.range().least >= 0.0 && self.divisor() == 1) {
            Some(scale) if offset < 0 => Self::call(function, &[rest]).over(scale),
            Some(scale) => Self::call(function, &[rest]) * scale,
            None => Self::call(function, &[self]),
        }
    }

    /// Sums this over `count` values of `variable`, which are left to be added up at the launch.
    pub fn sum_at_launch(self, variable: Variable, from: Self, count: Self) -> Self {
        match self.depends_on(variable) {
            true => self.algebra().intern(Kind::Sum(variable, [from, count, self])),
            false => self * count.greater(self.algebra().constant(0)),
        }
    }

    /// Splits a piecewise function into a test, its value where that holds, and its value
    /// elsewhere.
    pub fn cases(self) -> Option<(Self, Self, Self)> {
        let Kind::Apply(function, operands) = self.kind() else { return None };
        let algebra = self.algebra();
        Some(match (function, operands) {
            (Function::Holds, &[test]) => (test, algebra.constant(1), algebra.constant(0)),
            (Function::Select, &[test, a, b]) => (test, a, b),
            (Function::Minimum, &[a, b]) => (b - a, a, b),
            (Function::Maximum, &[a, b]) => (a - b, a, b),
            (Function::Unsigned(bits), &[a]) => (a, a, a + (1 << bits)),
            _ => return None,
        })
    }
}
