//! From a table's numbers to the regressors' inputs and targets, and back.

use crate::dataset::{Dataset, SlowdownRow};
use crate::learn::{Sample, is_moderate};
use devmap_trainer::statistics::{LEAST_DEVIATION, Standardiser, mean, range, spearman};
use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

/// No feature's weight falls below this. The value is tuned by judgement.
const LEAST_RELEVANCE: f64 = 0.01;

fn is_sound(Standardiser { mean, deviation }: Standardiser) -> bool {
    is_moderate(&mean) && is_moderate(&deviation) && deviation >= LEAST_DEVIATION
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    /// The range seen in training.
    pub min: f64,
    pub max: f64,
    standard: Standardiser,
}

impl Input {
    fn of(name: &str, values: Vec<f64>, transform: fn(f64) -> f64) -> Self {
        let (min, max) = range(values.iter().copied());
        let standard = Standardiser::of(values.into_iter().map(transform));
        Self { name: name.to_owned(), min, max, standard }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scaling {
    pub features: Vec<Input>,
    pub level: Input,
    log_slowdown: Standardiser,
}

/// Takes a signed logarithm, as counts and rates span many orders of magnitude.
pub fn compress(value: f64) -> f64 {
    value.abs().ln_1p().copysign(value)
}

impl Scaling {
    pub fn of(data: &Dataset) -> Self {
        let column = |value: &dyn Fn(&SlowdownRow) -> f64| data.rows.iter().map(value).collect();
        let feature = |(at, name): (usize, &String)| {
            Input::of(name, column(&|row| row.features[at]), compress)
        };
        Self {
            features: data.features.iter().enumerate().map(feature).collect(),
            level: Input::of(&data.level, column(&|row| row.level), |level| level),
            log_slowdown: Standardiser::of(data.rows.iter().map(|row| row.slowdown.ln())),
        }
    }

    /// Scales as [`Self::of`] does, and then stretches each feature by its squared rank correlation
    /// with the slowdown. With few kernels and many features, those that say nothing would
    /// otherwise swamp the distances.
    pub fn weighted(data: &Dataset) -> Self {
        let mut scaling = Self::of(data);
        let slowdowns = Vec::from_iter(data.rows.iter().map(|row| row.slowdown));
        let relevance = |at: usize| {
            let values = Vec::from_iter(data.rows.iter().map(|row| row.features[at]));
            spearman(&values, &slowdowns).powi(2).max(LEAST_RELEVANCE)
        };
        let weights = Vec::from_iter((0..data.features.len()).map(relevance));
        let typical = mean(weights.iter().map(|weight| weight * weight)).sqrt();
        for (Input { standard, .. }, weight) in scaling.features.iter_mut().zip(weights) {
            standard.deviation = (standard.deviation * typical / weight).max(LEAST_DEVIATION);
        }
        scaling
    }

    /// Gives the scaled features, and then the level. Each is held within its training range,
    /// outside which a network's answer runs wild.
    pub fn input(&self, features: &[f64], level: f64) -> Array1<f64> {
        let scaled = self.features.iter().zip(features).map(|(input, value)| {
            input.standard.apply(compress(value.clamp(input.min, input.max)))
        });
        // Among dozens of features, the level would count for little in a distance.
        let emphasis = (features.len() as f64 / 4.0).sqrt().max(1.0);
        let level = self.level.standard.apply(level.clamp(self.level.min, self.level.max));
        scaled.chain([emphasis * level]).collect()
    }

    pub fn sample(&self, rows: &[SlowdownRow]) -> Sample {
        let mut inputs = Array2::zeros((rows.len(), self.features.len() + 1));
        for (mut input, row) in inputs.rows_mut().into_iter().zip(rows) {
            input.assign(&self.input(&row.features, row.level));
        }
        let targets = rows.iter().map(|row| self.log_slowdown.apply(row.slowdown.ln())).collect();
        Sample { inputs, targets }
    }

    pub fn slowdown(&self, output: f64) -> f64 {
        (self.log_slowdown.mean + self.log_slowdown.deviation * output).clamp(-20.0, 20.0).exp()
    }

    pub fn is_sound(&self) -> bool {
        let mut inputs = self.features.iter().chain([&self.level]);
        inputs.all(|input| input.min <= input.max && is_sound(input.standard))
            && [self.level.min, self.level.max].iter().all(is_moderate)
            && is_sound(self.log_slowdown)
    }
}
