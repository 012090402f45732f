//! Declares the C++ functions in `shim/`.

use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::LLVMTargetDataRef;
use std::ffi::{c_char, c_uint, c_void};

#[repr(C)]
#[derive(Default)]
pub struct CopyRequest {
    pub max_instructions: u64,
    pub max_repeated: u64,
    pub max_depth: u64,
    /// This much of the module's budget is left. Making the copy lowers it.
    pub inlining_left: u64,
    /// The copy keeps its source lines and its requests to unroll.
    pub is_for_work: bool,
    /// Forks are followed, and exception handlers are left out.
    pub is_openmp: bool,
    pub over_budget: bool,
    pub over_module_budget: bool,
    pub too_large: bool,
    pub unsupported: bool,
}

/// A function that leaves a kernel's memory alone has one of these.
#[repr(u8)]
pub enum Effects {
    None,
    /// Two calls may give different results.
    Hidden,
}

type BlockVisitor =
    unsafe extern "C" fn(*mut c_void, LLVMBasicBlockRef, LLVMBasicBlockRef, LLVMBasicBlockRef);
type TripsVisitor = unsafe extern "C" fn(*mut c_void, LLVMValueRef, u32);
type ReachedVisitor = unsafe extern "C" fn(*mut c_void, LLVMValueRef, bool, bool);

/// One argument of an OpenMP region.
#[repr(C)]
pub struct Variable {
    pub name: *const c_char,
    /// The position of the argument that has its value, which is mostly its own.
    pub source: usize,
}

unsafe extern "C" {
    pub fn devmap_copy_kernel(kernel: LLVMValueRef, request: &mut CopyRequest) -> LLVMValueRef;
    pub fn devmap_openmp_lower(copy: LLVMValueRef, is_host_loop: bool) -> u64;
    pub fn devmap_openmp_join_forks(copy: LLVMValueRef) -> bool;
    pub fn devmap_openmp_carries_state(copy: LLVMValueRef) -> bool;
    pub fn devmap_openmp_leave_to_first(copy: LLVMValueRef) -> bool;
    pub fn devmap_openmp_make_kernel(
        copy: LLVMValueRef,
        region: LLVMValueRef,
        declared: LLVMValueRef,
        variables: *const Variable,
        count: usize,
        team: u64,
    ) -> LLVMValueRef;
    pub fn devmap_openmp_guard(
        launch: LLVMValueRef,
        host_version: LLVMValueRef,
        formula: *const c_char,
        machine: *const c_char,
        has_implicit_parts: bool,
    );
    pub fn devmap_keep_dominators(last: LLVMValueRef, each: *mut LLVMValueRef, count: usize);
    pub fn devmap_run_passes(function: LLVMValueRef, pipeline: *const c_char) -> bool;
    pub fn devmap_visit_blocks(function: LLVMValueRef, state: *mut c_void, visit: BlockVisitor);
    pub fn devmap_attached_metadata(function: LLVMValueRef, kind: *const c_char)
    -> LLVMMetadataRef;
    pub fn devmap_allow_optimisation(
        copy: LLVMValueRef,
        kernel: LLVMValueRef,
        is_constant: *const bool,
    );
    pub fn devmap_visit_constant_trips(
        function: LLVMValueRef,
        state: *mut c_void,
        visit: TripsVisitor,
    );
    pub fn devmap_visit_reached(call: LLVMValueRef, state: *mut c_void, visit: ReachedVisitor);
    pub fn devmap_limit_effects(callee: LLVMValueRef, effects: Effects);
    pub fn devmap_base_and_offset(
        pointer: LLVMValueRef,
        layout: LLVMTargetDataRef,
        offset: &mut i64,
    ) -> LLVMValueRef;
    pub fn devmap_scalar_lane(
        vector: LLVMValueRef,
        lane: c_uint,
        before: LLVMValueRef,
    ) -> LLVMValueRef;
    pub fn devmap_insert_if(condition: LLVMValueRef, before: LLVMValueRef) -> LLVMValueRef;
    pub fn devmap_insert_loop(
        first: LLVMValueRef,
        step: LLVMValueRef,
        end: LLVMValueRef,
        before: LLVMValueRef,
    ) -> LLVMValueRef;
    pub fn devmap_intrinsic(
        id: c_uint,
        length: &mut usize,
        touches_memory: &mut bool,
    ) -> *const c_char;
    pub fn devmap_debug_name(argument: LLVMValueRef, length: &mut usize) -> *const c_char;
    pub fn devmap_declared_field(
        argument: LLVMValueRef,
        offset: u64,
        is_behind: bool,
    ) -> *mut c_char;
    pub fn devmap_numbered_field(argument: LLVMValueRef, offset: u64) -> *mut c_char;
    pub fn devmap_case_value(switch: LLVMValueRef, case: c_uint) -> LLVMValueRef;
    pub fn devmap_least_size(layout: LLVMTargetDataRef, ty: LLVMTypeRef) -> u64;
    pub fn devmap_least_offset(layout: LLVMTargetDataRef, ty: LLVMTypeRef, field: c_uint) -> u64;
    pub fn devmap_instruction_count(module: LLVMModuleRef) -> u64;
    pub fn devmap_is_restrict(argument: LLVMValueRef) -> bool;
    pub fn devmap_is_passed_by_value(argument: LLVMValueRef) -> bool;
    pub fn devmap_demangled_name(symbol: *const u8, size: usize) -> *mut c_char;
    pub fn devmap_embed(
        module: LLVMModuleRef,
        name: *const c_char,
        section: *const c_char,
        address_space: c_uint,
        bytes: *const u8,
        size: usize,
    );
}
