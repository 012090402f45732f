//! Adds and multiplies expressions.

use super::expr::{Algebra, Expr, Kind, Term};
use super::variable::{Variable, Variables};
use crate::program::{Function, Parameter};
use num_integer::gcd;
use std::ops::{Add, Mul, Neg, Sub};

/// Products of more factors than this count as an overflow. The limit is tuned by judgement.
const MAX_FACTORS: usize = 64;
/// This leaves room to negate a coefficient, and to add two.
const MAX_COEFFICIENT: i128 = 1 << 125;

impl<'a> Algebra<'a> {
    pub fn total(&'a self, parts: impl IntoIterator<Item = Expr<'a>>) -> Expr<'a> {
        self.combination(parts.into_iter().map(|part| (1, part)))
    }

    pub fn product(&'a self, parts: impl IntoIterator<Item = Expr<'a>>) -> Expr<'a> {
        parts.into_iter().reduce(Mul::mul).unwrap_or_else(|| self.constant(1))
    }

    /// Makes an integer of `bits` bits that can differ only where one of `inputs` does.
    pub fn unknown(&'a self, number: u32, bits: u8, inputs: Variables) -> Expr<'a> {
        let inputs = self.total(inputs.iter().map(|variable| self.variable(variable)));
        self.intern(Kind::Unknown(number, bits, inputs))
    }

    /// Adds up multiples of expressions.
    pub fn combination(&'a self, parts: impl IntoIterator<Item = (i128, Expr<'a>)>) -> Expr<'a> {
        let (mut terms, mut divisor): (Vec<Term>, i128) = (Vec::new(), 1);
        for (mut multiple, part) in parts {
            if part.divisor() != divisor {
                let missing = part.divisor() / gcd(divisor, part.divisor());
                for term in terms.iter_mut().take_while(|_| missing != 1) {
                    term.coefficient = self.times(term.coefficient, missing);
                }
                divisor = self.times(divisor, missing).max(1);
                multiple = self.times(multiple, divisor / part.divisor());
            }
            terms.extend(part.terms().iter().map(|term| Term {
                coefficient: self.times(term.coefficient, multiple),
                factors: term.factors,
            }));
        }
        self.polynomial(terms, divisor)
    }

    pub(super) fn polynomial(&'a self, mut terms: Vec<Term<'a>>, mut divisor: i128) -> Expr<'a> {
        if !self.spend(terms.len() + 1) {
            return self.constant(0);
        }
        terms.sort_by_key(|term| term.factors);
        terms.dedup_by(|next, kept| {
            let is_like = next.factors == kept.factors;
            if is_like {
                kept.coefficient = self.times(kept.coefficient + next.coefficient, 1);
            }
            is_like
        });
        terms.retain(|term| term.coefficient != 0);
        if divisor != 1 {
            let common = terms.iter().fold(divisor, |common, term| gcd(common, term.coefficient));
            terms.iter_mut().for_each(|term| term.coefficient /= common);
            divisor /= common;
        }
        match terms[..] {
            [Term { coefficient: 1, factors: &[only] }] if divisor == 1 => only,
            _ => self.intern(Kind::Polynomial(self.arena.alloc_slice_copy(&terms), divisor)),
        }
    }

    fn times(&self, a: i128, b: i128) -> i128 {
        let fits = |product: &i128| (-MAX_COEFFICIENT..MAX_COEFFICIENT).contains(product);
        self.checked(a.checked_mul(b).filter(fits))
    }

    fn joined(&'a self, a: &'a [Expr<'a>], b: &'a [Expr<'a>]) -> &'a [Expr<'a>] {
        if a.is_empty() || b.is_empty() {
            return if a.is_empty() { b } else { a };
        }
        let mut factors = [a, b].concat();
        // A launch's groups make up its global size.
        while let Some((at, dimension, local)) =
            factors.iter().enumerate().find_map(|(at, groups)| {
                let Kind::Parameter(Parameter::Groups(dimension)) = groups.kind() else {
                    return None;
                };
                let local = Kind::Parameter(Parameter::Local(dimension));
                Some((at, dimension, factors.iter().position(|factor| factor.kind() == local)?))
            })
        {
            factors[at] = self.parameter(Parameter::Global(dimension));
            factors.swap_remove(local);
        }
        factors.sort_unstable();
        factors.dedup_by(|a, b| a == b && a.as_call::<1>(Function::Holds).is_some());
        self.checked((factors.len() <= MAX_FACTORS).then_some(()));
        self.arena.alloc_slice_copy(&factors)
    }
}

impl<'a> Expr<'a> {
    pub fn divisor(self) -> i128 {
        if let Kind::Polynomial(_, divisor) = self.kind() { divisor } else { 1 }
    }

    /// Divides exactly by a positive number.
    pub fn over(self, divisor: i128) -> Self {
        let algebra = self.algebra();
        algebra.polynomial(self.terms().to_vec(), algebra.times(self.divisor(), divisor).max(1))
    }

    /// Gives the opposite test: an expression that is negative just where this one is not.
    pub fn negated(self) -> Self {
        let algebra = self.algebra();
        algebra.combination([(-self.divisor(), self), (-1, algebra.constant(1))])
    }

    /// Gives the term without factors, before the division by `divisor`.
    pub fn constant_term(self) -> i128 {
        let first = self.terms().first().filter(|term| term.factors.is_empty());
        first.map_or(0, |term| term.coefficient)
    }

    /// Lists the factors of all its terms, with repeats.
    pub fn factors(self) -> impl Iterator<Item = Self> {
        self.terms().iter().flat_map(|term| term.factors).copied()
    }

    /// Lists the coefficients of the powers of `factor`, from the zeroth.
    pub fn coefficients(self, factor: Self) -> Vec<Self> {
        let (algebra, mut powers) = (self.algebra(), vec![Vec::new()]);
        for &term in self.terms() {
            let power = term.factors.iter().filter(|&&other| other == factor).count();
            powers.resize(powers.len().max(power + 1), Vec::new());
            let others = term.factors.iter().copied().filter(|&other| other != factor);
            let factors = match power {
                0 => term.factors,
                _ => algebra.arena.alloc_slice_copy(&others.collect::<Vec<_>>()),
            };
            powers[power].push(Term { factors, ..term });
        }
        powers.into_iter().map(|terms| algebra.polynomial(terms, self.divisor())).collect()
    }

    /// Gives `(a, x, b)` if this is `a * x + b`, and `x` alone depends on `variables`.
    pub fn as_affine(self, variables: impl Into<Variables>) -> Option<(Self, Self, Self)> {
        let variables = variables.into();
        let mut varying = self.factors().filter(|factor| factor.depends_on(variables));
        let only = varying.next().filter(|&first| varying.all(|other| other == first))?;
        let [offset, slope] = self.coefficients(only).try_into().ok()?;
        Some((slope, only, offset))
    }

    /// Gives the terms that have a variable.
    pub fn moving(self) -> Self {
        let moves = |term: &&Term| term.factors.iter().any(|it| !it.variables().is_empty());
        let terms = Vec::from_iter(self.terms().iter().filter(moves).copied());
        match terms.len() == self.terms().len() {
            true => self,
            false => self.algebra().polynomial(terms, self.divisor()),
        }
    }

    /// Gives `(a, b)` if this is `a * variable + b`.
    pub fn as_linear(self, variable: Variable) -> Option<(Self, Self)> {
        let (slope, factor, offset) = self.as_affine(variable)?;
        (factor.kind() == Kind::Variable(variable)).then_some((slope, offset))
    }

    /// Tells whether `variable` occurs only outside functions.
    pub fn is_polynomial_in(self, variable: Variable) -> bool {
        let is_plain = |factor: Self| matches!(factor.kind(), Kind::Variable(_));
        self.factors().all(|factor| is_plain(factor) || !factor.depends_on(variable))
    }

    /// Sums this over `variable` from 0 to `end - 1`. It must be a polynomial in that variable.
    pub fn sum_below(self, variable: Variable, end: Self) -> Self {
        let algebra = self.algebra();
        let coefficients = self.coefficients(algebra.variable(variable));
        // The sums of the powers follow from the telescoping sum of (t + 1)^(j + 1) - t^(j + 1).
        let (mut sums, mut power): (Vec<Self>, _) = (Vec::new(), end);
        for degree in 0..coefficients.len() as i128 {
            let binomials = num_integer::IterBinomial::new(degree + 1).map(Neg::neg);
            let lower = binomials.zip(sums.iter().copied());
            sums.push(algebra.combination(lower.chain([(1, power)])).over(degree + 1));
            if sums.len() < coefficients.len() {
                power = power * end;
            }
        }
        algebra.total(coefficients.into_iter().zip(sums).map(|(a, b)| a * b))
    }
}

impl Add for Expr<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.algebra().combination([(1, self), (1, other)])
    }
}

impl Sub for Expr<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.algebra().combination([(1, self), (-1, other)])
    }
}

impl Mul for Expr<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let algebra = self.algebra();
        if !algebra.spend(self.terms().len() * other.terms().len()) {
            return algebra.constant(0);
        }
        let pairs = self.terms().iter().flat_map(|a| other.terms().iter().map(move |b| (a, b)));
        let terms = pairs.map(|(a, b)| Term {
            coefficient: algebra.times(a.coefficient, b.coefficient),
            factors: algebra.joined(a.factors, b.factors),
        });
        algebra.polynomial(terms.collect(), algebra.times(self.divisor(), other.divisor()).max(1))
    }
}

impl Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}

impl Add<i128> for Expr<'_> {
    type Output = Self;

    fn add(self, other: i128) -> Self {
        if other == 0 { self } else { self + self.algebra().constant(other) }
    }
}

impl Sub<i128> for Expr<'_> {
    type Output = Self;

    fn sub(self, other: i128) -> Self {
        self + -other
    }
}

impl Mul<i128> for Expr<'_> {
    type Output = Self;

    fn mul(self, other: i128) -> Self {
        if other == 1 { self } else { self.algebra().combination([(other, self)]) }
    }
}
