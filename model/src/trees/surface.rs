//! With one kernel's features fixed, the ensemble is a table over transfer and work-group size.

use super::ensemble::{Ensemble, Input, LEAF, Stage};
use crate::LaunchFeatures;

/// Cell `(t, w)` covers the launches from `transfers[t]` and `wgsizes[w]` up to the next ones.
#[derive(Debug, Clone, PartialEq)]
pub struct Surface {
    pub transfers: Vec<u64>,
    pub wgsizes: Vec<u64>,
    /// These are indexed by work-group size, and then by transfer.
    probabilities: Vec<f64>,
    /// These are the trees' own answers at work-group size 0, where some training launches lie.
    trees_at_zero: Vec<f64>,
}

impl Surface {
    pub fn at(&self, launch: LaunchFeatures) -> f64 {
        self.band(cell(&self.wgsizes, launch.wgsize))[cell(&self.transfers, launch.transfer)]
    }

    /// Gives the probabilities along `transfers`, for the `index`th of `wgsizes`.
    pub fn band(&self, index: usize) -> &[f64] {
        &self.probabilities[index * self.transfers.len()..][..self.transfers.len()]
    }

    /// Takes an unknown size to be the kernel's `reqd_work_group_size`, if it has one.
    pub fn requiring(mut self, wgsize: Option<u64>) -> Self {
        if let Some(wgsize) = wgsize {
            self.set_unknown(self.band(cell(&self.wgsizes, wgsize)).to_vec());
        }
        self
    }

    pub(crate) fn band_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.probabilities[index * self.transfers.len()..][..self.transfers.len()]
    }

    /// Gives work-group size 0 a band of its own.
    pub(crate) fn set_unknown(&mut self, band: Vec<f64>) {
        let has_band = self.wgsizes.get(1) == Some(&1);
        self.probabilities.splice(..usize::from(has_band) * band.len(), band);
        if !has_band {
            self.wgsizes.insert(1, 1);
        }
    }

    /// Averages the bands that training launches of these sizes fall in.
    pub(crate) fn mean_band(&self, wgsizes: impl Iterator<Item = u64>) -> Vec<f64> {
        let mut counts = vec![0.0; self.wgsizes.len()];
        wgsizes.for_each(|wgsize| counts[cell(&self.wgsizes, wgsize)] += 1.0);
        let total: f64 = counts.iter().sum();
        let sum = |t| counts.iter().enumerate().map(|(w, count)| count * self.band(w)[t]).sum();
        (0..self.transfers.len()).map(sum).map(|sum: f64| sum / total).collect()
    }

    pub(crate) fn at_training_launch(&self, launch: LaunchFeatures) -> f64 {
        match launch.wgsize {
            0 => self.trees_at_zero[cell(&self.transfers, launch.transfer)],
            _ => self.at(launch),
        }
    }
}

pub(super) fn cell(starts: &[u64], value: u64) -> usize {
    starts.partition_point(|&start| start <= value) - 1
}

/// A region holds the launches that reach a node. For transfer and for work-group size, it has a
/// threshold that they exceed and one that they don't.
type Region = [[f32; 2]; 2];
const EVERYWHERE: Region = [[f32::NEG_INFINITY, f32::INFINITY]; 2];

impl Ensemble {
    /// Gives what the trees say, which `Assessment::surface` refines into what the model says.
    /// `row`'s launch values are ignored.
    pub fn surface(&self, mut row: Vec<f64>) -> Surface {
        let mut cuts: [Vec<f32>; 2] = Default::default();
        let leaves: Vec<_> =
            self.stages.iter().map(|stage| self.leaves(stage, &row, &mut cuts)).collect();
        let [transfers, wgsizes] = cuts.each_mut().map(|cuts| {
            cuts.sort_unstable_by(f32::total_cmp);
            cuts.dedup();
            let mut starts: Vec<u64> =
                [0].into_iter().chain(cuts.iter().filter_map(|&cut| first_above(cut))).collect();
            starts.dedup();
            starts
        });

        let first_stage = row.len() - self.stages.len();
        let sums: Vec<_> =
            leaves.iter().map(|leaves| paint(leaves, [&transfers, &wgsizes])).collect();
        let launch_inputs: Vec<_> =
            (0..row.len()).filter_map(|at| Some((at, self.axis(at)?))).collect();
        let mut probabilities = Vec::with_capacity(transfers.len() * wgsizes.len());
        for (w, &wgsize) in wgsizes.iter().enumerate() {
            for (t, &transfer) in transfers.iter().enumerate() {
                for &(at, axis) in &launch_inputs {
                    row[at] = [transfer, wgsize][axis] as f64;
                }
                for (index, (stage, sums)) in self.stages.iter().zip(&sums).enumerate() {
                    let painted = sums[w * (transfers.len() + 1) + t];
                    let units = if stage.reads_stages { self.sum(stage, &row) } else { painted };
                    row[first_stage + index] = stage.output(units);
                }
                probabilities.push(row[row.len() - 1].clamp(0.0, 1.0));
            }
        }
        let trees_at_zero = probabilities[..transfers.len()].to_vec();
        Surface { transfers, wgsizes, probabilities, trees_at_zero }
    }

    fn axis(&self, input: usize) -> Option<usize> {
        [Input::Transfer, Input::Wgsize].iter().position(|axis| *axis == self.inputs[input])
    }

    /// Lists the leaves that some launch reaches, and adds the thresholds on the way to `cuts`. A
    /// stage that reads other stages has no such regions, and gives only its thresholds.
    fn leaves(&self, stage: &Stage, row: &[f64], cuts: &mut [Vec<f32>; 2]) -> Vec<(Region, i64)> {
        let mut leaves = Vec::with_capacity(4 * stage.roots.len());
        let mut pending: Vec<_> = stage.roots.iter().map(|&root| (root, EVERYWHERE)).collect();
        while let Some((mut at, mut region)) = pending.pop() {
            let mut node = self.node(at);
            while node.input != LEAF {
                at = if let Some(axis) = self.axis(node.input as usize) {
                    cuts[axis].push(node.value);
                    let mut right = region;
                    right[axis][0] = right[axis][0].max(node.value);
                    region[axis][1] = region[axis][1].min(node.value);
                    pending.push((node.right, right));
                    at + 1
                } else if let Input::Stage(_) = self.inputs[node.input as usize] {
                    pending.push((node.right, region));
                    at + 1
                } else {
                    Self::next(at, node, row)
                };
                node = self.node(at);
            }
            if !stage.reads_stages {
                leaves.push((region, node.leaf_units()));
            }
        }
        leaves
    }
}

/// Sums the leaves in each cell, through a table of differences with a spare column.
fn paint(leaves: &[(Region, i64)], starts: [&[u64]; 2]) -> Vec<i64> {
    let starts = starts.map(|starts| starts.iter().map(|&start| start as f64).collect::<Vec<_>>());
    let columns = starts[0].len() + 1;
    let mut sums = vec![0i64; columns * (starts[1].len() + 1)];
    for (region, units) in leaves {
        let cells = |axis: usize| {
            region[axis].map(|cut| starts[axis].partition_point(|&start| start <= cut.into()))
        };
        let ([left, right], [top, bottom]) = (cells(0), cells(1));
        if left < right && top < bottom {
            for (w, t, sign) in
                [(top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)]
            {
                let sum = &mut sums[w * columns + t];
                *sum = sum.wrapping_add(sign * units);
            }
        }
    }
    for band in sums.chunks_exact_mut(columns) {
        for t in 1..columns {
            band[t] = band[t].wrapping_add(band[t - 1]);
        }
    }
    for cell in columns..sums.len() {
        sums[cell] = sums[cell].wrapping_add(sums[cell - columns]);
    }
    sums
}

/// Finds the least value that a tree sends right. Past 2^53, several share one `f64`.
fn first_above(cut: f32) -> Option<u64> {
    let is_above = |value: u64| value as f64 > f64::from(cut);
    let least = cut as u64;
    (least..=least.saturating_add(4096)).find(|&value| is_above(value))
}
