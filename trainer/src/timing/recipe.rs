//! Fits a machine to timed launches: first each device's rates, then the correction.

use super::correction;
use super::rates::{Timed, fit_device};
use super::row::{TimedRow, plain, predict};
use crate::folds::{Protocol, deal_folds, split};
use crate::{Progress, Seed};
use devmap_files::{Result, median};
use devmap_machine::{Correction, CorrectionFiles, MACHINE_FILE, Machine, Processor, Seconds};
use devmap_model::{Device, PerDevice};
use rayon::prelude::*;
use std::sync::Arc;

/// Training measures its own error on this many folds. The value is tuned by judgement.
const ERROR_FOLDS: usize = 4;
/// With fewer kernels than this, a correction would only learn them by heart. The value is tuned by
/// judgement.
const LEAST_KERNELS: usize = 8;

/// How much of the timing model to train.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Formula,
    /// The formula, corrected by trees that see no network.
    Trees,
    Whole,
}

pub struct TimingRecipe {
    /// What is known of the devices before any row. Rates that no row tells of stay near these.
    pub start: PerDevice<Processor>,
    pub seed: Seed,
}

pub struct TrainedMachine {
    pub machine: Machine,
    correction: Option<CorrectionFiles>,
}

impl TimingRecipe {
    /// How often `train` calls `progress`.
    pub const STEPS: usize = ERROR_FOLDS + 1;

    /// Trains a machine, and records the error that it showed on kernels that it was not trained
    /// on.
    pub fn train(
        &self,
        rows: &[TimedRow],
        extent: Extent,
        name: &str,
        progress: Progress,
    ) -> Result<TrainedMachine> {
        let rows = &Vec::from_iter(rows);
        let fold_of = deal_folds(&plain(rows), Protocol::Kernels, ERROR_FOLDS, self.seed);
        let unseen = |fold: usize| {
            let (held, kept) = split(rows, &fold_of, fold);
            let machine = (!kept.is_empty() && !held.is_empty())
                .then(|| self.correct(&kept, self.fit(&kept), extent, name));
            progress();
            let errors = |trained: TrainedMachine| {
                let predicted = predict(&trained.machine, &held)?.into_iter().zip(&held);
                let error = |(times, row): (PerDevice<Seconds>, &&TimedRow)| {
                    PerDevice::from_fn(|it| (times[it].kernel / row.seconds[it]).ln().abs())
                };
                Ok(predicted.map(error).collect())
            };
            machine.map_or(Ok(Vec::new()), |trained| trained.and_then(errors))
        };
        let errors =
            (0..ERROR_FOLDS).into_par_iter().map(unseen).collect::<Result<Vec<_>>>()?.concat();
        let mut devices = self.fit(rows);
        for device in Device::BOTH.into_iter().filter(|_| !errors.is_empty()) {
            devices[device].error =
                median(&Vec::from_iter(errors.iter().map(|it| it[device]))).exp();
        }
        progress();
        self.correct(rows, devices, extent, name)
    }

    /// Fits both devices' rates, with no correction.
    pub(super) fn fit(&self, rows: &[&TimedRow]) -> PerDevice<Processor> {
        let fit = |at: Device| {
            let times = rows.iter().zip(weights(rows)).map(|(row, weight)| Timed {
                demand: &row.work[at].demand,
                seconds: row.seconds[at],
                weight,
            });
            fit_device(&self.start[at], &times.collect::<Vec<_>>())
        };
        let (cpu, gpu) = rayon::join(|| fit(Device::Cpu), || fit(Device::Gpu));
        PerDevice { cpu, gpu }
    }

    pub(super) fn correct(
        &self,
        rows: &[&TimedRow],
        devices: PerDevice<Processor>,
        extent: Extent,
        name: &str,
    ) -> Result<TrainedMachine> {
        let targets = correction::targets(rows, &devices);
        let files = (extent != Extent::Formula && targets.len() >= LEAST_KERNELS)
            .then(|| correction::train(&targets, extent == Extent::Whole, self.seed));
        let loaded =
            files.as_ref().map(|files| Correction::uncached(name.as_ref(), files)).transpose()?;
        Ok(TrainedMachine {
            machine: Machine::new(name.to_owned(), devices, loaded.map(Arc::new)),
            correction: files,
        })
    }
}

impl TrainedMachine {
    /// Gives each file's name and bytes.
    pub(crate) fn files(&self) -> Vec<(&'static str, Vec<u8>)> {
        let correction = self.correction.iter().cloned();
        let correction = correction.flat_map(|files| {
            [(CorrectionFiles::NETWORK, files.network), (CorrectionFiles::TREES, files.trees)]
        });
        correction
            .chain([(
                MACHINE_FILE,
                crate::output::marked(&self.machine.description()).into_bytes(),
            )])
            .collect()
    }
}

/// A kernel's rows tell much the same, so together they weigh only the square root of their number.
fn weights(rows: &[&TimedRow]) -> Vec<f64> {
    let key = |row: &TimedRow| Arc::as_ptr(&row.formula) as usize;
    let mut counts = rustc_hash::FxHashMap::<usize, f64>::default();
    rows.iter().for_each(|row| *counts.entry(key(row)).or_default() += 1.0);
    rows.iter().map(|row| counts[&key(row)].sqrt().recip()).collect()
}
