//! Finds how many work-items a kernel can use in one dimension.

use super::probe::activity;
use crate::Count;
use crate::values::Values;

/// The sizes that are tried go up in this many steps to an octave, for so many octaves.
const STEPS: u32 = 4;
const OCTAVES: u32 = 34;
/// A launch has enough work-items once this share of its work is left at most, such as a border.
const TOLERANCE: f64 = 0.02;

/// The work-items of one dimension are `factor` times the size to this `power`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Extent {
    pub factor: f64,
    pub power: i32,
}

impl Extent {
    /// A dimension that no guard bounds has a work-item for each unit of the size.
    pub const UNBOUNDED: Self = Self { factor: 1.0, power: 1 };

    pub fn fixed(work_items: u64) -> Self {
        Self { factor: work_items as f64, power: 0 }
    }

    /// Fits the work-items that are `needed` at `size` and at twice that.
    pub fn through(size: u64, needed: [u64; 2]) -> Self {
        let power = (needed[1] as f64 / needed[0] as f64).log2().round().max(0.0) as i32;
        Self { factor: needed[0] as f64 / (size as f64).powi(power), power }
    }

    pub fn at(self, size: u64) -> u64 {
        (self.factor * (size as f64).powi(self.power)).ceil() as u64
    }

    /// Gives the size that needs so many work-items, if the size matters.
    pub fn size_for(self, work_items: u64) -> Option<u64> {
        let size = (work_items as f64 / self.factor).powf(f64::from(self.power).recip());
        (self.power > 0).then_some((size.round() as u64).max(1))
    }
}

/// Gives the least global size past which more work-items neither add work nor share it out, as
/// they do in a grid-stride loop. There is none where no guard bounds the dimension.
pub(super) fn needed_work_items(mut probe: Values, dimension: usize) -> Option<u64> {
    let size = |step: u32| (u64::from(STEPS + step % STEPS) << (step / STEPS)) / u64::from(STEPS);
    let mut measure = |step| {
        probe.global[dimension] = size(step);
        let demand = probe.demand();
        [activity(&demand), demand.counts[Count::LongestPath]]
    };
    let (mut too_few, mut enough) = (0, STEPS * OCTAVES);
    let limit = measure(enough + STEPS);
    let mut is_enough = |step| {
        measure(step)
            .into_iter()
            .zip(limit)
            .all(|(it, limit)| (it - limit).abs() <= TOLERANCE * limit)
    };
    if limit[0] == 0.0 || !is_enough(enough) {
        return None;
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *(if is_enough(middle) { &mut enough } else { &mut too_few }) = middle;
    }
    Some(size(enough))
}
