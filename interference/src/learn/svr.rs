//! Epsilon support vector regression with a Gaussian kernel, solved by sequential minimal
//! optimisation with second-order working sets (Fan, Chen and Lin, 2005).

use super::{Regressor, Span, is_moderate, require};
use ndarray::{Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

/// This is LIBSVM's default.
const TOLERANCE: f64 = 1e-3;
/// This only ends a search that does not converge. The value is tuned by judgement.
const STEPS_PER_ROW: usize = 200;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Settings {
    pub cost: f64,
    pub epsilon: f64,
    /// The kernel is `exp(-gamma * mean squared difference)`, so this holds for any input count.
    pub gamma: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Svr {
    pub settings: Settings,
    bias: f64,
    coefficients: Vec<f64>,
    vectors: Vec<Vec<f64>>,
}

fn rbf_kernel(gamma: f64, a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let squares: f64 = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum();
    (-gamma * squares / a.len() as f64).exp()
}

impl Regressor for Svr {
    type Settings = Settings;

    const SPACE: &[Span] = &[
        Span::Logarithmic(0.05, 100.0),
        Span::Logarithmic(0.01, 0.5),
        Span::Logarithmic(0.02, 10.0),
    ];
    const START: &[f64] = &[1.0, 0.1, 1.0];

    fn settings(point: &[f64]) -> Settings {
        Settings { cost: point[0], epsilon: point[1], gamma: point[2] }
    }

    fn fit(inputs: ArrayView2<f64>, targets: &[f64], settings: &Settings, _seed: u64) -> Self {
        let mut kernel = Array2::eye(targets.len());
        for (i, j) in (0..targets.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let between = rbf_kernel(settings.gamma, inputs.row(i), inputs.row(j));
            (kernel[[i, j]], kernel[[j, i]]) = (between, between);
        }
        let (all, bias) = solve(&kernel, targets, settings);
        let support = all.into_iter().zip(inputs.rows()).filter(|(weight, _)| *weight != 0.0);
        let (coefficients, vectors) = support.map(|(weight, row)| (weight, row.to_vec())).unzip();
        Self { settings: *settings, bias, coefficients, vectors }
    }

    fn predict(&self, input: ArrayView1<f64>) -> f64 {
        let near = |vector: &Vec<f64>| rbf_kernel(self.settings.gamma, input, vector.into());
        let terms = self.coefficients.iter().zip(&self.vectors).map(|(weight, x)| weight * near(x));
        self.bias + terms.sum::<f64>()
    }

    fn validate(&self, inputs: usize) -> Result<(), String> {
        let gamma = self.settings.gamma;
        require(self.coefficients.len() == self.vectors.len(), "not one coefficient a vector")?;
        require(self.vectors.iter().all(|x| x.len() == inputs), "a vector has the wrong length")?;
        let numbers = self.vectors.iter().flatten().chain(&self.coefficients);
        let moderate = numbers.chain([&self.bias, &gamma]).all(is_moderate);
        require(moderate && gamma > 0.0, "a number is out of range")
    }
}

/// Finds the coefficients and the bias. Each step moves weight from one row's coefficient to
/// another's.
fn solve(kernel: &Array2<f64>, targets: &[f64], settings: &Settings) -> (Vec<f64>, f64) {
    let Settings { cost, epsilon, .. } = *settings;
    let mut weights = vec![0.0; targets.len()];
    let mut residuals = targets.to_vec();
    // The objective's gain per unit of a rise, and its loss per unit of a fall. Both change at 0.
    let gain =
        |weight: f64, residual: f64| residual - if weight >= 0.0 { epsilon } else { -epsilon };
    let loss =
        |weight: f64, residual: f64| residual - if weight > 0.0 { epsilon } else { -epsilon };
    let mut bias = 0.0;
    for _ in 0..STEPS_PER_ROW * targets.len() {
        let (mut rising, mut most) = (0, f64::NEG_INFINITY);
        for (at, (&weight, &residual)) in weights.iter().zip(&residuals).enumerate() {
            if weight < cost && gain(weight, residual) > most {
                (rising, most) = (at, gain(weight, residual));
            }
        }
        let (mut falling, mut least, mut best, mut step) = (0, f64::INFINITY, 0.0, 0.0);
        for (at, (&weight, &residual)) in weights.iter().zip(&residuals).enumerate() {
            if weight > -cost {
                least = least.min(loss(weight, residual));
                let slope = most - loss(weight, residual);
                let curvature = (2.0 - 2.0 * kernel[[rising, at]]).max(1e-12);
                if slope > 0.0 && slope * slope > best * curvature {
                    (falling, best, step) = (at, slope * slope / curvature, slope / curvature);
                }
            }
        }
        bias = (most + least) / 2.0;
        if most - least < TOLERANCE {
            break;
        }
        let ceiling = if weights[rising] < 0.0 { 0.0 } else { cost };
        let floor = if weights[falling] > 0.0 { 0.0 } else { -cost };
        let (room_up, room_down) = (ceiling - weights[rising], weights[falling] - floor);
        let step = step.min(room_up).min(room_down);
        weights[rising] = if step == room_up { ceiling } else { weights[rising] + step };
        weights[falling] = if step == room_down { floor } else { weights[falling] - step };
        let columns = kernel.row(rising).into_iter().zip(kernel.row(falling));
        residuals.iter_mut().zip(columns).for_each(|(x, (up, down))| *x -= step * (up - down));
    }
    (weights, bias)
}
