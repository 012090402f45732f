//! Fuzzes rules in an object or in PTX. What is found can be embedded and found again.
#![no_main]

use devmap_model::report::KernelFormula;
use devmap_model::report::embedded::{encode, find};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(KernelFormula::find("o".as_ref(), bytes));
    for rules in find("o".as_ref(), bytes).unwrap_or_default() {
        assert_eq!(find("o".as_ref(), encode(&rules).1.as_bytes()), Ok(vec![rules]));
    }
});
