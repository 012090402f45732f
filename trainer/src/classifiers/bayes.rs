//! Gaussian naive Bayes, with scikit-learn's smoothing.

use devmap_model::trees::Link;
use ndarray::{Array1, ArrayView1, ArrayView2, Axis};

const SMOOTHING: f64 = 1e-9;

pub struct NaiveBayes([Class; 2]);

struct Class {
    log_count: f64,
    mean: Array1<f64>,
    variance: Array1<f64>,
}

impl NaiveBayes {
    /// Both labels must occur.
    pub fn fit(rows: ArrayView2<f64>, labels: &[bool]) -> Self {
        let floor =
            SMOOTHING * rows.var_axis(Axis(0), 0.0).fold(SMOOTHING, |most, &next| most.max(next));
        Self([false, true].map(|class| {
            let members: Vec<usize> =
                (0..labels.len()).filter(|&row| labels[row] == class).collect();
            let rows = rows.select(Axis(0), &members);
            Class {
                log_count: (members.len() as f64).ln(),
                mean: rows.sum_axis(Axis(0)) / members.len() as f64,
                variance: rows.var_axis(Axis(0), 0.0) + floor,
            }
        }))
    }

    pub fn probability(&self, row: &[f64]) -> f64 {
        let [no, yes] = self.0.each_ref().map(|class| {
            let distance = (&ArrayView1::from(row) - &class.mean).pow2() / &class.variance;
            class.log_count - 0.5 * (distance + class.variance.ln()).sum()
        });
        Link::Logistic.apply(yes - no)
    }
}
