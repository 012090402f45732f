//! Adds the sizes of map clauses to a formula's steps.

use super::launch::Launch;
use super::variables::{MAX_DEPTH, Path, only_value, without_casts};
use crate::value::Value;
use devmap_work::Formula;
use devmap_work::program::{Function, Parameter, Slot, Step};
use inkwell::llvm_sys::LLVMOpcode::*;

/// A size with more steps than this counts as unknown. It is tuned by judgement.
pub(super) const MAX_SIZE_STEPS: usize = 64;

pub(super) struct Sizes<'m> {
    pub steps: Vec<Step>,
    /// The host's integers that are the region's arguments.
    variables: Vec<(Path<'m>, Parameter)>,
}

impl<'m> Sizes<'m> {
    pub(super) fn new(formula: &Formula, launch: &Launch<'m>) -> Self {
        let variable = |argument: &devmap_work::Argument| {
            let (position, bits) = (argument.position, argument.bits?);
            let path = launch.variable(position as usize)?;
            Some((path, Parameter::Argument { position, bits, is_unsigned: false }))
        };
        let variables = formula.arguments.iter().filter_map(variable).collect();
        Self { steps: formula.steps.steps().to_vec(), variables }
    }

    pub(super) fn sum(&mut self, sizes: &[Option<Value<'m>>]) -> Option<Slot> {
        let before = self.steps.len();
        let term = |size: &Option<Value<'m>>| {
            let limit = self.steps.len() + MAX_SIZE_STEPS;
            Some((1.0, vec![self.add((*size)?, MAX_DEPTH, limit)?]))
        };
        let terms: Option<Vec<_>> = sizes.iter().map(term).collect();
        match terms.filter(|terms| !terms.is_empty()) {
            Some(terms) => Some(self.push(Step::Polynomial(terms, 1.0))),
            None => {
                self.steps.truncate(before);
                None
            }
        }
    }

    fn add(&mut self, value: Value<'m>, depth: usize, limit: usize) -> Option<Slot> {
        let (value, depth) =
            (without_casts(value), depth.checked_sub(1).filter(|_| self.steps.len() < limit)?);
        let path = Path::of_load(value);
        if let Some(&(_, parameter)) = self.variables.iter().find(|it| Some(&it.0) == path.as_ref())
        {
            return Some(self.push(Step::Parameter(parameter)));
        }
        let mut operand = |at| self.add(value.operand(at)?, depth, limit);
        let terms = match value.opcode() {
            Some(LLVMAdd) => vec![(1.0, vec![operand(0)?]), (1.0, vec![operand(1)?])],
            Some(LLVMSub) => vec![(1.0, vec![operand(0)?]), (-1.0, vec![operand(1)?])],
            Some(LLVMMul) => vec![(1.0, vec![operand(0)?, operand(1)?])],
            Some(LLVMShl) => {
                let bits = value.operand(1)?.integer().filter(|bits| (0..64).contains(bits))?;
                vec![(2f64.powi(bits as i32), vec![operand(0)?])]
            }
            Some(LLVMSDiv | LLVMUDiv) => {
                let quotient = Step::Apply(Function::Quotient, vec![operand(0)?, operand(1)?]);
                return Some(self.push(quotient));
            }
            Some(_) => return self.add(only_value(value)?, depth, limit),
            None => vec![(value.integer()? as f64, Vec::new())],
        };
        Some(self.push(Step::Polynomial(terms, 1.0)))
    }

    pub(super) fn push(&mut self, step: Step) -> Slot {
        self.steps.push(step);
        Slot(self.steps.len() as u32 - 1)
    }
}
