//! Compiles C++ against one LLVM, for the build scripts of `ir` and `pass`.

use std::path::PathBuf;
use std::process::Command;

/// Asks `llvm-config` one question.
pub fn ask(llvm_config: &str, flag: &str) -> Option<String> {
    let output = Command::new(llvm_config).arg(flag).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

pub fn compile(llvm_config: &str, library: &str, sources: &[&str]) {
    let ask = |flag| ask(llvm_config, flag).expect("llvm-config answered before");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(2)
        .debug(false)
        .define("NDEBUG", None)
        .flags(["-fno-rtti", "-fno-exceptions", "-fvisibility=hidden", "-isystem"])
        .flag(ask("--includedir"))
        .files(sources)
        .compile(library);
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
    }

    // With weak references the plugin loads into any LLVM, and can say that it is the wrong one.
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let weakened = Command::new(PathBuf::from(ask("--bindir")).join("llvm-objcopy"))
        .args(["--wildcard", "--weaken-symbol=*llvm*", "--weaken-symbol=LLVM*"])
        .arg(out.join(format!("lib{library}.a")))
        .status();
    assert!(weakened.is_ok_and(|status| status.success()), "llvm-objcopy failed");
}
