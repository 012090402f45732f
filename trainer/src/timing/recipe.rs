//! Fits a machine to timed launches: first each device's rates, then the correction.

use super::correction::{self, Target};
use super::rates::{Timed, fit_device};
use super::row::{TimedRow, plain, predict};
use crate::folds::{Protocol, deal_folds, split};
use crate::statistics::least_by;
use crate::{Progress, Seed};
use devmap_files::{Error, Result, median};
use devmap_machine::{
    Correction, CorrectionFiles, Doubles, MACHINE_FILE, Machine, Processor, Seconds, Shrinkage,
};
use devmap_model::{Device, PerDevice};
use devmap_work::Count;
use rayon::prelude::*;
use std::sync::Arc;

/// Training measures its own error on this many folds. The value is tuned by judgement.
const ERROR_FOLDS: usize = 4;
/// The shares of a correction come from this many folds. The value is tuned by judgement.
const SHARE_FOLDS: usize = 3;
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
        let mut devices = self.fit(rows, rows);
        let shares = self.shares(rows, &devices, extent)?;
        let fold_of = deal_folds(&plain(rows), Protocol::Kernels, ERROR_FOLDS, self.seed);
        let unseen = |fold: usize| {
            let (held, kept) = split(rows, &fold_of, fold);
            let machine = (!kept.is_empty() && !held.is_empty())
                .then(|| self.correct(&kept, self.fit(&kept, rows), extent, shares, name));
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
        for device in Device::BOTH.into_iter().filter(|_| !errors.is_empty()) {
            devices[device].error =
                median(&Vec::from_iter(errors.iter().map(|it| it[device]))).exp();
        }
        progress();
        self.correct(rows, devices, extent, shares, name)
    }

    /// Fits both devices' rates to `rows`, with no correction. `all` has the held-out rows too.
    pub(super) fn fit(&self, rows: &[&TimedRow], all: &[&TimedRow]) -> PerDevice<Processor> {
        let fit = |at: Device| {
            let times = rows.iter().zip(weights(rows)).map(|(row, weight)| Timed {
                demand: &row.work[at].demand,
                seconds: row.seconds[at],
                weight,
            });
            let mut device = fit_device(&self.start[at], &times.collect::<Vec<_>>());
            if all.iter().any(|row| row.formula.has(Count::DoubleFlops)) {
                device.limits.doubles = Doubles::Rated;
            }
            device
        };
        let (cpu, gpu) = rayon::join(|| fit(Device::Cpu), || fit(Device::Gpu));
        PerDevice { cpu, gpu }
    }

    /// Gives the share of each device's correction that serves the programs which it was not trained on.
    /// Too few programs are held out by their kernels.
    pub(super) fn shares<'r>(
        &self,
        rows: &[&'r TimedRow],
        devices: &PerDevice<Processor>,
        extent: Extent,
    ) -> Result<[f64; 2]> {
        let dealt = [Protocol::Programs, Protocol::Kernels]
            .map(|it| deal_folds(&plain(rows), it, SHARE_FOLDS, self.seed));
        let fold_of = dealt.into_iter().find(|folds| folds.contains(&(SHARE_FOLDS - 1)));
        let Some(fold_of) = fold_of.filter(|_| extent != Extent::Formula) else {
            return Ok([0.0; 2]);
        };
        let unseen = |fold: usize| {
            let (held, kept) = split(rows, &fold_of, fold);
            let files = correction::train(
                &correction::targets(&kept, devices),
                extent == Extent::Whole,
                None,
                self.seed,
            );
            let correction = Correction::uncached("fold".as_ref(), &files)?;
            let outputs = |target: Target<'r>| {
                let [cpu, gpu] = target
                    .wgsize
                    .map(|size| correction.outputs(target.formula, size, true).map_err(Error::new));
                Ok((target, [cpu?[0], gpu?[1]]))
            };
            correction::targets(&held, devices).into_iter().map(outputs).collect()
        };
        let held =
            (0..SHARE_FOLDS).into_par_iter().map(unseen).collect::<Result<Vec<Vec<_>>>>()?.concat();
        Ok([0, 1].map(|at| {
            least_by((0..=10).map(|it| f64::from(it) / 10.0), |share| {
                held.iter()
                    .map(|(it, logs)| it.weights[at] * (it.values[at] - share * logs[at]).abs())
                    .sum()
            })
        }))
    }

    pub(super) fn correct(
        &self,
        rows: &[&TimedRow],
        devices: PerDevice<Processor>,
        extent: Extent,
        shares: [f64; 2],
        name: &str,
    ) -> Result<TrainedMachine> {
        let targets = correction::targets(rows, &devices);
        let outlines = targets.iter().map(|it| Shrinkage::outline(it.formula)).collect();
        let shrinkage = Some(Shrinkage { outlines, shares });
        let files = (extent != Extent::Formula && targets.len() >= LEAST_KERNELS)
            .then(|| correction::train(&targets, extent == Extent::Whole, shrinkage, self.seed));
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
