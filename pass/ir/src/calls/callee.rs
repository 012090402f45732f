//! Turns a row of the table into an operation, by the types that the callee takes and gives.

use super::table::{self, Entry, Meaning, Rewrite};
use crate::body::mangling::{self, Operand};
use crate::body::*;
use crate::shim;
use crate::value::{Type, Value, text};

/// NVIDIA's matrix instructions spread their work over a warp.
pub(super) const WARP_LANES: u32 = 32;

pub(super) enum Action {
    Keep(KnownCall),
    Replace(Rewrite),
}

/// Gives `None` for a function whose work is not known.
pub(super) fn action(callee: Value) -> Option<Action> {
    let (symbol, layout, result) = (callee.name(), callee.layout()?, callee.result_type()?);
    let entry = table::look_up(&symbol)?;
    let declared = mangling::first_operand(mangling::split(&symbol).1);
    let (mut shape, mut has_scope) = (None, false);
    let op = match entry.meaning {
        Meaning::Rewritten(rewrite) => return Some(Action::Replace(rewrite)),
        Meaning::Is(Op::GroupCopy(_)) => Op::GroupCopy(declared?.stored_bytes()),
        Meaning::Scoped(op) => {
            has_scope = true;
            op
        }
        Meaning::Conversion => match conversion(&symbol, declared, result) {
            Cast::Truncate => return Some(Action::Replace(Rewrite::Resize)),
            cast => Op::Copy(cast),
        },
        // A flag is a word, although its test gives one bit.
        Meaning::Atomic => Op::Atomic(Some(layout.bytes(result)).filter(|&it| it > 1).unwrap_or(4)),
        Meaning::Matrix => matrix(&symbol, result.lanes().unwrap_or(1))?,
        Meaning::Horizontal(..) => {
            let vector = operand(callee, callee.parameters().last()?.ty());
            shape = Some(vector);
            operation(entry, vector)?
        }
        _ => {
            let first = callee.parameters().next().map_or(result, Value::ty);
            let op = operation(entry, declared.unwrap_or_else(|| operand(callee, first)))?;
            let takes_pointer = |it: Value| it.ty().is_pointer() && !it.is_passed_by_value();
            // No built-in of this kind takes a pointer, so the name is the user's own.
            if is_arithmetic(op) && callee.parameters().any(takes_pointer) {
                return None;
            }
            shape = declared.filter(|_| is_lane_by_lane(op));
            op
        }
    };
    Some(Action::Keep(KnownCall { op, shape, has_scope }))
}

/// Gives the operation of a row that depends at most on its first operand's type.
pub(super) fn operation(entry: Entry, first: Operand) -> Option<Op> {
    let function = Function { name: entry.word, lanes: first.lanes };
    let op = match (entry.meaning, first.sign) {
        (Meaning::Is(op), _) => op,
        (Meaning::Typed(op, _) | Meaning::Horizontal(op, _), Some(_)) => op,
        (Meaning::Typed(_, op) | Meaning::Horizontal(_, op), None) => op,
        (Meaning::Simple, Some(_)) => Op::Integer(Integer::Other),
        (Meaning::Simple, None) => Op::Float(Float::Simple(function)),
        (Meaning::Special, _) => Op::Float(Float::Special(function)),
        _ => return None,
    };
    let is_unsigned = entry.is_unsigned || first.sign == Some(Sign::Unsigned);
    let sign = if is_unsigned { Sign::Unsigned } else { Sign::Signed };
    Some(match op {
        Op::Float(Float::Special(function)) if entry.is_fast => Op::Float(Float::Fast(function)),
        Op::Float(Float::Divide) if entry.is_fast => Op::Float(Float::FastDivide),
        Op::Merge(Merge::Minimum(_)) => Op::Merge(Merge::Minimum(sign)),
        Op::Merge(Merge::Maximum(_)) => Op::Merge(Merge::Maximum(sign)),
        Op::Merge(Merge::Clamp(_)) => Op::Merge(Merge::Clamp(sign)),
        Op::Integer(Integer::Divide(_)) => Op::Integer(Integer::Divide(sign)),
        Op::Integer(Integer::Absolute) if is_unsigned => Op::Copy(Cast::SameValue),
        op => op,
    })
}

/// Describes an IR type of the function's module. An integer counts as signed.
pub(super) fn operand(function: Value, ty: Type) -> Operand {
    let bytes = function.layout().map_or(0, |layout| layout.bytes(ty.scalar()));
    let sign = (!ty.scalar().is_float()).then_some(Sign::Signed);
    Operand { lanes: ty.lanes().unwrap_or(1), bytes, sign }
}

pub(super) fn is_arithmetic(op: Op) -> bool {
    matches!(op, Op::Float(_) | Op::Integer(_) | Op::Merge(_) | Op::Compare(..) | Op::FloatCompare)
}

fn is_lane_by_lane(op: Op) -> bool {
    match op {
        // The first three give a scalar, and the others may take one first.
        Op::Float(Float::Simple(function) | Float::Special(function) | Float::Fast(function)) => {
            !["dot", "length", "distance", "step", "smoothstep"].contains(&function.name)
        }
        _ => is_arithmetic(op) || matches!(op, Op::Exchange(..)),
    }
}

/// A conversion that saturates or rounds in its own way is not followed.
fn conversion(symbol: &str, from: Option<Operand>, result: Type) -> Cast {
    let is_plain = !["_sat", "SatC", "_rt"].iter().any(|mark| symbol.contains(mark));
    let is_integer = result.integer_bits().is_some();
    match from.filter(|from| from.lanes == 1 && is_plain).map(|from| from.sign) {
        Some(Some(sign)) if result.is_float() => Cast::IntegerToFloat(sign),
        Some(Some(_)) if is_integer => Cast::Truncate,
        Some(None) if is_integer => Cast::FloatToInteger,
        Some(None) => Cast::Float,
        _ => Cast::Other,
    }
}

/// Finds the sizes m, n and k in a name, as `m16n8k16` or `16x16x4f32`, and what follows them.
pub(super) fn matrix_shape(name: &str) -> Option<([u32; 3], &str)> {
    fn number(text: &str) -> Option<(u32, &str)> {
        let end = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
        Some((text[..end].parse::<u8>().ok()?.into(), &text[end..]))
    }
    name.match_indices('.').find_map(|(at, _)| {
        let (m, rest) = number(name[at + 1..].trim_start_matches('m'))?;
        let (n, rest) = number(rest.strip_prefix(['n', 'x'])?)?;
        let (k, rest) = number(rest.strip_prefix(['k', 'x'])?)?;
        Some(([m, n, k], rest.trim_start_matches('.')))
    })
}

/// Gives one lane's share of a matrix product, of whose results it holds `results`.
pub(super) fn matrix(name: &str, results: u32) -> Option<Op> {
    let ([m, n, k], types) = matrix_shape(name)?;
    let is_amd = name.starts_with("llvm.amdgcn.");
    let precision = match () {
        _ if types.split('.').any(|it| it == "f64") => Precision::Double,
        _ if is_amd && types.starts_with("f32") => Precision::Single,
        _ => Precision::Half,
    };
    let results = match (m, n, k, precision) {
        // Half of these registers stay unused in a wave of 32.
        _ if is_amd && name.contains("wmma.") => results.min(m * n / WARP_LANES),
        _ if is_amd => results,
        // Volta's smallest shape makes four products at once.
        (8, 8, 4, Precision::Half) => 4 * m * n / WARP_LANES,
        _ => m * n / WARP_LANES,
    };
    Some(Op::Matrix(precision, results.saturating_mul(2 * k)))
}

/// This is what LLVM and the table say of an intrinsic, for a test to compare.
#[doc(hidden)]
pub struct Intrinsic {
    pub name: String,
    /// LLVM says that it may read or write memory that a kernel can reach.
    pub touches_memory: bool,
    pub is_known: bool,
    /// The table knows it, and gives it no access and no other effect.
    pub is_pure: bool,
}

#[doc(hidden)]
pub fn intrinsics() -> Vec<Intrinsic> {
    use Rewrite::*;
    let describe = |id| {
        let (mut length, mut touches_memory) = (0, false);
        // SAFETY: the shim checks the id, and gives null or a name that LLVM keeps for ever.
        let name =
            unsafe { text(shim::devmap_intrinsic(id, &mut length, &mut touches_memory), length) };
        let meaning = table::look_up(&name).map(|entry| entry.meaning);
        let is_pure = meaning.is_some_and(|meaning| match meaning {
            Meaning::Is(op) | Meaning::Scoped(op) => !op.has_effect() && op != Op::ReadImage,
            Meaning::Rewritten(rewrite) => {
                matches!(rewrite, Identity | Results(_) | WithOverflow(_) | ImageSizes | LanesBelow)
            }
            other => other != Meaning::Atomic,
        });
        let is_known = meaning.is_some();
        (length > 0).then(|| Intrinsic { name: name.into(), touches_memory, is_known, is_pure })
    };
    (1..).map_while(describe).collect()
}
