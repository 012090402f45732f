//! The plugin's entry points.
//!
//! ```text
//! opt-19 -load-pass-plugin libdevmap-19.so -passes='devmap<transfer=64MiB;wgsize=256>' -S k.ll
//! clang-19 -fpass-plugin=libdevmap-19.so -Rpass=devmap -target spir64 -emit-llvm -c k.cl
//! ```

mod passes;
mod print;
mod report;
mod shim;

use devmap_ir::{LLVM_MAJOR, LLVMModuleRef, Module};
use shim::{Action, Text};
use std::ffi::{c_char, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// LLVM's `PassPluginLibraryInfo`. The caller provides its memory, so the size must be exact.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register_passes: unsafe extern "C" fn(*mut c_void),
    before_code_generation: [*const c_void; (LLVM_MAJOR >= 22) as usize],
}

#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    PluginInfo {
        api_version: shim::devmap_plugin_api_version(),
        name: c"devmap".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register_passes: shim::devmap_register_passes,
        before_code_generation: [std::ptr::null(); _],
    }
}

/// Options must exist before the compiler parses its command line, so this runs on loading.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    let host = host_llvm_major();
    if host != Some(LLVM_MAJOR) {
        let (host, fix) = match host {
            Some(major @ 19..=22) => (
                format!("LLVM {major}"),
                format!("load libdevmap-{major}.so, which `scripts/install --llvm {major}` builds"),
            ),
            Some(major) => {
                (format!("LLVM {major}"), format!("use opt-{LLVM_MAJOR} or clang-{LLVM_MAJOR}"))
            }
            None => (
                "an older LLVM, or one that hides its symbols".to_owned(),
                format!("use opt-{LLVM_MAJOR} or clang-{LLVM_MAJOR}"),
            ),
        };
        eprintln!(
            "error: devmap: this plugin is for LLVM {LLVM_MAJOR}, but was loaded into {host}; {fix}"
        );
        // SAFETY: ends the process without running the host's handlers inside its loader's lock.
        unsafe { libc::_exit(1) }
    }
    // The plugin has its own copy of std, so this silences only our panics, which we report.
    std::panic::set_hook(Box::new(|_| {}));
    for option in devmap_judge::OPTIONS {
        shim::register_option(option.name, option.help, option.value_name.is_none());
    }
}

fn host_llvm_major() -> Option<u32> {
    type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: where the symbol exists, from LLVM 16 on, it has this signature.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"LLVMGetVersion".as_ptr());
        std::mem::transmute::<*mut c_void, Option<GetVersion>>(symbol)?(
            &mut major, &mut minor, &mut patch,
        );
    }
    Some(major)
}

/// Returns whether more than metadata may have been added.
///
/// # Safety
/// `module` is live, and the pass has it to itself.
#[unsafe(no_mangle)]
unsafe extern "C" fn devmap_run(module: LLVMModuleRef, action: Action, parameters: Text) -> bool {
    // SAFETY: the caller's promise.
    let module = unsafe { Module::from_raw(module) };
    match catch_unwind(AssertUnwindSafe(|| passes::run(module, action, &parameters.decode()))) {
        Ok(Ok(has_changed)) => return has_changed,
        Ok(Err(error)) => shim::fail(module, &error.to_string()),
        Err(_) => shim::warn(
            module,
            "a fault in devmap left this module without decisions; please report it",
        ),
    }
    false
}
