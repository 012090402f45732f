//! What a kernel's measured launches say of its predictions.
//!
//! Launches are classed by the octave of their predicted time, as a model misses by other factors
//! at other sizes. A class corrects by the median of its latest ratios. One that has none borrows
//! from the nearest.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

const CLASSES: usize = 64;
/// The first class starts at this many seconds, which is 2^-40.
pub(crate) const LEAST_SECONDS: f64 = 1.0 / (1u64 << 40) as f64;
/// A class remembers this many measurements. Five outvote two outliers, and follow a change soon.
const WINDOW: usize = 5;
/// A shorter launch is mostly the driver's noise, and says nothing of other sizes. The limit is a
/// judgement, from launches on PoCL.
const TELLING_SECONDS: f64 = 100e-6;

/// The measurements of one kernel on one device. Times here are without the device's latency.
pub(crate) struct History {
    samples: Mutex<BTreeMap<usize, VecDeque<Sample>>>,
    /// The bits of each class's factor, or of NaN. Readers take no lock.
    factors: [AtomicU64; CLASSES],
}

#[derive(Clone, Copy)]
struct Sample {
    ratio: f64,
    is_telling: bool,
}

impl History {
    pub(crate) fn new() -> Self {
        let factors = std::array::from_fn(|_| f64::NAN.to_bits().into());
        Self { samples: Mutex::default(), factors }
    }

    /// What to multiply this prediction by, if any measurement bears on it.
    pub(crate) fn factor(&self, predicted: f64) -> Option<f64> {
        let factor = f64::from_bits(self.factors[class(predicted)].load(Relaxed));
        (!factor.is_nan()).then_some(factor)
    }

    /// `predicted` is before any factor, and at least `LEAST_SECONDS`.
    pub(crate) fn record(&self, predicted: f64, measured: f64) {
        let mut samples = self.samples.lock().unwrap_or_else(PoisonError::into_inner);
        let window = samples.entry(class(predicted)).or_default();
        window.truncate(WINDOW - 1);
        let is_telling = predicted.max(measured) >= TELLING_SECONDS;
        window.push_front(Sample { ratio: measured / predicted, is_telling });

        let typical = Vec::from_iter(samples.iter().map(|(&at, window)| (at, typical(window))));
        for (class, factor) in self.factors.iter().enumerate() {
            let usable = typical.iter().filter(|(at, sample)| *at == class || sample.is_telling);
            let nearest = usable.min_by_key(|(at, _)| at.abs_diff(class));
            factor.store(nearest.map_or(f64::NAN, |(_, sample)| sample.ratio).to_bits(), Relaxed);
        }
    }
}

fn class(seconds: f64) -> usize {
    ((seconds / LEAST_SECONDS) as u64).max(1).ilog2() as usize
}

/// Takes the middle sample, or the lesser of two, as noise only ever adds.
fn typical(window: &VecDeque<Sample>) -> Sample {
    let mut sorted = Vec::from_iter(window.iter().copied());
    sorted.sort_by(|a, b| a.ratio.total_cmp(&b.ratio));
    sorted[(sorted.len() - 1) / 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(samples: &[(f64, f64)]) -> History {
        let history = History::new();
        samples.iter().for_each(|&(predicted, measured)| history.record(predicted, measured));
        history
    }

    #[test]
    fn one_measurement_corrects_every_size_until_a_nearer_one_comes() {
        assert_eq!(after(&[]).factor(1.0), None);
        let sizes = [1e-300, 1e-3, 0.25, 1.0, 1e300];
        assert_eq!(sizes.map(|size| after(&[(1.0, 8.0)]).factor(size)), [Some(8.0); 5]);
        let both = after(&[(1.0, 8.0), (1e-3, 2e-3)]);
        assert_eq!(sizes.map(|size| both.factor(size).unwrap()), [2.0, 2.0, 8.0, 8.0, 8.0]);
    }

    #[test]
    fn a_slow_first_launch_and_a_later_outlier_are_ignored() {
        assert_eq!(after(&[(1.0, 500.0), (1.0, 2.0)]).factor(1.0), Some(2.0));
        assert_eq!(after(&[(1.0, 2.0), (1.0, 2.0), (1.0, 500.0)]).factor(1.0), Some(2.0));
    }

    #[test]
    fn a_change_in_the_data_is_followed_within_three_launches() {
        let samples = [vec![(1.0, 2.0); 100], vec![(1.0, 30.0); 3]].concat();
        assert_eq!(after(&samples).factor(1.0), Some(30.0));
    }

    #[test]
    fn the_noise_of_a_tiny_launch_stays_with_its_size() {
        let history = after(&[(1e-8, 2e-5)]);
        assert_eq!((history.factor(1e-8).map(f64::round), history.factor(1.0)), (Some(2e3), None));
    }
}
