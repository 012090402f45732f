//! From expressions to a program, and back.

use super::{Function, Parameter, Program, Slot, Step};
use crate::algebra::{Algebra, Expr, Kind, Variable, Variables};
use crate::domain::SPAN_BITS;
use rustc_hash::{FxHashMap, FxHashSet};

/// Expressions that are deeper are not imported.
const MAX_DEPTH: u32 = 200;

#[derive(Default)]
pub struct Exporter<'a> {
    steps: Vec<Step>,
    parameters: Vec<Parameter>,
    slots: FxHashMap<Expr<'a>, Slot>,
    /// The steps of an earlier program have these values.
    counted: FxHashMap<Expr<'a>, Slot>,
}

impl<'a> Exporter<'a> {
    /// `value` has no unknown and no free variable.
    pub fn export(&mut self, value: Expr<'a>) -> Slot {
        if let Some(&slot) = self.slots.get(&value) {
            return slot;
        }
        let step = match value.kind() {
            _ if value.as_constant().is_none() && self.counted.contains_key(&value) => {
                Step::Parameter(Parameter::Counted(self.counted[&value]))
            }
            Kind::Parameter(parameter) => {
                self.parameters.push(parameter);
                Step::Parameter(parameter)
            }
            Kind::Polynomial(terms, divisor) => {
                let terms = terms
                    .iter()
                    .map(|term| (term.coefficient as f64, self.export_all(term.factors)));
                Step::Polynomial(terms.collect(), divisor as f64)
            }
            Kind::Apply(function, operands) => Step::Apply(function, self.export_all(operands)),
            Kind::Sum(variable, operands) => self.export_sum(variable, operands),
            Kind::Variable(_) | Kind::Unknown(..) => {
                unreachable!("a count depends on the launch alone")
            }
        };
        let slot = self.push(step);
        self.slots.insert(value, slot);
        slot
    }

    /// Tells whether the steps so far read each argument and work-group size that `value` does.
    pub fn has_values_of(&self, value: Expr<'a>) -> bool {
        let kind = |parameter: Parameter| match parameter {
            Parameter::Local(_) | Parameter::Groups(_) => Some(u32::MAX),
            _ => parameter.position(),
        };
        let is_read = |wanted| self.parameters.iter().any(|&it| kind(it) == Some(wanted));
        let new =
            value.find(&|part| !self.slots.contains_key(&part), &mut |part| match part.kind() {
                Kind::Parameter(parameter) => kind(parameter).filter(|&it| !is_read(it)),
                _ => None,
            });
        new.is_none()
    }

    pub fn finish(self) -> Result<Program, String> {
        self.steps.try_into()
    }

    /// Finishes the program, and starts another that reads its results rather than repeat them.
    pub fn finish_and_continue(self) -> Result<(Program, Self), String> {
        Ok((self.steps.try_into()?, Self { counted: self.slots, ..Self::default() }))
    }

    fn export_all(&mut self, values: &[Expr<'a>]) -> Vec<Slot> {
        values.iter().map(|&value| self.export(value)).collect()
    }

    fn export_sum(&mut self, variable: Variable, [from, count, term]: [Expr<'a>; 3]) -> Step {
        let (from, count) = (self.export(from), self.export(count));
        self.export_invariants(term, variable.into(), &mut FxHashSet::default());
        let index = self.push(Step::Sum(from));
        self.slots.retain(|known, _| !known.depends_on(variable));
        self.slots.insert(term.algebra().variable(variable), index);
        let term = self.export(term);
        self.slots.retain(|_, slot| *slot < index);
        let heights = self.steps[index.index()..].iter().map(|step| match step {
            Step::Index { height, .. } => *height,
            _ => 0,
        });
        let (height, sum) = (heights.fold(0, u8::max) + 1, Slot(self.steps.len() as u32));
        self.steps[index.index()] = Step::Index { from, count, sum, height };
        Step::Sum(term)
    }

    /// What does not change within a sum is computed before it.
    fn export_invariants(
        &mut self,
        value: Expr<'a>,
        mut bound: Variables,
        seen: &mut FxHashSet<Expr<'a>>,
    ) {
        if !value.depends_on(bound) {
            self.export(value);
        } else if seen.insert(value) {
            if let Kind::Sum(variable, _) = value.kind() {
                bound |= variable;
            }
            value
                .kind()
                .operands()
                .for_each(|operand| self.export_invariants(operand, bound, seen));
        }
    }

    fn push(&mut self, step: Step) -> Slot {
        self.steps.push(step);
        Slot(self.steps.len() as u32 - 1)
    }
}

/// An expression for each step, simplified anew for printing. Spans are taken to be positive.
pub(crate) fn import<'a>(
    algebra: &'a Algebra<'a>,
    program: &Program,
    parameter: impl Fn(Parameter) -> Expr<'a>,
) -> Option<Vec<Expr<'a>>> {
    let (mut values, mut open): (Vec<Expr>, Vec<(Variable, Slot, Slot)>) = Default::default();
    for step in program.steps() {
        let of = |slot: &Slot| values[slot.index()];
        let value = match step {
            Step::Parameter(which) => parameter(*which),
            Step::Polynomial(terms, divisor) => {
                let terms = terms
                    .iter()
                    .map(|term| (term.0 as i128, algebra.product(term.1.iter().map(of))));
                algebra.combination(terms).over(*divisor as i128)
            }
            Step::Apply(Function::Unsigned(SPAN_BITS), operands) => of(&operands[0]),
            Step::Apply(function, operands) => {
                Expr::apply(*function, &operands.iter().map(of).collect::<Vec<_>>())
            }
            Step::Index { from, count, .. } => {
                let used = open.iter().fold(Variables::NONE, |used, sum| used | sum.0);
                let variable = Variable::fresh(used, of(from).range().least < 0.0)?;
                open.push((variable, *from, *count));
                algebra.variable(variable)
            }
            Step::Sum(term) => {
                let (variable, from, count) = open.pop()?;
                of(term).sum_at_launch(variable, of(&from), of(&count))
            }
        };
        values
            .push(Some(value).filter(|value| value.depth() <= MAX_DEPTH && !algebra.has_failed())?);
    }
    Some(values)
}
