//! The three regressors, and the search for their hyper-parameters.

pub mod forest;
pub mod network;
mod search;
pub mod svr;

pub use search::{Sample, search};

use ndarray::{ArrayView1, ArrayView2};

/// The values that one hyper-parameter may take.
#[derive(Debug, Clone, Copy)]
pub enum Span {
    Linear(f64, f64),
    Logarithmic(f64, f64),
}

/// A regressor on standardised inputs and targets.
pub trait Regressor: Sized {
    type Settings: Sync;

    const SPACE: &[Span];
    /// A sound point in [`Self::SPACE`], where the search starts.
    const START: &[f64];

    fn settings(point: &[f64]) -> Self::Settings;

    /// `inputs` has a row for each target, and at least one.
    fn fit(inputs: ArrayView2<f64>, targets: &[f64], settings: &Self::Settings, seed: u64) -> Self;

    fn predict(&self, input: ArrayView1<f64>) -> f64;

    /// For a stored model: whether `predict` is safe and finite on this many inputs.
    fn validate(&self, inputs: usize) -> Result<(), String>;
}

/// No trained number comes near this, and sums of products of such numbers stay finite.
pub(crate) fn is_moderate(value: &f64) -> bool {
    value.abs() <= 1e12
}

pub(crate) fn require(condition: bool, fault: &str) -> Result<(), String> {
    condition.then_some(()).ok_or_else(|| fault.to_owned())
}
