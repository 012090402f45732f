//! Only the command links libLLVM. The plugin uses that of the compiler that loads it.

fn main() {
    let from_ir = |key| std::env::var(format!("DEP_DEVMAP_IR_{key}")).expect("ir's build sets it");
    let (libdir, major) = (from_ir("LIBDIR"), from_ir("MAJOR"));
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-search=native={libdir}");
    println!("cargo::rustc-link-arg=-lLLVM-{major}");
    println!("cargo::rustc-env=DEVMAP_VERSION={} (LLVM {major})", env!("CARGO_PKG_VERSION"));
    println!("cargo::rustc-link-arg=-Wl,-rpath,{libdir}");
}
