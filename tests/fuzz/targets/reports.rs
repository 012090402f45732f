//! Fuzzes a report's rules, and the predictions that the option `slowdown` names.
#![no_main]

use devmap_files::{parse_versioned, to_json};
use devmap_model::LaunchFeatures;
use devmap_model::report::{REPORT_FORMAT, Rules, Slowdowns};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let read = |text: &str| parse_versioned::<Rules>("r".as_ref(), text, REPORT_FORMAT);
    if let Ok(rules) = read(text) {
        for (kernel, size) in rules.kernels.iter().flat_map(|x| [(x, 0), (x, u64::MAX)]) {
            kernel.rule.device_at(LaunchFeatures { transfer: size, wgsize: size });
        }
        assert_eq!(read(&to_json(&rules)), Ok(rules));
    }
    if let Ok(slowdowns) = Slowdowns::parse("s".as_ref(), text) {
        for name in slowdowns.unmatched(&[]) {
            let slowdown = slowdowns.of(&[name.to_owned()]).unwrap();
            assert!(slowdown.levels.is_sorted_by(|a, b| a.level < b.level));
        }
    }
});
