//! Which features matter: by PCA, by a forest's importances and by Spearman's correlation.

use crate::dataset::Dataset;
use crate::learn::{Regressor, forest, forest::Forest};
use crate::scaling::Scaling;
use devmap_trainer::statistics::{Standardiser, spearman};
use ndarray::{Array2, ArrayView2, Axis};

/// Scores and choices are over the features and, last, the level.
#[derive(Debug, Clone)]
pub struct Ranking {
    pub names: Vec<String>,
    pub pca: FeatureScores,
    pub forest: FeatureScores,
    pub spearman: FeatureScores,
}

#[derive(Debug, Clone)]
pub struct FeatureScores {
    pub scores: Vec<f64>,
    /// The positions of the largest scores by magnitude, best first. A score of 0 is never here.
    pub top: Vec<usize>,
}

impl FeatureScores {
    fn new(scores: Vec<f64>, count: usize) -> Self {
        let mut top: Vec<usize> = (0..scores.len()).filter(|&at| scores[at].abs() > 1e-9).collect();
        top.sort_by(|&a, &b| scores[b].abs().total_cmp(&scores[a].abs()));
        top.truncate(count);
        Self { scores, top }
    }
}

impl Ranking {
    pub fn of(data: &Dataset, top: usize, seed: u64) -> Self {
        let inputs = Scaling::of(data).sample(&data.rows).inputs;
        let slowdowns: Vec<f64> = data.rows.iter().map(|row| row.slowdown).collect();
        let settings = forest::Settings {
            trees: 300,
            max_depth: 32,
            min_leaf: 1,
            input_share: 1.0,
            bootstrap: true,
        };
        let importances = Forest::fit(inputs.view(), &slowdowns, &settings, seed).importances;
        let correlations = inputs.columns().into_iter().map(|x| spearman(&x.to_vec(), &slowdowns));
        Self {
            names: data.features.iter().chain([&data.level]).cloned().collect(),
            pca: FeatureScores::new(pca_scores(inputs.view()), top),
            forest: FeatureScores::new(importances, top),
            spearman: FeatureScores::new(correlations.collect(), top),
        }
    }

    pub fn methods(&self) -> [(&'static str, &FeatureScores); 3] {
        [("pca", &self.pca), ("forest", &self.forest), ("spearman", &self.spearman)]
    }

    pub fn intersection(&self) -> Vec<usize> {
        self.chosen_by(3)
    }

    pub fn union(&self) -> Vec<usize> {
        self.chosen_by(1)
    }

    /// Gives the union without the level, which every model has.
    pub fn features_in_union(&self) -> Vec<usize> {
        self.union().into_iter().filter(|&at| at + 1 < self.names.len()).collect()
    }

    fn chosen_by(&self, least: usize) -> Vec<usize> {
        let votes = |at: &usize| self.methods().iter().filter(|x| x.1.top.contains(at)).count();
        (0..self.names.len()).filter(|at| votes(at) >= least).collect()
    }
}

/// Each principal component of the standardised columns credits its percentage of the variance
/// to the column that weighs most in it.
pub fn pca_scores(inputs: ArrayView2<f64>) -> Vec<f64> {
    let mut standardised = inputs.to_owned();
    for mut column in standardised.columns_mut() {
        let standard = Standardiser::of(column.iter().copied());
        column.mapv_inplace(|value| standard.apply(value));
    }
    let mut covariance = standardised.t().dot(&standardised) / inputs.nrows() as f64;
    let total = covariance.diag().sum().max(1e-9);
    let components = diagonalise(&mut covariance);
    let mut scores = vec![0.0; inputs.ncols()];
    for (component, variance) in components.columns().into_iter().zip(covariance.diag()) {
        // Of columns that are copies of each other, the first is credited.
        let most = component.fold(0.0, |most: f64, weight| most.max(weight.abs()));
        let heaviest = component.iter().position(|weight| weight.abs() > most - 1e-9);
        scores[heaviest.unwrap_or_default()] += 100.0 * variance.max(0.0) / total;
    }
    scores
}

/// Jacobi's method leaves a symmetric matrix's eigenvalues on its diagonal, and returns the
/// eigenvectors as columns.
fn diagonalise(matrix: &mut Array2<f64>) -> Array2<f64> {
    let size = matrix.nrows();
    let mut vectors = Array2::eye(size);
    for _sweep in 0..50 {
        let mut rotated = false;
        for (p, q) in (0..size).flat_map(|p| (p + 1..size).map(move |q| (p, q))) {
            if matrix[[p, q]].abs() < 1e-13 {
                continue;
            }
            rotated = true;
            let angle = 0.5 * (2.0 * matrix[[p, q]] / (matrix[[q, q]] - matrix[[p, p]])).atan();
            let (sin, cos) = angle.sin_cos();
            let rotate = |target: &mut Array2<f64>, axis| {
                for mut lane in target.lanes_mut(Axis(axis)) {
                    (lane[p], lane[q]) =
                        (cos * lane[p] - sin * lane[q], sin * lane[p] + cos * lane[q]);
                }
            };
            rotate(matrix, 0);
            rotate(matrix, 1);
            rotate(&mut vectors, 1);
        }
        if !rotated {
            break;
        }
    }
    vectors
}
