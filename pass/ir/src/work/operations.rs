//! Gives the value of one operation, from the values of its inputs.

use super::arithmetic::{arithmetic, read, truncated};
use super::assumptions::SUB_GROUP_SIZE;
use super::values::{Symbolic, Values};
use crate::body::*;
use devmap_work::IdSpan;
use devmap_work::algebra::{Condition, Expr, Test, Variable};
use devmap_work::program::Parameter;

/// A float constant is followed if it is a multiple of one over this, which is tuned by judgement.
const FLOAT_DENOMINATOR: i128 = 1 << 10;

impl<'a> Values<'_, 'a> {
    /// Gives the value of a node that is no phi, or `None` where only the data tells.
    pub(super) fn operation(
        &mut self,
        id: NodeId,
        inputs: &[Symbolic<'a>],
    ) -> Option<Symbolic<'a>> {
        let (algebra, node) = (self.algebra, &self.body.nodes[id]);
        let mut pointers = self
            .body
            .inputs(id)
            .iter()
            .map(|&input| &self.roots[input])
            .filter(|roots| !roots.is_empty());
        let mixes_buffers =
            pointers.next().is_some_and(|first| pointers.any(|other| other != first));
        Some(Symbolic::Integer(match (node.op, inputs) {
            _ if node.lanes > 1 && !matches!(node.op, Op::Offset(_)) => return None,
            (Op::Constant(value), _) => algebra.constant(value.into()),
            (Op::Scalar, _) => algebra.parameter((*self.signature.integers.get(id.index())?)?),
            (Op::Buffer(_) | Op::Memory(_), _) => algebra.constant(0),
            (Op::Id(kind, Some(dimension)), _) => self.id(kind, dimension.into()),
            (Op::Id(kind, None), []) => self.id(kind, 0),
            (Op::Id(kind, None), &[dimension]) => {
                let dimension = self.integer(dimension).as_constant()?;
                self.id(kind, dimension)
            }
            (Op::Select, &[asked, a, b]) => {
                let asked = self.truth(asked);
                return self.choose(id, asked, a, b);
            }
            (Op::Literal | Op::Float(_), _)
            | (Op::Copy(Cast::IntegerToFloat(_) | Cast::FloatToInteger | Cast::Float), _) => {
                return self.float(id, inputs);
            }
            _ if mixes_buffers => return None,
            (Op::Compare(comparison, sign), &[a, b]) => {
                let bits = self.body.nodes[self.body.inputs(id)[0]].bits;
                let [a, b] = [a, b].map(|side| self.integer(side));
                return Some(Symbolic::Truth(self.compare(comparison, sign, bits, a, b)));
            }
            (Op::Integer(op @ (Integer::And | Integer::Or | Integer::Xor)), &[a, b])
                if node.bits == 1 =>
            {
                let [a, b] = [a, b].map(|side| self.truth(side));
                let (if_true, if_false) = match op {
                    Integer::And => (b, Condition::FALSE),
                    Integer::Or => (Condition::TRUE, b),
                    _ => (self.logic.not(b), b),
                };
                return Some(Symbolic::Truth(self.logic.choose(a, if_true, if_false)));
            }
            (Op::Copy(Cast::SameValue), &[same @ Symbolic::Truth(_)]) if node.bits > 1 => {
                -self.integer(same)
            }
            (Op::Copy(Cast::SameValue), &[same, ..]) => return Some(same),
            (op, _) => {
                let inputs: Vec<Expr> = inputs.iter().map(|&input| self.integer(input)).collect();
                arithmetic(op, node.bits, &inputs)?
            }
        }))
    }

    fn id(&mut self, kind: Id, dimension: i128) -> Expr<'a> {
        let algebra = self.algebra;
        let Ok(at @ 0..3) = u8::try_from(dimension) else {
            return algebra
                .constant(matches!(kind, Id::GlobalSize | Id::LocalSize | Id::Groups).into());
        };
        let linear = |id: fn(u8) -> Variable, size: fn(u8) -> Parameter| {
            let outer_first = [2, 1, 0].into_iter();
            outer_first.fold(algebra.constant(0), |outer, at| {
                outer * algebra.parameter(size(at)) + algebra.variable(id(at))
            })
        };
        self.dimensions = self.dimensions.max(at + 1);
        let span = match kind {
            Id::Global | Id::Group | Id::GlobalLinear => IdSpan::Launch,
            Id::Local | Id::LocalLinear | Id::Lane(_) | Id::SubGroup => IdSpan::Group,
            _ => IdSpan::None,
        };
        self.id_spans[usize::from(at)] = self.id_spans[usize::from(at)].max(span);
        let items = || algebra.product((0..3).map(|at| algebra.parameter(Parameter::Local(at))));
        let is_warp = matches!(kind, Id::Lane(Width::Warp) | Id::SubGroupSize(Width::Warp));
        let fixed = self.body.sub_group_size.filter(|_| !is_warp);
        let width = algebra.constant(fixed.map_or(SUB_GROUP_SIZE, i128::from));
        match kind {
            Id::Global => algebra.variable(Variable::global_id(at)),
            Id::Local => algebra.variable(Variable::local_id(at)),
            Id::Group => algebra.variable(Variable::group_id(at)),
            Id::GlobalSize => algebra.parameter(Parameter::Global(at)),
            Id::LocalSize => algebra.parameter(Parameter::Local(at)),
            Id::Groups => algebra.parameter(Parameter::Groups(at)),
            Id::GlobalLinear => linear(Variable::global_id, Parameter::Global),
            Id::LocalLinear => linear(Variable::local_id, Parameter::Local),
            Id::Lane(_) => linear(Variable::local_id, Parameter::Local).modulo(width),
            Id::SubGroup => linear(Variable::local_id, Parameter::Local).quotient(width),
            Id::SubGroupSize(_) => width,
            Id::SubGroups => (items() + width - 1).quotient(width),
            Id::LocalItems => items(),
            Id::GlobalOffset => algebra.constant(0),
        }
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        sign: Sign,
        bits: u8,
        a: Expr<'a>,
        b: Expr<'a>,
    ) -> Condition {
        // A constant that looks negative may be a large unsigned one, as 3,000,000,000 does.
        let is_large =
            b.as_constant().is_some_and(|value| value < -(1 << 16) || value < 0 && bits < 32);
        let is_equation = matches!(comparison, Comparison::Equal | Comparison::Unequal);
        let sign =
            if is_equation && is_large && a.range().least >= 0.0 { Sign::Unsigned } else { sign };
        let difference = read(a, sign, bits) - read(b, sign, bits);
        match comparison {
            Comparison::Equal => self.logic.test(Test::Zero(difference)),
            Comparison::Unequal => self.truth(Symbolic::Integer(difference)),
            Comparison::Less => self.not_negative(-difference - 1),
            Comparison::AtMost => self.not_negative(-difference),
            Comparison::Greater => self.not_negative(difference - 1),
            Comparison::AtLeast => self.not_negative(difference),
        }
    }

    /// In `k < min(n, length[i])`, the bound that the launch tells is a test of its own.
    fn not_negative(&mut self, value: Expr<'a>) -> Condition {
        let Some((needs_both, cases)) = value.extreme_cases(Expr::has_unknown) else {
            return self.logic.not_negative(value);
        };
        let [a, b] = cases.map(|case| self.logic.not_negative(case));
        if needs_both { self.logic.and(a, b) } else { self.logic.or(a, b) }
    }

    /// Follows such bounds as `ceil((float)n / 16)`, as if floats were exact.
    fn float(&mut self, id: NodeId, inputs: &[Symbolic<'a>]) -> Option<Symbolic<'a>> {
        use Symbolic::Ratio;
        let one = self.algebra.constant(1);
        Some(match (self.body.nodes[id].op, inputs) {
            (Op::Literal, _) => {
                let scaled = self.lowered.sources[id].float()? * FLOAT_DENOMINATOR as f64;
                let whole =
                    (scaled.fract() == 0.0 && scaled.abs() < 1e15).then_some(scaled as i128)?;
                Ratio(self.algebra.constant(whole).over(FLOAT_DENOMINATOR), one)
            }
            (Op::Copy(Cast::IntegerToFloat(sign)), &[Symbolic::Integer(value)]) => {
                Ratio(read(value, sign, self.body.nodes[self.body.inputs(id)[0]].bits), one)
            }
            (Op::Copy(Cast::Float), &[same @ Ratio(..)]) => same,
            (Op::Copy(Cast::FloatToInteger), &[Ratio(a, b)]) => Symbolic::Integer(truncated(a, b)),
            (Op::Float(Float::Add), &[Ratio(a, b), Ratio(c, d)]) => Ratio(a * d + c * b, b * d),
            (Op::Float(Float::Subtract), &[Ratio(a, b), Ratio(c, d)]) => {
                Ratio(a * d - c * b, b * d)
            }
            (Op::Float(Float::Multiply), &[Ratio(a, b), Ratio(c, d)]) => Ratio(a * c, b * d),
            (Op::Float(Float::Divide), &[Ratio(a, b), Ratio(c, d)]) if !c.looks_negative() => {
                Ratio(a * d, b * c)
            }
            (Op::Float(Float::Simple(function)), &[Ratio(a, b)]) => match function.name {
                "floor" => Ratio(a.quotient(b), one),
                "ceil" => Ratio(-(-a).quotient(b), one),
                _ => return None,
            },
            _ => return None,
        })
    }
}
