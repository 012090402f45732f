//! Runs embedding, convolution and max pooling from one table, `table[token][tap][filter]`.

use super::windows::Windows;
use once_cell::sync::OnceCell;

const LANES: usize = 16;

/// A line holds as many filters as fill one cache line.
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
    /// Its layout is `[vocabulary][embedding]`.
    pub embedding: Vec<f32>,
    /// Their layout is `[width][embedding][filters]`.
    pub taps: Vec<f32>,
    pub bias: Vec<f32>,
    /// A ReLU follows the convolution.
    pub rectified: bool,
}

/// Pooling keeps each filter's greatest value, and the start of the first window that gave it.
#[derive(Debug, Clone, PartialEq)]
pub struct Pooled {
    pub values: Vec<f32>,
    pub positions: Vec<u32>,
}

/// Both paths add the same numbers in the same order, so they agree to the bit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Path {
    /// Uses AVX2 where the processor has it.
    Fastest,
    Portable,
}

pub struct Folded {
    weights: Weights,
    /// Each token's row, `[tap][filter]`, is built when the token is first met.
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
        let mut rows: Vec<&[Line]> = vec![&[]; windows.ids.len()];
        for (row, &id) in rows.iter_mut().zip(&windows.ids) {
            // The row is built outside the cell's closure, which would not be compiled for AVX2.
            let cell = &self.rows[id as usize];
            *row = match cell.get() {
                Some(row) => row,
                None => cell.try_insert(self.row(id as usize)).unwrap_or_else(|(row, _)| row),
            };
        }
        let mut pooled = Pooled {
            values: Vec::with_capacity(lines * LANES),
            positions: Vec::with_capacity(lines * LANES),
        };
        for _ in 0..lines / GROUP {
            self.scan::<GROUP>(&rows, windows, &mut pooled);
        }
        for _ in 0..lines % GROUP {
            self.scan::<1>(&rows, windows, &mut pooled);
        }
        pooled.values.truncate(filters);
        pooled.positions.truncate(filters);
        let floor = if self.weights.rectified { 0.0 } else { f32::NEG_INFINITY };
        for (sum, bias) in pooled.values.iter_mut().zip(&self.weights.bias) {
            *sum = (*sum + bias).max(floor);
        }
        pooled
    }

    /// Appends the next `GROUP` lines of filters to `pooled`.
    #[inline(always)]
    fn scan<const GROUP: usize>(&self, rows: &[&[Line]], windows: &Windows, pooled: &mut Pooled) {
        let Shape { width, filters, .. } = self.weights.shape;
        let (first, lines) = (pooled.values.len() / LANES, filters.div_ceil(LANES));
        let (mut best, mut at) = ([[f32::NEG_INFINITY; LANES]; GROUP], [[0; LANES]; GROUP]);
        for &start in &windows.starts {
            let mut sums = [[0.0; LANES]; GROUP];
            let mut offset = first;
            for row in &rows[start as usize..][..width] {
                for (sum, line) in sums.iter_mut().zip(&row[offset..offset + GROUP]) {
                    *sum = std::array::from_fn(|lane| sum[lane] + line.0[lane]);
                }
                offset += lines;
            }
            // Starts only rise, so a mask and a maximum keep the winner without a branch.
            let lanes = best.as_flattened_mut().iter_mut().zip(at.as_flattened_mut());
            for ((best, at), &sum) in lanes.zip(sums.as_flattened()) {
                *at = (start & u32::from(sum > *best).wrapping_neg()).max(*at);
                *best = if sum > *best { sum } else { *best };
            }
        }
        pooled.values.extend_from_slice(best.as_flattened());
        pooled.positions.extend_from_slice(at.as_flattened());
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
