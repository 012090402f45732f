//! How near a machine's times are, and how good its choices.

use super::row::{TimedRow, plain, predict};
use super::{Extent, TimingRecipe};
use crate::Progress;
use crate::folds::{FOLDS, Protocol, deal_folds, split};
use crate::quality::{calibration_error, speedup};
use crate::statistics::mean;
use devmap_files::{Result, median};
use devmap_machine::{Machine, Seconds, p_gpu};
use devmap_model::{Device, PerDevice};
use rayon::prelude::*;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct TimingOutcome {
    /// What of a test row was absent from training. It is `None` if a given machine was scored.
    pub protocol: Option<Protocol>,
    pub rows: usize,
    /// The fullest model comes first.
    pub models: Vec<TimingScores>,
    /// The share of oracle that always choosing the CPU would get, and then the GPU.
    pub always: [f64; 2],
    /// Each row's kernel seconds on the CPU and the GPU, by the fullest model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub predictions: Vec<[f64; 2]>,
}

#[derive(Debug, Clone, Serialize)]
pub struct TimingScores {
    pub name: &'static str,
    #[serde(flatten)]
    pub both: DeviceScores,
    pub cpu: DeviceScores,
    pub gpu: DeviceScores,
    /// The geometric mean of the best time over the chosen one.
    pub share_of_oracle: f64,
    pub calibration_error: f64,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct DeviceScores {
    pub median_factor: f64,
    pub within_factor_2: f64,
    /// The mean size of the natural logarithm of predicted over measured time.
    pub log_error: f64,
}

impl Extent {
    pub fn name(self) -> &'static str {
        ["formula alone", "without the network", "whole model"][self as usize]
    }
}

impl DeviceScores {
    pub fn new(predicted_and_measured: impl Iterator<Item = (f64, f64)>) -> Self {
        let errors: Vec<f64> = predicted_and_measured.map(|(a, b)| (a / b).ln().abs()).collect();
        Self {
            median_factor: median(&errors).exp(),
            within_factor_2: mean(errors.iter().map(|&error| f64::from(error <= 2f64.ln()))),
            log_error: mean(errors),
        }
    }
}

/// Cross-validates a recipe's predicted times.
pub struct TimingEvaluation<'a> {
    recipe: &'a TimingRecipe,
    protocols: &'a [Protocol],
}

impl<'a> TimingEvaluation<'a> {
    /// Without `protocols`, it holds out kernels and then programs.
    pub fn new(recipe: &'a TimingRecipe, protocols: &'a [Protocol]) -> Self {
        let usual = &[Protocol::Kernels, Protocol::Programs];
        Self { recipe, protocols: if protocols.is_empty() { usual } else { protocols } }
    }

    /// How often `run` calls `progress`.
    pub fn steps(&self) -> usize {
        self.protocols.len() * FOLDS
    }

    /// A protocol under which all rows are in one group gets no outcome.
    pub fn run(&self, rows: &[TimedRow], progress: Progress) -> Result<Vec<TimingOutcome>> {
        let rows = Vec::from_iter(rows);
        let under = |&protocol| cross_validate(self.recipe, &rows, protocol, progress).transpose();
        self.protocols.iter().filter_map(under).collect()
    }
}

fn cross_validate(
    recipe: &TimingRecipe,
    rows: &[&TimedRow],
    protocol: Protocol,
    progress: Progress,
) -> Result<Option<TimingOutcome>> {
    const EXTENTS: [Extent; 3] = [Extent::Whole, Extent::Trees, Extent::Formula];
    let fold_of = deal_folds(&plain(rows), protocol, FOLDS, recipe.seed);
    if fold_of.iter().all(|&fold| fold == fold_of[0]) {
        return Ok(None);
    }
    let fold = |fold: usize| {
        let (held, kept) = split(rows, &fold_of, fold);
        // A fold is empty where there are fewer groups than folds, and then needs no training.
        let kept = if held.is_empty() { &[] } else { &kept[..] };
        let devices = recipe.fit(kept, rows);
        let unseen = |extent| {
            let shares = recipe.shares(kept, &devices, extent)?;
            let trained = recipe.correct(kept, devices.clone(), extent, shares, "fold")?;
            predict(&trained.machine, &held).map(Vec::into_iter)
        };
        EXTENTS.into_iter().map(unseen).collect::<Result<Vec<_>>>().inspect(|_| progress())
    };
    let mut folds = (0..FOLDS).into_par_iter().map(fold).collect::<Result<Vec<_>>>()?;
    let models = EXTENTS.into_iter().enumerate().map(|(at, extent)| {
        (extent, fold_of.iter().filter_map(|&fold| folds[fold][at].next()).collect())
    });
    // A fold's machine has no error of its own, so its `p_gpu` says nothing.
    let mut outcome = outcome(Some(protocol), rows, models.collect());
    outcome.models.iter_mut().for_each(|model| model.calibration_error = f64::NAN);
    Ok(Some(outcome))
}

/// Scores the machine with its correction, if it has one, and without.
pub fn score_machine(machine: &Machine, rows: &[&TimedRow]) -> Result<TimingOutcome> {
    let bare = Machine::new(machine.name.clone(), machine.devices.clone(), None);
    let machines = [(Extent::Whole, machine), (Extent::Formula, &bare)]
        .into_iter()
        .skip(machine.correction.is_none().into());
    let predictions = |(extent, machine)| Ok((extent, predict(machine, rows)?));
    Ok(outcome(None, rows, machines.map(predictions).collect::<Result<_>>()?))
}

fn outcome(
    protocol: Option<Protocol>,
    rows: &[&TimedRow],
    models: Vec<(Extent, Vec<PerDevice<Seconds>>)>,
) -> TimingOutcome {
    let gpu_wins = rows.iter().map(|row| row.seconds.faster() == Device::Gpu);
    let kernel_times = |times: &PerDevice<Seconds>| times.map(|seconds| seconds.kernel);
    let scores = |(extent, predictions): &(Extent, Vec<PerDevice<Seconds>>)| {
        let pairs = |at: Device| {
            predictions
                .iter()
                .zip(rows)
                .map(move |(predicted, row)| (kernel_times(predicted)[at], row.seconds[at]))
        };
        TimingScores {
            name: extent.name(),
            both: DeviceScores::new(pairs(Device::Cpu).chain(pairs(Device::Gpu))),
            cpu: DeviceScores::new(pairs(Device::Cpu)),
            gpu: DeviceScores::new(pairs(Device::Gpu)),
            share_of_oracle: share_of_oracle(
                rows,
                predictions.iter().map(|it| kernel_times(it).faster()),
            ),
            calibration_error: calibration_error(
                predictions.iter().map(p_gpu).zip(gpu_wins.clone()),
            ),
        }
    };
    TimingOutcome {
        protocol,
        rows: rows.len(),
        models: models.iter().map(scores).collect(),
        always: Device::BOTH.map(|device| share_of_oracle(rows, std::iter::repeat(device))).into(),
        predictions: models[0].1.iter().map(|it| kernel_times(it).into()).collect(),
    }
}

fn share_of_oracle(rows: &[&TimedRow], choices: impl Iterator<Item = Device>) -> f64 {
    speedup(rows.iter().map(|row| row.seconds).zip(choices), PerDevice::faster)
}
