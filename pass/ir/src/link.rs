//! Gives a module the definitions that it lacks, from another file.

use crate::load::{Loaded, parse};
use crate::value::Value;
use devmap_files::{Error, Result};
use inkwell::llvm_sys::LLVMLinkage::*;
use inkwell::llvm_sys::comdat::LLVMSetComdat;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::linker::LLVMLinkModules2;
use inkwell::llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMModuleRef};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::iter::successors;
use std::path::Path;

/// The functions and variables that a module shares with others.
#[derive(Debug, Default)]
pub struct Symbols {
    pub triple: String,
    pub defined: BTreeMap<String, Definition>,
    pub declared: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Definition {
    /// False for an inline function or a template, which many modules may define.
    pub is_sole: bool,
}

impl Loaded<'_> {
    pub fn symbols(&self) -> Symbols {
        let mut symbols = Symbols { triple: self.module().triple(), ..Symbols::default() };
        // SAFETY: `self` owns the module and its globals.
        unsafe {
            for global in globals(self.module().raw()) {
                let name = global.name().into_owned();
                match LLVMGetLinkage(global.raw()) {
                    _ if LLVMIsDeclaration(global.raw()) != 0 => symbols.declared.push(name),
                    LLVMInternalLinkage | LLVMPrivateLinkage | LLVMAppendingLinkage => {}
                    linkage => {
                        let is_sole = linkage == LLVMExternalLinkage;
                        symbols.defined.insert(name, Definition { is_sole });
                    }
                }
            }
        }
        symbols
    }

    /// Takes these symbols from the IR of another file, with all that they use. A kernel among
    /// them stays that file's.
    pub fn import(&self, path: &Path, ir: &[u8], names: &[String]) -> Result<()> {
        let own = Vec::from_iter(self.module().kernels().iter().map(|kernel| kernel.raw()));
        // The linker consumes the other module.
        let other = std::mem::ManuallyDrop::new(parse(self.context, path, ir)?).as_mut_ptr();
        let (context, mut message) = (self.context.raw(), String::new());
        // SAFETY: both modules are of this context, no global is used after it is deleted, and the
        // handler is gone before `message` is.
        unsafe {
            for global in globals(other).into_iter().filter(|it| LLVMIsDeclaration(it.raw()) == 0) {
                let (raw, is_wanted) = (global.raw(), names.iter().any(|it| *it == global.name()));
                LLVMSetComdat(raw, std::ptr::null_mut());
                match LLVMGetLinkage(raw) {
                    LLVMAppendingLinkage => LLVMDeleteGlobal(raw),
                    _ if is_wanted => LLVMSetLinkage(raw, LLVMExternalLinkage),
                    // The linker takes such a symbol only if it is used, and renames it in a clash.
                    _ => LLVMSetLinkage(raw, LLVMInternalLinkage),
                }
            }
            LLVMContextSetDiagnosticHandler(context, Some(keep), (&raw mut message).cast());
            let has_failed = LLVMLinkModules2(self.module().raw(), other) != 0;
            LLVMContextSetDiagnosticHandler(context, None, std::ptr::null_mut());
            if has_failed {
                return Err(Error::in_file(path, message));
            }
            for kernel in self.module().kernels().iter().filter(|it| !own.contains(&it.raw())) {
                LLVMSetLinkage(kernel.raw(), LLVMAvailableExternallyLinkage);
            }
        }
        Ok(())
    }
}

extern "C" fn keep(diagnostic: LLVMDiagnosticInfoRef, message: *mut c_void) {
    // SAFETY: `message` is the string that `import` gave, and LLVM's text is freed once.
    unsafe {
        let text = LLVMGetDiagInfoDescription(diagnostic);
        *message.cast::<String>() = CStr::from_ptr(text).to_string_lossy().into_owned();
        LLVMDisposeMessage(text);
    }
}

/// # Safety
/// The module lives for `'m`.
unsafe fn globals<'m>(module: LLVMModuleRef) -> Vec<Value<'m>> {
    // SAFETY: as the caller promises.
    unsafe {
        let first = Value::from_raw(LLVMGetFirstGlobal(module));
        let variables = successors(first, |last| Value::from_raw(LLVMGetNextGlobal(last.raw())));
        crate::Module::from_raw(module).functions().chain(variables).collect()
    }
}
