//! Wraps a module that LLVM or a file lends us.

use crate::value::{Value, text};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMModuleRef;
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::ffi::CStr;
use std::iter::successors;
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Module<'m>(pub(crate) LLVMModuleRef, HostLoops, PhantomData<&'m ()>);

/// Says whether OpenMP's plain `parallel for` loops count as kernels.
#[derive(Clone, Copy, PartialEq, Eq)]
enum HostLoops {
    Ignored,
    Judged,
}

impl<'m> Module<'m> {
    /// # Safety
    /// `raw` is a module that lives for `'m`, which nothing else uses meanwhile.
    pub unsafe fn from_raw(raw: LLVMModuleRef) -> Self {
        Self(raw, HostLoops::Ignored, PhantomData)
    }

    /// Gives the same module, whose plain `parallel for` loops are kernels if `are_judged`.
    pub fn with_host_loops(self, are_judged: bool) -> Self {
        Self(self.0, if are_judged { HostLoops::Judged } else { HostLoops::Ignored }, PhantomData)
    }

    pub(crate) fn judges_host_loops(self) -> bool {
        self.1 == HostLoops::Judged
    }

    pub fn raw(self) -> LLVMModuleRef {
        self.0
    }

    /// Names the file that the compiler was given.
    pub fn identifier(self) -> Cow<'m, str> {
        let mut length = 0;
        // SAFETY: the module is live and owns the text.
        unsafe { text(LLVMGetModuleIdentifier(self.0, &mut length), length) }
    }

    /// Names the source file that the front end read.
    pub fn source_file(self) -> Cow<'m, str> {
        let mut length = 0;
        // SAFETY: the module is live and owns the text.
        unsafe { text(LLVMGetSourceFileName(self.0, &mut length), length) }
    }

    pub fn triple(self) -> String {
        // SAFETY: the module is live and owns the C string.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.0)) }.to_string_lossy().into_owned()
    }

    /// CUDA and HIP compile each file again for the host, with stubs in place of kernels.
    pub fn is_host_side(self) -> bool {
        self.functions().any(|function| function.name().contains("__device_stub__"))
    }

    pub(crate) fn has_flag(self, name: &str) -> bool {
        // SAFETY: the module is live, and LLVM reads just these bytes.
        !unsafe { LLVMGetModuleFlag(self.0, name.as_ptr().cast(), name.len()) }.is_null()
    }

    pub(crate) fn function(self, name: &CStr) -> Option<Value<'m>> {
        // SAFETY: the module is live.
        unsafe { Value::from_raw(LLVMGetNamedFunction(self.0, name.as_ptr())) }
    }

    pub(crate) fn functions(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: the module is live.
        let first = unsafe { Value::from_raw(LLVMGetFirstFunction(self.0)) };
        // SAFETY: `last` is one of its functions.
        successors(first, |last| unsafe { Value::from_raw(LLVMGetNextFunction(last.raw())) })
    }

    /// Before LLVM 20, CUDA kernels are marked only by `!{ptr @f, !"kernel", i32 1}`.
    pub(crate) fn nvvm_kernels(self) -> FxHashSet<Value<'m>> {
        let name = c"nvvm.annotations".as_ptr();
        // SAFETY: the module is live, and LLVM fills exactly the count that it stated.
        let nodes = unsafe {
            let count = LLVMGetNamedMetadataNumOperands(self.0, name) as usize;
            let mut nodes = vec![std::ptr::null_mut(); count];
            LLVMGetNamedMetadataOperands(self.0, name, nodes.as_mut_ptr());
            nodes.into_iter().filter_map(|node| Value::from_raw(node))
        };
        let marks_kernel = |node: &Value| {
            (1..node.operand_count()).step_by(2).any(|at| {
                node.operand(at).and_then(Value::metadata_string).is_some_and(|key| key == "kernel")
                    && node.operand(at + 1).and_then(Value::integer) == Some(1)
            })
        };
        nodes.filter(marks_kernel).filter_map(|node| node.operand(0)).collect()
    }
}
