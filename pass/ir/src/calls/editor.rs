//! Builds IR in place of one instruction of the canonical copy.
//!
//! Every value belongs to the copy, which the editor borrows for itself alone. Each method makes
//! the types of its operands fit, so a declaration with an unexpected type still gives valid IR.

use super::callee::is_arithmetic;
use crate::body::mangling::Operand;
use crate::body::*;
use crate::canonical::Canonical;
use crate::shim::{self, Effects};
use crate::value::{Type, Value};
use inkwell::llvm_sys::LLVMIntPredicate::LLVMIntNE;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use rustc_hash::FxHashMap;
use std::ffi::c_char;

const UNNAMED: *const c_char = c"".as_ptr();

/// Calls LLVM on values of the copy, whose types the caller has made to fit.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: see the module's comment.
        unsafe { $call }
    };
}

macro_rules! value {
    ($call:expr) => {
        llvm!(Value::from_raw($call)).expect("LLVM builds a value")
    };
}

/// What stands in for an instruction: a value, or nothing for one that gives none.
pub(super) type Replacement<'c> = Option<Value<'c>>;

pub(super) struct Editor<'c> {
    builder: LLVMBuilderRef,
    context: LLVMContextRef,
    function: Value<'c>,
    /// New instructions go before this one.
    site: Value<'c>,
    known: &'c mut KnownCalls,
    /// A marker is a declaration that stands for one operation on one list of types.
    markers: FxHashMap<(KnownCall, LLVMTypeRef), Value<'c>>,
}

impl<'c> Editor<'c> {
    pub(super) fn new(copy: &'c mut Canonical, known: &'c mut KnownCalls) -> Self {
        let function = copy.function();
        let context = llvm!(LLVMGetTypeContext(function.ty().raw()));
        let builder = llvm!(LLVMCreateBuilderInContext(context));
        Self { builder, context, function, site: function, known, markers: FxHashMap::default() }
    }

    pub(super) fn function(&self) -> Value<'c> {
        self.function
    }

    /// Notes what a callee does, and tells LLVM's passes if it leaves memory alone.
    pub(super) fn declare(&mut self, callee: Value<'c>, call: KnownCall) {
        self.known.by_callee.insert(callee.raw(), call);
        let gives_value = callee.result_type().is_some_and(|ty| self.bytes(ty) > 0);
        let effects = match call.op {
            _ if callee.is_intrinsic() || callee.parameters().any(Value::is_passed_by_value) => {
                return;
            }
            Op::Exchange(Scope::SubGroup, _) | Op::Opaque => Effects::Hidden,
            Op::Id(..) | Op::Copy(_) | Op::Select | Op::ImageSize(_) | Op::ReadTexture => {
                Effects::None
            }
            Op::Literal | Op::Matrix(..) if gives_value => Effects::None,
            op if is_arithmetic(op) => Effects::None,
            _ => return,
        };
        llvm!(shim::devmap_limit_effects(callee.raw(), effects));
    }

    /// Erases the instruction, which must not be used again, unless `build` gives `None`.
    pub(super) fn replace(
        &mut self,
        site: Value<'c>,
        build: impl FnOnce(&mut Self) -> Option<Replacement<'c>>,
    ) {
        self.move_to(site);
        let Some(replacement) = build(self) else { return };
        if self.bytes(site.ty()) > 0 || site.users().next().is_some() {
            let value = replacement.unwrap_or_else(|| self.apply(Op::Opaque, site.ty(), &[]));
            let value = self.cast(value, site.ty());
            llvm!(LLVMReplaceAllUsesWith(site.raw(), value.raw()));
        }
        llvm!(LLVMInstructionEraseFromParent(site.raw()));
    }

    fn move_to(&mut self, site: Value<'c>) {
        assert!(site.is_instruction());
        self.site = site;
        llvm!(LLVMPositionBuilderBefore(self.builder, site.raw()));
    }

    pub(super) fn bytes(&self, ty: Type<'c>) -> u64 {
        self.function.layout().map_or(0, |layout| layout.bytes(ty))
    }

    pub(super) fn integer_type(&self, bits: u32) -> Type<'c> {
        llvm!(Type::from_raw(LLVMIntTypeInContext(self.context, bits.clamp(1, 1024))))
    }

    pub(super) fn pointer_type(&self, address_space: u32) -> Type<'c> {
        llvm!(Type::from_raw(LLVMPointerTypeInContext(self.context, address_space)))
    }

    /// Gives a type of exactly this size, which a vector's padding would not.
    pub(super) fn bytes_type(&self, bytes: u64) -> Type<'c> {
        llvm!(Type::from_raw(LLVMArrayType2(self.integer_type(8).raw(), bytes)))
    }

    /// Gives a vector of integers, or for one lane the integer.
    pub(super) fn lanes_type(&self, bits: u32, lanes: u32) -> Type<'c> {
        let scalar = self.integer_type(bits);
        if lanes < 2 { scalar } else { llvm!(Type::from_raw(LLVMVectorType(scalar.raw(), lanes))) }
    }

    pub(super) fn constant(&self, bits: u32, value: i64) -> Value<'c> {
        let wide = value!(LLVMConstInt(self.integer_type(64).raw(), value as u64, 1));
        self.resize(wide, bits, Sign::Signed)
    }

    /// Calls the marker of an operation.
    pub(super) fn apply(&mut self, op: Op, ty: Type<'c>, inputs: &[Value<'c>]) -> Value<'c> {
        self.apply_as(op, None, ty, inputs)
    }

    /// The same, where the type that it works on is not that of its result.
    pub(super) fn apply_as(
        &mut self,
        op: Op,
        shape: Option<Operand>,
        ty: Type<'c>,
        inputs: &[Value<'c>],
    ) -> Value<'c> {
        let (call, count) = (KnownCall { op, shape, has_scope: false }, inputs.len() as u32);
        let mut types = Vec::from_iter(inputs.iter().map(|input| input.ty().raw()));
        let signature = llvm!(LLVMFunctionType(ty.raw(), types.as_mut_ptr(), count, 0));
        let marker = self.markers.get(&(call, signature)).copied().unwrap_or_else(|| {
            let module = llvm!(LLVMGetGlobalParent(self.function.raw()));
            let marker = value!(LLVMAddFunction(module, UNNAMED, signature));
            self.declare(marker, call);
            self.markers.insert((call, signature), marker);
            marker
        });
        let mut inputs = Vec::from_iter(inputs.iter().map(|input| input.raw()));
        let inputs = inputs.as_mut_ptr();
        value!(LLVMBuildCall2(self.builder, signature, marker.raw(), inputs, count, UNNAMED))
    }

    /// Keeps the value of an integer or a pointer, and of anything else only what it depends on.
    pub(super) fn cast(&mut self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        let (from, builder) = (value.ty(), self.builder);
        match (from.integer_bits(), to.integer_bits()) {
            _ if from == to => value,
            (Some(_), Some(bits)) => self.resize(value, bits, Sign::Unsigned),
            (Some(_), None) if to.is_pointer() => {
                value!(LLVMBuildIntToPtr(builder, value.raw(), to.raw(), UNNAMED))
            }
            _ if from.is_pointer() && (to.is_pointer() || to.integer_bits().is_some()) => {
                value!(LLVMBuildPointerCast(builder, value.raw(), to.raw(), UNNAMED))
            }
            _ => self.apply(Op::Copy(Cast::Other), to, &[value]),
        }
    }

    /// Leaves a value that is no integer as it is.
    pub(super) fn resize(&self, value: Value<'c>, bits: u32, sign: Sign) -> Value<'c> {
        let (to, is_signed) = (self.integer_type(bits).raw(), (sign == Sign::Signed).into());
        match value.ty().integer_bits() {
            Some(_) => value!(LLVMBuildIntCast2(self.builder, value.raw(), to, is_signed, UNNAMED)),
            None => value,
        }
    }

    fn pointer(&mut self, address: Value<'c>) -> LLVMValueRef {
        let ty = self.pointer_type(address.ty().address_space().unwrap_or(0));
        self.cast(address, ty).raw()
    }

    /// Gives the address that is `index` steps of `bytes` further.
    pub(super) fn offset(&mut self, base: Value<'c>, index: Value<'c>, bytes: u64) -> Value<'c> {
        let ty = self.integer_type(index.ty().integer_bits().unwrap_or(64));
        let (base, mut index) = (self.pointer(base), self.cast(index, ty).raw());
        let step = self.bytes_type(bytes).raw();
        value!(LLVMBuildGEP2(self.builder, step, base, &mut index, 1, UNNAMED))
    }

    /// Gives `None` for a type that has no size.
    pub(super) fn load(&mut self, ty: Type<'c>, address: Value<'c>) -> Option<Value<'c>> {
        let address = self.pointer(address);
        (self.bytes(ty) > 0)
            .then(|| value!(LLVMBuildLoad2(self.builder, ty.raw(), address, UNNAMED)))
    }

    pub(super) fn store(&mut self, value: Value<'c>, address: Value<'c>) -> Option<Value<'c>> {
        let address = self.pointer(address);
        (self.bytes(value.ty()) > 0)
            .then(|| value!(LLVMBuildStore(self.builder, value.raw(), address)))
    }

    /// Keeps a load or a store from being merged with another, or moved out of a loop.
    pub(super) fn pin(&mut self, access: Value<'c>) -> Value<'c> {
        assert!(
            !llvm!(LLVMIsALoadInst(access.raw())).is_null()
                || !llvm!(LLVMIsAStoreInst(access.raw())).is_null()
        );
        llvm!(LLVMSetVolatile(access.raw(), 1));
        access
    }

    /// Gives a lane of a vector, and of anything else a value that depends on it.
    pub(super) fn lane(&mut self, whole: Value<'c>, lane: u32) -> Value<'c> {
        let index = self.constant(32, lane.into());
        match whole.ty().lanes() {
            Some(lanes) if lane < lanes => {
                value!(LLVMBuildExtractElement(self.builder, whole.raw(), index.raw(), UNNAMED))
            }
            _ => self.apply(Op::Copy(Cast::Other), self.integer_type(32), &[whole, index]),
        }
    }

    /// Works out a lane from scalars, if the vector was made of them.
    pub(super) fn scalar_lane(&mut self, vector: Value<'c>, lane: u32) -> Option<Value<'c>> {
        vector.ty().lanes().filter(|&lanes| lane < lanes)?;
        llvm!(Value::from_raw(shim::devmap_scalar_lane(vector.raw(), lane, self.site.raw())))
    }

    /// Puts a vector or a structure together. Any other type is the first part.
    pub(super) fn assemble(&mut self, ty: Type<'c>, parts: &[Value<'c>]) -> Option<Value<'c>> {
        let types = ty.parts();
        if types.is_empty() {
            return Some(self.cast(*parts.first()?, ty));
        }
        let mut whole = llvm!(LLVMGetPoison(ty.raw()));
        for (at, (&part, part_type)) in (0..).zip(parts.iter().zip(types)) {
            let (part, index) =
                (self.cast(part, part_type).raw(), self.constant(32, at.into()).raw());
            whole = match ty.lanes() {
                Some(_) => llvm!(LLVMBuildInsertElement(self.builder, whole, part, index, UNNAMED)),
                None => llvm!(LLVMBuildInsertValue(self.builder, whole, part, at, UNNAMED)),
            };
        }
        Some(value!(whole))
    }

    /// Runs what `build` makes only where `condition` holds. Elsewhere its value is `otherwise`.
    pub(super) fn when(
        &mut self,
        condition: Value<'c>,
        otherwise: Option<Value<'c>>,
        build: impl FnOnce(&mut Self) -> Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let bits = condition.ty().integer_bits().unwrap_or(32);
        let (asked, zero) = (self.cast(condition, self.integer_type(bits)), self.constant(bits, 0));
        let holds = match bits {
            1 => asked.raw(),
            _ => llvm!(LLVMBuildICmp(self.builder, LLVMIntNE, asked.raw(), zero.raw(), UNNAMED)),
        };
        let (site, head) = (self.site, llvm!(LLVMGetInstructionParent(self.site.raw())));
        let end = value!(shim::devmap_insert_if(holds, site.raw()));
        self.move_to(end);
        let value = build(self).filter(|value| self.bytes(value.ty()) > 0);
        self.move_to(value!(LLVMGetBasicBlockTerminator(head)));
        let otherwise = value.map(|value| match otherwise {
            Some(otherwise) => self.cast(otherwise, value.ty()).raw(),
            None => llvm!(LLVMGetPoison(value.ty().raw())),
        });
        self.move_to(site);
        let (mut values, value) = ([value?.raw(), otherwise?], value?);
        let mut blocks = [llvm!(LLVMGetInstructionParent(end.raw())), head];
        let phi = value!(LLVMBuildPhi(self.builder, value.ty().raw(), UNNAMED));
        llvm!(LLVMAddIncoming(phi.raw(), values.as_mut_ptr(), blocks.as_mut_ptr(), 2));
        Some(phi)
    }

    /// Runs what `build` makes for each value of a counter, given its first value, step and end.
    pub(super) fn repeat(
        &mut self,
        range: [Value<'c>; 3],
        build: impl FnOnce(&mut Self, Value<'c>),
    ) {
        let [first, step, end] = range.map(|value| self.cast(value, self.integer_type(64)).raw());
        let site = self.site;
        let counter = value!(shim::devmap_insert_loop(first, step, end, site.raw()));
        self.move_to(value!(LLVMGetNextInstruction(counter.raw())));
        build(self, counter);
        self.move_to(site);
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.builder));
    }
}
