//! Trains the shipped correction, from launches that were timed on several GPUs.
//!
//! The network and the trees learn a kernel's factor, and how wide a range its time needs. Their
//! outputs for held-out programs then say how far to shrink the first, and how to scale the second.

use super::correction::{Capacity, Scaling, Target, train_scaled};
use crate::Seed;
use crate::statistics::least_by;
use devmap_files::{Error, Result};
use devmap_machine::{Correction, CorrectionFiles, Processor, SPREAD_STAGE, Spread, code_counts};
use devmap_model::trees::CODE_COUNTS;
use devmap_work::{Formula, Work};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use std::collections::BTreeMap;

// These are tuned by judgement, on held-out programs of the tuning half.
/// It is small, as every compile loads it and a few hundred kernels support no more.
const CAPACITY: Capacity = Capacity {
    stages: ["factor", SPREAD_STAGE],
    embedding: 8,
    filters: 16,
    trees: 16,
    depth: 5,
    least_leaf_weight: 4.0,
    code_counts: CODE_COUNTS.len(),
};
const FOLDS: usize = 8;
/// A program gives at most this many rows, so that a tuning space does not drown the others.
const MAX_ROWS: usize = 16;
/// A miss beyond e to this power comes from wrong counts, which no factor mends.
const MAX_LOG_FACTOR: f64 = 0.7;
/// Widths are learned as logarithms, after adding this.
const LEAST_WIDTH: f64 = 0.15;
/// The formula was fitted to the same rows, so nine in ten new times need this share of them covered.
const COVERAGE: f64 = 0.92;

pub struct PublishedTime<'t> {
    pub program: &'t str,
    pub device: &'t Processor,
    pub formula: &'t Formula,
    pub work: &'t Work,
    /// The kernel took this long by the device's clock.
    pub seconds: f64,
}

struct Sample<'t> {
    time: &'t PublishedTime<'t>,
    fold: usize,
    weight: f64,
    /// The formula gives this time beyond the latency.
    busy: f64,
}

pub fn train_shipped(
    times: &[PublishedTime],
    with_network: bool,
    seed: Seed,
) -> Result<CorrectionFiles> {
    let samples = samples(times, seed.part(0));
    let train = |samples: &[&Sample], scales| {
        let targets = Vec::from_iter(samples.iter().map(|it| it.target()));
        train_scaled(&targets, CAPACITY, with_network, scales, None, seed.part(1))
    };
    let unseen = |fold| {
        let (held, kept): (Vec<_>, Vec<_>) = samples.iter().partition(|it| it.fold == fold);
        let correction = Correction::uncached("fold".as_ref(), &train(&kept, [Scaling::NONE; 2]))?;
        let outputs = |it: &Sample| correction.outputs(it.time.formula, 0, it.time.work.is_close);
        held.into_iter().map(|it| Ok((it, outputs(it).map_err(Error::new)?))).collect()
    };
    let held = (0..FOLDS).into_par_iter().map(unseen).collect::<Result<Vec<Vec<_>>>>()?.concat();
    let shrinkage = least_by((0..=20).map(|it| f64::from(it) / 20.0), |shrinkage| {
        held.iter()
            .map(|(it, [log, _])| it.weight * it.log_error((shrinkage * log).exp()).abs())
            .sum()
    });
    let needs = Vec::from_iter(held.iter().map(|(it, [log, width])| Need {
        weight: it.weight,
        width: it.needed_width((shrinkage * log).exp()),
        output: *width,
        is_exact: it.time.work.is_close,
    }));
    // Exact counts and guessed ones each get the coverage.
    let (exact, guessed): (Vec<_>, Vec<_>) = needs.into_iter().partition(|it| it.is_exact);
    let slope = least_by((1..=25).map(|it| f64::from(it) / 10.0), |slope| {
        let score = |needs: &[Need]| {
            let offset = covering_offset(needs, slope);
            needs
                .iter()
                .map(|it| it.weight * it.interval_score((offset + slope * it.output).exp()))
                .sum::<f64>()
        };
        score(&exact) + score(&guessed)
    });
    let [offset, if_guessed] = [&exact, &guessed].map(|needs| covering_offset(needs, slope));
    let factor = Scaling { slope: shrinkage, ..Scaling::NONE };
    Ok(train(
        &Vec::from_iter(&samples),
        [factor, Scaling { slope, offset, more_if_guessed: if_guessed - offset }],
    ))
}

fn samples<'t>(times: &'t [PublishedTime], seed: Seed) -> Vec<Sample<'t>> {
    let mut by_program = BTreeMap::<_, Vec<_>>::new();
    times.iter().for_each(|time| by_program.entry(time.program).or_default().push(time));
    let (mut programs, mut random) = (Vec::from_iter(by_program.into_values()), seed.stream());
    programs.shuffle(&mut random);
    let of_program = |(number, mut own): (usize, Vec<&'t PublishedTime>)| {
        own.shuffle(&mut random);
        own.truncate(MAX_ROWS);
        let (fold, weight) = (number % FOLDS, (own.len() as f64).sqrt().recip());
        own.into_iter().map(move |time| {
            let busy = time.device.execute(&time.work.demand).seconds.max(f64::MIN_POSITIVE);
            Sample { time, fold, weight, busy }
        })
    };
    programs.into_iter().enumerate().flat_map(of_program).collect()
}

impl Sample<'_> {
    fn target(&self) -> Target<'_> {
        let PublishedTime { formula, device, work, seconds, .. } = *self.time;
        let log_factor = ((seconds - device.latency).max(seconds / 4.0) / self.busy).ln();
        // Typical widths come out near 0, where the network starts.
        let log_width = ((self.needed_width(1.0) + LEAST_WIDTH) / 0.5).ln();
        Target {
            formula,
            summary: Correction::summary(formula),
            counts: code_counts(formula, work.is_close),
            wgsize: [0; 2],
            values: [log_factor.clamp(-MAX_LOG_FACTOR, MAX_LOG_FACTOR), log_width],
            weights: [self.weight * self.busy / (self.busy + device.latency), self.weight],
        }
    }

    fn log_error(&self, factor: f64) -> f64 {
        ((self.busy * factor + self.time.device.latency) / self.time.seconds).ln()
    }

    /// Gives the logarithm of the least spread whose range holds the measured time.
    fn needed_width(&self, factor: f64) -> f64 {
        let PublishedTime { device, work, seconds, .. } = *self.time;
        Spread::needed(device, work.is_close, self.busy * factor, seconds)
    }
}

/// The width that a held-out row needs, and the output that it got.
struct Need {
    weight: f64,
    width: f64,
    output: f64,
    is_exact: bool,
}

impl Need {
    /// This is least for the width that covers `COVERAGE` of the rows like this one.
    fn interval_score(&self, width: f64) -> f64 {
        width + (self.width - width).max(0.0) / (1.0 - COVERAGE)
    }
}

/// Gives what to add to the outputs, times `slope`, for their widths to cover `COVERAGE`.
fn covering_offset(needs: &[Need], slope: f64) -> f64 {
    let mut offsets = Vec::from_iter(
        needs.iter().map(|it| (it.width.max(1e-3).ln() - slope * it.output, it.weight)),
    );
    offsets.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = (1.0 - COVERAGE) * needs.iter().map(|it| it.weight).sum::<f64>();
    offsets.into_iter().find(|&(_, weight)| (left -= weight, left < 0.0).1).map_or(0.0, |it| it.0)
}
