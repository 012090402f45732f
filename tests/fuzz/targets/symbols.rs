//! Fuzzes mangled names of built-ins, and kernels' parameters in the text of a recording's IR.
#![no_main]

// The modules are included by their paths, as their crates keep them private.
#[path = "../../../pass/ir/src/body/mangling.rs"]
mod mangling;
#[expect(dead_code)]
#[path = "../../../runtime/measure/src/recording/signature.rs"]
mod signature;

mod op {
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub enum Sign {
        Signed,
        Unsigned,
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (name, parameters) = mangling::split(text);
    assert!(name.len() + parameters.len() <= text.len());
    assert!(mangling::first_operand(parameters).is_none_or(|it| it.lanes > 0 && it.bytes > 0));
    mangling::last_scalar_bytes(parameters);
    for parameter in signature::kernels(text).into_values().flatten() {
        assert_eq!(parameter.value(1), 1);
    }
});
