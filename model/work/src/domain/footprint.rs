//! Finds the part of a buffer that accesses reach.

use super::ends::Shadow;
use super::points::Domain;
use super::union::Lattice;
use crate::algebra::{Algebra, Expr, Kind, Trend, Variable};
use crate::program::Function;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::rc::Rc;

/// A span is read as an unsigned integer of this many bits, which is wider than any of a kernel.
pub(crate) const SPAN_BITS: u8 = 100;

// These five limits are tuned by judgement.
/// One domain's regions may make this many terms, and reshape it this often.
pub(super) const FUEL: u64 = 100_000;
const MAX_RESHAPES: u32 = 24;
/// An offset with more clamps than this is not split at them.
const MAX_SPLIT_CLAMPS: u32 = 2;
/// A region is compared with this many others of its size.
const MAX_COMPARED: usize = 4;
/// Regions are worked out only while this share of the fuel is left.
const LEAST_FUEL_SHARE: f64 = 0.2;

#[derive(Clone)]
pub struct Region<'a> {
    /// Something is reached from this many offsets.
    pub offsets: Expr<'a>,
    /// These are the first byte's offset, and the offset past the last.
    pub ends: Option<(Expr<'a>, Expr<'a>)>,
    /// No more than this many bytes are reached.
    pub bytes: Expr<'a>,
    /// The offsets are the values of this piece, plus `shift`. A guess has none.
    pub(super) piece: Option<Rc<Piece<'a>>>,
    pub(super) shift: Expr<'a>,
}

/// A piece is a domain of `count` points, whose value depends on all its variables.
pub(super) struct Piece<'a> {
    pub domain: Domain<'a>,
    pub count: Expr<'a>,
    /// The domain may have gained points when this variable was projected out of this larger one.
    pub loosely_projected: Option<(Domain<'a>, Variable)>,
    /// It was this domain, before a remainder became a variable.
    pub undivided: Option<Domain<'a>>,
    pub lattices: OnceCell<Vec<Rc<Lattice<'a>>>>,
}

impl Piece<'_> {
    /// Tells whether two pieces with as many points and the same ends have the same offsets.
    fn is_like(&self, other: &Self) -> bool {
        let (own, other) = (&self.domain, &other.domain);
        own.value == other.value && own.tests == other.tests
            || own.strides_of_box().is_some_and(|it| Some(it) == other.strides_of_box())
    }
}

impl<'a> Region<'a> {
    /// Takes each offset to reach new `bytes`, anywhere.
    pub fn guessed(offsets: Expr<'a>, bytes: Expr<'a>) -> Self {
        let shift = offsets.algebra().constant(0);
        Self { offsets, ends: None, bytes: bytes * offsets, piece: None, shift }
    }

    /// Tells whether it may hold offsets that no point reaches.
    pub fn is_loose(&self) -> bool {
        self.piece.as_ref().is_none_or(|it| it.loosely_projected.is_some())
    }

    pub fn shifted(&self, by: Expr<'a>) -> Self {
        let ends = self.ends.map(|(first, end)| (first + by, end + by));
        Self { ends, shift: self.shift + by, ..self.clone() }
    }

    /// Tells whether it is the same as a region with the same ends and as many offsets and bytes.
    fn is_like(&self, other: &Self) -> bool {
        match (&self.piece, &other.piece) {
            (Some(own), Some(piece)) if !own.domain.value.has_unknown() => {
                (self.ends.is_some() || self.shift == other.shift) && own.is_like(piece)
            }
            _ => true,
        }
    }
}

/// Holds the bytes of `regions` to `most` in all. The first then stands for the bytes of the others.
pub fn confine<'a>(regions: &mut [Region<'a>], most: Expr<'a>) {
    let (algebra, all) = (most.algebra(), total_bytes(most.algebra(), regions));
    if all != most && !regions.is_empty() {
        regions.iter_mut().for_each(|region| region.bytes = algebra.constant(0));
        regions[0].bytes = all.lesser(most);
    }
}

pub fn total_bytes<'a>(algebra: &'a Algebra<'a>, regions: &[Region<'a>]) -> Expr<'a> {
    algebra.total(distinct(regions).iter().map(|region| region.bytes))
}

fn distinct<'r, 'a>(regions: &'r [Region<'a>]) -> Vec<&'r Region<'a>> {
    let mut seen = FxHashMap::<_, Vec<&Region>>::default();
    let is_new = |region: &&'r Region<'a>| {
        let alike = seen.entry((region.offsets, region.ends, region.bytes)).or_default();
        let is_new = alike.iter().rev().take(MAX_COMPARED).all(|it| !it.is_like(region));
        alike.extend(is_new.then_some(*region));
        is_new
    };
    regions.iter().filter(is_new).collect()
}

/// Bounds the bytes in any of `regions` by their sum, or by the span of them all if that is less.
/// Gives that span too, where there is one.
pub fn footprint<'a>(
    algebra: &'a Algebra<'a>,
    regions: &[Region<'a>],
) -> (Expr<'a>, Option<Expr<'a>>) {
    let (distinct, bytes) = (distinct(regions), total_bytes(algebra, regions));
    let are_alike = distinct.iter().all(|region| region.offsets == distinct[0].offsets);
    let ends = distinct.iter().map(|region| {
        let ((first, end), asked) = (region.ends?, region.offsets - 1);
        let far = algebra.constant(1 << 62);
        Some(if are_alike {
            (first, end)
        } else {
            (asked.select(first, far), asked.select(end, -far))
        })
    });
    let ends = ends.collect::<Option<Vec<_>>>().unwrap_or_default();
    match ends.into_iter().reduce(|a, b| (a.0.lesser(b.0), a.1.greater(b.1))) {
        // The ends of nothing are swapped. Read as unsigned, that span bounds nothing.
        Some((first, end)) => (bytes.lesser((end - first).unsigned(SPAN_BITS)), Some(end - first)),
        None => (bytes, None),
    }
}

impl<'a> Domain<'a> {
    /// Gives what is reached from the offsets that are this domain's values. From each, `bytes`
    /// bytes are reached within the next `span`.
    pub fn regions(&self, bytes: Expr<'a>, span: Expr<'a>) -> Option<Vec<Region<'a>>> {
        let algebra = self.value.algebra();
        if algebra.fuel_share() < LEAST_FUEL_SHARE {
            return None;
        }
        let may_reshape = self.may_reshape();
        let collect = |mut reshapes: u32| {
            let (mut pending, mut regions) = (vec![(self.clone(), None)], Vec::new());
            while let Some((domain, undivided)) = pending.pop() {
                let Some(domain) = domain.simplified() else { continue };
                let reshaped = (reshapes > 0).then(|| {
                    (domain.merged().map(|merged| vec![merged]))
                        .or_else(|| domain.split_at_choice(domain.parts()))
                        .or_else(|| domain.split_at_slope())
                        .map(|pieces| Vec::from_iter(pieces.into_iter().map(|it| (it, None))))
                        .or_else(|| {
                            Some(vec![(
                                domain.divided([domain.value].into_iter())?,
                                Some(domain.clone()),
                            )])
                        })
                });
                match reshaped.flatten() {
                    Some(pieces) => (pending.extend(pieces), reshapes -= 1).1,
                    None => regions.extend(domain.region(bytes, span, may_reshape, undivided)?),
                }
            }
            Some(regions)
        };
        let within = |reshapes| algebra.attempt(FUEL, || collect(reshapes));
        let Some(mut regions) = (!self.is_clamped_often()).then(|| within(MAX_RESHAPES)).flatten()
        else {
            return within(0);
        };
        // A remainder as a variable of its own may seem to take all its values, from fewer points. And
        // pieces without ends lose the span of the whole.
        let mut wraps = |part: Expr| part.as_call::<2>(Function::Modulo).map(|_| ());
        let is_loose =
            self.value.find(&|part| part.depends_on(self.variables), &mut wraps).is_some()
                || regions.len() > 1 && regions.iter().any(|it| it.ends.is_none());
        if is_loose
            && let Some(plain) =
                within(0).map(|it| footprint(algebra, &it).0).filter(|it| !it.has_sum())
        {
            confine(&mut regions, plain);
        }
        Some(regions)
    }

    fn strides_of_box(&self) -> Option<Vec<Expr<'a>>> {
        let stride = |variable| Some(self.value.as_linear(variable)?.0);
        let mut strides = self.variables.iter().map(stride).collect::<Option<Vec<_>>>()?;
        strides.sort();
        self.is_box().then_some(strides)
    }

    /// Such a value would split into more pieces than can be joined again, and its ends are plain.
    fn is_clamped_often(&self) -> bool {
        let mut clamps = 0;
        self.value.find(&|part| part.depends_on(self.variables), &mut |part| {
            clamps += u32::from(matches!(part.kind(), Kind::Apply(it, _) if it.is_extreme()));
            None::<()>
        });
        clamps > MAX_SPLIT_CLAMPS
            && self.variables.iter().all(|it| self.value.trend(it) != Trend::Mixed)
    }

    /// Makes the sum of two variables a variable, where the value has the same stride in both. A
    /// sliding window then reaches each offset once.
    fn slid(&self) -> Option<Self> {
        let (algebra, moving) = (self.value.algebra(), self.variables & self.value.variables());
        let stride = |it: Variable| Some((it, self.value.as_linear(it)?.0));
        let strides = Vec::from_iter(moving.iter().filter_map(stride));
        let mut pairs = strides.iter().flat_map(|a| strides.iter().map(move |b| (*a, *b)));
        pairs.find_map(|((old, stride), (other, same))| {
            let sign = [1, -1].into_iter().find(|&sign| old < other && stride == same * sign)?;
            let is_signed = sign < 0 || old.is_signed() || other.is_signed();
            let sum = Variable::fresh(self.variables_in_use(), is_signed)?;
            let was = algebra.variable(sum) - algebra.variable(other) * sign;
            let slid = self.map(|part| part.substitute(old, was));
            let slid = slid.with((!old.is_signed()).then_some(was));
            // Only with such tests is `other` projected away exactly.
            let is_unit = |test: &Expr| {
                let slope = test.as_linear(other).and_then(|it| it.0.as_constant());
                !test.depends_on(other) || matches!(slope, Some(1 | -1))
            };
            (!slid.value.depends_on(other) && slid.tests.iter().all(is_unit))
                .then(|| Self { variables: self.variables.without(old) | sum, ..slid })
        })
    }

    /// The inner `None` is for an empty domain.
    fn region(
        mut self,
        bytes: Expr<'a>,
        span: Expr<'a>,
        may_reshape: bool,
        undivided: Option<Self>,
    ) -> Option<Option<Region<'a>>> {
        let algebra = self.value.algebra();
        while let Some(slid) = self.slid() {
            self = slid;
        }
        // Points that differ only in other variables share an offset.
        let mut loosely_projected = None;
        for variable in self.variables.without(self.value.variables()).iter().rev() {
            let (rest, is_exact) = self.projected(variable, Shadow::Real);
            let Some(rest) = rest.simplified() else { return Some(None) };
            let whole = std::mem::replace(&mut self, rest);
            loosely_projected = loosely_projected.or((!is_exact).then_some((whole, variable)));
        }
        let offsets =
            Self { value: algebra.constant(1), ..self.clone() }.sum_reshaping(may_reshape)?;
        let ends = self.ends();
        let distinct = match ends.zip(self.common_stride(span)) {
            Some(((first, last), stride)) => {
                offsets.lesser(((last - first).quotient(stride) + 1).greater(algebra.constant(0)))
            }
            None => offsets,
        };
        let ends = ends.map(|(first, last)| (first, last + span));
        let piece = Piece {
            domain: self,
            count: offsets,
            loosely_projected,
            undivided,
            lattices: OnceCell::new(),
        };
        let (piece, shift) = (Some(piece.into()), algebra.constant(0));
        Some(Some(Region { offsets, ends, bytes: distinct * bytes, piece, shift }))
    }

    /// Gives the bytes that divide the strides of several variables, if those leave gaps.
    fn common_stride(&self, span: Expr<'a>) -> Option<Expr<'a>> {
        let moving = self.value.moving();
        let stride = moving.terms().iter().fold(0, |all, it| num_integer::gcd(all, it.coefficient));
        (moving.terms().len() > 1 && moving.divisor() == 1 && stride > span.as_constant()?)
            .then(|| moving.algebra().constant(stride))
    }
}
