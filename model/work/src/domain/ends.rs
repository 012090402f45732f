//! Finds the least and the greatest value in a domain, or bounds on them.

use super::bounds::proved_sign;
use super::points::Domain;
use crate::algebra::{Expr, Facts, Kind, Range, Trend, Variable, Variables};
use crate::program::{Function, Parameter};

/// A value is bounded part by part down to this depth, which is tuned by judgement.
const MAX_DEPTH: u32 = 10;
/// A range of this many values or more is that of a type, and bounds nothing.
const MAX_RANGE: f64 = (1 << 30) as f64;

/// Gives tests that hold for a whole work-group, where `tests` hold for any of its work-items.
pub fn for_any_in_group<'a>(tests: Vec<Expr<'a>>, one: Expr<'a>) -> Vec<Expr<'a>> {
    let (algebra, mut domain) =
        (one.algebra(), Domain { variables: Variables::NONE, tests, value: one });
    for at in 0..3 {
        let id = Variable::local_id(at);
        if domain.tests.iter().any(|test| test.depends_on(id)) {
            let within = algebra.parameter(Parameter::Local(at)) - algebra.variable(id) - 1;
            domain = domain.with([within]).projected(id, Shadow::Real).0;
        }
    }
    domain.tests
}

/// Between two bounds that are both fractions, there may be no integer. The real shadow of a domain
/// keeps such points, and the dark one drops them, with some others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shadow {
    Real,
    Dark,
}

/// Either bound may be missing.
#[derive(Clone, Copy)]
struct Hull<'a> {
    least: Option<Expr<'a>>,
    most: Option<Expr<'a>>,
}

impl<'a> Domain<'a> {
    /// Where data chooses the value, it is an offset in a buffer, and so taken not to be negative.
    pub(super) fn ends(&self) -> Option<(Expr<'a>, Expr<'a>)> {
        let Hull { least, most } = self.hull(self.value);
        let zero = self.value.algebra().constant(0);
        match self.value.has_unknown() {
            true => Some((least.map_or(zero, |least| least.greater(zero)), most?)),
            false => least.zip(most),
        }
    }

    fn hull(&self, value: Expr<'a>) -> Hull<'a> {
        if !value.depends_on(self.variables) && !value.has_unknown() {
            return Hull { least: Some(value), most: Some(value) };
        }
        let extreme = |direction| {
            (!value.has_unknown()).then(|| Self { value, ..self.clone() }.extreme(direction))?
        };
        let exact = Hull { least: extreme(Trend::Falling), most: extreme(Trend::Rising) };
        if exact.both().is_some() {
            return exact;
        }
        let natural = self.facts().prove(value.as_test()) && value.constant_term() == 0;
        let by_parts = (value.depth() <= MAX_DEPTH).then(|| self.hull_of_parts(value)).flatten();
        let Range { least, most } = value.range();
        let end = |end: f64| (end.abs() < MAX_RANGE).then(|| value.algebra().constant(end as i128));
        let hull = by_parts
            .map_or(exact, |it| exact.or(it))
            .or(Hull { least: end(least), most: end(most) });
        Hull { least: either(hull.least, end(0.0).filter(|_| natural), Expr::greater), ..hull }
    }

    fn hull_of_parts(&self, value: Expr<'a>) -> Option<Hull<'a>> {
        let algebra = value.algebra();
        let zero = algebra.constant(0);
        let natural = |part: Expr<'a>| {
            let hull = self.hull(part);
            let is_natural = self.facts().prove(part) || hull.least?.range().least >= 0.0;
            hull.most.filter(|_| is_natural)
        };
        let up_to = |most: Option<Expr<'a>>| Hull { least: Some(zero), most };
        Some(match value.kind() {
            Kind::Polynomial(terms, 1) => {
                let terms = terms.iter().map(|term| {
                    let coefficient = self.hull(algebra.constant(term.coefficient));
                    term.factors.iter().fold(coefficient, |all, &it| all.times(self.hull(it)))
                });
                terms.reduce(|a, b| a.join(b, |a, b| a + b))?
            }
            Kind::Apply(Function::Modulo, &[a, b]) => {
                up_to(either(self.hull(b).most.map(|most| most - 1), natural(a), Expr::lesser))
            }
            Kind::Apply(Function::And, &[a, b]) => {
                up_to(Some(either(natural(a), natural(b), Expr::lesser)?))
            }
            Kind::Apply(Function::Or | Function::Xor, &[a, b]) => {
                let (a, b) = (natural(a)?, natural(b)?);
                let bits = Expr::apply(Function::Digits(2), &[a.greater(b)]);
                up_to(Some((bits.power_of(2) - 1).lesser(a + b)))
            }
            Kind::Apply(Function::Quotient, &[a, b])
                if !b.depends_on(self.variables) && !b.has_unknown() =>
            {
                let hull = self.hull(a);
                hull.join(hull, |end, _| end.quotient(b))
            }
            Kind::Apply(Function::Unsigned(_), &[a]) => up_to(natural(a)),
            Kind::Apply(Function::Minimum, &[a, b]) => {
                let (a, b) = (self.hull(a), self.hull(b));
                Hull { most: either(a.most, b.most, Expr::lesser), ..a.join(b, Expr::lesser) }
            }
            Kind::Apply(Function::Maximum, &[a, b]) => {
                let (a, b) = (self.hull(a), self.hull(b));
                Hull { least: either(a.least, b.least, Expr::greater), ..a.join(b, Expr::greater) }
            }
            Kind::Apply(Function::Select, &[_, a, b]) => {
                let (a, b) = (self.hull(a), self.hull(b));
                Hull { least: a.join(b, Expr::lesser).least, most: a.join(b, Expr::greater).most }
            }
            _ => return None,
        })
    }

    /// Gives the value of `variable` at which this domain's is greatest if `direction` is rising, and
    /// least if it is falling.
    fn end(&self, variable: Variable, direction: Trend) -> Option<Expr<'a>> {
        let facts = self.facts();
        let bounds = self.bounds(variable, &|slope| proved_sign(&facts, slope));
        let end = |trend| match trend {
            Trend::Mixed => None,
            _ if trend == direction => bounds.upper.iter().copied().reduce(Expr::lesser),
            _ => bounds.lower.iter().copied().reduce(Expr::greater),
        };
        end(self.value.sure_trend(variable, &facts)).or_else(|| {
            // Only the launch tells the sign of this stride.
            let (stride, factor, _) = self.value.as_affine(variable)?;
            let trend = factor.sure_trend(variable, &facts);
            let (end, other) = (end(trend)?, end(trend.reversed())?);
            (!stride.depends_on(self.variables)).then(|| stride.select(end, other))
        })
    }

    /// Removes `variable`. Keeps the points for which some value of it passes the tests, and
    /// perhaps a few more. The flag tells that there are no more.
    pub(super) fn projected(&self, variable: Variable, shadow: Shadow) -> (Self, bool) {
        let (algebra, facts) = (self.value.algebra(), self.facts());
        let (mut tests, mut lower, mut upper) = (Vec::new(), Vec::new(), Vec::new());
        lower.extend((!variable.is_signed()).then(|| (algebra.constant(1), algebra.constant(0))));
        let (mut has_dropped, mut needs_zero) = (false, false);
        for &test in &self.tests {
            match test.as_linear(variable) {
                Some((slope, offset)) if facts.prove(-slope) => upper.push((-slope, offset)),
                Some(bound) if facts.prove(bound.0) => lower.push(bound),
                Some(_) => has_dropped = true,
                None if !test.depends_on(variable) => tests.push(test),
                None if !variable.is_signed()
                    && test.sure_trend(variable, &Facts::default()) == Trend::Falling =>
                {
                    tests.push(test.substitute(variable, algebra.constant(0)));
                    needs_zero = true;
                }
                None => has_dropped = true,
            }
        }
        // Fourier-Motzkin elimination.
        let between = |(a, b): (Expr<'a>, Expr<'a>), (c, d): (Expr<'a>, Expr<'a>)| match shadow {
            Shadow::Real => b * c + d * a,
            Shadow::Dark => b * c + d * a - (a - 1) * (c - 1),
        };
        tests.extend(upper.iter().flat_map(|&a| lower.iter().map(move |&b| between(a, b))));
        let are_whole =
            |bounds: &[(Expr, Expr)]| bounds.iter().all(|it| it.0.as_constant() == Some(1));
        let is_exact =
            !(has_dropped || lower.is_empty() || upper.is_empty() || needs_zero && lower.len() > 1)
                && (shadow == Shadow::Dark || are_whole(&lower) || are_whole(&upper));
        (Self { variables: self.variables.without(variable), tests, value: self.value }, is_exact)
    }

    /// Gives the greatest value if `direction` is rising, and the least if it is falling.
    fn extreme(&self, direction: Trend) -> Option<Expr<'a>> {
        let mut domain = self.clone();
        // A variable with a parameter for its step goes last, when its bounds are plainest.
        let step_size = |variable: &Variable| {
            self.value
                .as_linear(*variable)
                .map_or(i128::MAX, |(slope, _)| slope.as_constant().map_or(i128::MAX, i128::abs))
        };
        let mut order: Vec<Variable> = self.variables.iter().rev().collect();
        order.sort_by_key(step_size);
        for variable in order {
            if domain.value.depends_on(variable) {
                domain.value = domain.value.substitute(variable, domain.end(variable, direction)?);
            }
            domain = domain.projected(variable, Shadow::Real).0.simplified()?;
        }
        Some(domain.value).filter(|value| !value.has_unknown())
    }
}

impl<'a> Hull<'a> {
    fn both(self) -> Option<(Expr<'a>, Expr<'a>)> {
        self.least.zip(self.most)
    }

    fn or(self, other: Self) -> Self {
        Self { least: self.least.or(other.least), most: self.most.or(other.most) }
    }

    fn join(self, other: Self, join: impl Fn(Expr<'a>, Expr<'a>) -> Expr<'a>) -> Self {
        let joined = |a: Option<Expr<'a>>, b: Option<Expr<'a>>| Some(join(a?, b?));
        Self { least: joined(self.least, other.least), most: joined(self.most, other.most) }
    }

    fn times(self, other: Self) -> Self {
        let has_sign = |hull: Self, sign: i128| {
            let end = if sign > 0 { hull.least } else { hull.most };
            end.is_some_and(|end| (end * sign).range().least >= 0.0)
        };
        if let Some((factor, _)) = self.both().filter(|(least, most)| least == most) {
            let scaled = other.join(other, |end, _| end * factor);
            if has_sign(self, 1) {
                return scaled;
            } else if has_sign(self, -1) {
                return Self { least: scaled.most, most: scaled.least };
            }
        } else if has_sign(self, 1) && has_sign(other, 1) {
            return self.join(other, |a, b| a * b);
        }
        let corners =
            self.both().zip(other.both()).map(|((a, b), (c, d))| [a * c, a * d, b * c, b * d]);
        let end = |pick| corners?.into_iter().reduce(pick);
        Self { least: end(Expr::lesser as fn(_, _) -> _), most: end(Expr::greater) }
    }
}

fn either<T>(a: Option<T>, b: Option<T>, join: fn(T, T) -> T) -> Option<T> {
    a.into_iter().chain(b).reduce(join)
}
