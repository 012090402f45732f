//! Follows values through the variables of unoptimised code.
//!
//! Only `contents` is certain. The others take no notice of when a variable is assigned, so they
//! serve predictions, and never a guard's safety.

use crate::value::Value;
use inkwell::llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashMap;

/// A value is followed through this many variables and pointers, which is tuned by judgement.
pub(super) const MAX_DEPTH: usize = 12;

/// A value, or what loads at these offsets give from it in turn.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Path<'m> {
    pub root: Value<'m>,
    pub offsets: Vec<i64>,
}

impl<'m> Path<'m> {
    /// Tells which object a pointer points into.
    pub(super) fn of_pointer(pointer: Value<'m>) -> Self {
        Self::follow(pointer, MAX_DEPTH)
    }

    /// Tells which variable a load reads.
    pub(super) fn of_load(load: Value<'m>) -> Option<Self> {
        Self::loaded(load, MAX_DEPTH)
    }

    pub(super) fn then(mut self, offset: i64) -> Self {
        self.offsets.push(offset);
        self
    }

    fn follow(mut pointer: Value<'m>, depth: usize) -> Self {
        while let (Some(LLVMGetElementPtr), Some(base)) = (pointer.opcode(), pointer.operand(0)) {
            pointer = base;
        }
        let further = depth.checked_sub(1).and_then(|depth| match only_value(pointer) {
            Some(stored) => Some(Self::follow(stored, depth)),
            None => Self::loaded(pointer, depth),
        });
        further.unwrap_or(Self { root: pointer, offsets: Vec::new() })
    }

    fn loaded(load: Value<'m>, depth: usize) -> Option<Self> {
        let address = load.operand(0).filter(|_| load.opcode() == Some(LLVMLoad))?;
        let (base, offset) = address.base_and_offset(load.function()?.layout()?);
        Some(Self::follow(base, depth).then(offset))
    }
}

/// Gives what a load reads from a local variable that is assigned once.
pub(super) fn only_value(load: Value) -> Option<Value> {
    let slot = load.operand(0).filter(|_| load.opcode() == Some(LLVMLoad))?;
    let may_write = |user: &Value| match user.opcode() {
        Some(LLVMStore) => user.operand(1) == Some(slot),
        Some(LLVMCall) => !user.callee().is_some_and(Value::is_intrinsic),
        other => other != Some(LLVMLoad),
    };
    let mut writes = (slot.opcode() == Some(LLVMAlloca)).then(|| slot.users().filter(may_write))?;
    let store =
        writes.next().filter(|it| it.opcode() == Some(LLVMStore) && writes.next().is_none())?;
    store.operand(0)
}

pub(super) fn without_casts(mut value: Value) -> Value {
    while let (Some(LLVMSExt | LLVMZExt | LLVMTrunc), Some(inner)) =
        (value.opcode(), value.operand(0))
    {
        value = inner;
    }
    value
}

/// Gives the elements of one of the run time's arrays or structures, by their offsets. It is a
/// constant, or a local variable that may start as a copy of one. Gives `None` where the code
/// stores to one place twice.
pub(super) fn contents<'m>(array: Value<'m>, user: Value<'m>) -> Option<FxHashMap<i64, Value<'m>>> {
    let layout = user.function()?.layout()?;
    let of_constant = |variable: Value<'m>| {
        let elements =
            variable.initialiser().filter(|_| variable.is_read_only_variable())?.elements();
        Some(FxHashMap::from_iter((0..).step_by(8).zip(elements)))
    };
    let (whole, _) = array.base_and_offset(layout);
    if whole.opcode() != Some(LLVMAlloca) {
        return of_constant(whole);
    }
    let (mut initial, mut stored) = (FxHashMap::default(), FxHashMap::default());
    let mut pending = vec![whole];
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Some(LLVMGetElementPtr) => pending.push(user),
                Some(LLVMStore) if user.operand(1) == Some(pointer) => {
                    let (_, offset) = pointer.base_and_offset(layout);
                    if stored.insert(offset, user.operand(0)?).is_some() {
                        return None;
                    }
                }
                Some(LLVMCall) if user.callee()?.name().starts_with("llvm.memcpy") => {
                    initial.extend(user.operand(1).and_then(of_constant).into_iter().flatten());
                }
                _ => {}
            }
        }
    }
    initial.extend(stored);
    Some(initial)
}
