//! Finds the kernels of an LLVM module, makes a canonical copy of each, and reads its tokens,
//! features and work formula from that copy.

mod body;
mod budget;
mod calls;
mod canonical;
mod features;
mod kernel;
mod link;
mod load;
mod metadata;
mod module;
mod openmp;
mod paper;
mod reach;
mod shim;
mod value;
mod work;

pub use budget::{Budget, MODULE_INLINING};
pub use calls::{Intrinsic, intrinsics};
pub use canonical::{MAX_CALL_DEPTH, MAX_REPEATED_INSTRUCTIONS};
pub use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
pub use kernel::{Kernel, Origin, Reading};
pub use link::{Definition, Symbols};
pub use load::{Loaded, exit_on_fatal_errors, is_bitcode, with_module};
pub use metadata::Metadata;
pub use module::Module;
pub use openmp::{Guardable, Place};
pub use reach::{Element, ParameterKind, Reach, ReachQuestion};
pub use value::demangle;
pub use work::Purpose;

/// This build is for the LLVM of this major version.
pub const LLVM_MAJOR: u32 = match u32::from_str_radix(env!("DEVMAP_LLVM_MAJOR"), 10) {
    Ok(major) => major,
    Err(_) => panic!("the build script gives a number"),
};

/// That LLVM's programs were in this folder when devmap was built.
pub const LLVM_BINDIR: &str = env!("DEVMAP_LLVM_BINDIR");
