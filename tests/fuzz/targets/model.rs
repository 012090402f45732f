//! Fuzzes `model.json` or `ensemble.json`, beside the other files of a frozen model. A model that
//! is read gives a probability, and a rule that agrees with it.
#![no_main]

use devmap_model::{Device, Launch, Model, ModelFiles, Rule, Summary};

const FROZEN: [&[u8]; 3] = [
    include_bytes!("../../frozen/tuned/cnn.onnx"),
    include_bytes!("../../frozen/tuned/ensemble.json"),
    include_bytes!("../../frozen/tuned/model.json"),
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut files = ModelFiles(FROZEN.map(Vec::from));
    files.0[if text.contains("\"stages\"") { 1 } else { 2 }] = text.into();
    let Ok(model) = Model::from_files("m".as_ref(), &files) else { return };
    let tokens = ["load.coalesced", "unknown"].into_iter().collect();
    let summary = Summary { tokens, features: Default::default(), over_budget: false };
    let Ok(assessment) = model.assess(&summary) else { return };
    let surface = assessment.surface();
    let rule = Rule::new(&surface);
    for (transfer, wgsize) in [(0, 1), (1 << 20, 64), (u64::MAX, u64::MAX)] {
        let launch = Launch { transfer, wgsize };
        assert!((0.0..=1.0).contains(&surface.at(launch)));
        assert_eq!(rule.device_at(launch), Device::choose(assessment.probability(launch)));
    }
    assert!((0.0..=1.0 + 1e-9).contains(&assessment.mean_probability(&surface, [None; 2])));
    assessment.is_familiar([None; 2]);
});
