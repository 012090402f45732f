//! The paper's three tree classifiers, as XGBoost and scikit-learn define them.

use super::{Binned, Derivatives, Growth};
use crate::Seed;
use devmap_model::trees::{ENSEMBLE_FORMAT, Input, Link, StoredEnsemble, StoredStage, Tree};
use ndarray::ArrayView2;
use rand::RngExt;

/// Fits 100 trees of depth 6 at a rate of 0.1, on the logistic loss from a base score of 0.5.
pub fn gradient_boosting(rows: ArrayView2<f64>, labels: &[bool]) -> StoredStage {
    let data = Binned::by_value(rows);
    let growth = Growth {
        l2: 1.0,
        least_leaf_weight: 1.0,
        rate: 0.1,
        ..Growth::exhaustive(rows.ncols(), 6)
    };
    let mut scores = vec![0.0; labels.len()];
    let round = |_| {
        let derive = |(&score, &label): (&f64, &bool)| {
            let p = Link::Logistic.apply(score);
            Derivatives {
                negative_gradient: f64::from(label) - p,
                hessian: (p * (1.0 - p)).max(1e-16),
            }
        };
        let derivatives: Vec<Derivatives> = scores.iter().zip(labels).map(derive).collect();
        let tree = growth.fit(&data, &derivatives, &mut Seed(0).stream());
        scores.iter_mut().zip(predictions(&tree, rows)).for_each(|(score, step)| *score += step);
        tree
    };
    let trees = (0..100).map(round).collect();
    StoredStage { name: "boosting".into(), link: Link::Logistic, base: 0.0, scale: 1.0, trees }
}

/// Fits 50 trees of depth 5, each on a bootstrap sample. A node tries the square root of the number
/// of inputs.
pub fn random_forest(rows: ArrayView2<f64>, labels: &[bool], seed: Seed) -> StoredStage {
    const TREES: usize = 50;
    let data = Binned::by_value(rows);
    let growth = Growth { tries: rows.ncols().isqrt(), ..Growth::exhaustive(rows.ncols(), 5) };
    let tree = |index| {
        let mut random = seed.part(index).stream();
        let mut derivatives = vec![Derivatives::default(); labels.len()];
        for _ in labels {
            let row = random.random_range(0..labels.len());
            derivatives[row] = derivatives[row]
                + Derivatives { negative_gradient: labels[row].into(), hessian: 1.0 };
        }
        growth.fit(&data, &derivatives, &mut random)
    };
    let trees = (0..TREES).map(tree).collect();
    StoredStage {
        name: "forest".into(),
        link: Link::Identity,
        base: 0.0,
        scale: 1.0 / TREES as f64,
        trees,
    }
}

/// Fits 50 stumps by the SAMME algorithm.
pub fn adaboost(rows: ArrayView2<f64>, labels: &[bool]) -> StoredStage {
    let data = Binned::by_value(rows);
    let growth = Growth::exhaustive(rows.ncols(), 1);
    let mut weights = vec![1.0; labels.len()];
    let (mut trees, mut total_alpha) = (Vec::new(), 0.0);
    while trees.len() < 50 {
        let derive = |(&weight, &label): (&f64, &bool)| Derivatives {
            negative_gradient: weight * f64::from(label),
            hessian: weight,
        };
        let derivatives: Vec<Derivatives> = weights.iter().zip(labels).map(derive).collect();
        let mut stump = growth.fit(&data, &derivatives, &mut Seed(0).stream());
        let wrong: Vec<bool> =
            predictions(&stump, rows).zip(labels).map(|(p, &label)| (p > 0.5) != label).collect();
        let total: f64 = weights.iter().sum();
        let error = weights
            .iter()
            .zip(&wrong)
            .map(|(weight, &wrong)| weight * f64::from(wrong))
            .sum::<f64>()
            / total;
        if error >= 0.5 {
            break;
        }
        let alpha = if error > 0.0 { ((1.0 - error) / error).ln() } else { 1.0 };
        stump.map_leaves(|p| if p > 0.5 { alpha } else { -alpha } as f32);
        trees.push(stump);
        total_alpha += alpha;
        if error == 0.0 {
            break;
        }
        let rescale = labels.len() as f64 / total;
        weights
            .iter_mut()
            .zip(wrong)
            .for_each(|(weight, wrong)| *weight *= rescale * (alpha * f64::from(wrong)).exp());
    }
    let scale = if trees.is_empty() { 0.0 } else { 2.0 / total_alpha };
    StoredStage { name: "adaboost".into(), link: Link::Logistic, base: 0.0, scale, trees }
}

pub fn predictions(tree: &Tree, rows: ArrayView2<f64>) -> impl Iterator<Item = f64> {
    let values = rows.to_slice().expect("matrices are built row by row");
    values.chunks(rows.ncols()).map(|row| tree.predict(row))
}

/// Wraps stages as they are stored. `filters` is the number of the network's outputs.
pub(crate) fn to_stored(
    id: Option<&str>,
    filters: usize,
    inputs: &[Input],
    stages: &[StoredStage],
) -> StoredEnsemble {
    StoredEnsemble {
        format: ENSEMBLE_FORMAT,
        comparison: "<=".into(),
        id: id.map(String::from),
        network_features: filters,
        inputs: inputs.iter().map(|input| input.name()).collect(),
        stages: stages.to_vec(),
    }
}
