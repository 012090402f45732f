//! Both devices' times for a launch, which to choose, and how sure that is.

use crate::contention::Load;
use crate::{Copies, Obstacle, Seconds};
use devmap_model::{Device, PerDevice};
use devmap_work::{Number, Work};

/// No difference of two logarithms is taken to be known better, which keeps `p_gpu` defined.
const LEAST_ERROR: f64 = 1e-3;

#[derive(Debug, Clone, PartialEq)]
pub struct Prediction {
    pub seconds: PerDevice<Seconds>,
    pub work: Work,
    pub copies: Copies,
    /// What the learned correction multiplied each device's time by.
    pub correction: PerDevice<f64>,
    /// What the launch's interferers did to `seconds`.
    pub load: Option<Load>,
    /// What keeps each device from running the launch. Its `seconds` take no notice of that.
    pub obstacles: PerDevice<Option<Obstacle>>,
    /// True if measurements of both devices have corrected `seconds`.
    pub(crate) is_measured: bool,
}

impl Prediction {
    /// A device that cannot run the launch takes forever.
    pub fn totals(&self) -> PerDevice<f64> {
        PerDevice::from_fn(|it| {
            self.obstacles[it].map_or(self.seconds[it].total, |_| f64::INFINITY)
        })
    }

    pub fn device(&self) -> Device {
        self.totals().faster()
    }

    pub fn p_gpu(&self) -> f64 {
        match self.obstacles {
            PerDevice { gpu: Some(_), .. } => 0.0,
            PerDevice { cpu: Some(_), .. } => 1.0,
            _ => p_gpu(&self.seconds),
        }
    }

    /// True if no count is a guess.
    pub fn is_exact(&self) -> bool {
        self.work.demand.is_exact
    }

    /// True if no count or slowdown is a guess or both devices were measured, and the [`margin`] is
    /// positive.
    pub fn is_sure(&self) -> bool {
        let is_guess = |load: Load| load.stretches.into_iter().any(|it| it.is_guess());
        (self.is_exact() && !self.load.is_some_and(is_guess) || self.is_measured)
            && margin(self.totals(), self.seconds.map(|seconds| seconds.error)) > 0.0
    }
}

/// The errors of the two logarithms are taken to be independent, and their difference logistic.
pub fn p_gpu(PerDevice { cpu, gpu }: &PerDevice<Seconds>) -> f64 {
    // The median size of a logistic variable is its scale times ln 3.
    let scale = cpu.error.hypot(gpu.error).max(LEAST_ERROR) / 3f64.ln();
    (1.0 + (gpu.total / cpu.total).powf(scale.recip())).recip()
}

/// This is positive where the totals differ by more than their errors, which is where `p_gpu` is
/// below 0.25 or above 0.75.
pub fn margin<N: Number>(totals: PerDevice<N>, errors: PerDevice<N>) -> N {
    let gap = (totals.gpu / totals.cpu).ln().named("log_ratio");
    gap * gap - N::sum(errors.map(|error| error * error)).max(N::from(LEAST_ERROR * LEAST_ERROR))
}
