//! Follows the floats that the launch fixes, such as `ceil((float)n / 16)`, as if floats were exact.

use super::arithmetic::{read, truncated};
use super::values::Symbolic::{self, Ratio};
use super::values::Values;
use crate::body::*;
use devmap_work::Scalar;
use devmap_work::algebra::{Condition, Expr, Kind, Test};
use devmap_work::program::Parameter;
use inkwell::llvm_sys::LLVMRealPredicate::*;

/// A constant is followed if neither part of its fraction is greater, so that products of a few
/// stay within the algebra's coefficients.
const MAX_FRACTION: f64 = (1u64 << 56) as f64;

impl<'a> Values<'_, 'a> {
    pub(super) fn float(&mut self, id: NodeId, inputs: &[Symbolic<'a>]) -> Option<Symbolic<'a>> {
        let one = self.algebra.constant(1);
        Some(match (self.body.nodes[id].op, inputs) {
            (Op::Literal, _) => {
                let (above, below) = Scalar::fraction(self.lowered.sources[id].float()?);
                let is_short = above.abs().max(below) <= MAX_FRACTION
                    && (above != 0.0 || self.lowered.sources[id].float() == Some(0.0));
                Ratio(
                    is_short.then(|| self.algebra.constant(above as i128))?.over(below as i128),
                    one,
                )
            }
            (Op::Copy(Cast::IntegerToFloat(sign)), &[Symbolic::Integer(value)]) => {
                Ratio(read(value, sign, self.body.nodes[self.body.inputs(id)[0]].bits), one)
            }
            (Op::Copy(Cast::Float), &[same @ Ratio(..)]) => same,
            (Op::Copy(Cast::FloatToInteger), &[Ratio(a, b)]) => Symbolic::Integer(truncated(a, b)),
            (Op::Float(Float::Add), &[Ratio(a, b), Ratio(c, d)]) => sum((a, b), (c, d)),
            (Op::Float(Float::Subtract), &[Ratio(a, b), Ratio(c, d)]) => sum((a, b), (-c, d)),
            (Op::Float(Float::Multiply), &[Ratio(a, b), Ratio(c, d)]) => Ratio(a * c, b * d),
            (Op::Float(Float::Divide), &[Ratio(a, b), Ratio(c, d)]) if !c.looks_negative() => {
                if self.controls[id] {
                    self.divisors.push((id, c));
                }
                Ratio(a * d, b * c)
            }
            (Op::Float(Float::Simple(function)), &[Ratio(a, b)]) => match function.name {
                "floor" => Ratio(a.quotient(b), one),
                "ceil" => Ratio(-(-a).quotient(b), one),
                _ => return None,
            },
            (Op::FloatCompare, &[Ratio(a, b), Ratio(c, d)]) => {
                let Ratio(gap, _) = sum((a, b), (-c, d)) else { return None };
                let is_plain = [a, c].into_iter().all(is_as_given)
                    && b.factors().chain(d.factors()).all(is_denominator);
                Symbolic::Truth(self.compare_floats(id, gap, is_plain)?)
            }
            _ => return None,
        })
    }

    /// Rounding decides whether two computed floats are equal, so that is followed only for
    /// `is_plain` ones. A curved boundary would have no closed form.
    fn compare_floats(&mut self, id: NodeId, gap: Expr<'a>, is_plain: bool) -> Option<Condition> {
        let varying =
            |factors: &[Expr]| factors.iter().filter(|it| !it.variables().is_empty()).count();
        if gap.has_unknown() || gap.terms().iter().any(|term| varying(term.factors) > 1) {
            return None;
        }
        let (test, holds) = match self.lowered.sources[id].float_predicate()? {
            LLVMRealOEQ | LLVMRealUEQ if is_plain => (Test::Zero(gap * gap.divisor()), true),
            LLVMRealONE | LLVMRealUNE if is_plain => (Test::Zero(gap * gap.divisor()), false),
            LLVMRealOGE | LLVMRealUGE => (Test::NotNegative(gap), true),
            LLVMRealOLT | LLVMRealULT => (Test::NotNegative(gap), false),
            LLVMRealOLE | LLVMRealULE => (Test::NotNegative(-gap), true),
            LLVMRealOGT | LLVMRealUGT => (Test::NotNegative(-gap), false),
            _ => return None,
        };
        let asked = self.logic.test(test.with_value(test.value() * test.value().divisor()));
        Some(if holds { asked } else { self.logic.not(asked) })
    }

    /// Solves a float that a loop moves by the same step each time, as a time step does.
    pub(super) fn float_counter(
        &mut self,
        phi: NodeId,
        first: Symbolic<'a>,
    ) -> Option<Symbolic<'a>> {
        let (body, home) = (self.body, self.body.nodes[phi].in_loop);
        let (Ratio(a, b), &[_, next]) = (first, body.inputs(phi)) else { return None };
        let (step, sign) = match (body.nodes[next].op, body.inputs(next)) {
            (Op::Float(Float::Add), &[own, step] | &[step, own]) if own == phi => (step, 1),
            (Op::Float(Float::Subtract), &[own, step]) if own == phi => (step, -1),
            _ => return None,
        };
        let is_outside = !body.contains(home, body.nodes[step].in_loop);
        self.known[step].filter(|_| is_outside)?;
        let Ratio(c, d) = self.operand(step, home) else { return None };
        Some(sum((a, b), (c * self.algebra.variable(self.counter(home)) * sign, d)))
    }
}

fn sum<'a>((a, b): (Expr<'a>, Expr<'a>), (c, d): (Expr<'a>, Expr<'a>)) -> Symbolic<'a> {
    if b == d { Ratio(a + c, b) } else { Ratio(a * d + c * b, b * d) }
}

/// True for a constant, or for an argument that nothing was done to.
fn is_as_given(numerator: Expr) -> bool {
    numerator.factors().next().is_none() || matches!(numerator.kind(), Kind::Parameter(_))
}

fn is_denominator(factor: Expr) -> bool {
    matches!(factor.kind(), Kind::Parameter(Parameter::Denominator(_)))
}
