//! A stored formula means what it meant, and a damaged one is refused.

use crate::support::*;
use devmap_machine::{Correction, CorrectionFiles, Machine, Predictor};
use devmap_work::{Count, Formula};
use serde_json::{Value, json};

const FROZEN: &str = include_str!("../frozen/formula.json");

#[test]
fn format_1_gives_the_same_counts() {
    let formula: Formula = serde_json::from_str(FROZEN).unwrap();
    let work = formula.evaluate(&launch("1024/256 n=1000")).unwrap();
    let values =
        ["flops", "load_bytes", "barriers", "in.read"].map(|name| value(&formula, &work, name));
    assert_eq!(values, [1020.0, 4000.0, 8192.0, 4000.0]);
}

#[test]
fn format_2_gives_the_same_counts_and_times() {
    let formula: Formula = serde_json::from_str(include_str!("../frozen/formula-2.json")).unwrap();
    let at = launch("65536/64 s.n=100");
    let range = formula.ranges(&at, &formula.evaluate(&at).unwrap())[Count::Flops];
    assert_eq!([range.least, range.most], [6553600.0, 6684672.0]);
    assert!(formula.profile.is_some());

    let machine = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/machine-2.toml");
    let predictor = Predictor::new(Machine::named(machine).unwrap().into(), formula.into());
    let seconds = predictor.predict(&at).unwrap().seconds;
    for (total, frozen) in [(seconds.cpu.total, 541e-6), (seconds.gpu.total, 2.71e-3)] {
        assert!((total / frozen - 1.0).abs() < 0.01, "{total} for {frozen}");
    }
}

#[test]
fn a_correction_of_format_2_is_shrunk_for_other_outlines() {
    let files = |trees: &[u8]| CorrectionFiles {
        network: include_bytes!("../frozen/machine/correction.onnx").into(),
        trees: trees.into(),
    };
    let [whole, shrunk] = [
        &include_bytes!("../frozen/machine/correction.json")[..],
        include_bytes!("../frozen/correction-2.json"),
    ]
    .map(|trees| Correction::uncached("".as_ref(), &files(trees)).unwrap());
    for (stored, shares) in
        [(FROZEN, [1.0, 1.0]), (include_str!("../frozen/formula-2.json"), [0.25, 0.5])]
    {
        let formula: Formula = serde_json::from_str(stored).unwrap();
        let [whole, shrunk] = [&whole, &shrunk].map(|it| it.outputs(&formula, 0, true).unwrap());
        assert!(
            whole[0] != 0.0 && shrunk == [whole[0] * shares[0], whole[1] * shares[1]],
            "{shrunk:?} of {whole:?}"
        );
    }
}

#[test]
fn a_damaged_formula_is_refused() {
    for (place, damage, words) in [
        ("/format", json!(3), "newer than this devmap reads"),
        ("/counts/flops", json!(100_000), "a step that the formula lacks"),
        ("/arguments", json!([]), "an argument that the formula lacks"),
        ("/steps/0", json!({"apply": ["holds", [0]]}), "step 0 of the formula uses a later step"),
        ("/steps/1", json!({"apply": ["select", [0]]}), "out of range"),
        ("/steps/1", json!({"sum": 0}), "not closed"),
    ] {
        let mut stored: Value = serde_json::from_str(FROZEN).unwrap();
        *stored.pointer_mut(place).unwrap() = damage;
        let message = serde_json::from_value::<Formula>(stored).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
