//! Makes a domain easier by changes of variables and by splits, which keep its points and values.

use super::bounds::{Bound, proved_sign, solve};
use super::points::Domain;
use crate::algebra::{Expr, Kind, Variable};
use crate::program::Function;

/// The remainders of a constant divisor up to this are gone through one by one. It is tuned by
/// judgement.
const MAX_PERIOD: i128 = 1024;

impl<'a> Domain<'a> {
    /// Joins two variables that occur only as `inner + size * outer`, with `inner` below `size`.
    /// That undoes a grid-stride loop, a chunk for each work-item, a tile, and a row of a matrix.
    pub(super) fn merged(&self) -> Option<Self> {
        self.variables.iter().filter(|inner| !inner.is_signed()).find_map(|inner| {
            let algebra = self.value.algebra();
            let partners = self.parts().filter(|part| part.depends_on(inner)).map(Expr::variables);
            let partners = partners.reduce(|a, b| a | b)?.without(inner) & self.variables;
            let limits = self.tests.iter().filter(|test| {
                !partners.is_empty() && test.variables() & self.variables == inner.into()
            });
            limits.copied().find_map(|limit| {
                let size = limit + algebra.variable(inner) + 1;
                let mut outers = partners.iter().filter(|outer| !outer.is_signed());
                outers.find_map(|outer| self.merged_pair(inner, outer, limit, size))
            })
        })
    }

    fn merged_pair(
        &self,
        inner: Variable,
        outer: Variable,
        limit: Expr<'a>,
        size: Expr<'a>,
    ) -> Option<Self> {
        if size.depends_on(inner) {
            return None;
        }
        let (algebra, facts) = (size.algebra(), self.facts());
        let joint = algebra.variable(inner);
        let rest = joint - size * algebra.variable(outer);
        let joined = |part: Expr<'a>| {
            Some(part.substitute(inner, rest)).filter(|new| !new.depends_on(outer))
        };
        let test = |&test: &Expr<'a>| match test {
            _ if test == limit => Some(size - 1),
            _ if test.depends_on(inner) || !test.depends_on(outer) => joined(test),
            _ if test.variables() & self.variables != outer.into() => None,
            _ => Some(match solve(test, outer, &|slope| proved_sign(&facts, slope))? {
                Bound::Lower(least) => joint - least * size,
                Bound::Upper(most) => (most + 1) * size - joint - 1,
            }),
        };
        Some(Self {
            variables: self.variables.without(outer),
            value: joined(self.value)?,
            tests: self.tests.iter().map(test).collect::<Option<_>>()?,
        })
    }

    /// Splits the domain into the two sides of a choice in `parts` that the variables make.
    pub(super) fn split_at_choice(
        &self,
        mut parts: impl Iterator<Item = Expr<'a>>,
    ) -> Option<Vec<Self>> {
        let enters =
            |part: Expr| part.depends_on(self.variables) && !matches!(part.kind(), Kind::Sum(..));
        let (choice, (test, a, b)) = parts.find_map(|part| {
            part.find(&enters, &mut |choice| {
                Some((choice, choice.cases().filter(|cases| !cases.0.has_unknown())?))
            })
        })?;
        let side = |(test, arm)| self.map(|part| part.replace(choice, arm)).with([test]);
        Some([(test, a), (test.negated(), b)].map(side).into())
    }

    /// Splits the domain by the three signs of a slope whose sign is not known.
    pub(super) fn split_at_slope(&self) -> Option<Vec<Self>> {
        let facts = self.facts();
        let pairs = self.tests.iter().enumerate().flat_map(|(at, test)| {
            (test.variables() & self.variables).iter().map(move |variable| (at, test, variable))
        });
        let (at, slope, offset) = pairs.into_iter().find_map(|(at, test, variable)| {
            let (slope, offset) = test.as_linear(variable)?;
            let is_open = !slope.depends_on(self.variables) && proved_sign(&facts, slope).is_none();
            is_open.then_some((at, slope, offset))
        })?;
        let mut flat = self.clone().with([slope, -slope]);
        flat.tests[at] = offset;
        Some(vec![self.clone().with([slope - 1]), self.clone().with([slope.negated()]), flat])
    }

    /// Makes a division in `parts` plain, with variables for its quotient and its remainder.
    pub(super) fn divided(&self, mut parts: impl Iterator<Item = Expr<'a>>) -> Option<Self> {
        let enters =
            |part: Expr| part.depends_on(self.variables) && !matches!(part.kind(), Kind::Sum(..));
        parts.find_map(|part| {
            part.find(&enters, &mut |division| {
                let Kind::Apply(Function::Quotient | Function::Modulo, &[dividend, divisor]) =
                    division.kind()
                else {
                    return None;
                };
                let choices = (dividend.variables() & self.variables).iter().rev();
                let mut choices = choices
                    .filter(|_| !divisor.depends_on(self.variables) && !division.has_unknown());
                choices.find_map(|variable| self.divided_by(variable, dividend, divisor))
            })
        })
    }

    fn divided_by(
        &self,
        variable: Variable,
        dividend: Expr<'a>,
        divisor: Expr<'a>,
    ) -> Option<Self> {
        let (algebra, used) = (dividend.algebra(), self.variables_in_use());
        let (slope, offset) = dividend.as_linear(variable)?;
        let slope = slope.as_constant()?;
        let is_unit = slope.abs() == 1;
        let is_signed = if is_unit { !self.facts().prove(dividend) } else { variable.is_signed() };
        let whole = Variable::fresh(used, is_signed)?;
        let rest = Variable::fresh(used | whole, false)?;
        let (quotient, remainder) = (algebra.variable(whole), algebra.variable(rest));
        let (changed, period, old) = if is_unit {
            let enters = |part: Expr| part.depends_on(variable);
            let mut named = |part: Expr<'a>| match part.kind() {
                Kind::Apply(Function::Quotient, operands) if operands == [dividend, divisor] => {
                    Some(quotient)
                }
                Kind::Apply(Function::Modulo, operands) if operands == [dividend, divisor] => {
                    Some(remainder)
                }
                _ => None,
            };
            let tests = self.tests.iter().map(|test| test.rewrite(&enters, &mut named)).collect();
            let changed = Self { tests, value: self.value.rewrite(&enters, &mut named), ..*self };
            (changed, divisor, (divisor * quotient + remainder - offset) * slope)
        } else {
            // The division repeats with this period, which leaves a short sum for the launch.
            let period = divisor.as_constant().map(|by| by / num_integer::gcd(by, slope))?;
            let is_short =
                self.facts().prove(algebra.constant(MAX_PERIOD) - algebra.variable(variable));
            if is_short || !(2..=MAX_PERIOD).contains(&period) {
                return None;
            }
            (self.clone(), algebra.constant(period), quotient * period + remainder)
        };
        let mut changed = changed.map(|part| part.substitute(variable, old));
        changed.variables = changed.variables.without(variable) | whole | rest;
        Some(changed.with([period - remainder - 1]).with((!variable.is_signed()).then_some(old)))
    }
}
