//! Measures of a choice of device, for classifiers and machines alike.

use crate::statistics::mean;
use devmap_model::{Device, PerDevice};

/// Ten equal bins are the usual choice for this measure.
const CALIBRATION_BINS: usize = 10;

/// Gives the geometric mean of the `reference` device's time over the chosen device's. Each choice
/// comes with both devices' times.
pub fn speedup(
    choices: impl Iterator<Item = (PerDevice<f64>, Device)>,
    reference: impl Fn(PerDevice<f64>) -> Device,
) -> f64 {
    mean(choices.map(|(times, chosen)| (times[reference(times)] / times[chosen]).ln())).exp()
}

/// Says how far `p_gpu` is from how often the GPU won. Each case is a `p_gpu` and whether it did.
pub fn calibration_error(cases: impl Iterator<Item = (f64, bool)>) -> f64 {
    let (mut excess, mut count) = ([0.0; CALIBRATION_BINS], 0.0);
    for (p_gpu, gpu_wins) in cases {
        let bin = ((p_gpu * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
        excess[bin] += p_gpu - f64::from(gpu_wins);
        count += 1.0;
    }
    excess.iter().map(|excess| excess.abs()).sum::<f64>() / count
}
