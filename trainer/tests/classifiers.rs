//! Each classifier against scikit-learn or XGBoost, on the case that `reference/make.py` froze.

use devmap_trainer::Seed;
use devmap_trainer::classifiers::Classifier;
use devmap_trainer::trees::{Binned, Derivatives, Growth, predictions};
use ndarray::Array2;
use std::collections::HashMap;

#[derive(serde::Deserialize)]
struct Case {
    rows: Vec<f64>,
    labels: Vec<bool>,
    tests: Vec<f64>,
    answers: HashMap<String, Vec<f64>>,
}

fn case() -> (Case, Array2<f64>, Array2<f64>) {
    let case: Case = serde_json::from_str(include_str!("reference/case.json")).unwrap();
    let [rows, tests] = [&case.rows, &case.tests]
        .map(|all| Array2::from_shape_vec((all.len() / 4, 4), all.clone()).unwrap());
    (case, rows, tests)
}

/// Gives devmap's probability and the reference's, for each test row.
fn pairs(classifier: Classifier, seed: u64) -> Vec<(f64, f64)> {
    let (case, rows, tests) = case();
    let ours = classifier.fit_predict(rows.view(), &case.labels, tests.view(), Seed(seed));
    ours.into_iter().zip(case.answers[classifier.name()].clone()).collect()
}

#[test]
fn deterministic_classifiers_give_the_same_probabilities() {
    use Classifier::*;
    for (classifier, tolerance) in
        [(Boosting, 1e-4), (AdaBoost, 1e-5), (Svm, 1e-4), (NaiveBayes, 1e-5), (Logistic, 1e-5)]
    {
        let worst = pairs(classifier, 0)
            .iter()
            .map(|(ours, theirs)| (ours - theirs).abs())
            .fold(0.0, f64::max);
        assert!(worst < tolerance, "{classifier:?} is off by {worst}");
    }
}

#[test]
fn a_forests_tree_is_scikit_learns() {
    let (case, rows, tests) = case();
    let derivatives: Vec<_> = case
        .labels
        .iter()
        .map(|&label| Derivatives { negative_gradient: label.into(), hessian: 1.0 })
        .collect();
    let tree = Growth::exhaustive(4, 3).fit(
        &Binned::by_value(rows.view()),
        &derivatives,
        &mut Seed(0).stream(),
    );
    for (ours, theirs) in predictions(&tree, tests.view()).zip(&case.answers["tree"]) {
        assert!((ours - theirs).abs() < 1e-5, "{ours} and {theirs}");
    }
}

/// Their random numbers are not ours, so these can only be close, on average over seeds. From
/// one seed to another, scikit-learn's own stack changes up to 5 of the 40 decisions.
#[test]
fn randomised_classifiers_are_close() {
    for classifier in [Classifier::Forest, Classifier::Stack] {
        let pairs: Vec<_> = (0..8).flat_map(|seed| pairs(classifier, seed)).collect();
        let mean = pairs.iter().map(|(ours, theirs)| (ours - theirs).abs()).sum::<f64>()
            / pairs.len() as f64;
        let differ = pairs.iter().filter(|(ours, theirs)| (*ours > 0.5) != (*theirs > 0.5)).count();
        assert!(
            mean < 0.08 && differ * 10 <= pairs.len(),
            "{classifier:?}: off by {mean} on average, and {differ} decisions differ"
        );
    }
}
