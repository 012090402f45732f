//! Fuzzes the options that a recorded program gives `clBuildProgram`. Clang must take each as one
//! flag.
#![no_main]

// The module is included by its path, as its crate keeps it private.
#[expect(dead_code)]
#[path = "../../../runtime/measure/src/recording/options.rs"]
mod options;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for flag in options::BuildOptions::parse(text).flags {
        let is_known = ["-D", "-U", "-I", "-cl-"].iter().any(|start| flag.starts_with(start));
        assert!(is_known && flag.len() > 2, "{flag}");
    }
});
