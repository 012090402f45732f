//! Runs work-items on the host. Every access is checked against its array's bounds.

use super::program::{Array, Expression, Instruction, Parameter, Program, Space};
use super::value::Value;
use crate::{Argument, Range};
use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

/// An array and an index into it.
pub type Place = (usize, usize);

pub struct Interpreter<'a> {
    program: &'a Program,
    arguments: &'a [Argument<&'a [u32]>],
    /// Global memory where it differs from the arguments.
    pub written: FxHashMap<Place, Value>,
    /// The keys of `written`, in the order of their first stores.
    pub journal: Vec<Place>,
    local: FxHashMap<Place, Value>,
    steps_left: u64,
}

pub struct WorkItem {
    next: usize,
    pub variables: Vec<Value>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Pause {
    Returned,
    AtBarrier,
    OutOfSteps,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program, arguments: &'a [Argument<&'a [u32]>], steps: u64) -> Self {
        let (written, journal, local) = Default::default();
        Self { program, arguments, written, journal, local, steps_left: steps }
    }

    pub fn work_item(&self, range: &Range, id: [u64; 3]) -> WorkItem {
        let local = range.local.unwrap_or([1; 3]);
        let (within, group) =
            ([0, 1, 2].map(|at| id[at] % local[at]), [0, 1, 2].map(|at| id[at] / local[at]));
        let ids = [id, within, group, local, range.global].into_iter().flatten();
        let mut variables: Vec<_> = ids.map(|id| Value::Integer(id as i64)).collect();
        variables.resize(self.program.variables.len(), Value::Integer(0));
        for pair in self.program.parameters.iter().zip(self.arguments) {
            if let (&Parameter::Scalar { variable }, &Argument::Scalar(word)) = pair {
                let value = self.program.variables[variable].read(&[word, 0], 0);
                variables[variable] = value.unwrap_or(Value::Integer(0));
            }
        }
        WorkItem { next: 0, variables }
    }

    /// Runs work-items that share local memory, and tells whether the steps sufficed.
    pub fn run_together(&mut self, items: &mut [WorkItem]) -> Result<bool> {
        self.local.clear();
        loop {
            let mut pause = Pause::Returned;
            for item in &mut *items {
                pause = pause.max(self.resume(item)?);
            }
            if pause != Pause::AtBarrier {
                return Ok(pause == Pause::Returned);
            }
        }
    }

    fn resume(&mut self, WorkItem { next, variables }: &mut WorkItem) -> Result<Pause> {
        while self.steps_left > 0 {
            self.steps_left -= 1;
            *next += 1;
            match &self.program.instructions[*next - 1] {
                Instruction::Set(variable, value) => {
                    let kind = self.program.variables[*variable];
                    variables[*variable] = self.evaluate(value, variables)?.convert(kind);
                }
                Instruction::Store { array, index, value, .. } => {
                    let index = self.evaluate(index, variables)?.integer() as usize;
                    self.store((*array, index), self.evaluate(value, variables)?)?;
                }
                Instruction::JumpUnless(condition, target) => {
                    if self.evaluate(condition, variables)?.integer() == 0 {
                        *next = *target;
                    }
                }
                Instruction::Jump(target) => *next = *target,
                Instruction::Barrier => return Ok(Pause::AtBarrier),
                Instruction::Return => {
                    *next -= 1;
                    return Ok(Pause::Returned);
                }
            }
        }
        Ok(Pause::OutOfSteps)
    }

    fn evaluate(&self, expression: &Expression, variables: &[Value]) -> Result<Value> {
        let of = |operand| self.evaluate(operand, variables);
        Ok(match expression {
            Expression::Constant(value) => *value,
            Expression::Variable(variable) => variables[*variable],
            Expression::Element(array, at) => self.load((*array, of(at)?.integer() as usize))?,
            Expression::Lane(lane, vector) => Value::Real(of(vector)?.lanes()[*lane].into()),
            Expression::Cast(kind, value) => of(value)?.convert(*kind),
            Expression::Function(function, value) => Value::Real(function(of(value)?.real())),
            Expression::Binary(operator, pair) => of(&pair[0])?.apply(*operator, of(&pair[1])?)?,
            Expression::Select(parts) => {
                of(&parts[if of(&parts[0])?.integer() != 0 { 1 } else { 2 }])?
            }
        })
    }

    fn load(&self, place: Place) -> Result<Value> {
        let (Array { element, space }, index) = (self.program.arrays[place.0], place.1);
        let value = match space {
            Space::Local { .. } => self.local.get(&place).copied(),
            Space::Global { argument } => (self.written.get(&place).copied())
                .or_else(|| element.read(self.arguments[argument].buffer()?, index)),
        };
        value.with_context(|| format!("{space:?} has no element {}", index as i64))
    }

    fn store(&mut self, place: Place, value: Value) -> Result<()> {
        let Array { element, space } = self.program.arrays[place.0];
        match space {
            Space::Local { length } if place.1 < length => {
                self.local.insert(place, value.convert(element));
            }
            _ => {
                self.load(place)?;
                if self.written.insert(place, value.convert(element)).is_none() {
                    self.journal.push(place);
                }
            }
        }
        Ok(())
    }
}
