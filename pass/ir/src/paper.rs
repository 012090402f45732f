//! Makes the paper's tokens. Each instruction is spelled as LLVM does, with placeholders for names
//! and constants, and without metadata, attributes or the flags that vary between LLVM versions.

use crate::canonical::Canonical;
use crate::value::{Type, Value};
use devmap_model::{Tokens, TokensBuilder};
use inkwell::llvm_sys::{LLVMOpcode, LLVMOpcode::*, LLVMTypeKind::*};
use rustc_hash::FxHashMap;

const INTEGER_PREDICATES: [&str; 10] =
    ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
const FIRST_INTEGER_PREDICATE: usize = 32;
const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];

/// Gives a line of tokens for each instruction, and the instruction behind each line.
pub fn tokenise<'c>(copy: &'c Canonical) -> (Tokens, Vec<Value<'c>>) {
    let mut writer = Writer::default();
    let mut sources = Vec::new();
    for block in copy.blocks() {
        for instruction in block.block.instructions() {
            writer.out.start_line();
            writer.instruction(instruction);
            sources.push(instruction);
        }
    }
    (writer.out.finish(), sources)
}

#[derive(Default)]
struct Writer<'c> {
    out: TokensBuilder,
    type_names: FxHashMap<Type<'c>, String>,
    mnemonics: FxHashMap<u32, String>,
}

impl<'c> Writer<'c> {
    fn instruction(&mut self, instruction: Value<'c>) {
        let Some(opcode) = instruction.opcode() else { return };
        if instruction.ty().kind() != LLVMVoidTypeKind {
            self.words(&["_local", "="]);
        }
        // A front end marks no tail calls, so mark those that -O2 would.
        if opcode == LLVMCall && !instruction.call_arguments().any(|a| a.ty().is_pointer()) {
            self.out.push("tail");
        }
        self.out.push(self.mnemonics.entry(opcode as u32).or_insert_with(|| mnemonic(opcode)));
        if let Some(predicate) = instruction.integer_predicate() {
            self.out.push(INTEGER_PREDICATES[predicate as usize - FIRST_INTEGER_PREDICATE]);
        } else if let Some(predicate) = instruction.float_predicate() {
            self.out.push(FLOAT_PREDICATES[predicate as usize]);
        }
        self.operands(opcode, instruction);
    }

    fn operands(&mut self, opcode: LLVMOpcode, instruction: Value<'c>) {
        let operands = instruction.operands();
        match opcode {
            LLVMAdd | LLVMFAdd | LLVMSub | LLVMFSub | LLVMMul | LLVMFMul | LLVMUDiv | LLVMSDiv
            | LLVMFDiv | LLVMURem | LLVMSRem | LLVMFRem | LLVMShl | LLVMLShr | LLVMAShr
            | LLVMAnd | LLVMOr | LLVMXor | LLVMICmp | LLVMFCmp => {
                self.list(instruction.operands().take(1));
                self.out.push(",");
                operands.skip(1).for_each(|right| self.value(right));
            }
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP
            | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast
            | LLVMAddrSpaceCast => {
                self.list(operands);
                self.out.push("to");
                self.ty(instruction.ty());
            }
            LLVMAlloca | LLVMGetElementPtr | LLVMLoad | LLVMStore => {
                if opcode != LLVMStore {
                    self.ty(instruction.pointee().unwrap_or(instruction.ty()));
                    self.out.push(",");
                }
                self.list(operands);
                if opcode != LLVMGetElementPtr {
                    self.words(&[",", "align", "_int_constant"]);
                }
            }
            LLVMCall => {
                self.ty(instruction.ty());
                instruction.callee().into_iter().for_each(|callee| self.value(callee));
                self.out.push("(");
                self.list(instruction.call_arguments());
                self.out.push(")");
            }
            LLVMPHI => {
                self.ty(instruction.ty());
                for (index, value) in operands.enumerate() {
                    self.words(if index == 0 { &["["] } else { &[",", "["] });
                    self.value(value);
                    self.words(&[",", "_local", "]"]);
                }
            }
            // Cases are operands in some LLVM versions only.
            LLVMSwitch => {
                self.list(operands.take(1));
                instruction.targets().for_each(|_| self.words(&[",", "label", "_local"]));
            }
            // The lane is an i32 in old IR and an i64 in new.
            LLVMInsertElement | LLVMExtractElement => {
                let lane = instruction.operand_count() - 1;
                self.list(operands.take(lane));
                self.words(&[",", "i32"]);
                instruction.operand(lane).into_iter().for_each(|lane| self.value(lane));
            }
            LLVMShuffleVector => {
                self.list(operands);
                let is_splat = instruction.mask().all(|lane| lane == 0);
                let mask = if is_splat { "zeroinitializer" } else { "_vectorC_i32" };
                self.words(&[",", &format!("{}_i32", instruction.mask().count()), mask]);
            }
            LLVMRet if instruction.operand_count() == 0 => self.out.push("void"),
            _ => self.list(operands),
        }
    }

    fn list(&mut self, values: impl Iterator<Item = Value<'c>>) {
        for (index, value) in values.enumerate() {
            if index > 0 {
                self.out.push(",");
            }
            self.ty(value.ty());
            self.value(value);
        }
    }

    fn words(&mut self, words: &[&str]) {
        words.iter().for_each(|word| self.out.push(word));
    }

    fn ty(&mut self, ty: Type<'c>) {
        self.out.push(self.type_names.entry(ty).or_insert_with(|| type_name(ty)));
    }

    fn value(&mut self, value: Value<'c>) {
        let word = match value.ty().kind() {
            _ if value.is_inline_assembly() => "asm",
            _ if !value.is_constant() => "_local",
            _ if value.is_function() => "_function",
            _ if value.is_undefined() => "undef",
            LLVMPointerTypeKind if value.is_zero() => "null",
            LLVMPointerTypeKind => "_global",
            LLVMIntegerTypeKind => "_int_constant",
            LLVMVectorTypeKind | LLVMArrayTypeKind | LLVMStructTypeKind if value.is_zero() => {
                "zeroinitializer"
            }
            kind @ (LLVMVectorTypeKind | LLVMArrayTypeKind) => {
                let shape = if kind == LLVMVectorTypeKind { "vector" } else { "array" };
                return self.out.push(&format!("_{shape}C_{}", scalar_name(value.ty())));
            }
            _ => return self.out.push(&format!("_{}_constant", type_name(value.ty()))),
        };
        self.out.push(word);
    }
}

/// The C interface's names are the textual ones, in camel case behind `LLVM`.
fn mnemonic(opcode: LLVMOpcode) -> String {
    match opcode {
        LLVMAtomicCmpXchg => "cmpxchg".to_owned(),
        LLVMVAArg => "va_arg".to_owned(),
        _ => format!("{opcode:?}").trim_start_matches("LLVM").to_lowercase(),
    }
}

fn type_name(ty: Type) -> String {
    match ty.lanes() {
        Some(lanes) => format!("{lanes}_{}", scalar_name(ty)),
        None if ty.kind() == LLVMArrayTypeKind => format!("_array_{}", scalar_name(ty)),
        None => scalar_name(ty),
    }
}

fn scalar_name(mut ty: Type) -> String {
    while let Some(element) = ty.element() {
        ty = element;
    }
    let name = match ty.kind() {
        LLVMIntegerTypeKind => return format!("i{}", ty.integer_bits().unwrap_or_default()),
        LLVMVoidTypeKind => "void",
        LLVMHalfTypeKind => "half",
        LLVMBFloatTypeKind => "bfloat",
        LLVMFloatTypeKind => "float",
        LLVMDoubleTypeKind => "double",
        LLVMLabelTypeKind => "label",
        LLVMStructTypeKind => "_struct",
        // Images and samplers are pointers on the targets that lack extension types.
        LLVMPointerTypeKind | LLVMTargetExtTypeKind => "ptr",
        _ => "_other_type",
    };
    name.to_owned()
}
