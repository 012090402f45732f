//! A support vector machine with scikit-learn's defaults: a radial kernel, C = 1, and gamma
//! from the variance of all inputs together. Solved by sequential minimal optimisation.

use ndarray::{Array2, ArrayView1, ArrayView2};

const COST: f64 = 1.0;
const TOLERANCE: f64 = 1e-4;
const MAX_STEPS: usize = 1_000_000;

pub struct Svm {
    rows: Array2<f64>,
    /// Each row's multiplier, with the sign of its label.
    multipliers: Vec<f64>,
    gamma: f64,
    intercept: f64,
}

impl Svm {
    /// Both labels must occur.
    pub fn fit(rows: ArrayView2<f64>, labels: &[bool]) -> Self {
        let gamma = 1.0 / (rows.ncols() as f64 * rows.var(0.0)).max(f64::MIN_POSITIVE);
        let mut svm = Self {
            rows: rows.to_owned(),
            multipliers: vec![0.0; labels.len()],
            gamma,
            intercept: 0.0,
        };
        let bounds: Vec<_> =
            labels.iter().map(|&label| if label { [0.0, COST] } else { [-COST, 0.0] }).collect();
        let mut gradients: Vec<f64> =
            labels.iter().map(|&label| if label { 1.0 } else { -1.0 }).collect();
        for _ in 0..MAX_STEPS {
            let room = |row: usize, side: usize| (bounds[row][side] - svm.multipliers[row]).abs();
            let by_gradient = |a: &usize, b: &usize| gradients[*a].total_cmp(&gradients[*b]);
            let up = (0..labels.len()).filter(|&row| room(row, 1) > 1e-12).max_by(by_gradient);
            let down = (0..labels.len()).filter(|&row| room(row, 0) > 1e-12).min_by(by_gradient);
            let Some((up, down)) = up.zip(down) else { break };
            svm.intercept = gradients[up].midpoint(gradients[down]);
            let violation = gradients[up] - gradients[down];
            if violation < TOLERANCE {
                break;
            }
            let [near_up, near_down] = [up, down].map(|row| svm.kernel_row(rows.row(row)));
            let curvature = (2.0 - 2.0 * near_up[down]).max(1e-12);
            let step = (violation / curvature).min(room(up, 1)).min(room(down, 0));
            svm.multipliers[up] += step;
            svm.multipliers[down] -= step;
            for (row, gradient) in gradients.iter_mut().enumerate() {
                *gradient -= step * (near_up[row] - near_down[row]);
            }
        }
        svm
    }

    /// A positive margin means the label `true`.
    pub fn margin(&self, row: &[f64]) -> f64 {
        let votes = self.kernel_row(row.into()).into_iter().zip(&self.multipliers);
        self.intercept + votes.map(|(kernel, multiplier)| kernel * multiplier).sum::<f64>()
    }

    fn kernel_row(&self, row: ArrayView1<f64>) -> Vec<f64> {
        let distance = |other: ArrayView1<f64>| {
            other.iter().zip(row).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
        };
        self.rows.rows().into_iter().map(|other| (-self.gamma * distance(other)).exp()).collect()
    }
}
