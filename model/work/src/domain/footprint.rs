//! Finds the part of a buffer that accesses reach.

use super::points::Domain;
use crate::algebra::{Algebra, Expr, Kind, Trend, Variable};
use crate::program::Function;
use rustc_hash::FxHashSet;

/// A span is read as an unsigned integer of this many bits, which is wider than any of a kernel.
pub(crate) const SPAN_BITS: u8 = 100;

// These four limits are tuned by judgement.
/// One domain's regions may make this many terms, and reshape it this often.
const FUEL: u64 = 100_000;
const MAX_RESHAPES: u32 = 24;
/// An offset with more clamps than this is not split at them.
const MAX_SPLIT_CLAMPS: u32 = 2;
/// Regions are worked out only while this share of the fuel is left.
const LEAST_FUEL_SHARE: f64 = 0.2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region<'a> {
    /// Something is reached from this many offsets.
    pub offsets: Expr<'a>,
    /// These are the first byte's offset, and the offset past the last.
    pub ends: Option<(Expr<'a>, Expr<'a>)>,
    /// No more than this many bytes are reached.
    pub bytes: Expr<'a>,
}

impl<'a> Region<'a> {
    pub fn shifted(self, by: Expr<'a>) -> Self {
        Self { ends: self.ends.map(|(first, end)| (first + by, end + by)), ..self }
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

fn distinct<'a>(regions: &[Region<'a>]) -> Vec<Region<'a>> {
    let mut seen = FxHashSet::default();
    regions.iter().copied().filter(|&region| seen.insert(region)).collect()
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
            let (mut pending, mut regions) = (vec![self.clone()], Vec::new());
            while let Some(domain) = pending.pop() {
                let Some(domain) = domain.simplified() else { continue };
                let value = || [domain.value].into_iter();
                let reshaped = (reshapes > 0).then(|| {
                    (domain.merged().map(|merged| vec![merged]))
                        .or_else(|| domain.split_at_choice(domain.parts()))
                        .or_else(|| domain.split_at_slope())
                        .or_else(|| domain.divided(value()).map(|divided| vec![divided]))
                });
                match reshaped.flatten() {
                    Some(pieces) => (pending.extend(pieces), reshapes -= 1).1,
                    None => regions.extend(domain.region(bytes, span, may_reshape)?),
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
    ) -> Option<Option<Region<'a>>> {
        let algebra = self.value.algebra();
        while let Some(slid) = self.slid() {
            self = slid;
        }
        // Points that differ only in other variables share an offset.
        for variable in self.variables.without(self.value.variables()).iter().rev() {
            let Some(rest) = self.projected(variable).simplified() else { return Some(None) };
            self = rest;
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
        Some(Some(Region { offsets, ends, bytes: distinct * bytes }))
    }

    /// Gives the bytes that divide the strides of several variables, if those leave gaps.
    fn common_stride(&self, span: Expr<'a>) -> Option<Expr<'a>> {
        let moving = self.value.moving();
        let stride = moving.terms().iter().fold(0, |all, it| num_integer::gcd(all, it.coefficient));
        (moving.terms().len() > 1 && moving.divisor() == 1 && stride > span.as_constant()?)
            .then(|| moving.algebra().constant(stride))
    }
}
