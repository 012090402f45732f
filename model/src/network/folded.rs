//! Embedding, convolution and max pooling as one table: `table[token][tap][filter]`.

use super::windows::Windows;
use once_cell::sync::OnceCell;

const LANES: usize = 16;

/// A cache line of filters.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([f32; LANES]);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub vocabulary: usize,
    pub embedding: usize,
    pub filters: usize,
    pub width: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Weights {
    pub shape: Shape,
    /// `[vocabulary][embedding]`
    pub embedding: Vec<f32>,
    /// `[width][embedding][filters]`
    pub taps: Vec<f32>,
    pub bias: Vec<f32>,
    /// Whether a ReLU follows the convolution.
    pub rectified: bool,
}

/// Each filter's strongest answer, and the start of the first window that gave it.
#[derive(Debug, Clone, PartialEq)]
pub struct Pooled {
    pub values: Vec<f32>,
    pub positions: Vec<u32>,
}

/// Both paths add the same numbers in the same order, so they agree to the bit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Path {
    /// AVX2 where the processor has it.
    Fastest,
    Portable,
}

pub struct Folded {
    weights: Weights,
    /// A token's `[tap][filter]`, built when the token is first met.
    rows: Vec<OnceCell<Vec<Line>>>,
}

impl Folded {
    pub fn new(weights: Weights) -> Self {
        Self { rows: vec![OnceCell::new(); weights.shape.vocabulary], weights }
    }

    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    pub fn pool(&self, windows: &Windows, path: Path) -> Pooled {
        #[cfg(target_arch = "x86_64")]
        if path == Path::Fastest && is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { self.pool_avx2(windows) };
        }
        let _ = path;
        self.pool_in_groups::<2>(windows)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn pool_avx2(&self, windows: &Windows) -> Pooled {
        self.pool_in_groups::<4>(windows)
    }

    /// `GROUP` lines of sums stay in registers while a window's taps are added.
    #[inline(always)]
    fn pool_in_groups<const GROUP: usize>(&self, windows: &Windows) -> Pooled {
        let filters = self.weights.shape.filters;
        let lines = filters.div_ceil(LANES);
        let mut rows: Vec<&[Line]> = Vec::with_capacity(windows.ids.len());
        for &id in &windows.ids {
            // Built outside the cell's closure, which would not be compiled for AVX2.
            let cell = &self.rows[id as usize];
            rows.push(match cell.get() {
                Some(row) => row,
                None => cell.try_insert(self.row(id as usize)).unwrap_or_else(|(row, _)| row),
            });
        }
        let mut best = vec![Line([f32::NEG_INFINITY; LANES]); lines];
        let mut at = vec![[0; LANES]; lines];
        let grouped = lines / GROUP * GROUP;
        for first in (0..grouped).step_by(GROUP) {
            self.scan::<GROUP>(&rows, windows, first, &mut best, &mut at);
        }
        for first in grouped..lines {
            self.scan::<1>(&rows, windows, first, &mut best, &mut at);
        }
        let floor = if self.weights.rectified { 0.0 } else { f32::NEG_INFINITY };
        let sums = best.iter().flat_map(|line| line.0).zip(&self.weights.bias);
        Pooled {
            values: sums.map(|(sum, bias)| (sum + bias).max(floor)).collect(),
            positions: at.as_flattened()[..filters].to_vec(),
        }
    }

    #[inline(always)]
    fn scan<const GROUP: usize>(
        &self,
        rows: &[&[Line]],
        windows: &Windows,
        first: usize,
        best: &mut [Line],
        at: &mut [[u32; LANES]],
    ) {
        let (width, lines) = (self.weights.shape.width, best.len());
        let (best, at) = (&mut best[first..][..GROUP], &mut at[first..][..GROUP]);
        for &start in &windows.starts {
            let mut sums = [Line([0.0; LANES]); GROUP];
            let mut offset = first;
            for row in &rows[start as usize..][..width] {
                for (sum, line) in sums.iter_mut().zip(&row[offset..offset + GROUP]) {
                    sum.0 = std::array::from_fn(|lane| sum.0[lane] + line.0[lane]);
                }
                offset += lines;
            }
            for ((sum, best), at) in sums.iter().zip(&mut *best).zip(&mut *at) {
                let wins = |lane: usize| sum.0[lane] > best.0[lane];
                *at = std::array::from_fn(|lane| if wins(lane) { start } else { at[lane] });
                best.0 =
                    std::array::from_fn(|lane| if wins(lane) { sum.0[lane] } else { best.0[lane] });
            }
        }
    }

    #[inline(always)]
    fn row(&self, token: usize) -> Vec<Line> {
        let Shape { embedding, filters, width, .. } = self.weights.shape;
        let vector = &self.weights.embedding[token * embedding..][..embedding];
        let mut row = Vec::with_capacity(width * filters.div_ceil(LANES));
        for tap in self.weights.taps.chunks_exact(embedding * filters) {
            for first in (0..filters).step_by(LANES) {
                let mut sum = [0.0; LANES];
                for (&scale, weights) in vector.iter().zip(tap.chunks_exact(filters)) {
                    match weights[first..].first_chunk::<LANES>() {
                        Some(line) => {
                            sum = std::array::from_fn(|lane| sum[lane] + scale * line[lane])
                        }
                        None => {
                            let weight =
                                |lane: usize| weights.get(first + lane).copied().unwrap_or(0.0);
                            sum = std::array::from_fn(|lane| sum[lane] + scale * weight(lane));
                        }
                    }
                }
                row.push(Line(sum));
            }
        }
        row
    }
}
