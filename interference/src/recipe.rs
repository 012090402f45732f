//! The two ways to train a slowdown model, and their options.

use crate::dataset::Dataset;
use crate::scaling::Scaling;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recipe {
    /// Trains on every row under interference, and chooses a method and its settings on kernels
    /// that it holds out.
    Unseen,
    /// Drops 60% of the rows below 1.1, trains on 85% of the rest and tunes on the other 15%.
    Paper,
}

impl Recipe {
    pub(crate) fn scaling(self, data: &Dataset) -> Scaling {
        match self {
            Self::Unseen => Scaling::weighted(data),
            Self::Paper => Scaling::of(data),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub recipe: Recipe,
    /// How many settings the search tries for each regressor.
    pub trials: usize,
    pub seed: u64,
    pub coverage: Option<f64>,
    /// Keeps only the features that some ranking puts among this many best.
    pub top: Option<usize>,
}
