//! Makes the canonical copy of a kernel, which is the same IR whatever -O, -g and the calls were.

use crate::budget::Budget;
use crate::shim::{self, CopyRequest};
use crate::value::Value;
use inkwell::llvm_sys::core::{LLVMBasicBlockAsValue, LLVMDisposeModule, LLVMGetGlobalParent};
use inkwell::llvm_sys::prelude::*;
use rustc_hash::FxHashMap;
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

// The four limits below are tuned by judgement, to bound the time that a compile takes.
/// A kernel and its callees may hold this many instructions.
const MAX_INSTRUCTIONS: u64 = 2_000_000;
/// Second and later copies of callees may add this many instructions.
pub const MAX_REPEATED_INSTRUCTIONS: u64 = 100_000;
/// Calls are inlined to this depth.
pub const MAX_CALL_DEPTH: u64 = 64;
/// LLVM's loop passes and analyses grow faster than their input, so a larger copy goes without.
pub const MAX_OPTIMISED_INSTRUCTIONS: u64 = 8_000;

pub struct Canonical<'m> {
    /// The copy owns this function's module.
    pub(crate) function: LLVMValueRef,
    /// Some calls stayed calls, because of the inlining budget.
    pub over_budget: bool,
    /// Some calls stayed calls, because the budget of the whole module was spent.
    pub over_module_budget: bool,
    context: PhantomData<&'m ()>,
}

pub struct Block<'c> {
    pub block: Value<'c>,
    /// This is the header of the innermost loop that holds the block.
    pub header: Option<Value<'c>>,
    /// This is the header of the next loop outwards.
    pub outer_header: Option<Value<'c>>,
}

impl<'m> Canonical<'m> {
    /// Fails, with the reason, on a kernel that cannot be judged.
    pub fn new(kernel: Value<'m>, is_for_work: bool, budget: &Budget) -> Result<Self, String> {
        Self::copy(kernel, CopyRequest { is_for_work, ..CopyRequest::default() }, budget)
    }

    /// Copies an OpenMP region, with the functions that it forks.
    pub fn of_region(region: Value<'m>, budget: &Budget) -> Result<Self, String> {
        let wanted = CopyRequest { is_for_work: true, is_openmp: true, ..CopyRequest::default() };
        Self::copy(region, wanted, budget)
    }

    fn copy(kernel: Value<'m>, wanted: CopyRequest, budget: &Budget) -> Result<Self, String> {
        assert!(kernel.is_definition());
        let mut request = CopyRequest {
            max_instructions: MAX_INSTRUCTIONS,
            max_repeated: MAX_REPEATED_INSTRUCTIONS,
            max_depth: MAX_CALL_DEPTH,
            inlining_left: budget.instructions.get(),
            ..wanted
        };
        // SAFETY: `kernel` is a live function with a body, which the shim only reads.
        let function = unsafe { shim::devmap_copy_kernel(kernel.raw(), &mut request) };
        budget.instructions.set(request.inlining_left);
        if request.unsupported {
            Err("it uses exceptions or computed gotos".to_owned())
        } else if function.is_null() {
            Err(format!("it has more than {MAX_INSTRUCTIONS} instructions"))
        } else {
            let CopyRequest { over_budget, over_module_budget, .. } = request;
            Ok(Self { function, over_budget, over_module_budget, context: PhantomData })
        }
    }

    pub fn simplify(&mut self, pipeline: &CStr) {
        // SAFETY: we own the function, and `&mut self` rules out views of it.
        let parsed = unsafe { shim::devmap_run_passes(self.function, pipeline.as_ptr()) };
        assert!(parsed, "LLVM rejects the pipeline {pipeline:?}");
    }

    /// Tells LLVM what it may rely on when it moves loads and calls: `restrict`, that constant
    /// memory is never written, and that only a call's effects tie it to its place.
    pub fn allow_optimisation(&mut self, kernel: Value, is_constant: &[bool]) {
        assert_eq!(is_constant.len(), self.function().parameters().count());
        assert_eq!(is_constant.len(), kernel.parameters().count());
        // SAFETY: we own the function, the kernel is live, and there is a flag for each argument.
        unsafe {
            shim::devmap_allow_optimisation(self.function, kernel.raw(), is_constant.as_ptr())
        }
    }

    pub fn instruction_count(&self) -> u64 {
        // SAFETY: the function and its module are live.
        unsafe { shim::devmap_instruction_count(LLVMGetGlobalParent(self.function)) }
    }

    /// Gives each constant trip count that ScalarEvolution finds, by the loop's header.
    pub fn constant_trips(&self) -> FxHashMap<Value<'_>, u32> {
        unsafe extern "C" fn visit(state: *mut c_void, header: LLVMValueRef, trips: u32) {
            // SAFETY: `state` is the map below, and the header is one of the function's blocks.
            unsafe {
                (*state.cast::<FxHashMap<Value, u32>>())
                    .extend(Value::from_raw(header).zip(Some(trips)))
            }
        }
        let mut trips: FxHashMap<Value, u32> = FxHashMap::default();
        // SAFETY: the shim calls `visit` only before it returns.
        unsafe { shim::devmap_visit_constant_trips(self.function, (&raw mut trips).cast(), visit) };
        trips
    }

    pub fn function(&self) -> Value<'_> {
        // SAFETY: the function lives as long as `self`.
        unsafe { Value::from_raw(self.function) }.expect("checked when made")
    }

    /// Lists the reachable blocks in reverse post-order.
    pub fn blocks(&self) -> Vec<Block<'_>> {
        unsafe extern "C" fn visit(
            state: *mut c_void,
            block: LLVMBasicBlockRef,
            header: LLVMBasicBlockRef,
            outer_header: LLVMBasicBlockRef,
        ) {
            // SAFETY: `state` is the vector below, and each block is null or the function's.
            unsafe {
                let [block, header, outer_header] = [block, header, outer_header]
                    .map(|block| Value::from_raw(LLVMBasicBlockAsValue(block)));
                let blocks = &mut *state.cast::<Vec<Block>>();
                blocks.extend(block.map(|block| Block { block, header, outer_header }));
            }
        }
        let mut blocks: Vec<Block> = Vec::new();
        // SAFETY: the shim calls `visit` only before it returns.
        unsafe { shim::devmap_visit_blocks(self.function, (&raw mut blocks).cast(), visit) };
        blocks
    }
}

impl Drop for Canonical<'_> {
    fn drop(&mut self) {
        // SAFETY: the shim gave us the function's module, and nothing else refers to it.
        unsafe { LLVMDisposeModule(LLVMGetGlobalParent(self.function)) }
    }
}
