//! Picks the LLVM that the features name, and passes it on to the plugin and the command.

mod shim;

use std::env;

fn main() {
    let enabled = |major: &u32| env::var_os(format!("CARGO_FEATURE_LLVM{major}")).is_some();
    let [major] = (19..=22).filter(enabled).collect::<Vec<u32>>()[..] else {
        return println!(
            "cargo::error=choose one LLVM, for example --no-default-features --features llvm22"
        );
    };
    let prefix_variable = format!("LLVM_SYS_{major}1_PREFIX");
    println!("cargo::rerun-if-env-changed={prefix_variable}");
    let candidates = match env::var(&prefix_variable) {
        Ok(prefix) => vec![format!("{prefix}/bin/llvm-config")],
        Err(_) => vec![format!("llvm-config-{major}"), "llvm-config".to_owned()],
    };
    // inkwell over another major loads, and then aborts on the first new opcode.
    let matches = |program: &&String| {
        shim::ask(program, "--version").is_some_and(|found| found.starts_with(&format!("{major}.")))
    };
    let Some(llvm_config) = candidates.iter().find(matches) else {
        return println!(
            "cargo::error=LLVM {major} was not found as {}: install llvm-{major}-dev, \
             or set {prefix_variable} to an LLVM {major}",
            candidates.join(" or ")
        );
    };
    let ask = |flag| shim::ask(llvm_config, flag).expect("llvm-config answered before");
    println!("cargo::rustc-env=DEVMAP_LLVM_MAJOR={major}");
    println!("cargo::rustc-env=DEVMAP_LLVM_BINDIR={}", ask("--bindir"));
    println!("cargo::metadata=major={major}");
    println!("cargo::metadata=config={llvm_config}");
    println!("cargo::metadata=libdir={}", ask("--libdir"));
    println!("cargo::rerun-if-changed=src/shim/openmp");
    shim::compile(
        llvm_config,
        "devmap_ir_shim",
        &[
            "src/shim/calls.cpp",
            "src/shim/copy.cpp",
            "src/shim/fields.cpp",
            "src/shim/folding.cpp",
            "src/shim/openmp/all.cpp",
            "src/shim/passes.cpp",
            "src/shim/reach.cpp",
            "src/shim/services.cpp",
        ],
    );
}
