//! Tells how an expression changes with a variable.

use super::expr::{Expr, Kind, Term};
use super::proof::Facts;
use super::variable::{Variable, Variables};
use crate::program::Function;

/// A variable that lies deeper has no known trend, as shared parts would be walked many times. The
/// limit is tuned by judgement.
const MAX_DEPTH: u32 = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trend {
    Flat,
    Rising,
    Falling,
    Mixed,
}

impl Trend {
    pub(crate) fn reversed(self) -> Self {
        match self {
            Self::Rising => Self::Falling,
            Self::Falling => Self::Rising,
            same => same,
        }
    }

    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Flat, either) | (either, Self::Flat) => either,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }
}

impl<'a> Expr<'a> {
    /// Sizes and steps of unknown sign are taken to be positive, and no unsigned value to wrap around.
    pub fn trend(self, variable: Variable) -> Trend {
        self.trend_by(variable, None, MAX_DEPTH)
    }

    /// Gives only a trend that `facts` prove, as a count must rest on nothing less.
    pub fn sure_trend(self, variable: Variable, facts: &Facts<'a>) -> Trend {
        self.trend_by(variable, Some(facts), MAX_DEPTH)
    }

    fn trend_by(self, variable: Variable, facts: Option<&Facts<'a>>, depth: u32) -> Trend {
        let is_natural = |part: Self| facts.is_none_or(|facts| facts.prove(part));
        if !self.depends_on(variable) {
            return Trend::Flat;
        }
        if depth == 0 || !self.algebra().spend(1) {
            return Trend::Mixed;
        }
        let of_all = |parts: &[Self]| {
            parts.iter().fold(Trend::Flat, |trend, part| {
                trend.and(part.trend_by(variable, facts, depth - 1))
            })
        };
        match self.kind() {
            Kind::Variable(_) => Trend::Rising,
            Kind::Polynomial(terms, _) => {
                if let Some((slope, factor, _)) = self.as_affine(variable) {
                    let trend = factor.trend_by(variable, facts, depth - 1);
                    let mut signs = [(slope, trend), (-slope, trend.reversed())];
                    signs.rotate_left(slope.looks_negative().into());
                    return signs
                        .into_iter()
                        .find(|it| is_natural(it.0))
                        .map_or(Trend::Mixed, |it| it.1);
                }
                let of_term = |term: &Term<'a>| match term.coefficient > 0 {
                    _ if term.factors.len() > 1
                        && term.factors.iter().any(|it| it.depends_on(variable))
                        && !term.factors.iter().all(|&it| is_natural(it)) =>
                    {
                        Trend::Mixed
                    }
                    true => of_all(term.factors),
                    false => of_all(term.factors).reversed(),
                };
                terms.iter().map(of_term).fold(Trend::Flat, Trend::and)
            }
            Kind::Apply(Function::Unsigned(_), &[a]) if !is_natural(a) => Trend::Mixed,
            Kind::Apply(Function::Quotient, &[a, b])
                if !b.depends_on(variable) || is_natural(a) =>
            {
                a.trend_by(variable, facts, depth - 1)
                    .and(b.trend_by(variable, facts, depth - 1).reversed())
            }
            Kind::Apply(Function::Select, [test, arms @ ..]) if !test.depends_on(variable) => {
                of_all(arms)
            }
            Kind::Apply(function, operands) if function.is_rising() => of_all(operands),
            Kind::Sum(_, [from, rest @ ..]) if !from.depends_on(variable) => of_all(&rest),
            _ => Trend::Mixed,
        }
    }

    /// Tells whether it holds a remainder, bits or data that change with `variables`.
    pub fn alternates(self, variables: Variables) -> bool {
        use Function::*;
        let found = self.find(&|part| part.depends_on(variables), &mut |part| {
            matches!(part.kind(), Kind::Unknown(..) | Kind::Apply(Modulo | And | Or | Xor, _))
                .then_some(())
        });
        found.is_some()
    }

    /// Guesses the sign from the term of the highest degree, so that `-n + 1` looks negative.
    pub fn looks_negative(self) -> bool {
        let leading = self.terms().iter().max_by_key(|term| (term.factors.len(), term.coefficient));
        self.range().least < 0.0 && leading.is_some_and(|term| term.coefficient < 0)
    }

    /// Gives how much this grows as all of `variables` grow by one, away from edges and
    /// wrap-arounds. Gives `None` where that depends on an unknown.
    pub fn slope(self, variables: Variables) -> Option<Self> {
        let algebra = self.algebra();
        let mut is_known = true;
        let interior = self.rewrite(&|part| part.depends_on(variables), &mut |factor| match factor
            .kind()
        {
            _ if !factor.depends_on(variables) => None,
            Kind::Variable(_) => None,
            Kind::Apply(
                Function::Quotient | Function::Digits(_) | Function::SquareRoot | Function::Holds,
                _,
            ) => Some(algebra.constant(0)),
            Kind::Apply(Function::Power(_), _) => None,
            Kind::Apply(function, operands) => {
                let arms = &operands[usize::from(function == Function::Select)..];
                let varying = arms.iter().find(|arm| arm.depends_on(variables));
                Some(*varying.unwrap_or(&arms[0]))
            }
            _ => {
                is_known = false;
                None
            }
        });
        let next = interior.rewrite(&|part| part.depends_on(variables), &mut |factor| {
            matches!(factor.kind(), Kind::Variable(_)).then(|| factor + 1)
        });
        Some(next - interior).filter(|slope| is_known && !slope.has_unknown())
    }
}
