//! Links LLVM into the command. The plugin uses that of the compiler that loads it.
//!
//! The command also loads OpenCL drivers, which bring an LLVM of their own. Their references would
//! bind to a shared libLLVM of the command's first, so it takes a private copy where it can.

use std::path::Path;
use std::process::Command;

/// With all that they depend on. Dropping an inkwell module names the execution engine.
const COMPONENTS: [&str; 5] = ["passes", "linker", "irreader", "bitwriter", "executionengine"];
const PREFER_SHARED: &str = "DEVMAP_SHARED_LLVM";

fn main() {
    let from_ir = |key| std::env::var(format!("DEP_DEVMAP_IR_{key}")).expect("ir's build sets it");
    let (config, libdir, major) = (from_ir("CONFIG"), from_ir("LIBDIR"), from_ir("MAJOR"));
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed={PREFER_SHARED}");
    println!("cargo::rustc-env=DEVMAP_VERSION={} (LLVM {major})", env!("CARGO_PKG_VERSION"));
    println!("cargo::rustc-link-search=native={libdir}");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{libdir}");

    let shared = format!("-lLLVM-{major}");
    println!("cargo::rustc-link-arg-tests={shared}");
    println!("cargo::rustc-link-arg-benches={shared}");
    let private = match std::env::var_os(PREFER_SHARED) {
        Some(value) if value == "1" => None,
        _ => static_link(&config, &format!("{libdir}/libLLVM-{major}.so")),
    };
    for argument in private.unwrap_or(vec![shared]) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// None where this LLVM comes without its archives.
fn static_link(config: &str, shared_library: &str) -> Option<Vec<String>> {
    let ask = |flag| output(Command::new(config).args(["--link-static", flag]).args(COMPONENTS));
    let (archives, system) = (ask("--libs")?, ask("--system-libs")?);
    // The shim's references are weak, and so would take no member from an archive.
    let mut arguments = vec!["-Wl,--whole-archive".to_owned()];
    arguments.extend(archives.split_whitespace().map(String::from));
    arguments.push("-Wl,--no-whole-archive,--exclude-libs,ALL".to_owned());

    // `-lzstd` needs a package that LLVM's do not depend on, unlike `-l:libzstd.so.1`.
    let tools = output(Command::new(config).arg("--bindir")).expect("llvm-config answered before");
    let mut readobj = Command::new(Path::new(tools.trim()).join("llvm-readobj"));
    let needed = output(readobj.args(["--needed-libs", shared_library])).unwrap_or_default();
    let by_soname = |flag: &str| {
        let stem = format!("lib{}.so.", flag.strip_prefix("-l")?);
        needed.split_whitespace().find(|name| name.starts_with(&stem)).map(|it| format!("-l:{it}"))
    };
    arguments.extend(system.split_whitespace().map(|flag| by_soname(flag).unwrap_or(flag.into())));
    // rustc names these before the archives, which is too early for GNU ld.
    arguments.extend(["-lstdc++", "-lgcc_s", "-lgcc", "-lc"].map(String::from));
    Some(arguments)
}

fn output(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}
