//! Predicts whether an object is on the device when a region starts.

use super::launch::data_entries;
use super::variables::Path;
use crate::value::Value;
use inkwell::llvm_sys::LLVMOpcode::{LLVMCall, LLVMInvoke};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

/// The callers of a region's function are searched to this depth, which is tuned by judgement.
const MAX_CALLERS: usize = 3;

/// A path by its root's address, which serves only to compare it.
type Object = (usize, Vec<i64>);

/// Remembers the objects of each data construct in one module, by its call's address. Every region
/// asks for them all.
#[derive(Default)]
pub(crate) struct MappedObjects(RefCell<FxHashMap<usize, Vec<Object>>>);

/// A module's calls that map objects, and those that unmap them.
pub(super) struct Environments<'k, 'm> {
    begins: Vec<Value<'m>>,
    ends: Vec<Value<'m>>,
    known: &'k MappedObjects,
}

impl MappedObjects {
    fn has(&self, call: Value, object: &Object) -> bool {
        let read = || {
            let paths = data_entries(call).into_iter().flatten().filter_map(|it| it.object);
            paths.map(|path| (path.root.raw().addr(), path.offsets)).collect()
        };
        self.0.borrow_mut().entry(call.raw().addr()).or_insert_with(read).contains(object)
    }
}

impl<'k, 'm> Environments<'k, 'm> {
    /// `function` is any of the module's.
    pub(super) fn of(function: Value<'m>, known: &'k MappedObjects) -> Self {
        let [begins, ends] = ["__tgt_target_data_begin_mapper", "__tgt_target_data_end_mapper"]
            .map(|name| {
                function
                    .sibling(name)
                    .into_iter()
                    .flat_map(Value::users)
                    .filter(|it| it.is_call())
                    .collect()
            });
        Self { begins, ends, known }
    }

    pub(super) fn hold(&self, object: &Path<'m>, at: Value<'m>) -> bool {
        self.hold_within(object, at, MAX_CALLERS)
    }

    fn hold_within(&self, object: &Path<'m>, at: Value<'m>, callers: usize) -> bool {
        let key = (object.root.raw().addr(), object.offsets.clone());
        let [begins, ends] = [&self.begins, &self.ends].map(|all| {
            FxHashSet::from_iter(all.iter().copied().filter(|&call| self.known.has(call, &key)))
        });
        // Each `enter data` needs an `exit data` of its own.
        let passed = at.dominators_among(begins.iter().chain(&ends).copied());
        if 2 * passed.iter().filter(|call| begins.contains(call)).count() > passed.len() {
            return true;
        }
        // A function that sets the program up may leave a global variable's data on the device.
        let is_left = |begin: &Value| {
            begin.function() != at.function()
                && ends.iter().all(|end| end.function() != begin.function())
        };
        if object.root.is_variable() && begins.iter().any(is_left) {
            return true;
        }
        let Some(function) = at.function().filter(|_| callers > 0 && !self.begins.is_empty())
        else {
            return false;
        };
        let in_caller = |call: Value<'m>| {
            let root = match function.parameters().position(|it| it == object.root) {
                Some(position) => call.operand(position)?,
                None => Some(object.root).filter(|root| root.is_variable())?,
            };
            Some(
                object
                    .offsets
                    .iter()
                    .fold(Path::of_pointer(root), |path, &offset| path.then(offset)),
            )
        };
        let holds = |call: Value<'m>| {
            matches!(call.opcode(), Some(LLVMCall | LLVMInvoke))
                && in_caller(call)
                    .is_some_and(|object| self.hold_within(&object, call, callers - 1))
        };
        function.users().next().is_some() && function.users().all(holds)
    }
}
