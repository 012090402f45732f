//! The regressors and rankings against scikit-learn's and SciPy's frozen answers.

use devmap_interference::learn::{Regressor, forest::Forest, network::Network, svr::Svr};
use devmap_interference::rank::pca_scores;
use devmap_trainer::statistics::spearman;
use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde_json::Value;

fn get<T: DeserializeOwned>(pointer: &str) -> T {
    let all: Value = serde_json::from_str(include_str!("fixtures/reference.json")).unwrap();
    T::deserialize(all.pointer(pointer).unwrap()).unwrap()
}

fn matrix(pointer: &str) -> Array2<f64> {
    get::<Vec<[f64; 4]>>(pointer).into()
}

#[track_caller]
fn assert_close(found: &[f64], pointer: &str, tolerance: f64) {
    let expected: Vec<f64> = get(pointer);
    assert_eq!(found.len(), expected.len());
    let close = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{pointer}: {found:?} is not {expected:?}");
}

fn answers(regressor: &impl Regressor) -> Vec<f64> {
    matrix("/queries").rows().into_iter().map(|query| regressor.predict(query)).collect()
}

fn fit<R: Regressor<Settings: DeserializeOwned>>(case: &str) -> R {
    let (targets, settings) = (get::<Vec<f64>>("/targets"), get(&format!("{case}/settings")));
    R::fit(matrix("/inputs").view(), &targets, &settings, 0)
}

#[test]
fn svr_agrees() {
    for case in ["/svr/0", "/svr/1", "/svr/2"] {
        assert_close(&answers(&fit::<Svr>(case)), &format!("{case}/answers"), 2e-3);
    }
}

#[test]
fn a_tree_agrees_exactly_and_a_forest_up_to_its_random_draws() {
    for (case, in_answers, in_importances) in [("/tree", 1e-9, 1e-9), ("/forest", 0.03, 0.015)] {
        let forest: Forest = fit(case);
        assert_close(&answers(&forest), &format!("{case}/answers"), in_answers);
        assert_close(&forest.importances, &format!("{case}/importances"), in_importances);
    }
}

#[test]
fn the_network_takes_the_same_steps() {
    let (mut network, targets): (Network, Vec<f64>) = (get("/network/start"), get("/targets"));
    network.train(matrix("/inputs").view(), &targets, &mut devmap_interference::random(0));
    assert_close(&answers(&network), "/network/answers", 1e-8);
}

#[test]
fn pca_and_spearman_agree() {
    let (inputs, targets) = (matrix("/inputs"), get::<Vec<f64>>("/targets"));
    assert_close(&pca_scores(inputs.view()), "/pca", 1e-9);
    let correlations = inputs.columns().into_iter().map(|x| spearman(&x.to_vec(), &targets));
    assert_close(&Vec::from_iter(correlations), "/spearman", 1e-12);
}
