//! Says what a constant, a kernel's argument or an instruction without effects means.

use super::op::*;
use crate::value::{Type, Value};
use inkwell::llvm_sys::{LLVMIntPredicate::*, LLVMOpcode, LLVMOpcode::*};

pub(crate) const LOCAL_ADDRESS_SPACE: u32 = 3;
/// CUDA and HIP keep constant memory here. OpenCL's constant variables are marked read-only.
const CONSTANT_ADDRESS_SPACE: u32 = 4;

pub(super) fn pure_operation(opcode: LLVMOpcode, value: Value, first_type: Type) -> Op {
    use Sign::*;
    match opcode {
        LLVMAdd => Op::Integer(Integer::Add),
        LLVMSub => Op::Integer(Integer::Subtract),
        LLVMMul => Op::Integer(Integer::Multiply),
        LLVMUDiv => Op::Integer(Integer::Divide(Unsigned)),
        LLVMSDiv => Op::Integer(Integer::Divide(Signed)),
        LLVMURem => Op::Integer(Integer::Remainder(Unsigned)),
        LLVMSRem => Op::Integer(Integer::Remainder(Signed)),
        LLVMShl => Op::Integer(Integer::ShiftLeft),
        LLVMLShr => Op::Integer(Integer::ShiftRight(Unsigned)),
        LLVMAShr => Op::Integer(Integer::ShiftRight(Signed)),
        LLVMAnd => Op::Integer(Integer::And),
        LLVMOr if value.is_disjoint() => Op::Integer(Integer::DisjointOr),
        LLVMOr => Op::Integer(Integer::Or),
        LLVMXor => Op::Integer(Integer::Xor),
        LLVMFAdd => Op::Float(Float::Add),
        LLVMFSub => Op::Float(Float::Subtract),
        LLVMFMul => Op::Float(Float::Multiply),
        LLVMFDiv | LLVMFRem => Op::Float(Float::Divide),
        LLVMFCmp => Op::FloatCompare,
        LLVMICmp => match value.integer_predicate() {
            Some(LLVMIntEQ) | None => Op::Compare(Comparison::Equal, Signed),
            Some(LLVMIntNE) => Op::Compare(Comparison::Unequal, Signed),
            Some(LLVMIntULT) => Op::Compare(Comparison::Less, Unsigned),
            Some(LLVMIntSLT) => Op::Compare(Comparison::Less, Signed),
            Some(LLVMIntULE) => Op::Compare(Comparison::AtMost, Unsigned),
            Some(LLVMIntSLE) => Op::Compare(Comparison::AtMost, Signed),
            Some(LLVMIntUGT) => Op::Compare(Comparison::Greater, Unsigned),
            Some(LLVMIntSGT) => Op::Compare(Comparison::Greater, Signed),
            Some(LLVMIntUGE) => Op::Compare(Comparison::AtLeast, Unsigned),
            Some(LLVMIntSGE) => Op::Compare(Comparison::AtLeast, Signed),
        },
        LLVMZExt => Op::ZeroExtend(bits(first_type)),
        LLVMSelect => Op::Select,
        LLVMSExt | LLVMFreeze | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr => {
            Op::Copy(Cast::SameValue)
        }
        LLVMTrunc => Op::Copy(Cast::Truncate),
        LLVMSIToFP => Op::Copy(Cast::IntegerToFloat(Signed)),
        LLVMUIToFP => Op::Copy(Cast::IntegerToFloat(Unsigned)),
        LLVMFPToSI | LLVMFPToUI => Op::Copy(Cast::FloatToInteger),
        LLVMFPExt | LLVMFPTrunc => Op::Copy(Cast::Float),
        _ if first_type.is_pointer() && value.ty().is_pointer() => Op::Copy(Cast::SameValue),
        _ => Op::Copy(Cast::Other),
    }
}

pub(super) fn constant(value: Value) -> Op {
    if let Some(integer) = value.integer() {
        Op::Constant(integer)
    } else if value.is_undefined() {
        Op::Undefined
    } else if !value.is_variable() {
        Op::Literal
    } else if value.is_read_only_variable() {
        Op::Memory(Space::Uniform)
    } else {
        // On x86 a `__local` array is told only by having no initial value.
        let is_local =
            is_local_pointer(value) || value.initialiser().is_some_and(Value::is_undefined);
        let is_constant = value.ty().address_space() == Some(CONSTANT_ADDRESS_SPACE);
        Op::Memory(if is_local {
            Space::Local
        } else if is_constant {
            Space::Constant
        } else {
            Space::Global
        })
    }
}

/// Gives the memory that each argument points into. x86 has no address spaces in its types, so
/// OpenCL's metadata comes first.
pub(crate) fn argument_spaces(kernel: Value) -> Vec<Space> {
    let count = kernel.parameters().count();
    let declared = kernel.attached(c"kernel_arg_addr_space");
    let declared = declared.filter(|spaces| spaces.operand_count() == count);
    let space = |(index, argument): (usize, Value)| {
        let declared = declared.and_then(|spaces| spaces.operand(index)?.integer());
        match declared.or(argument.ty().address_space().map(i64::from)) {
            _ if argument.is_passed_by_value() => Space::Uniform,
            Some(2) => Space::Constant,
            Some(3) => Space::Local,
            _ => Space::Global,
        }
    };
    kernel.parameters().enumerate().map(space).collect()
}

pub(crate) fn is_local_pointer(value: Value) -> bool {
    value.ty().address_space() == Some(LOCAL_ADDRESS_SPACE)
}

pub(super) fn bits(ty: Type) -> u8 {
    ty.scalar().integer_bits().map_or(64, |bits| bits.min(64) as u8)
}

/// Says what a load from a launch record gives, by the layouts of HSA and of code object version 5.
pub(super) fn launch_field(record: LaunchRecord, offset: i64, bytes: u64) -> Option<Op> {
    let (id, first) = match (record, offset, bytes) {
        (LaunchRecord::ImplicitArguments, 0 | 4 | 8, 4) => (Id::Groups, 0),
        (LaunchRecord::ImplicitArguments, 12 | 14 | 16, 2) => (Id::LocalSize, 12),
        (LaunchRecord::DispatchPacket, 4 | 6 | 8, 2) => (Id::LocalSize, 4),
        (LaunchRecord::DispatchPacket, 12 | 16 | 20, 4) => (Id::GlobalSize, 12),
        (LaunchRecord::ImplicitArguments, 40 | 48 | 56, 8) => (Id::GlobalOffset, 40),
        _ => return None,
    };
    Some(Op::Id(id, Some(((offset - first) / bytes as i64) as u8)))
}
