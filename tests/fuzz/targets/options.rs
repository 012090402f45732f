//! Fuzzes the plugin's list of options. What is read can be written, and reads the same again.
#![no_main]

// The module is included by its path, as its crate needs LLVM.
#[expect(dead_code)]
#[path = "../../../pass/judge/src/options.rs"]
mod options;

use devmap_shipped::*;
use options::Options;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut read, mut again) = (Options::default(), Options::default());
    if read.apply_list("list", text).is_ok() {
        let listed = read.list();
        again.apply("flags", listed.iter().map(|(name, value)| (*name, &**value))).unwrap();
        assert_eq!(listed, again.list());
    }
});
