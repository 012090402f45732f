//! Finds where an operation reads an integer as a number of its type.
//!
//! Sums and products give the right low bits whatever overflows. Only a comparison, an extension, a
//! division and their like show whether a value fits its type.

use super::values::{Symbolic, Values};
use crate::body::*;
use devmap_work::MAX_SIZE;
use devmap_work::algebra::{Expr, Kind, Variables};
use devmap_work::program::Parameter;

impl<'a> Values<'_, 'a> {
    /// Casts the arguments among a node's inputs as the node reads them, and notes what must fit.
    pub(super) fn read_inputs(&mut self, id: NodeId, inputs: &[Symbolic<'a>]) -> Vec<Symbolic<'a>> {
        let (body, mut inputs) = (self.body, inputs.to_vec());
        let (node, Some(&first)) = (&body.nodes[id], body.inputs(id).first()) else {
            return inputs;
        };
        let bits = body.nodes[first].bits;
        if !self.origins.roots[first].is_empty() || bits == 1 {
            return inputs;
        }
        let (sign, count) = match (node.op, &mut inputs[..]) {
            (
                Op::Compare(Comparison::Equal | Comparison::Unequal, _),
                [Symbolic::Integer(a), Symbolic::Integer(b)],
            ) => {
                self.note_reading(id, *a - *b, 1 << bits);
                return inputs;
            }
            (Op::Copy(Cast::Truncate), [Symbolic::Integer(value)]) => {
                *value = low_word(*value);
                return inputs;
            }
            (Op::Integer(Integer::And), [Symbolic::Integer(value), Symbolic::Integer(mask)]) => {
                let mask = mask.as_constant().filter(|&mask| mask > 0);
                if mask.is_some_and(|mask| mask < 1 << 32) {
                    *value = low_word(*value);
                }
                let end = mask.map(|mask| 2 << mask.ilog2()).filter(|&end| end >= 1 << 30);
                self.note_reading(id, *value, end.unwrap_or(i128::MAX).min(MAX_SIZE.into()));
                return inputs;
            }
            (
                Op::Compare(_, sign)
                | Op::Integer(Integer::Divide(sign) | Integer::Remainder(sign)),
                _,
            )
            | (Op::Merge(Merge::Minimum(sign) | Merge::Maximum(sign) | Merge::Clamp(sign)), _) => {
                (sign, 3)
            }
            (Op::Integer(Integer::ShiftRight(sign)) | Op::Copy(Cast::IntegerToFloat(sign)), _) => {
                (sign, 1)
            }
            (Op::ZeroExtend(_) | Op::Integer(Integer::SaturatingSubtract), _) => {
                (Sign::Unsigned, 2)
            }
            (Op::Integer(Integer::Absolute), _) => (Sign::Signed, 1),
            (Op::Copy(Cast::SameValue), _) if node.bits > bits => (Sign::Signed, 1),
            _ => return inputs,
        };
        let limit: i128 = 1 << (bits - u8::from(sign == Sign::Signed));
        // A double loses the low bits of greater numbers, which only a remainder shows.
        let is_remainder = matches!(node.op, Op::Integer(Integer::Remainder(_)));
        for input in inputs.iter_mut().take(count) {
            if let Symbolic::Integer(value) = input {
                *value = if sign == Sign::Signed { as_signed(*value, bits) } else { *value };
                self.note_reading(
                    id,
                    *value,
                    if is_remainder { limit.min(MAX_SIZE.into()) } else { limit },
                );
            }
        }
        if let (
            Op::Integer(op @ (Integer::Divide(_) | Integer::Remainder(_))),
            [_, Symbolic::Integer(by)],
        ) = (node.op, &mut inputs[..])
            && by.range().least < 1.0
            && by.as_constant().is_none()
        {
            // A quotient and its remainder must keep one divisor, or their sum has no closed form.
            if op == Integer::Remainder(Sign::Signed)
                && self.controls[id]
                && !self.quotient_divisors.contains(&body.inputs(id)[1])
            {
                *by = by.greater(-*by).greater(self.algebra.constant(1));
            } else if self.controls[id] {
                self.divisors.push((id, *by));
            }
        }
        inputs
    }

    fn note_reading(&mut self, id: NodeId, value: Expr<'a>, limit: i128) {
        let range = value.range();
        let is_declared = match value.kind() {
            Kind::Parameter(Parameter::Argument { position, bits, is_unsigned }) => {
                self.signature.is_signed[position as usize] && limit >= 1 << (bits - 1)
                    || is_unsigned && limit >= 1 << bits
            }
            Kind::Parameter(Parameter::Cast { bits, is_unsigned, .. }) => {
                limit >= 1 << (bits - u8::from(!is_unsigned))
            }
            _ => false,
        };
        let fits = is_declared || -range.least <= limit as f64 && range.most < limit as f64;
        if self.controls[id]
            && !fits
            && !value.has_unknown()
            && !value.depends_on(Variables::TEMPORARIES)
        {
            self.readings.push((id, value, limit));
        }
    }
}

/// A 64-bit argument's low word is taken from the launch, before a double has rounded it.
fn low_word(value: Expr) -> Expr {
    match value.kind() {
        Kind::Parameter(
            Parameter::Argument { position, bits: 64, is_unsigned }
            | Parameter::Cast { position, bits: 64, is_unsigned },
        ) => value.algebra().parameter(Parameter::Cast { position, bits: 32, is_unsigned }),
        _ => value,
    }
}

fn as_signed(value: Expr, width: u8) -> Expr {
    match value.kind() {
        Kind::Parameter(
            Parameter::Argument { position, bits, is_unsigned: true }
            | Parameter::Cast { position, bits, is_unsigned: true },
        ) if bits == width => {
            value.algebra().parameter(Parameter::Cast { position, bits, is_unsigned: false })
        }
        _ => value,
    }
}
