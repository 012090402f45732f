//! Finds lattices within a piece of a domain.

use super::lattice::{Axis, Lattice};
use crate::algebra::{Expr, Kind, Variable};
use crate::domain::bounds::proved_sign;
use crate::domain::ends::Shadow;
use crate::domain::footprint::{FUEL, Piece};
use crate::domain::points::Domain;
use crate::program::Function;
use std::rc::Rc;

// These two limits are tuned by judgement.
/// A piece is sliced along at most this many variables.
const MAX_SLICED: u32 = 3;
/// A variable whose stride is at most this many times another's may step through that one's tiles.
const MAX_TILE: i128 = 256;

impl<'a> Piece<'a> {
    /// Gives the piece itself if it is a lattice, and a few parts of it that are easier to count.
    pub(super) fn lattices(&self) -> &[Rc<Lattice<'a>>] {
        self.lattices.get_or_init(|| self.with_parts(MAX_SLICED).into_iter().map(Rc::new).collect())
    }

    fn with_parts(&self, depth: u32) -> Vec<Lattice<'a>> {
        let algebra = self.count.algebra();
        let (own, parts) = algebra.attempt(FUEL, || Some(self.own_and_parts())).unwrap_or_default();
        let one = algebra.constant(1);
        let regions = parts
            .iter()
            .filter(|_| depth > 0)
            .flat_map(|it| it.regions(one, one).unwrap_or_default());
        // A sum that is sampled at the launch would itself be a guess.
        let pieces = regions.filter_map(|it| it.piece).filter(|it| !it.count.has_sum());
        let parts = pieces
            .flat_map(|it| it.with_parts(depth - 1))
            .map(|it| Lattice { is_whole: false, ..it });
        own.into_iter().chain(parts).collect()
    }

    fn own_and_parts(&self) -> (Option<Lattice<'a>>, Vec<Domain<'a>>) {
        let domain = &self.domain;
        match (&self.loosely_projected, domain.irregular_variable()) {
            (Some((whole, variable)), _) => {
                if let Some(ring) = self.undivided.as_ref().and_then(Domain::renamed) {
                    return (Some(ring), Vec::new());
                }
                let parts = [whole.surely_projected(*variable), Some(whole.slice(*variable, 0))];
                (None, parts.into_iter().flatten().collect())
            }
            (None, Some(variable)) => match domain.renamed() {
                Some(lattice) => (Some(lattice), Vec::new()),
                // A product vanishes where a factor is 0, so the next slice is taken too.
                None => (None, [0, 1].map(|step| domain.slice(variable, step)).into()),
            },
            (None, None) => {
                let tiles = (!domain.is_box())
                    .then(|| std::iter::successors(domain.tiled(), Domain::tiled).last());
                (domain.lattice(self.count), Vec::from_iter(tiles.flatten()))
            }
        }
    }
}

impl<'a> Domain<'a> {
    /// Finds the innermost variable that has no fixed stride.
    fn irregular_variable(&self) -> Option<Variable> {
        (self.variables & self.value.variables()).iter().rev().find(|&variable| {
            self.value.as_linear(variable).is_none_or(|(stride, _)| {
                stride.depends_on(self.variables) || stride.divisor() != 1
            })
        })
    }

    fn lattice(&self, count: Expr<'a>) -> Option<Lattice<'a>> {
        let axis = |variable| {
            let (first, last) = self.extent(variable)?;
            Some(Axis { stride: self.value.as_linear(variable)?.0, first, last })
        };
        let (moving, axes) =
            (self.value.moving(), self.variables.iter().map(axis).collect::<Option<_>>()?);
        let (start, tests) = (self.value - moving, self.tests.clone());
        Some(Lattice { start, moving, axes, count, tests, is_box: self.is_box(), is_whole: true })
    }

    /// Takes a one-to-one function of a variable as a coordinate: a power, a flip of fixed bits, or
    /// one turn of a ring.
    fn renamed(&self) -> Option<Lattice<'a>> {
        let unused = self.variables.without(self.value.variables());
        let domain =
            unused.iter().try_fold(self.clone(), |it, variable| it.surely_projected(variable))?;
        let variable = domain.irregular_variable()?;
        let (stride, function, _) = domain.value.as_affine(variable)?;
        let (own, one) = (stride.algebra().variable(variable), stride.algebra().constant(1));
        let is_fixed = |part: Expr| !part.depends_on(domain.variables);
        let is_unit = |part: Expr| {
            part.as_linear(variable).is_some_and(|it| matches!(it.0.as_constant(), Some(1 | -1)))
        };
        let is_power = |part: Expr<'a>| match part.kind() {
            Kind::Apply(Function::Power(_), &[exponent]) => exponent == own,
            _ => false,
        };
        let within_turn = match function.kind() {
            Kind::Apply(Function::Modulo, &[a, period]) if is_unit(a) && is_fixed(period) => {
                Some(domain.extent(variable)?.0 + period - 1 - own)
            }
            Kind::Apply(Function::Xor, &[a, b] | &[b, a]) if is_unit(a) && is_fixed(b) => None,
            Kind::Apply(Function::Quotient, &[a, b]) if is_fixed(a) && is_power(b) => {
                Some(function - 1)
            }
            _ if is_power(function) => None,
            _ => return None,
        };
        let plain = Self { value: domain.value.replace(function, own), ..domain.clone() };
        let count = Self { value: one, ..domain.clone() }.with(within_turn).sum()?;
        let mut lattice = plain
            .lattice(count)
            .filter(|_| plain.irregular_variable().is_none() && !count.has_sum())?;
        let (first, last) = Self { value: function, ..domain }.ends()?;
        lattice.axes[plain.variables.iter().position(|it| it == variable)?] =
            Axis { stride, first, last };
        Some(Lattice { tests: Vec::new(), is_box: false, is_whole: false, ..lattice })
    }

    /// Joins a variable with one that steps through its tiles. It keeps the points only at the launches
    /// where the tiles leave no gaps.
    fn tiled(&self) -> Option<Self> {
        let stride = |it: Variable| Some((it, self.value.as_linear(it)?.0));
        let strides = Vec::from_iter(self.variables.iter().filter_map(stride));
        let pairs = strides.iter().flat_map(|a| strides.iter().map(move |b| (*a, *b)));
        let tiles = pairs.filter_map(|((inner, short), (outer, long))| {
            let size = long.terms().first()?.coefficient / short.terms().first()?.coefficient;
            let is_tile = inner != outer && (1..=MAX_TILE).contains(&size) && short * size == long;
            (is_tile && !inner.is_signed() && !outer.is_signed()).then_some((size, inner, outer))
        });
        let ((size, inner, outer), algebra) = (tiles.min()?, self.value.algebra());
        let was = algebra.variable(inner) - algebra.variable(outer) * size;
        self.map(|part| part.substitute(inner, was)).with([was]).surely_projected(outer)
    }

    fn surely_projected(&self, variable: Variable) -> Option<Self> {
        let (rest, is_sure) = self.projected(variable, Shadow::Dark);
        rest.simplified().filter(|_| is_sure)
    }

    /// Gives the lower and the upper bounds of `variable`.
    fn proved_bounds(&self, variable: Variable) -> [Vec<Expr<'a>>; 2] {
        let facts = self.facts();
        let bounds = self.bounds(variable, &|slope| proved_sign(&facts, slope));
        [bounds.lower, bounds.upper]
    }

    fn extent(&self, variable: Variable) -> Option<(Expr<'a>, Expr<'a>)> {
        let [lower, upper] = self.proved_bounds(variable);
        if lower.iter().chain(&upper).any(|bound| bound.depends_on(self.variables)) {
            return Self { value: self.value.algebra().variable(variable), ..self.clone() }.ends();
        }
        lower.into_iter().reduce(Expr::greater).zip(upper.into_iter().reduce(Expr::lesser))
    }

    /// Keeps the points at which `variable` is `step` past its lower bound.
    fn slice(&self, variable: Variable, step: i128) -> Self {
        let [lower, _] = self.proved_bounds(variable);
        let fixed = lower.into_iter().filter(|bound| !bound.depends_on(self.variables));
        let at = fixed.reduce(Expr::greater).unwrap_or(self.value.algebra().constant(0)) + step;
        let slice = self.map(|part| part.substitute(variable, at));
        Self { variables: self.variables.without(variable), ..slice }
            .with((!variable.is_signed()).then_some(at))
    }
}
