//! Gives a safe, read-only view of LLVM values. inkwell's own panics on metadata operands and on
//! the target extension types of images, samplers and pipes.
//!
//! Every `Value` and `Type` points into a module that outlives `'m`. Each accessor checks
//! the class that LLVM requires of it.

use crate::shim;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::*;
use inkwell::llvm_sys::{LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate, LLVMTypeKind};
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::iter::successors;
use std::marker::PhantomData;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(LLVMValueRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m>(LLVMTypeRef, PhantomData<&'m ()>);

#[derive(Clone, Copy)]
pub struct Layout<'m>(LLVMTargetDataRef, PhantomData<&'m ()>);

/// A call may reach the memory behind this pointer.
pub struct Reached<'m> {
    pub pointer: Value<'m>,
    pub is_read: bool,
    pub is_written: bool,
}

/// Calls LLVM on a live value of a class that the caller has checked.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: see the module's comment.
        unsafe { $call }
    };
}

macro_rules! class_tests {
    ($($name:ident = $test:ident;)*) => {$(
        pub fn $name(self) -> bool {
            !llvm!($test(self.0)).is_null()
        }
    )*};
}

/// # Safety
/// `start` is null, or points to `length` bytes that live for `'a`.
pub unsafe fn text<'a>(start: *const c_char, length: usize) -> Cow<'a, str> {
    if start.is_null() {
        return "".into();
    }
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) })
}

/// Gives a C++ function's name without its parameters, from its symbol.
pub fn demangle(symbol: &str) -> Option<String> {
    // SAFETY: the shim reads just these bytes, and hands its result over.
    unsafe { take_message(shim::devmap_demangled_name(symbol.as_ptr(), symbol.len())) }
}

/// # Safety
/// `message` is null, or a C string that LLVM has handed over.
unsafe fn take_message(message: *mut c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!message.is_null()).then(|| unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().trim().to_owned();
        LLVMDisposeMessage(message);
        text
    })
}

impl<'m> Value<'m> {
    /// # Safety
    /// `raw` is null or lives for `'m`.
    pub unsafe fn from_raw(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    pub fn raw(self) -> LLVMValueRef {
        self.0
    }

    class_tests! {
        is_argument = LLVMIsAArgument;
        is_block = LLVMIsABasicBlock;
        is_call = LLVMIsACallInst;
        is_constant = LLVMIsAConstant;
        is_constant_expression = LLVMIsAConstantExpr;
        is_float_constant = LLVMIsAConstantFP;
        is_function = LLVMIsAFunction;
        is_inline_assembly = LLVMIsAInlineAsm;
        is_instruction = LLVMIsAInstruction;
        is_integer_constant = LLVMIsAConstantInt;
        is_metadata_node = LLVMIsAMDNode;
        is_undefined = LLVMIsAUndefValue;
        is_user = LLVMIsAUser;
        is_variable = LLVMIsAGlobalVariable;
    }

    pub fn is_metadata(self) -> bool {
        self.ty().kind() == LLVMTypeKind::LLVMMetadataTypeKind
    }

    pub fn is_intrinsic(self) -> bool {
        self.is_function() && llvm!(LLVMGetIntrinsicID(self.0)) != 0
    }

    pub fn users(self) -> impl Iterator<Item = Self> {
        let live = |one: LLVMUseRef| (!one.is_null()).then_some(one);
        let uses = successors(live(llvm!(LLVMGetFirstUse(self.0))), move |&last| {
            live(llvm!(LLVMGetNextUse(last)))
        });
        uses.filter_map(|one| llvm!(Self::from_raw(LLVMGetUser(one))))
    }

    pub fn is_zero(self) -> bool {
        self.is_constant() && llvm!(LLVMIsNull(self.0)) != 0
    }

    pub fn name(self) -> Cow<'m, str> {
        let mut length = 0;
        llvm!(text(LLVMGetValueName2(self.0, &mut length), length))
    }

    pub fn ty(self) -> Type<'m> {
        Type(llvm!(LLVMTypeOf(self.0)), PhantomData)
    }

    pub fn opcode(self) -> Option<LLVMOpcode> {
        if self.is_instruction() {
            Some(llvm!(LLVMGetInstructionOpcode(self.0)))
        } else {
            self.is_constant_expression().then(|| llvm!(LLVMGetConstOpcode(self.0)))
        }
    }

    pub fn operand_count(self) -> usize {
        let has_operands = self.is_user() || self.is_metadata_node();
        if has_operands { llvm!(LLVMGetNumOperands(self.0)) as usize } else { 0 }
    }

    /// Gives `None` past the end, and for a metadata node's null operand.
    pub fn operand(self, index: usize) -> Option<Self> {
        (index < self.operand_count())
            .then(|| llvm!(Self::from_raw(LLVMGetOperand(self.0, index as u32))))?
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count() as u32)
            .filter_map(move |index| llvm!(Self::from_raw(LLVMGetOperand(self.0, index))))
    }

    pub fn integer(self) -> Option<i64> {
        let fits = self.is_integer_constant() && self.ty().integer_bits().is_some_and(|n| n <= 64);
        fits.then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    pub fn float(self) -> Option<f64> {
        let mut lossy = 0;
        self.is_float_constant().then(|| llvm!(LLVMConstRealGetDouble(self.0, &mut lossy)))
    }

    pub fn metadata_string(self) -> Option<Cow<'m, str>> {
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(self.0, &mut length));
        (!start.is_null()).then(|| llvm!(text(start, length as usize)))
    }

    /// Gives the metadata node that is attached to a function under `kind`.
    pub fn attached(self, kind: &CStr) -> Option<Self> {
        let node = self
            .is_function()
            .then(|| llvm!(shim::devmap_attached_metadata(self.0, kind.as_ptr())))
            .filter(|node| !node.is_null())?;
        llvm!(Self::from_raw(LLVMMetadataAsValue(LLVMGetTypeContext(self.ty().0), node)))
    }

    /// True for the branch that closes a loop with metadata. In a copy, that asks for unrolling.
    pub fn has_loop_metadata(self) -> bool {
        let name = c"llvm.loop";
        self.is_instruction() && llvm!(LLVMHasMetadata(self.0)) != 0 && {
            let context = llvm!(LLVMGetTypeContext(self.ty().0));
            let kind =
                llvm!(LLVMGetMDKindIDInContext(context, name.as_ptr(), name.count_bytes() as u32));
            !llvm!(LLVMGetMetadata(self.0, kind)).is_null()
        }
    }

    pub fn is_definition(self) -> bool {
        self.is_function() && llvm!(LLVMIsDeclaration(self.0)) == 0
    }

    /// True for a global whose definition is only a copy.
    pub fn is_another_modules(self) -> bool {
        llvm!(LLVMGetLinkage(self.0))
            == inkwell::llvm_sys::LLVMLinkage::LLVMAvailableExternallyLinkage
    }

    /// Finds the function of this name in the same module as this function.
    pub fn sibling(self, name: &str) -> Option<Self> {
        let name = std::ffi::CString::new(name).ok().filter(|_| self.is_function())?;
        llvm!(Self::from_raw(LLVMGetNamedFunction(LLVMGetGlobalParent(self.0), name.as_ptr())))
    }

    /// Finds the global variable of this name in the same module as this function.
    pub fn sibling_variable(self, name: &str) -> Option<Self> {
        let name = std::ffi::CString::new(name).ok()?;
        self.is_function().then(|| {
            llvm!(Self::from_raw(LLVMGetNamedGlobal(LLVMGetGlobalParent(self.0), name.as_ptr())))
        })?
    }

    /// Gives the function that an instruction is in.
    pub fn function(self) -> Option<Self> {
        self.is_instruction().then(|| {
            llvm!(Self::from_raw(LLVMGetBasicBlockParent(LLVMGetInstructionParent(self.0))))
        })?
    }

    /// Gives those of the instructions that lie on every path to this one.
    pub fn dominators_among(self, others: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut raw = Vec::from_iter(others.filter(|it| it.is_instruction()).map(Self::raw));
        if !self.is_instruction() || raw.is_empty() {
            return Vec::new();
        }
        llvm!(shim::devmap_keep_dominators(self.0, raw.as_mut_ptr(), raw.len()));
        raw.into_iter().filter_map(|it| llvm!(Self::from_raw(it))).collect()
    }

    /// Lists the elements of a constant array.
    pub fn elements(self) -> Vec<Self> {
        let is_array = self.is_constant() && self.ty().kind() == LLVMTypeKind::LLVMArrayTypeKind;
        let element = |at| llvm!(Self::from_raw(LLVMGetAggregateElement(self.0, at)));
        if is_array { (0..).map_while(element).collect() } else { Vec::new() }
    }

    /// Lists the functions of this function's module.
    pub fn module_functions(self) -> impl Iterator<Item = Self> {
        let first = self
            .is_function()
            .then(|| llvm!(Self::from_raw(LLVMGetFirstFunction(LLVMGetGlobalParent(self.0)))));
        successors(first.flatten(), |last| llvm!(Self::from_raw(LLVMGetNextFunction(last.0))))
    }

    /// Lists the global variables of this function's module.
    pub fn module_variables(self) -> impl Iterator<Item = Self> {
        let first = self
            .is_function()
            .then(|| llvm!(Self::from_raw(LLVMGetFirstGlobal(LLVMGetGlobalParent(self.0)))));
        successors(first.flatten(), |last| llvm!(Self::from_raw(LLVMGetNextGlobal(last.0))))
    }

    /// Lists a function's blocks, in no useful order.
    pub fn blocks(self) -> impl Iterator<Item = Self> {
        let block = |block| llvm!(Self::from_raw(LLVMBasicBlockAsValue(block)));
        let first = self.is_function().then(|| block(llvm!(LLVMGetFirstBasicBlock(self.0))));
        successors(first.flatten(), move |last| {
            block(llvm!(LLVMGetNextBasicBlock(LLVMValueAsBasicBlock(last.0))))
        })
    }

    pub fn result_type(self) -> Option<Type<'m>> {
        self.is_function()
            .then(|| Type(llvm!(LLVMGetReturnType(LLVMGlobalGetValueType(self.0))), PhantomData))
    }

    /// Gives the value of a function's attribute, such as `target-cpu`.
    pub fn string_attribute(self, key: &str) -> Option<Cow<'m, str>> {
        let (at, mut length) = (inkwell::llvm_sys::LLVMAttributeFunctionIndex, 0);
        let found = self.is_function().then(|| {
            llvm!(LLVMGetStringAttributeAtIndex(self.0, at, key.as_ptr().cast(), key.len() as u32))
        });
        let found = found.filter(|found| !found.is_null())?;
        Some(llvm!(text(LLVMGetStringAttributeValue(found, &mut length), length as usize)))
    }

    pub fn calling_convention(self) -> Option<u32> {
        self.is_function().then(|| llvm!(LLVMGetFunctionCallConv(self.0)))
    }

    pub fn parameters(self) -> impl Iterator<Item = Self> {
        let first = self.is_function().then(|| llvm!(Self::from_raw(LLVMGetFirstParam(self.0))));
        successors(first.flatten(), |last| llvm!(Self::from_raw(LLVMGetNextParam(last.0))))
    }

    pub fn is_passed_by_value(self) -> bool {
        self.is_argument() && llvm!(shim::devmap_is_passed_by_value(self.0))
    }

    pub fn is_restrict(self) -> bool {
        self.is_argument() && llvm!(shim::devmap_is_restrict(self.0))
    }

    /// Gives an argument's name in the source, if it was compiled with -g.
    pub fn debug_name(self) -> Option<String> {
        let mut length = 0;
        let start =
            self.is_argument().then(|| llvm!(shim::devmap_debug_name(self.0, &mut length)))?;
        (length != 0).then(|| llvm!(text(start, length)).into_owned())
    }

    /// Gives the source's name, such as `.n`, for the part of an argument at this offset, or for the
    /// part of what it points to. That needs -g.
    pub fn declared_field(self, offset: u64, is_behind: bool) -> Option<String> {
        let name = || llvm!(take_message(shim::devmap_declared_field(self.0, offset, is_behind)));
        self.is_argument().then(name)?.filter(|name| !name.is_empty())
    }

    /// Names such a part by its place in the argument's type, as in `.0` or `.x`.
    pub fn numbered_field(self, offset: u64) -> Option<String> {
        self.is_argument()
            .then(|| llvm!(take_message(shim::devmap_numbered_field(self.0, offset))))?
    }

    /// Lists the indices of an `extractvalue`.
    pub fn indices(self) -> Vec<u32> {
        let is_extract =
            self.is_instruction() && self.opcode() == Some(LLVMOpcode::LLVMExtractValue);
        let count = if is_extract { llvm!(LLVMGetNumIndices(self.0)) } else { 0 };
        (0..count as usize).map(|at| llvm!(*LLVMGetIndices(self.0).add(at))).collect()
    }

    /// Lists a block's instructions.
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        let first = self
            .is_block()
            .then(|| llvm!(Self::from_raw(LLVMGetFirstInstruction(LLVMValueAsBasicBlock(self.0)))));
        successors(first.flatten(), |last| llvm!(Self::from_raw(LLVMGetNextInstruction(last.0))))
    }

    /// Lists the blocks that a terminator may go to.
    pub fn targets(self) -> impl Iterator<Item = Self> {
        let is_terminator = !llvm!(LLVMIsATerminatorInst(self.0)).is_null();
        let count = if is_terminator { llvm!(LLVMGetNumSuccessors(self.0)) } else { 0 };
        (0..count).filter_map(move |index| {
            llvm!(Self::from_raw(LLVMBasicBlockAsValue(LLVMGetSuccessor(self.0, index))))
        })
    }

    /// Lists a phi's values, each with the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Self)> {
        let is_phi = self.opcode() == Some(LLVMOpcode::LLVMPHI);
        let count = if is_phi { llvm!(LLVMCountIncoming(self.0)) } else { 0 };
        (0..count).filter_map(move |index| {
            let block = llvm!(LLVMBasicBlockAsValue(LLVMGetIncomingBlock(self.0, index)));
            self.operand(index as usize).zip(llvm!(Self::from_raw(block)))
        })
    }

    /// Lists a switch's cases, in the order of its targets after the default.
    pub fn case_values(self) -> Option<Vec<i64>> {
        let cases =
            (self.opcode()? == LLVMOpcode::LLVMSwitch).then(|| self.targets().count() - 1)?;
        let value = |case| llvm!(Self::from_raw(shim::devmap_case_value(self.0, case as u32)));
        Some(
            (0..cases)
                .map(|case| value(case).and_then(Self::integer).unwrap_or(i64::MIN))
                .collect(),
        )
    }

    /// Tells whether this is an `or` whose operands share no bit.
    pub fn is_disjoint(self) -> bool {
        let is_or = self.is_instruction() && self.opcode() == Some(LLVMOpcode::LLVMOr);
        is_or && llvm!(LLVMGetIsDisjoint(self.0)) != 0
    }

    pub fn callee(self) -> Option<Self> {
        self.is_call().then(|| llvm!(Self::from_raw(LLVMGetCalledValue(self.0))))?
    }

    /// Gives `None` for a call through a pointer, or to inline assembly.
    pub fn called_function(self) -> Option<Self> {
        self.callee().filter(|callee| callee.is_function())
    }

    pub fn call_arguments(self) -> impl Iterator<Item = Self> {
        let count = if self.is_call() { llvm!(LLVMGetNumArgOperands(self.0)) } else { 0 };
        self.operands().take(count as usize)
    }

    /// Gives the text and the constraints of inline assembly.
    pub fn assembly(self) -> Option<(Cow<'m, str>, Cow<'m, str>)> {
        let mut length = 0;
        self.is_inline_assembly().then(|| {
            let code = llvm!(text(LLVMGetInlineAsmAsmString(self.0, &mut length), length));
            (code, llvm!(text(LLVMGetInlineAsmConstraintString(self.0, &mut length), length)))
        })
    }

    /// Tells whether fast maths lets this call give an approximation.
    pub fn may_approximate(self) -> bool {
        let has_flags = self.is_call() && llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0;
        has_flags
            && llvm!(LLVMGetFastMathFlags(self.0)) & inkwell::llvm_sys::LLVMFastMathApproxFunc != 0
    }

    /// Lists what a call may reach outside the stack, by LLVM's attributes.
    pub fn reached_memory(self) -> Vec<Reached<'m>> {
        unsafe extern "C" fn visit(
            state: *mut c_void,
            pointer: LLVMValueRef,
            is_read: bool,
            is_written: bool,
        ) {
            let reached = Reached { pointer: Value(pointer, PhantomData), is_read, is_written };
            // SAFETY: `state` is the vector below.
            unsafe { (*state.cast::<Vec<Reached>>()).push(reached) }
        }
        let mut all: Vec<Reached> = Vec::new();
        if self.is_call() {
            llvm!(shim::devmap_visit_reached(self.0, (&raw mut all).cast(), visit));
        }
        all
    }

    /// Splits a pointer into another, and the constant bytes that it lies further.
    pub fn base_and_offset(self, layout: Layout<'m>) -> (Self, i64) {
        let mut offset = 0;
        match self.ty().is_pointer() {
            true => (
                Self(
                    llvm!(shim::devmap_base_and_offset(self.0, layout.0, &mut offset)),
                    PhantomData,
                ),
                offset,
            ),
            false => (self, 0),
        }
    }

    pub fn integer_predicate(self) -> Option<LLVMIntPredicate> {
        (self.opcode() == Some(LLVMOpcode::LLVMICmp)).then(|| llvm!(LLVMGetICmpPredicate(self.0)))
    }

    pub fn float_predicate(self) -> Option<LLVMRealPredicate> {
        (self.opcode() == Some(LLVMOpcode::LLVMFCmp)).then(|| llvm!(LLVMGetFCmpPredicate(self.0)))
    }

    /// Gives the type that an `alloca` reserves, or that a `getelementptr` steps through.
    pub fn pointee(self) -> Option<Type<'m>> {
        let raw = match self.opcode()? {
            LLVMOpcode::LLVMAlloca => llvm!(LLVMGetAllocatedType(self.0)),
            LLVMOpcode::LLVMGetElementPtr => llvm!(LLVMGetGEPSourceElementType(self.0)),
            _ => return None,
        };
        Some(Type(raw, PhantomData))
    }

    /// Lists the lanes that a `shufflevector` picks.
    pub fn mask(self) -> impl Iterator<Item = i32> {
        let is_shuffle = !llvm!(LLVMIsAShuffleVectorInst(self.0)).is_null();
        let count = if is_shuffle { llvm!(LLVMGetNumMaskElements(self.0)) } else { 0 };
        (0..count).map(move |index| llvm!(LLVMGetMaskValue(self.0, index)))
    }

    pub fn is_read_only_variable(self) -> bool {
        self.is_variable() && llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn initialiser(self) -> Option<Self> {
        self.is_variable().then(|| llvm!(Self::from_raw(LLVMGetInitializer(self.0))))?
    }

    /// Gives an instruction's file and line, if it was compiled with -g.
    pub fn source_line(self) -> Option<(String, u32)> {
        let line = self.is_instruction().then(|| llvm!(LLVMGetDebugLocLine(self.0)))?;
        let mut length = 0;
        (line != 0).then(|| {
            let file = llvm!(text(LLVMGetDebugLocFilename(self.0, &mut length), length as usize));
            (file.into_owned(), line)
        })
    }

    /// Prints the value for people to read. It takes time in proportion to the whole function.
    pub fn print(self) -> String {
        llvm!(take_message(LLVMPrintValueToString(self.0))).unwrap_or_default()
    }

    pub fn demangled_name(self) -> Option<String> {
        demangle(&self.name())
    }

    /// Gives the data layout of a function's module.
    pub fn layout(self) -> Option<Layout<'m>> {
        self.is_function().then(|| {
            Layout(llvm!(LLVMGetModuleDataLayout(LLVMGetGlobalParent(self.0))), PhantomData)
        })
    }
}

impl<'m> Type<'m> {
    /// # Safety
    /// `raw` lives for `'m`.
    pub unsafe fn from_raw(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }

    pub fn raw(self) -> LLVMTypeRef {
        self.0
    }

    pub fn is_float(self) -> bool {
        use LLVMTypeKind::*;
        matches!(
            self.kind(),
            LLVMHalfTypeKind | LLVMBFloatTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind
        )
    }

    /// Lists the types of a vector's lanes or a structure's fields.
    pub fn parts(self) -> Vec<Self> {
        if self.kind() != LLVMTypeKind::LLVMStructTypeKind {
            return vec![self.scalar(); self.lanes().unwrap_or(0) as usize];
        }
        let field = |at| Self(llvm!(LLVMStructGetTypeAtIndex(self.0, at)), PhantomData);
        (0..llvm!(LLVMCountStructElementTypes(self.0))).map(field).collect()
    }

    pub fn kind(self) -> LLVMTypeKind {
        llvm!(LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMVoidTypeKind
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMPointerTypeKind
    }

    pub fn integer_bits(self) -> Option<u32> {
        (self.kind() == LLVMTypeKind::LLVMIntegerTypeKind)
            .then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then(|| llvm!(LLVMGetPointerAddressSpace(self.0)))
    }

    /// Gives a vector's length.
    pub fn lanes(self) -> Option<u32> {
        (self.kind() == LLVMTypeKind::LLVMVectorTypeKind).then(|| llvm!(LLVMGetVectorSize(self.0)))
    }

    /// Gives the element type of a vector or an array.
    pub fn element(self) -> Option<Self> {
        matches!(self.kind(), LLVMTypeKind::LLVMVectorTypeKind | LLVMTypeKind::LLVMArrayTypeKind)
            .then(|| Self(llvm!(LLVMGetElementType(self.0)), PhantomData))
    }

    /// Gives a vector's element type, or else the type itself.
    pub fn scalar(self) -> Self {
        self.lanes().and_then(|_| self.element()).unwrap_or(self)
    }
}

impl<'m> Layout<'m> {
    /// Gives zero for a type that has no size, and the least size of one that scales with the
    /// processor.
    pub fn bytes(self, ty: Type<'m>) -> u64 {
        llvm!(shim::devmap_least_size(self.0, ty.0))
    }

    /// Gives the offset and type of a structure's field.
    pub fn field(self, ty: Type<'m>, index: i64) -> Option<(u64, Type<'m>)> {
        let index = u32::try_from(index).ok()?;
        let exists = ty.kind() == LLVMTypeKind::LLVMStructTypeKind
            && index < llvm!(LLVMCountStructElementTypes(ty.0));
        exists.then(|| {
            let field = Type(llvm!(LLVMStructGetTypeAtIndex(ty.0, index)), PhantomData);
            (llvm!(shim::devmap_least_offset(self.0, ty.0, index)), field)
        })
    }
}
