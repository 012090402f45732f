//! What the three regressors have in common.

use super::Span;
use ndarray::{ArrayView1, ArrayView2};

/// A regressor on standardised inputs and targets.
pub trait Regressor: Sized {
    type Settings: Sync;

    const SPACE: &[Span];
    /// The search starts from this point in [`Self::SPACE`]. Both are tuned by judgement.
    const START: &[f64];

    fn settings(point: &[f64]) -> Self::Settings;

    /// `inputs` has a row for each target, and at least one.
    fn fit(inputs: ArrayView2<f64>, targets: &[f64], settings: &Self::Settings, seed: u64) -> Self;

    fn predict(&self, input: ArrayView1<f64>) -> f64;

    /// Checks that a stored model's `predict` is safe and finite on this many inputs.
    fn validate(&self, inputs: usize) -> Result<(), String>;
}

/// No trained number comes near this, and sums of products of such numbers stay finite.
pub(crate) fn is_moderate(value: &f64) -> bool {
    value.abs() <= 1e12
}

pub(crate) fn require(condition: bool, fault: &str) -> Result<(), String> {
    condition.then_some(()).ok_or_else(|| fault.to_owned())
}
