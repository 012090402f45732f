//! Logistic regression with scikit-learn's default penalty, solved by Newton's method.

use devmap_model::trees::Link;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

const MAX_STEPS: usize = 100;

pub struct LogisticRegression {
    coefficients: Array1<f64>,
    intercept: f64,
}

impl LogisticRegression {
    /// Minimises the summed log loss plus half the squared coefficients.
    pub fn fit(rows: ArrayView2<f64>, labels: &[bool]) -> Self {
        let inputs = rows.ncols();
        let mut design = Array2::ones((labels.len(), inputs + 1));
        design.slice_mut(s![.., ..inputs]).assign(&rows);
        let labels: Array1<f64> = labels.iter().map(|&label| f64::from(label)).collect();
        let penalty =
            Array1::from_shape_fn(inputs + 1, |input| if input < inputs { 1.0 } else { 1e-12 });
        let loss = |weights: &Array1<f64>| {
            let against = design.dot(weights) * (1.0 - 2.0 * &labels);
            let log_loss = against.mapv(|margin| margin.max(0.0) + (-margin.abs()).exp().ln_1p());
            log_loss.sum() + 0.5 * (weights * weights * &penalty).sum()
        };
        let mut weights = Array1::zeros(inputs + 1);
        for _ in 0..MAX_STEPS {
            let p = design.dot(&weights).mapv(|score| Link::Logistic.apply(score));
            let gradient = design.t().dot(&(&p - &labels)) + &penalty * &weights;
            let weighted = &design * &(&p * (1.0 - &p)).insert_axis(Axis(1));
            let step = solve(design.t().dot(&weighted) + Array2::from_diag(&penalty), gradient);
            let now = loss(&weights);
            let mut shorter = (0..30).map(|halvings| &weights - &step * 0.5f64.powi(halvings));
            match shorter.find(|next| loss(next) < now - 1e-12) {
                Some(next) => weights = next,
                None => break,
            }
        }
        Self { intercept: weights[inputs], coefficients: weights.slice_move(s![..inputs]) }
    }

    pub fn probability(&self, row: &[f64]) -> f64 {
        Link::Logistic.apply(self.intercept + self.coefficients.dot(&ArrayView1::from(row)))
    }
}

/// Gauss-Jordan elimination. A positive definite matrix needs no pivoting.
fn solve(mut matrix: Array2<f64>, mut right: Array1<f64>) -> Array1<f64> {
    for pivot in 0..right.len() {
        let line = matrix.row(pivot).to_owned();
        for other in (0..right.len()).filter(|&other| other != pivot) {
            let factor = matrix[(other, pivot)] / line[pivot];
            matrix.row_mut(other).scaled_add(-factor, &line);
            right[other] -= factor * right[pivot];
        }
    }
    right / matrix.diag()
}
