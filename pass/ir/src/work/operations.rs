//! Gives the value of one operation, from the values of its inputs.

use super::arithmetic::{arithmetic, read, within_group};
use super::assumptions::SUB_GROUP_SIZE;
use super::values::{Symbolic, Values};
use crate::body::*;
use devmap_work::algebra::{Condition, Expr, Test, Variable};
use devmap_work::program::Parameter;
use devmap_work::{IdSpan, ScalarType};
use inkwell::llvm_sys::LLVMOpcode::LLVMAddrSpaceCast;

/// The buffers of a table of pointers are taken to lie this far apart for each byte of the table.
const TABLE_SPACING: i128 = 1 << 37;

impl<'a> Values<'_, 'a> {
    /// Gives the value of a node that the launch tells, whatever its inputs.
    pub(super) fn launch_value(&mut self, id: NodeId) -> Option<Symbolic<'a>> {
        let (algebra, node) = (self.algebra, &self.body.nodes[id]);
        if node.op != Op::Scalar && self.origins.is_start(self.body, id) {
            return Some(Symbolic::Integer(algebra.constant(0)));
        }
        if let Op::Compare(comparison @ (Comparison::Equal | Comparison::Unequal), _) = node.op {
            let is_null = self.null_test(id)?;
            let is_equal = comparison == Comparison::Equal;
            return Some(Symbolic::Truth(if is_equal { is_null } else { self.logic.not(is_null) }));
        }
        let &(position, ty) = self
            .launch
            .readers
            .get(&id)
            .filter(|_| !matches!(node.op, Op::ReadImage | Op::WriteImage))?;
        let is_unsigned = matches!(node.op, Op::ImageSize(_));
        Some(match ty {
            ScalarType::Integer(bits) => Symbolic::Integer(algebra.parameter(Parameter::Cast {
                position,
                bits,
                is_unsigned,
            })),
            _ => Symbolic::Ratio(
                algebra.parameter(Parameter::Numerator(position)),
                algebra.parameter(Parameter::Denominator(position)),
            ),
        })
    }

    /// A null pointer is a buffer of no bytes.
    fn null_test(&mut self, id: NodeId) -> Option<Condition> {
        let is_null = |side: NodeId| {
            let source = self.lowered.sources[side];
            // clang 22 spells a null pointer as a cast of the generic one.
            let uncast = source.operand(0).filter(|_| source.opcode() == Some(LLVMAddrSpaceCast));
            source.ty().is_pointer() && uncast.unwrap_or(source).is_zero()
        };
        let &[a, b] = self.body.inputs(id) else { return None };
        let pointer = if is_null(b) { a } else { Some(b).filter(|_| is_null(a))? };
        let root = self.origins.addresses.get(&pointer)?.0;
        let position = self.launch.buffer(root).filter(|it| it.declared_bytes.is_none())?.position;
        let bytes = Parameter::Cast { position, bits: 64, is_unsigned: true };
        Some(self.logic.test(Test::Zero(self.algebra.parameter(bytes))))
    }

    /// Gives the value of a node that is no phi, or `None` where only the data tells.
    pub(super) fn operation(
        &mut self,
        id: NodeId,
        inputs: &[Symbolic<'a>],
    ) -> Option<Symbolic<'a>> {
        let (algebra, node) = (self.algebra, &self.body.nodes[id]);
        let inputs = &self.read_inputs(id, inputs)[..];
        let mut pointers = self
            .body
            .inputs(id)
            .iter()
            .map(|&input| &self.origins.roots[input])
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
            (Op::Load(_), &[Symbolic::Integer(entry), ..]) if self.loads_from_table(id) => {
                Some(entry * TABLE_SPACING).filter(|entry| !entry.has_unknown())?
            }
            (Op::Load(_), _)
                if self.origins.roots[id].iter().all(|it| !self.origins.is_table_entry(*it)) =>
            {
                return self.stored_offset(id);
            }
            (Op::Literal | Op::Float(_) | Op::FloatCompare, _)
            | (Op::Copy(Cast::IntegerToFloat(_) | Cast::FloatToInteger | Cast::Float), _) => {
                return self.float(id, inputs);
            }
            _ if mixes_buffers => return None,
            (Op::Compare(comparison, sign), &[a, b]) => {
                let bits = self.body.nodes[self.body.inputs(id)[0]].bits;
                let [a, b] = [a, b].map(|side| self.integer(side));
                let holds = self.compare(comparison, sign, bits, a, b);
                for test in self.logic.tests(holds).into_iter().filter(Test::is_on_data) {
                    self.comparisons.entry(test).or_insert(id);
                }
                return Some(Symbolic::Truth(holds));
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
                within_group(arithmetic(op, node.bits, &inputs)?)
            }
        }))
    }

    fn loads_from_table(&self, load: NodeId) -> bool {
        let [table] = self.origins.roots[self.body.inputs(load)[0]][..] else { return false };
        let entries = self.origins.tables.get(&table);
        entries.is_some_and(|&root| self.origins.roots[load] == [root])
            && self.body.nodes[table].op != Op::Memory(Space::Private)
    }

    /// Gives the offset that all the pointers in a private table have in their buffers.
    fn stored_offset(&self, load: NodeId) -> Option<Symbolic<'a>> {
        let [table] = self.origins.roots[*self.body.inputs(load).first()?][..] else { return None };
        let stores =
            self.origins.stored.get(&table).filter(|_| !self.origins.roots[load].is_empty())?;
        let mut offsets =
            stores.iter().map(|&it| Some(self.origins.addresses.get(&self.body.inputs(it)[1])?.1));
        let first = offsets.next()??;
        offsets
            .all(|it| it == Some(first))
            .then(|| Symbolic::Integer(self.algebra.constant(first.into())))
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
        let offset = match self.follows_offset {
            true => algebra.parameter(Parameter::Offset(at)),
            false => algebra.constant(0),
        };
        match kind {
            Id::Global => algebra.variable(Variable::global_id(at)) + offset,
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
            Id::GlobalOffset => offset,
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
}
