//! Writes devmap's metadata and embedded rules into a module, and reads the metadata back.

use crate::kernel::Kernel;
use crate::module::Module;
use crate::openmp::Region;
use crate::shim;
use crate::value::Value;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use std::ffi::{CStr, CString};

const RULES_SECTION: &CStr = c".devmap";

#[derive(Debug, Clone, PartialEq)]
pub enum Metadata {
    Text(String),
    Integer(u64),
    Number(f64),
    Tuple(Vec<Metadata>),
}

impl Metadata {
    /// # Safety
    /// `context` is live.
    unsafe fn build(&self, context: LLVMContextRef) -> LLVMMetadataRef {
        // SAFETY: the caller's promise; LLVM copies what it is given.
        unsafe {
            match self {
                Self::Text(text) => {
                    LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len())
                }
                Self::Integer(value) => {
                    LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(context), *value, 0))
                }
                Self::Number(value) => {
                    LLVMValueAsMetadata(LLVMConstReal(LLVMDoubleTypeInContext(context), *value))
                }
                Self::Tuple(items) => {
                    let mut nodes: Vec<_> = items.iter().map(|item| item.build(context)).collect();
                    LLVMMDNodeInContext2(context, nodes.as_mut_ptr(), nodes.len())
                }
            }
        }
    }

    /// The depth is bounded because metadata may be cyclic.
    fn read(value: Value, depth: u32) -> Option<Self> {
        if let Some(text) = value.metadata_string() {
            Some(Self::Text(text.into_owned()))
        } else if value.is_metadata_node() {
            let depth = depth.checked_sub(1)?;
            value
                .operands()
                .map(|item| Self::read(item, depth))
                .collect::<Option<_>>()
                .map(Self::Tuple)
        } else {
            let integer = value.integer().map(|value| Self::Integer(value as u64));
            integer.or(value.float().map(Self::Number))
        }
    }
}

impl Kernel<'_> {
    /// Replaces the kernel's `kind` metadata with a tuple, or removes it.
    pub fn set_metadata(self, kind: &CStr, operands: Option<Vec<Metadata>>) {
        if operands.is_none() && !self.has_metadata(kind) {
            return;
        }
        // SAFETY: the kernel is a live function, and metadata invalidates no view of it.
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(self.raw()));
            let id = LLVMGetMDKindIDInContext(context, kind.as_ptr(), kind.count_bytes() as u32);
            let tuple = operands.map(|items| Metadata::Tuple(items).build(context));
            for holder in [self.0].into_iter().chain(Region::of(self.0).and_then(Region::id)) {
                match tuple {
                    Some(tuple) => LLVMGlobalSetMetadata(holder.raw(), id, tuple),
                    None => LLVMGlobalEraseMetadata(holder.raw(), id),
                }
            }
        }
    }

    pub fn has_metadata(self, kind: &CStr) -> bool {
        self.0.attached(kind).is_some()
    }

    /// Reads no deeper than tuples of tuples, which is all that devmap writes.
    pub fn metadata(self, kind: &CStr) -> Option<Metadata> {
        Metadata::read(self.0.attached(kind)?, 2)
    }
}

impl Module<'_> {
    /// Puts `bytes` and a NUL in `RULES_SECTION`, in place of what was there.
    pub fn embed(self, symbol: &str, bytes: &[u8]) {
        let triple = self.triple();
        let is_device = ["spir", "nvptx", "amdgcn"].iter().any(|arch| triple.starts_with(arch));
        let symbol = CString::new(symbol).expect("devmap's symbols hold no NUL");
        // SAFETY: the module is live; no view of the variables that this erases is ever made.
        unsafe {
            shim::devmap_embed(
                self.0,
                symbol.as_ptr(),
                RULES_SECTION.as_ptr(),
                u32::from(is_device),
                bytes.as_ptr(),
                bytes.len(),
            );
        }
    }
}
