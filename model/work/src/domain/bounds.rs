//! Turns tests into bounds on one variable.

use super::points::Domain;
use crate::algebra::{Expr, Facts, Kind, Variable};
use crate::program::Function;

/// A bound includes its own value.
#[derive(Clone, Copy)]
pub enum Bound<'a> {
    Lower(Expr<'a>),
    Upper(Expr<'a>),
}

/// Bounds the values of `variable` at which `test` is not negative. `is_negative` gives a slope's
/// sign.
pub fn solve<'a>(
    test: Expr<'a>,
    variable: Variable,
    is_negative: &dyn Fn(Expr<'a>) -> Option<bool>,
) -> Option<Bound<'a>> {
    let Some((slope, factor, offset)) = test.as_test().as_affine(variable) else {
        return solve_square(test.as_test(), variable);
    };
    let bound = match is_negative(slope)? {
        true => Bound::Upper(offset.quotient(-slope)),
        false => Bound::Lower((slope - offset - 1).quotient(slope)),
    };
    let digits = |base, value| Expr::apply(Function::Digits(base), &[value]);
    let inner = match (factor.kind(), bound) {
        (Kind::Variable(_), _) => return Some(bound),
        (Kind::Apply(Function::Power(base), &[exponent]), _) => match bound {
            Bound::Upper(most) => digits(base, most) - exponent - 1,
            Bound::Lower(least) => exponent - digits(base, least - 1),
        },
        (Kind::Apply(Function::Quotient, &[a, b]), _) if is_negative(b) == Some(false) => {
            match bound {
                Bound::Upper(most) => (most + 1) * b - a - 1,
                Bound::Lower(least) => a - least * b,
            }
        }
        _ => return None,
    };
    solve(inner, variable, is_negative)
}

/// Solves a quadratic test that only falls or only rises from 0 on, as `k * k < n` does.
fn solve_square<'a>(test: Expr<'a>, variable: Variable) -> Option<Bound<'a>> {
    if variable.is_signed() || !test.is_polynomial_in(variable) {
        return None;
    }
    let algebra = test.algebra();
    let bound = |test: Expr<'a>| {
        let [c, b, a] = test.coefficients(algebra.variable(variable))[..] else { return None };
        let (a, b) = (-a.as_constant()?, -b.as_constant()?);
        let root = || Expr::apply(Function::SquareRoot, &[c * (4 * a) + b * b]);
        let only_falls = a > 0 && b >= 0 && a.max(b) < 1 << 40;
        only_falls.then(|| (root() - b).quotient(algebra.constant(2 * a)))
    };
    bound(test).map(Bound::Upper).or_else(|| Some(Bound::Lower(bound(test.negated())? + 1)))
}

/// Tells whether a slope is negative, if it surely has one sign.
pub(super) fn proved_sign<'a>(facts: &Facts<'a>, slope: Expr<'a>) -> Option<bool> {
    if facts.prove(slope - 1) { Some(false) } else { facts.prove(slope.negated()).then_some(true) }
}

#[derive(Default)]
pub(super) struct Bounds<'a> {
    pub lower: Vec<Expr<'a>>,
    pub upper: Vec<Expr<'a>>,
    /// These tests do not depend on the variable.
    pub others: Vec<Expr<'a>>,
    /// Some test depends on the variable, but gave no bound.
    pub is_partial: bool,
}

impl<'a> Bounds<'a> {
    pub fn all(&self) -> impl Iterator<Item = Expr<'a>> {
        self.lower.iter().chain(&self.upper).copied()
    }

    /// Gives the variable's first and last value.
    pub fn ends(&self) -> Option<(Expr<'a>, Expr<'a>)> {
        let first = self.lower.iter().copied().reduce(Expr::greater);
        first.zip(self.upper.iter().copied().reduce(Expr::lesser))
    }

    /// Lists the tests under which some value lies within the bounds.
    pub fn feasible(&self) -> impl Iterator<Item = Expr<'a>> {
        self.upper.iter().flat_map(|&upper| self.lower.iter().map(move |&lower| upper - lower))
    }
}

impl<'a> Domain<'a> {
    pub(super) fn bounds(
        &self,
        variable: Variable,
        is_negative: &dyn Fn(Expr<'a>) -> Option<bool>,
    ) -> Bounds<'a> {
        let mut bounds = Bounds::default();
        for &test in &self.tests {
            match test.depends_on(variable).then(|| solve(test, variable, is_negative)) {
                None => bounds.others.push(test),
                Some(None) => bounds.is_partial = true,
                Some(Some(Bound::Lower(least))) => bounds.lower.push(least),
                Some(Some(Bound::Upper(most))) => bounds.upper.push(most),
            }
        }
        let facts: Facts = bounds.others.iter().copied().collect();
        if !variable.is_signed() && !bounds.lower.iter().any(|&least| facts.prove(least)) {
            bounds.lower.push(self.value.algebra().constant(0));
        }
        bounds
    }
}
