//! Finds the accesses and the calls that keep a region on the device.

use super::{quoted, refuse_if};
use crate::budget::Budget;
use crate::canonical::Canonical;
use crate::openmp::Region;
use crate::openmp::launch::Launch;
use crate::openmp::stand_in::{PROMOTE, construct};
use crate::value::Value;
use crate::{calls, shim};
use devmap_work::MapType;
use inkwell::llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;

/// These calls of the run time only share out loops and add up their results.
const HARMLESS: [&str; 11] = [
    "global_thread_num",
    "for_static_",
    "dispatch_init_",
    "dispatch_next_",
    "dispatch_deinit",
    "reduce",
    "end_reduce",
    "barrier",
    "push_num_",
    "serialized_parallel",
    "end_serialized_parallel",
];

/// A region's variables may take this much of a host thread's stack, which is tuned by judgement.
const MAX_STACK_BYTES: u64 = 256 << 10;

/// Gives true if the region reaches parts of a variable that is in no map clause.
pub(super) fn check(
    region: Region,
    launch: &Launch,
    names: &[String],
    budget: &Budget,
) -> Result<bool, String> {
    let mut copy = Canonical::of_region(region.function(), budget)?;
    // SAFETY: we own the copy.
    let writes_outside_loops = unsafe { shim::devmap_openmp_join_forks(copy.function) };
    copy.simplify(PROMOTE);
    let arguments = Vec::from_iter(copy.function().parameters().zip(launch.arguments()).zip(names));
    let check_access = |pointer: Value, is_write: bool| {
        objects(pointer).into_iter().try_for_each(|object| {
            match arguments.iter().find(|it| it.0.0 == object) {
                Some(&((_, entry), name)) => refuse_if(
                    is_write && !entry.kind.contains(MapType::FROM),
                    format!("it may write to {}, which is not copied back", quoted(Some(name))),
                ),
                None if object.is_variable() => refuse_if(
                    is_write || !is_constant(object, region),
                    format!(
                        "it uses the variable {}, of which the device has its own",
                        quoted(Some(&source_name(object)))
                    ),
                ),
                None => refuse_if(
                    object.opcode() != Some(LLVMAlloca)
                        && !object.is_undefined()
                        && !object.is_zero(),
                    "it follows a pointer that may lead to data on the device",
                ),
            }
        })
    };
    for instruction in copy.function().blocks().flat_map(Value::instructions) {
        let operand = |at| instruction.operand(at).expect("the IR is valid");
        match instruction.opcode() {
            Some(LLVMLoad) => check_access(operand(0), false)?,
            Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => check_access(operand(0), true)?,
            Some(LLVMStore) => {
                check_access(operand(1), true)?;
                let is_kept = objects(operand(1)).iter().any(|it| it.opcode() != Some(LLVMAlloca));
                refuse_if(is_kept && operand(0).ty().is_pointer(), ADDRESS)?;
            }
            Some(LLVMPtrToInt) => refuse_if(!instruction.users().all(is_distance), ADDRESS)?,
            Some(LLVMCall) => {
                let callee = instruction
                    .called_function()
                    .ok_or("it calls through a pointer, or has assembly")?;
                let name = callee.name();
                if name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove") {
                    check_access(operand(0), true).and(check_access(operand(1), false))?;
                } else if name.starts_with("llvm.memset") {
                    check_access(operand(0), true)?;
                } else {
                    check_call(callee)?;
                }
            }
            _ => {}
        }
    }
    refuse_if(
        stack_bytes(copy.function()) > MAX_STACK_BYTES,
        "its variables may not fit on the host's stack",
    )?;
    refuse_if(
        writes_outside_loops,
        "it writes outside its loops, so the number of threads may show",
    )?;
    // SAFETY: we own the copy, which the shim only reads.
    let carries_state = unsafe { shim::devmap_openmp_carries_state(copy.function) };
    refuse_if(
        carries_state,
        "a variable keeps its value between iterations, so the number of threads may show",
    )?;
    let is_whole = |user: Value| {
        matches!(user.opcode(), Some(LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg))
    };
    Ok(arguments.iter().any(|&((variable, entry), _)| {
        entry.kind.is_implicit_copy() && !variable.users().all(is_whole)
    }))
}

const ADDRESS: &str = "it takes an address for a value, which differs on the device";

/// An array of variable length may take any number of bytes.
fn stack_bytes(function: Value) -> u64 {
    let slots = function
        .blocks()
        .flat_map(Value::instructions)
        .filter(|it| it.opcode() == Some(LLVMAlloca));
    let bytes = |slot: Value| {
        function.layout()?.bytes(slot.pointee()?).checked_mul(slot.operand(0)?.integer()? as u64)
    };
    slots.map(|slot| bytes(slot).unwrap_or(u64::MAX)).fold(0, u64::saturating_add)
}

/// Another file's constant may be one that each side works out for itself when the program starts.
fn is_constant(copied: Value, region: Region) -> bool {
    let original = region.function().sibling_variable(&copied.name());
    original.is_some_and(|it| it.is_read_only_variable() && it.initialiser().is_some())
}

fn is_distance(value: Value) -> bool {
    value.opcode() == Some(LLVMSub) && value.operands().all(|it| it.opcode() == Some(LLVMPtrToInt))
}

fn source_name(variable: Value) -> String {
    let name = variable.demangled_name().unwrap_or(variable.name().into());
    name.trim_end_matches("_decl_tgt_ref_ptr").to_owned()
}

fn check_call(callee: Value) -> Result<(), String> {
    let name = callee.name();
    let is_harmless = match name.strip_prefix("__kmpc_") {
        Some(own) => HARMLESS.iter().any(|start| own.starts_with(start)),
        None if name.starts_with("llvm.stacksave") || name.starts_with("llvm.stackrestore") => true,
        None if callee.parameters().any(|it| it.ty().is_pointer()) => false,
        // One that takes or gives no number reads or sets the processor's state.
        None if callee.is_intrinsic() => {
            let gives_number =
                callee.result_type().is_some_and(|it| !it.is_void() && !it.is_pointer());
            gives_number && callee.parameters().next().is_some()
        }
        None => !name.starts_with("_Z") && calls::is_arithmetic(callee),
    };
    let plain = crate::demangle(&name).unwrap_or(name.to_string());
    let plain = quoted(plain.split('$').next().map(str::to_owned).as_ref());
    let call = || format!("it calls {plain}, which may do otherwise on the device");
    refuse_if(!is_harmless, construct(&name).map_or_else(call, |it| format!("it has {it}")))
}

/// Gives every value that a pointer may be derived from.
fn objects(pointer: Value) -> Vec<Value> {
    let (mut pending, mut seen, mut found) = (vec![pointer], FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        match value.opcode() {
            _ if !seen.insert(value) => {}
            Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMBitCast) => {
                pending.extend(value.operand(0))
            }
            Some(LLVMSelect) => pending.extend(value.operands().skip(1)),
            Some(LLVMPHI) => pending.extend(value.operands()),
            _ => found.push(value),
        }
    }
    found
}
