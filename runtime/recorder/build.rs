fn main() {
    // The hooks have the loader's names. Without this, the dispatch table would be bound to the
    // loader's functions, which call the dispatch table.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions");
    // Drivers hold callbacks into this library, so it must outlive an unloaded loader.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
