//! Sums a value over a domain, in closed form where one is found.

use super::bounds::{Bounds, proved_sign};
use super::points::Domain;
use crate::algebra::{Expr, Facts, Kind, Trend, Variable, Variables};
use crate::program::Function;

/// One sum may make this many terms, and split its domain or change variables this often. Both
/// limits are tuned by judgement.
const FUEL: u64 = 100_000;
const MAX_RESHAPES: u32 = 64;
/// Domains are reshaped only while this share of the fuel is left, which is tuned by judgement.
const LEAST_FUEL_SHARE: f64 = 0.6;
/// No counter doubles or halves more often than this.
const MAX_DOUBLINGS: i128 = 64;

/// Summing over one variable leaves this for the others to deal with. The easiest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remainder {
    Nothing,
    Polynomials,
    Choices,
    Divisions,
}

impl<'a> Domain<'a> {
    /// Gives `None` where a variable has no bound that can be found.
    pub fn sum(&self) -> Option<Expr<'a>> {
        self.sum_reshaping(self.may_reshape())
    }

    /// Within an attempt this is false, as the attempt holds most of the fuel back.
    pub(super) fn may_reshape(&self) -> bool {
        self.value.algebra().fuel_share() >= LEAST_FUEL_SHARE
    }

    /// Failing a closed form, more is left to be added up at the launch.
    pub(super) fn sum_reshaping(&self, may_reshape: bool) -> Option<Expr<'a>> {
        let algebra = self.value.algebra();
        [Some(MAX_RESHAPES), None].into_iter().skip((!may_reshape).into()).find_map(
            |mut reshapes| algebra.attempt(FUEL, || self.clone().sum_within(&mut reshapes)),
        )
    }

    fn sum_within(self, reshapes: &mut Option<u32>) -> Option<Expr<'a>> {
        let algebra = self.value.algebra();
        let Some(domain) = self.simplified().filter(|domain| !domain.value.is_zero()) else {
            return (!algebra.has_failed()).then(|| algebra.constant(0));
        };
        if domain.variables.is_empty() {
            // `x` is 0 anyway where `x > 0` fails, if it is never negative.
            let is_factor = |x: Expr<'a>| {
                x.range().least >= 0.0
                    && domain.value.terms().iter().all(|term| term.factors.contains(&x))
            };
            let needed = domain.tests.iter().filter(|&&test| !is_factor(test + 1));
            return Some(algebra.product(needed.map(|test| test.holds())) * domain.value);
        }
        if let Some(merged) = domain.merged() {
            return merged.sum_within(reshapes);
        }
        let easiest = domain.easiest();
        if let Some((remainder, variable, bounds)) = &easiest
            && *remainder < Remainder::Divisions
        {
            return domain.eliminated(*variable, bounds)?.sum_within(reshapes);
        }
        if let Some(exponent) = domain.exponent() {
            return domain.sum_at_launch(exponent, Some(MAX_DOUBLINGS), reshapes);
        }
        if let Some(left) = reshapes {
            *left = left.checked_sub(1)?;
            let pieces = (domain.split_at_choice(domain.parts()))
                .or_else(|| domain.split_at_slope())
                .or_else(|| domain.divided(domain.parts()).map(|divided| vec![divided]));
            if let Some(pieces) = pieces {
                let sums = pieces.into_iter().map(|piece| piece.sum_within(reshapes));
                return Some(algebra.total(sums.collect::<Option<Vec<_>>>()?));
            }
        }
        if let Some((_, variable, bounds)) = &easiest {
            return domain.eliminated(*variable, bounds)?.sum_within(reshapes);
        }
        let is_plain =
            |&variable: &Variable| domain.parts().all(|part| part.is_polynomial_in(variable));
        let (plain, tangled): (Vec<_>, Vec<_>) = domain.variables.iter().partition(is_plain);
        let bounded =
            tangled.into_iter().chain(plain).find(|&it| domain.loose_ends(it, None).is_some());
        domain.sum_at_launch(bounded?, None, reshapes)
    }

    fn easiest(&self) -> Option<(Remainder, Variable, Bounds<'a>)> {
        let (facts, mut best) = (self.facts(), None::<(Remainder, Variable, Bounds)>);
        for variable in self.variables.iter().rev().filter(|&it| self.value.is_polynomial_in(it)) {
            let bounds = self.bounds(variable, &|slope| proved_sign(&facts, slope));
            if bounds.is_partial || bounds.upper.is_empty() || bounds.lower.is_empty() {
                continue;
            }
            let is_plain = |bound: Expr| self.variables.iter().all(|it| bound.is_polynomial_in(it));
            let remainder = match () {
                _ if bounds.all().all(|bound| !bound.depends_on(self.variables)) => {
                    return Some((Remainder::Nothing, variable, bounds));
                }
                _ if !bounds.all().all(is_plain) => Remainder::Divisions,
                _ if bounds.all().count() > 2 => Remainder::Choices,
                _ => Remainder::Polynomials,
            };
            if best.as_ref().is_none_or(|best| remainder < best.0) {
                best = Some((remainder, variable, bounds));
            }
        }
        best
    }

    fn eliminated(&self, variable: Variable, bounds: &Bounds<'a>) -> Option<Self> {
        let (first, last) = bounds.ends()?;
        Some(Self {
            variables: self.variables.without(variable),
            tests: bounds.others.iter().copied().chain(bounds.feasible()).collect(),
            value: self.value.sum_below(variable, last + 1) - self.value.sum_below(variable, first),
        })
    }

    /// Finds the counter of a loop that doubles or halves.
    fn exponent(&self) -> Option<Variable> {
        let counters = self.variables.without(Variables::IDS | Variables::TEMPORARIES);
        let enters = |part: Expr| part.depends_on(counters);
        let found = self.parts().filter_map(|part| {
            part.find(&enters, &mut |power| match power.kind() {
                Kind::Apply(Function::Power(_), &[exponent]) => {
                    (exponent.variables() & counters).iter().next_back()
                }
                _ => None,
            })
        });
        found.min()
    }

    /// Takes `variable` as a parameter, and leaves the sum over it to the launch.
    fn sum_at_launch(
        &self,
        variable: Variable,
        most: Option<i128>,
        reshapes: &mut Option<u32>,
    ) -> Option<Expr<'a>> {
        let (first, last) = self.loose_ends(variable, most)?;
        let rest = Self { variables: self.variables.without(variable), ..self.clone() };
        Some(rest.sum_within(reshapes)?.sum_at_launch(variable, first, last - first + 1))
    }

    /// Gives bounds that hold whatever the other variables are. `most` serves where there is no
    /// other.
    fn loose_ends(&self, variable: Variable, most: Option<i128>) -> Option<(Expr<'a>, Expr<'a>)> {
        let (algebra, facts) = (self.value.algebra(), self.facts());
        let others = self.variables.without(variable);
        // A trend must hold down to 0, where a test on the variables may not.
        let of_launch = Facts::from_iter(
            self.tests.iter().copied().filter(|it| !it.depends_on(self.variables)),
        );
        let loosened = |&test: &Expr<'a>| {
            (test.variables() & others).iter().try_fold(test, |test, other| {
                let only_falls =
                    !other.is_signed() && test.sure_trend(other, &of_launch) == Trend::Falling;
                only_falls.then(|| test.substitute(other, algebra.constant(0)))
            })
        };
        let loose = Self { tests: self.tests.iter().filter_map(loosened).collect(), ..*self };
        let mut bounds = loose.bounds(variable, &|slope| proved_sign(&facts, slope));
        if bounds.upper.is_empty() {
            bounds.upper.push(algebra.constant(most?));
        }
        bounds.ends()
    }
}
