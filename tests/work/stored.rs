//! A stored formula means what it meant, and a damaged one is refused.

use crate::support::*;
use devmap_work::Formula;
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
