//! Works on the constant offsets at which straight-line code accesses one address.

use devmap_work::algebra::Expr;

/// No GPU moves more for one work-item in one instruction.
pub(super) const WIDEST: i64 = 16;

/// The offsets are sorted and distinct.
#[derive(Clone)]
pub(super) struct Offsets(Vec<i64>);

/// So many offsets lie so many bytes apart.
pub(super) struct Progression {
    pub count: usize,
    pub gap: i64,
}

impl Offsets {
    pub(super) fn new(offsets: impl Iterator<Item = i64>) -> Self {
        let mut offsets = Vec::from_iter(offsets);
        offsets.sort_unstable();
        offsets.dedup();
        Self(offsets)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Gives the offsets that the copies of an unrolled loop reach.
    pub(super) fn repeated(self, &Progression { count, gap }: &Progression) -> Self {
        let copy =
            |at: i64| self.0.iter().map(move |offset| offset.wrapping_add(at.wrapping_mul(gap)));
        if gap == 0 { self } else { Self::new((0..count as i64).flat_map(copy)) }
    }

    /// Gives the width of the accesses that a compiler merges these of `bytes` each into. They must
    /// be aligned whatever the values of `others`, which are the further parts of the address.
    pub(super) fn merged_width(&self, bytes: i64, others: &[Expr]) -> i64 {
        let is_aligned = |width: i64| {
            let divides =
                |it: &Expr| it.terms().iter().all(|it| it.coefficient % i128::from(width) == 0);
            others.iter().all(divides)
        };
        // A compiler also loads a word that lies unused among three that are wanted.
        let is_filled = |width: i64| {
            let blocks = self.0.chunk_by(|a, b| a.div_euclid(width) == b.div_euclid(width)).count();
            3 * blocks as i64 * width <= 4 * self.len() as i64 * bytes
        };
        let mut widths = [WIDEST, 8, 4].into_iter().filter(|&width| width >= 2 * bytes);
        widths.find(|&width| is_filled(width) && is_aligned(width)).unwrap_or(bytes)
    }

    /// Describes the offsets as runs of the closest ones, and the starts of those runs.
    pub(super) fn progressions(&self, width: i64) -> impl Iterator<Item = Progression> {
        let mut starts = self.0.clone();
        starts.dedup_by_key(|offset| offset.div_euclid(width));
        let least_gap =
            |all: &[i64]| all.windows(2).map(|it| it[1].saturating_sub(it[0])).min().unwrap_or(0);
        let gap = least_gap(&starts);
        let runs = starts.chunk_by(|a, b| b.saturating_sub(*a) <= gap.saturating_mul(2));
        let runs = Vec::from_iter(runs.map(|run| run[0]));
        let within = Progression { count: starts.len().div_ceil(runs.len().max(1)), gap };
        let across = Progression { count: runs.len(), gap: least_gap(&runs) };
        [within, across].into_iter().filter(|it| it.count > 1)
    }
}
