//! Tells the work formula what each call does. Only what `table` lists is known.
//!
//! `callee` turns a row of the table into an operation. A call that stands for plain IR is replaced
//! by it before LLVM's passes run, through `editor`: `rewrite` and `memory` say how, and `ptx` does
//! the same for inline assembly.

mod callee;
mod editor;
mod memory;
mod ptx;
mod rewrite;
mod table;

use crate::body::KnownCalls;
use crate::canonical::Canonical;
use crate::value::Value;
use callee::Action;
use editor::Editor;
use inkwell::llvm_sys::LLVMOpcode::{LLVMCall, LLVMLoad};
use rustc_hash::FxHashMap;

pub use callee::{Intrinsic, intrinsics};

/// Replaces the calls that stand for plain IR, and says what the other known ones do.
pub(crate) fn expand(copy: &mut Canonical, kernel: Value) -> KnownCalls {
    let mut known = KnownCalls { sub_group_size: sub_group_size(kernel), ..KnownCalls::default() };
    let mut editor = Editor::new(copy, &mut known);
    let function = editor.function();
    let mut rewrites = FxHashMap::default();
    for callee in function.module_functions().skip(1) {
        match callee::action(callee) {
            Some(Action::Keep(call)) => editor.declare(callee, call),
            Some(Action::Replace(rewrite)) => drop(rewrites.insert(callee, rewrite)),
            None => {}
        }
    }
    let has_ids_in_variables =
        function.module_variables().any(|it| table::spirv_variable(&it.name()).is_some());
    let is_site = |instruction: &Value| match instruction.opcode() {
        Some(LLVMCall) => instruction
            .callee()
            .is_some_and(|callee| rewrites.contains_key(&callee) || callee.is_inline_assembly()),
        Some(LLVMLoad) => has_ids_in_variables,
        _ => false,
    };
    let sites = Vec::from_iter(function.blocks().flat_map(Value::instructions).filter(is_site));
    // Splitting a block moves all that follows, so the last site goes first.
    for site in sites.into_iter().rev() {
        editor.replace(site, |editor| match site.callee() {
            None => rewrite::id_in_variable(editor, site),
            Some(callee) => match rewrites.get(&callee) {
                Some(&rewrite) => rewrite::rewrite(editor, rewrite, site, callee),
                None => ptx::rewrite(editor, site, callee),
            },
        });
    }
    drop(editor);
    known
}

/// True if the function only computes a number from numbers.
pub(crate) fn is_arithmetic(callee: Value) -> bool {
    matches!(callee::action(callee), Some(Action::Keep(call)) if callee::is_arithmetic(call.op))
}

/// Adds the intrinsics that LLVM's passes have called since `expand`.
pub(crate) fn add_new_intrinsics(copy: &Canonical, known: &mut KnownCalls) {
    for callee in copy.function().module_functions().filter(|callee| callee.is_intrinsic()) {
        if !known.by_callee.contains_key(&callee.raw())
            && let Some(Action::Keep(call)) = callee::action(callee)
        {
            known.by_callee.insert(callee.raw(), call);
        }
    }
}

/// Gives the size of a sub-group, if the kernel or an AMD processor fixes it.
fn sub_group_size(kernel: Value) -> Option<u8> {
    if let Some(required) = kernel.attached(c"intel_reqd_sub_group_size") {
        return u8::try_from(required.operand(0)?.integer()?).ok().filter(|&size| size > 0);
    }
    let processor = kernel.string_attribute("target-cpu")?;
    let generation = processor.strip_prefix("gfx")?;
    let is_wide = match kernel.string_attribute("target-features").unwrap_or_default() {
        features if features.contains("+wavefrontsize64") => true,
        features if features.contains("+wavefrontsize32") => false,
        // From gfx10 on, a wave has 32 lanes unless more are asked for.
        _ => !generation.starts_with('1'),
    };
    Some(if is_wide { 64 } else { 32 })
}
