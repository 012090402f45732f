//! Spells LLVM's integer operations in the algebra's terms.

use crate::body::{Cast, Integer, Merge, Op, Sign};
use devmap_work::algebra::{Expr, Facts, Kind, Variable, Variables};
use devmap_work::program::{Function, Parameter};

/// Gives `None` for an operation that is not on integers, or that means to overflow.
pub(super) fn arithmetic<'a>(op: Op, bits: u8, inputs: &[Expr<'a>]) -> Option<Expr<'a>> {
    Some(match (op, inputs) {
        (Op::Offset(scale), &[base, index]) => base + index * i128::from(scale),
        (Op::ZeroExtend(from), &[value]) => value.unsigned(from),
        (Op::Copy(Cast::Truncate), &[value]) if bits >= 32 => value,
        (Op::Copy(Cast::Truncate), &[value]) => wrapped(value, bits),
        (Op::Merge(Merge::Minimum(sign)), &[a, b]) => {
            read(a, sign, bits).lesser(read(b, sign, bits))
        }
        (Op::Merge(Merge::Maximum(sign)), &[a, b]) => {
            read(a, sign, bits).greater(read(b, sign, bits))
        }
        (Op::Merge(Merge::Clamp(sign)), &[value, least, most]) => {
            read(value, sign, bits).greater(read(least, sign, bits)).lesser(read(most, sign, bits))
        }
        (Op::Integer(Integer::Absolute), &[value, ..]) => value.greater(-value),
        (Op::Integer(Integer::MultiplyAdd), &[a, b, c]) => a * b + c,
        (Op::Integer(op), &[a, b]) => binary(op, bits, a, b)?,
        _ => return None,
    })
}

pub(super) fn read(value: Expr, sign: Sign, bits: u8) -> Expr {
    if sign == Sign::Unsigned { value.unsigned(bits) } else { value }
}

/// Undoes the divisions that only take a linear id apart again, where the work-group is fixed.
pub(super) fn within_group(value: Expr) -> Expr {
    let algebra = value.algebra();
    let size = |at| algebra.parameter(Parameter::Local(at));
    if !value.depends_on(Variables::LOCAL_IDS) || size(0).as_constant().is_none() {
        return value;
    }
    let limit = |at| size(at) - algebra.variable(Variable::local_id(at)) - 1;
    let facts = Facts::from_iter((0..3).map(limit));
    value.rewrite(&|part| part.depends_on(Variables::LOCAL_IDS), &mut |part| {
        let Kind::Apply(function @ (Function::Quotient | Function::Modulo), &[a, b]) = part.kind()
        else {
            return None;
        };
        let is_less = facts.prove(a) && facts.prove(b - a - 1);
        is_less.then(|| if function == Function::Modulo { a } else { algebra.constant(0) })
    })
}

/// Gives `a / b` as C rounds it, towards zero.
pub(super) fn truncated<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    match a.as_call(Function::Select) {
        _ if b.range().most < 0.0 => -truncated(a, -b),
        _ if a.range().most <= 0.0 => -(-a).quotient(b),
        Some([asked, x, y]) if x.range().least >= 0.0 && y.range().most <= 0.0 => {
            asked.select(truncated(x, b), truncated(y, b))
        }
        _ => a.select(a.quotient(b), -(-a).quotient(b)),
    }
}

fn binary<'a>(op: Integer, bits: u8, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
    let algebra = a.algebra();
    let (x, y) = (a.unsigned(bits), b.unsigned(bits));
    // A factor that fills most of the word belongs to a hash.
    let is_hash = |factor: Expr| {
        let size = factor.as_constant().map_or(0, i128::abs);
        size >> (bits.max(32) - 8) > 0 && size.count_ones() > 2
    };
    Some(match op {
        Integer::Add | Integer::DisjointOr => a + b,
        Integer::Subtract => a - b,
        Integer::SaturatingSubtract => (x - y).greater(algebra.constant(0)),
        Integer::Multiply if is_hash(a) || is_hash(b) => return None,
        Integer::Multiply => a * b,
        Integer::ShiftLeft => a * b.power_of(2),
        Integer::ShiftRight(sign) => read(a, sign, bits).quotient(b.power_of(2)),
        Integer::Divide(Sign::Unsigned) => {
            x.quotient(if b.as_constant().is_some() { y } else { b })
        }
        Integer::Remainder(Sign::Unsigned) => {
            x.modulo(if b.as_constant().is_some() { y } else { b })
        }
        Integer::Divide(Sign::Signed) => truncated(a, b),
        Integer::Remainder(Sign::Signed) => {
            let b = if b.range().most < 0.0 { -b } else { b };
            a.select(a.modulo(b), -(-a).modulo(b))
        }
        Integer::And => masked(a, b)
            .or_else(|| masked(b, a))
            .unwrap_or_else(|| Expr::apply(Function::And, &[a, b])),
        Integer::Or => match masked(a, b).or_else(|| masked(b, a)) {
            Some(shared) => a + b - shared,
            None => Expr::apply(Function::Or, &[a, b]),
        },
        Integer::Xor => match masked(a, b).or_else(|| masked(b, a)) {
            Some(shared) => a + b - shared * 2,
            None => Expr::apply(Function::Xor, &[a, b]),
        },
        Integer::MultiplyAdd | Integer::Absolute | Integer::Other => return None,
    })
}

/// Gives `value & mask`, if the mask is one run of ones.
fn masked<'a>(value: Expr<'a>, mask: Expr<'a>) -> Option<Expr<'a>> {
    let algebra = value.algebra();
    if is_power_of_two(mask + 1) {
        return Some(match (mask + 1).as_constant() {
            // Such a mask only clears a sign that is not there, or undoes a sign extension.
            Some(end) if end >= 1 << 30 => value.unsigned(end.ilog2() as u8),
            _ => value.modulo(mask + 1),
        });
    } else if is_power_of_two(-mask) {
        return Some(value.quotient(-mask) * -mask);
    } else if is_power_of_two(mask) && mask.as_constant().is_none() {
        return Some(value.quotient(mask).modulo(algebra.constant(2)) * mask);
    }
    let mask = mask.as_constant().filter(|&mask| mask > 0)?;
    let unit = 1 << mask.trailing_zeros();
    let end = Some(mask + unit).filter(|end| end.count_ones() == 1)?;
    let whole = |value: Expr<'a>| value.quotient(algebra.constant(unit));
    Some(match end >= 1 << 30 {
        true => whole(value.unsigned(end.ilog2() as u8)) * unit,
        false => whole(value).modulo(algebra.constant(end / unit)) * unit,
    })
}

fn is_power_of_two(value: Expr) -> bool {
    let [term] = value.terms() else { return false };
    let is_power = |factor: &Expr| factor.as_call::<1>(Function::Power(2)).is_some();
    term.coefficient > 0
        && term.coefficient.count_ones() == 1
        && term.factors.iter().all(is_power)
        && value.divisor() == 1
}

/// Wraps the value into a signed type of `bits` bits.
fn wrapped(value: Expr, bits: u8) -> Expr {
    let (algebra, half) = (value.algebra(), 1 << (bits - 1));
    let fits = |end: Expr| Facts::default().prove(end);
    match bits {
        1 => value.modulo(algebra.constant(2)),
        _ if fits(value + half) && fits(-value + (half - 1)) => value,
        _ => (value + half).modulo(algebra.constant(2 * half)) - half,
    }
}
