//! Fuzzes a stored work formula. One that is read can be printed, and gives counts or an error.
#![no_main]

use devmap_work::{Formula, Launch, MAX_SIZE, ArgumentValue, Sizes};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(formula) = serde_json::from_str::<Formula>(text) else { return };
    formula.equations();
    for (size, value) in [(1, 0.0), (1024, 100.0), (MAX_SIZE, -1e18)] {
        let arguments = formula.arguments.iter().map(|x| ArgumentValue { key: x.name.as_str().into(), value: f64::into(value) });
        let global = Sizes::new([size; 3]);
        let launch = Launch { global, arguments: arguments.collect(), ..Default::default() };
        if let Ok(work) = formula.evaluate(&launch) {
            assert!(work.demand.counts.iter().all(|(_, count)| count.is_finite() && *count >= 0.0));
        }
    }
});
