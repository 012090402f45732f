//! Fuzzes the model of `interference train`. One that is read keeps its promises.
#![no_main]

use devmap_interference::model::SlowdownModel;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(model) = SlowdownModel::parse("m".as_ref(), text) else { return };
    for feature in [-1e300, 0.0, 50.0, 1e300] {
        let features = vec![feature; model.features().len()];
        let curve = [0.0, 1.0, 1.5, 1e6].map(|level| model.slowdown(&features, level));
        assert!(curve[0] == 1.0 && curve.is_sorted(), "{curve:?}");
        assert!((curve[3] * model.calibration.factor(0.9)).is_finite());
    }
});
