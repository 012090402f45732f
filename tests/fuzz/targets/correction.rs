//! Fuzzes `correction.json`, beside a frozen network. A correction that is read gives finite
//! factors.
#![no_main]

use devmap_machine::{Correction, CorrectionFiles};
use devmap_work::Formula;
use std::sync::LazyLock;

static FORMULA: LazyLock<Formula> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../frozen/formula.json")).unwrap());

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let network = include_bytes!("../../frozen/machine/correction.onnx").into();
    let files = CorrectionFiles { network, trees: text.into() };
    let Ok(correction) = Correction::uncached("m".as_ref(), &files) else { return };
    for factor in correction.factors(&FORMULA, 64).into_iter().flatten() {
        assert!(factor.is_finite() && factor > 0.0);
    }
});
