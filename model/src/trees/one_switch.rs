//! Makes a surface give a rule that a person can believe. Trees that were fitted to sparse data
//! change device back and forth as transfer grows; this keeps the few bands, with one switch in
//! each, that agree with them best where launches are likely.

use super::surface::{Surface, cell};
use crate::{Device, KnownKernel};
use std::f64::consts::SQRT_2;

// The five constants below are tuned by judgement.
/// A rule has at most this many bands, and one more for work-group size 0.
const BANDS: usize = 3;
/// Where the rule overrides the trees, the probability is put this far from 0.5.
const DOUBT: f64 = 0.01;

/// This share of launches is expected to be like none in the training data.
const UNFORESEEN: f64 = 0.1;
/// A training kernel this much further off than the nearest one counts for nothing.
const HORIZON: f32 = 8.0;
/// A band, or a switch, must add this share of right answers to be worth its place.
const LEAST_GAIN: f64 = 0.001;

/// The GPU is chosen on one side of a cell of transfer, and the CPU on the other.
#[derive(Clone, Copy, Default)]
struct Switch {
    at: usize,
    gpu_below: bool,
}

/// A plan has each band's first row of the surface and its switch, and the agreement that they
/// gain.
#[derive(Clone, Copy)]
struct Plan {
    bands: [(usize, Switch); BANDS],
    count: usize,
    gain: f64,
}

impl Surface {
    /// `neighbours` are the training kernels with their distances from this one.
    pub(crate) fn switch_once<'k>(
        &mut self,
        neighbours: impl Iterator<Item = (&'k KnownKernel, f32)>,
        training_wgsizes: impl Iterator<Item = u64>,
    ) {
        let likelihood = self.likelihood(neighbours);
        let rows = likelihood.iter().enumerate().map(|(w, weights)| gains(self.band(w), weights));
        let plan = best_plan(rows);
        for w in 0..self.wgsizes.len() {
            let (_, switch) =
                plan.bands[plan.bands[..plan.count].partition_point(|band| band.0 <= w) - 1];
            switch.enforce(self.band_mut(w));
        }

        let mut unknown = self.mean_band(training_wgsizes);
        let at_any_size: Vec<f64> =
            (0..unknown.len()).map(|t| likelihood.iter().map(|row| row[t]).sum()).collect();
        best_plan([gains(&unknown, &at_any_size)].into_iter()).bands[0].1.enforce(&mut unknown);
        self.set_unknown(unknown);
    }

    /// Gives each cell's share of the launches, by work-group size and then by transfer. A kernel
    /// is likely to be launched as those that resemble it were.
    fn likelihood<'k>(
        &self,
        neighbours: impl Iterator<Item = (&'k KnownKernel, f32)>,
    ) -> Vec<Vec<f64>> {
        let mut cells = vec![vec![0.0; self.transfers.len()]; self.wgsizes.len()];
        let mut total = 0.0;
        let neighbours: Vec<_> =
            neighbours.filter(|(kernel, _)| !kernel.launches.is_empty()).collect();
        let nearest = neighbours.iter().map(|neighbour| neighbour.1).fold(f32::MAX, f32::min);
        for (kernel, distance) in neighbours.into_iter().filter(|near| near.1 - nearest < HORIZON) {
            let weight = f64::from(nearest - distance).exp();
            for &[transfer, wgsize] in &kernel.launches {
                let row = &mut cells[cell(&self.wgsizes, wgsize)];
                // Stored transfers are rounded to powers of two.
                for (factor, share) in [(1.0 / SQRT_2, 0.25), (1.0, 0.5), (SQRT_2, 0.25)] {
                    row[cell(&self.transfers, (transfer as f64 * factor) as u64)] += share * weight;
                }
                total += weight;
            }
        }
        let anywhere = UNFORESEEN / (self.transfers.len() * self.wgsizes.len()) as f64;
        let rest = (1.0 - UNFORESEEN) / f64::max(total, 1.0);
        cells.iter_mut().flatten().for_each(|cell| *cell = anywhere + rest * *cell);
        cells
    }
}

impl Switch {
    fn enforce(self, band: &mut [f64]) {
        for (t, p_gpu) in band.iter_mut().enumerate() {
            let is_gpu = (t < self.at) == self.gpu_below;
            if is_gpu != (Device::choose(*p_gpu) == Device::Gpu) {
                *p_gpu = if is_gpu { 0.5 + DOUBT } else { 0.5 - DOUBT };
            }
        }
    }
}

/// Gives each switch's expected share of right answers in one row, less that of always the CPU. A
/// switch at cell 0 never changes device.
fn gains(band: &[f64], weights: &[f64]) -> Vec<(Switch, f64)> {
    let advantages = band.iter().zip(weights).map(|(p_gpu, weight)| (2.0 * p_gpu - 1.0) * weight);
    let (total, mut below) = (advantages.clone().sum::<f64>(), 0.0);
    let mut gains = Vec::with_capacity(2 * band.len());
    for (at, advantage) in advantages.enumerate() {
        gains.push((Switch { at, gpu_below: true }, below));
        gains.push((Switch { at, gpu_below: false }, total - below));
        below += advantage;
    }
    gains
}

/// Runs Viterbi's algorithm over the rows. It keeps the best plan so far for each number of bands
/// and each last switch.
fn best_plan(rows: impl Iterator<Item = Vec<(Switch, f64)>>) -> Plan {
    let empty = Plan { bands: Default::default(), count: 0, gain: 0.0 };
    let impossible = Plan { gain: f64::NEG_INFINITY, ..empty };
    let best = |plans: &[Plan]| {
        plans.iter().fold(impossible, |best, &plan| if plan.gain > best.gain { plan } else { best })
    };
    let mut plans: [Vec<Plan>; BANDS] = Default::default();
    for (w, gains) in rows.enumerate() {
        for band in (0..BANDS).rev() {
            let before = match (band, w) {
                (0, 0) => empty,
                (0, _) => impossible,
                _ => best(&plans[band - 1]),
            };
            plans[band].resize(gains.len(), impossible);
            for (plan, &(switch, gain)) in plans[band].iter_mut().zip(&gains) {
                let anew = before.gain - LEAST_GAIN * if switch.at > 0 { 2.0 } else { 1.0 };
                if anew > plan.gain {
                    *plan = Plan { count: band + 1, gain: anew, ..before };
                    plan.bands[band] = (w, switch);
                }
                plan.gain += gain;
            }
        }
    }
    best(&plans.each_ref().map(|plans| best(plans)))
}
