//! Fits a machine to timed launches: first each device's rates, then the correction.

mod correction;
mod rates;
mod scores;
mod table;

pub use rates::{Timed, fit_device};
pub use scores::{DeviceScores, TimingOutcome, TimingScores, cross_validate, score_machine};
pub use table::{TimedEntry, read_timed};

use crate::folds::{Protocol, deal_folds};
use crate::{Progress, Row, Seed};
use devmap_files::{Error, Result, median};
use devmap_machine::{
    Correction, CorrectionFiles, MACHINE_FILE, Machine, Predictor, Processor, Seconds,
};
use devmap_model::{Device, PerDevice};
use devmap_work::{Formula, Launch, Work};
use rayon::prelude::*;
use std::sync::Arc;

/// The folds on which training measures its own error.
const ERROR_FOLDS: usize = 4;
/// With fewer kernels than this, a correction would only learn them by heart.
const LEAST_KERNELS: usize = 8;
pub const STEPS: usize = ERROR_FOLDS + 1;

/// A launch on both devices.
#[derive(Clone)]
pub struct TimedRow {
    pub row: Row,
    /// Rows of one kernel share it.
    pub formula: Arc<Formula>,
    pub work: PerDevice<Work>,
    /// The time of one launch, by each device's clock.
    pub seconds: PerDevice<f64>,
}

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
    /// The machine, with the error that it showed on kernels that it was not trained on.
    pub fn train(
        &self,
        rows: &[&TimedRow],
        extent: Extent,
        name: &str,
        progress: Progress,
    ) -> Result<TrainedMachine> {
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

    /// Both devices' formulas.
    pub fn fit(&self, rows: &[&TimedRow]) -> PerDevice<Processor> {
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

    fn correct(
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
            machine: Machine::new(name.to_owned(), devices, loaded),
            correction: files,
        })
    }
}

impl TrainedMachine {
    /// Each file's name and bytes.
    pub fn files(&self) -> Vec<(&'static str, Vec<u8>)> {
        let correction = self.correction.iter().cloned();
        let correction = correction.flat_map(|files| {
            [(CorrectionFiles::NETWORK, files.network), (CorrectionFiles::TREES, files.trees)]
        });
        correction.chain([(MACHINE_FILE, self.machine.description().into_bytes())]).collect()
    }
}

/// Gives each row's times as it was measured: with the data in place, and without the dispatch.
fn predict(machine: &Machine, rows: &[&TimedRow]) -> Result<Vec<PerDevice<Seconds>>> {
    let mut machine = machine.clone();
    (machine.devices.cpu.dispatch, machine.devices.gpu.dispatch) = (0.0, 0.0);
    let (machine, launch) =
        (Arc::new(machine), Launch { resident: Some(true), ..Launch::default() });
    let times = |row: &&TimedRow| {
        let predictor = Predictor::new(machine.clone(), row.formula.clone());
        let on = |device: Device| {
            let prediction = predictor.predict_work(row.work[device].clone(), &launch);
            prediction.map(|it| it.seconds[device]).map_err(Error::new)
        };
        Ok(PerDevice { cpu: on(Device::Cpu)?, gpu: on(Device::Gpu)? })
    };
    rows.iter().map(times).collect()
}

/// A kernel counts as the root of its rows, which tell much the same of it.
fn weights(rows: &[&TimedRow]) -> Vec<f64> {
    let key = |row: &TimedRow| Arc::as_ptr(&row.formula) as usize;
    let mut counts = rustc_hash::FxHashMap::<usize, f64>::default();
    rows.iter().for_each(|row| *counts.entry(key(row)).or_default() += 1.0);
    rows.iter().map(|row| counts[&key(row)].sqrt().recip()).collect()
}

fn plain<'r>(rows: &[&'r TimedRow]) -> Vec<&'r Row> {
    rows.iter().map(|timed| &timed.row).collect()
}

/// The rows of a fold, and the others.
fn split<'r>(
    rows: &[&'r TimedRow],
    fold_of: &[usize],
    fold: usize,
) -> (Vec<&'r TimedRow>, Vec<&'r TimedRow>) {
    let side = |is_held: bool| {
        rows.iter()
            .zip(fold_of)
            .filter(|(_, of)| (**of == fold) == is_held)
            .map(|(row, _)| *row)
            .collect()
    };
    (side(true), side(false))
}
