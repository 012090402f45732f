//! Fuzzes a machine's description, or a clpeak log. A machine that is read gives finite times, and
//! its own description reads again.
#![no_main]

use devmap_machine::{Machine, Predictor};
use devmap_work::{Formula, Launch, ArgumentValue, Sizes};
use std::sync::{Arc, LazyLock};
use tempfile::NamedTempFile;

static FORMULA: LazyLock<Arc<Formula>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../frozen/formula.json")).unwrap());
static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

fn read(before: &str, text: &str) -> devmap_files::Result<Machine> {
    std::fs::write(FILE.path(), text).unwrap();
    Machine::named(&format!("{before}{}", FILE.path().display()))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The key would have the reader open any file at all.
    if text.contains("clpeak") {
        return;
    }
    let before = if text.contains("Device") { "ryzen-7-3700x+" } else { "" };
    let Ok(machine) = read(before, text) else { return };
    let arguments = ArgumentValue::parse_list("n=1000000").unwrap();
    let launch = Launch { global: Sizes::new([1 << 20, 1, 1]), arguments, ..Default::default() };
    let prediction = Predictor::new(machine.clone().into(), FORMULA.clone()).predict(&launch).unwrap();
    assert!(prediction.totals().into_iter().all(|total| total.is_finite() && total > 0.0));
    assert!((0.0..=1.0).contains(&prediction.p_gpu()));
    read("", &machine.description()).unwrap();
});
