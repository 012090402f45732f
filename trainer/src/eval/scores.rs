//! How good a set of answers is.

use crate::Row;
use crate::quality::{calibration_error, speedup};
use crate::statistics::{mean, sample_deviation};
use devmap_model::{Device, PerDevice};
use serde::Serialize;

/// Shares are fractions of 1. Each figure is the mean over the repeats.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scores {
    pub name: String,
    pub accuracy: f64,
    /// The standard deviation over the repeats.
    pub accuracy_spread: f64,
    pub accuracy_by_repeat: Vec<f64>,
    /// The GPU is the positive class.
    pub f1: f64,
    /// The counts are summed over the repeats.
    pub confusion: Confusion,
    /// The geometric mean of the better single device's time over the chosen time.
    pub speedup: f64,
    /// The geometric mean of the best time over the chosen time.
    pub share_of_oracle: f64,
    /// The expected calibration error of `p_gpu`, in ten equal bins.
    pub calibration_error: f64,
}

/// Each count is named for the faster device, then the chosen one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Confusion {
    pub cpu_as_cpu: usize,
    pub cpu_as_gpu: usize,
    pub gpu_as_cpu: usize,
    pub gpu_as_gpu: usize,
}

pub fn is_right(row: &Row, p_gpu: f64) -> bool {
    (Device::choose(p_gpu) == Device::Gpu) == row.entry.gpu_wins()
}

/// The share of rows that the GPU wins.
pub(super) fn gpu_share(rows: &[&Row]) -> f64 {
    mean(rows.iter().map(|row| row.entry.gpu_wins().into()))
}

impl Scores {
    /// Each repeat gives a probability for every row.
    pub fn new(name: &str, rows: &[&Row], repeats: &[Vec<f64>]) -> Self {
        let over_repeats =
            |figure: &dyn Fn(&[f64]) -> f64| mean(repeats.iter().map(|answers| figure(answers)));
        let accuracy_of = |answers: &Vec<f64>| {
            mean(rows.iter().zip(answers).map(|(row, &p)| is_right(row, p).into()))
        };
        let accuracy_by_repeat: Vec<f64> = repeats.iter().map(accuracy_of).collect();
        let accuracy = mean(accuracy_by_repeat.iter().copied());
        let single = Device::choose(gpu_share(rows));
        Self {
            name: name.to_owned(),
            accuracy,
            accuracy_spread: sample_deviation(&accuracy_by_repeat),
            accuracy_by_repeat,
            f1: over_repeats(&|answers| Confusion::new(rows, answers.iter()).f1()),
            confusion: Confusion::new(rows, repeats.iter().flatten()),
            speedup: over_repeats(&|answers| speedup(choices(rows, answers), |_| single)),
            share_of_oracle: over_repeats(&|answers| {
                speedup(choices(rows, answers), PerDevice::faster)
            }),
            calibration_error: over_repeats(&|answers| {
                calibration_error(
                    answers.iter().zip(rows).map(|(&p, row)| (p, row.entry.gpu_wins())),
                )
            }),
        }
    }
}

impl Confusion {
    fn new<'a>(rows: &[&Row], answers: impl Iterator<Item = &'a f64>) -> Self {
        let mut counts = Self::default();
        for (row, &p_gpu) in rows.iter().cycle().zip(answers) {
            *match (row.entry.gpu_wins(), Device::choose(p_gpu)) {
                (false, Device::Cpu) => &mut counts.cpu_as_cpu,
                (false, Device::Gpu) => &mut counts.cpu_as_gpu,
                (true, Device::Cpu) => &mut counts.gpu_as_cpu,
                (true, Device::Gpu) => &mut counts.gpu_as_gpu,
            } += 1;
        }
        counts
    }

    fn f1(self) -> f64 {
        let twice_found = 2 * self.gpu_as_gpu;
        twice_found as f64 / (twice_found + self.cpu_as_gpu + self.gpu_as_cpu).max(1) as f64
    }
}

fn choices(rows: &[&Row], answers: &[f64]) -> impl Iterator<Item = (PerDevice<f64>, Device)> {
    rows.iter().zip(answers).map(|(row, &p_gpu)| (row.entry.times, Device::choose(p_gpu)))
}
