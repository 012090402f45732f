//! Finds the part of a buffer that accesses reach.

use super::points::Domain;
use crate::algebra::{Algebra, Expr, Kind, Trend};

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Region<'a> {
    /// Something is reached from this many offsets.
    pub offsets: Expr<'a>,
    /// These are the first byte's offset, and the offset past the last.
    pub ends: Option<(Expr<'a>, Expr<'a>)>,
    /// No more than this many bytes are reached.
    pub bytes: Expr<'a>,
}

/// Bounds the bytes in any of `regions` by their sum, or by the span of them all if that is less.
/// Gives that span too, where there is one.
pub fn footprint<'a>(
    algebra: &'a Algebra<'a>,
    regions: &[Region<'a>],
) -> (Expr<'a>, Option<Expr<'a>>) {
    let mut distinct = Vec::new();
    for region in regions {
        if !distinct.contains(region) {
            distinct.push(*region);
        }
    }
    let bytes = algebra.total(distinct.iter().map(|region| region.bytes));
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
        let collect = |mut reshapes: u32| {
            let (mut pending, mut regions) = (vec![self.clone()], Vec::new());
            while let Some(domain) = pending.pop() {
                let Some(domain) = domain.simplified() else { continue };
                let value = || [domain.value].into_iter();
                let reshaped = (reshapes > 0).then(|| {
                    (domain.merged().map(|merged| vec![merged]))
                        .or_else(|| domain.split_at_choice(domain.parts()))
                        .or_else(|| domain.divided(value()).map(|divided| vec![divided]))
                });
                match reshaped.flatten() {
                    Some(pieces) => (pending.extend(pieces), reshapes -= 1).1,
                    None => regions.extend(domain.region(bytes, span)?),
                }
            }
            Some(regions)
        };
        [MAX_RESHAPES, 0]
            .into_iter()
            .skip(self.is_clamped_often().into())
            .find_map(|reshapes| algebra.attempt(FUEL, || collect(reshapes)))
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

    /// The inner `None` is for an empty domain.
    fn region(mut self, bytes: Expr<'a>, span: Expr<'a>) -> Option<Option<Region<'a>>> {
        let algebra = self.value.algebra();
        // Points that differ only in other variables share an offset.
        for variable in self.variables.without(self.value.variables()).iter().rev() {
            let Some(rest) = self.projected(variable).simplified() else { return Some(None) };
            self = rest;
        }
        let offsets = Self { value: algebra.constant(1), ..self.clone() }.sum()?;
        let ends = self.ends().map(|(first, last)| (first, last + span));
        Some(Some(Region { offsets, ends, bytes: offsets * bytes }))
    }
}
