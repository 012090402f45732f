//! Proves cheaply that an expression is not negative.

use super::expr::{Expr, Kind, Term};
use super::range::Range;
use crate::program::Function;

/// A proof looks this deep into functions, which is tuned by judgement.
const MAX_DEPTH: u32 = 2;

/// A fact is an expression that is known not to be negative.
#[derive(Default)]
pub struct Facts<'a> {
    facts: Vec<Expr<'a>>,
    /// A fact with only one factor gives that factor a range.
    ranges: Vec<(Expr<'a>, Range)>,
}

impl<'a> FromIterator<Expr<'a>> for Facts<'a> {
    fn from_iter<I: IntoIterator<Item = Expr<'a>>>(facts: I) -> Self {
        let facts: Vec<Expr> = facts.into_iter().collect();
        let range = |fact: &Expr<'a>| {
            let offset = fact.constant_term();
            let [Term { coefficient, factors: &[factor] }] =
                fact.terms()[usize::from(offset != 0)..]
            else {
                return None;
            };
            let edge = -offset as f64 / coefficient as f64;
            Some(match coefficient > 0 {
                true => (factor, Range::new(edge, f64::INFINITY)),
                false => (factor, Range::new(f64::NEG_INFINITY, edge)),
            })
        };
        Self { ranges: facts.iter().filter_map(range).collect(), facts }
    }
}

impl<'a> Facts<'a> {
    /// Tells whether `value >= 0` is sure. `false` says nothing.
    pub fn prove(&self, value: Expr<'a>) -> bool {
        self.prove_within(value, MAX_DEPTH)
    }

    /// Tells whether the integer `value >= 0`, if that is sure either way.
    pub fn decide(&self, value: Expr<'a>) -> Option<bool> {
        if self.prove(value) { Some(true) } else { self.prove(value.negated()).then_some(false) }
    }

    fn prove_within(&self, value: Expr<'a>, depth: u32) -> bool {
        let Range { least, most } = value.range();
        if least >= 0.0 || most < 0.0 || !value.algebra().spend(self.facts.len() / 2) {
            return least >= 0.0;
        }
        let of_factor = |factor| self.range(factor, MAX_DEPTH + 1);
        let follows = |from: &[Term<'a>]| {
            Term::range_of_sum(difference(value.terms(), from), &of_factor).least >= 0.0
        };
        follows(&[])
            || self.facts.iter().any(|fact| follows(fact.terms()))
            || depth > 0 && self.prove_by_cases(value, depth - 1)
            || depth > 0
                && value.algebra().positive_arguments
                && self.prove_by_factor(value, depth - 1)
    }

    /// Where `value` only rises or only falls with a factor, any bound of that factor may stand
    /// for it. This takes long, so it serves only to tidy a formula that is to be printed.
    fn prove_by_factor(&self, value: Expr<'a>, depth: u32) -> bool {
        let mut factors: Vec<Expr> = value.factors().collect();
        factors.sort_unstable();
        factors.dedup();
        factors.into_iter().rev().take(4).any(|factor| {
            let [offset, slope] = value.coefficients(factor)[..] else { return false };
            let holds_at = |bound: Expr<'a>| self.prove_within(slope * bound + offset, depth);
            match factor.as_call::<2>(Function::Minimum) {
                Some(bounds) if (-slope).range().least >= 0.0 => bounds.into_iter().any(holds_at),
                _ => {
                    let least = factor.range().least;
                    slope.range().least >= 0.0
                        && least >= 1.0
                        && holds_at(value.algebra().constant(least as i128))
                }
            }
        })
    }

    /// `min(a, b)` is at least what both are, and at most what either is.
    fn prove_by_cases(&self, value: Expr<'a>, depth: u32) -> bool {
        let Some((needs_both, cases)) = value.extreme_cases(|_| true) else { return false };
        let mut proofs = cases.into_iter().map(|case| self.prove_within(case, depth));
        if needs_both { proofs.all(|proved| proved) } else { proofs.any(|proved| proved) }
    }

    fn range(&self, value: Expr<'a>, depth: u32) -> Range {
        let own = match value.kind() {
            kind @ (Kind::Polynomial(..) | Kind::Apply(..))
                if depth > 0 && !self.ranges.is_empty() =>
            {
                kind.range(false, &|operand| self.range(operand, depth - 1))
            }
            _ => value.range(),
        };
        let stated = self.ranges.iter().filter(|(factor, _)| *factor == value);
        stated.fold(own, |range, (_, stated)| range.intersection(*stated))
    }
}

impl<'a> Expr<'a> {
    /// Finds a `wanted` minimum or maximum among the terms, and gives this expression with each of
    /// its operands in its place. The flag tells whether this is the lesser of those two.
    pub fn extreme_cases(self, wanted: impl Fn(Self) -> bool) -> Option<(bool, [Self; 2])> {
        self.terms().iter().find_map(|term| {
            let &[extreme] = term.factors else { return None };
            let Kind::Apply(function, &[a, b]) = extreme.kind() else { return None };
            (function.is_extreme() && wanted(extreme)).then(|| {
                let with = |operand: Self| {
                    self + ((operand - extreme) * term.coefficient).over(self.divisor())
                };
                ((function == Function::Minimum) == (term.coefficient > 0), [with(a), with(b)])
            })
        })
    }
}

/// Lists the terms of `a - b`, without making that expression.
fn difference<'t, 'a>(a: &'t [Term<'a>], b: &'t [Term<'a>]) -> impl Iterator<Item = Term<'a>> + 't {
    let like = |terms: &[Term<'a>], term: &Term<'a>| {
        let at = terms.binary_search_by_key(&term.factors, |other| other.factors).ok()?;
        Some(terms[at].coefficient)
    };
    let ours = a.iter().map(move |term| (term.coefficient - like(b, term).unwrap_or(0), term));
    let theirs = b.iter().filter(move |term| like(a, term).is_none());
    let all = ours.chain(theirs.map(|term| (-term.coefficient, term)));
    all.map(|(coefficient, term)| Term { coefficient, factors: term.factors })
}
