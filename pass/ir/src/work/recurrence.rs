//! Finds the closed form of a loop header's phi, if it is a counter that adds, multiplies or
//! divides.

use super::values::{Symbolic, Values};
use crate::body::*;
use devmap_work::algebra::{Expr, Variable, Variables};
use devmap_work::program::Function;
use rustc_hash::FxHashMap;

// These three limits are tuned by judgement.
/// One step, or one closed form, may make this many terms.
const FUEL: u64 = 20_000;
/// One step of a counter may depend on this many nodes.
const MAX_SLICE: usize = 96;
/// This many phis may be solved for the sake of another, one within the next.
const MAX_SIBLINGS: u32 = 8;

/// A step leads from a phi to its next value. It is worked out before the loop's own nodes are.
struct Step<'a> {
    phi: NodeId,
    waiting: u32,
    values: FxHashMap<NodeId, Symbolic<'a>>,
    /// The step is made by data, or on some paths only.
    is_irregular: bool,
    /// The step divides or shifts the phi by this operation.
    division: Option<Integer>,
}

impl<'a> Values<'_, 'a> {
    /// `waiting` counts the phis of the same loop whose own steps need this one.
    pub(super) fn header_phi(&mut self, id: NodeId, waiting: u32) -> Symbolic<'a> {
        let (algebra, node) = (self.algebra, &self.body.nodes[id]);
        let (counter, inputs) = (self.counter(node.in_loop), self.body.inputs(id));
        let first = self.operand(inputs[0], node.in_loop);
        // Phis that depend on each other in a circle have no closed form.
        let mut varies = self.variables(first) | counter;
        self.known[id] = Some(self.unknown(id, varies));
        if let Some(float) = self.float_counter(id, first) {
            return float;
        }
        let itself = Variable::fresh(Variables::NONE, false).expect("none is in use");
        let values = [(id, Symbolic::Integer(algebra.variable(itself)))].into_iter().collect();
        let mut step = Step { phi: id, waiting, values, is_irregular: false, division: None };
        let next =
            inputs.get(1).filter(|_| inputs.len() == 2).map(|&next| self.step(next, &mut step));
        varies |= next.map_or(Variables::NEIGHBOURS, |next| self.variables(next).without(itself));
        let Symbolic::Integer(first) = first else { return self.unknown(id, varies) };
        let solved = algebra.attempt(FUEL, || {
            let Symbolic::Integer(next) = next.filter(|_| !step.is_irregular && node.bits > 1)?
            else {
                return None;
            };
            let from = |first| closed_form(first, next, itself, counter);
            let only_divides =
                next.terms().len() == 1 && next.substitute(itself, algebra.constant(1)).is_zero();
            match step.division {
                _ if first.range().least >= 0.0 => from(first),
                Some(Integer::Divide(Sign::Unsigned) | Integer::ShiftRight(Sign::Unsigned)) => {
                    from(first.unsigned(node.bits))
                }
                Some(Integer::Divide(_)) if only_divides => {
                    Some(first.select(from(first)?, -from(-first)?))
                }
                Some(_) => {
                    let is_negative = self.logic.not_negative(first.negated());
                    self.doubts.push((node.in_loop, is_negative));
                    from(first)
                }
                None => from(first),
            }
        });
        // What it starts from still tells how neighbouring work-items' addresses differ.
        let gained = varies.without(
            first.variables().without(next.map_or(Variables::ALL, |next| self.variables(next))),
        );
        solved.map_or_else(
            || Symbolic::Integer(first + algebra.unknown(id.raw(), 32, gained | counter)),
            Symbolic::Integer,
        )
    }

    fn step(&mut self, id: NodeId, step: &mut Step<'a>) -> Symbolic<'a> {
        let (body, home) = (self.body, self.body.nodes[step.phi].in_loop);
        let node = &body.nodes[id];
        if let Some(&known) = step.values.get(&id) {
            return known;
        }
        let is_sibling = node.in_loop == home && node.op == Op::HeaderPhi;
        if is_sibling && self.known[id].is_none() && step.waiting < MAX_SIBLINGS {
            self.known[id] = Some(self.header_phi(id, step.waiting + 1));
        }
        if self.known[id].is_some() {
            return self.operand(id, home);
        }
        if let Some(value) = self.launch_value(id) {
            return value;
        }
        step.values.insert(id, self.unknown(id, Variables::NONE));
        let followed =
            if step.values.len() < MAX_SLICE && !is_sibling { body.inputs(id) } else { &[] };
        let inputs: Vec<Symbolic> = followed.iter().map(|&input| self.step(input, step)).collect();
        let is_plain = inputs.len() == body.inputs(id).len()
            && !matches!(node.op, Op::Select | Op::Merge(_) | Op::HeaderPhi);
        let is_invariant =
            !inputs.iter().any(|&input| self.variables(input).meets(Variables::TEMPORARIES));
        if let Op::Integer(op @ (Integer::Divide(_) | Integer::ShiftRight(_))) = node.op
            && !is_invariant
        {
            step.division = Some(op);
        }
        let value = self.algebra.attempt(FUEL, || match node.op {
            Op::Merge(Merge::Phi) => {
                inputs.first().copied().filter(|first| inputs.iter().all(|other| other == first))
            }
            Op::HeaderPhi => None,
            _ if is_plain || is_invariant && inputs.len() == body.inputs(id).len() => {
                self.operation(id, &inputs)
            }
            _ => None,
        });
        step.is_irregular |= value.is_none();
        let value = value.unwrap_or_else(|| self.unknown(id, self.variables_of_all(&inputs)));
        step.values.insert(id, value);
        value
    }
}

/// Gives the value in iteration `counter` of a phi that starts as `first`, and goes from `itself`
/// to `next`.
fn closed_form<'a>(
    first: Expr<'a>,
    next: Expr<'a>,
    itself: Variable,
    counter: Variable,
) -> Option<Expr<'a>> {
    let (algebra, iteration) = (first.algebra(), first.algebra().variable(counter));
    // A counter is taken not to wrap around.
    let next = next.without_wrapping(itself);
    if !next.depends_on(itself) {
        let before = next.substitute(counter, iteration - 1);
        let is_seamless = before.substitute(counter, algebra.constant(0)) == first;
        return Some(if is_seamless { before } else { (iteration - 1).select(before, first) });
    }
    let (slope, factor, offset) = next.as_affine(itself)?;
    if let Some([dividend, divisor]) = factor.as_call(Function::Quotient) {
        // `(x + d - 1) / d` rounds up. What is divided again and again is taken not to be negative.
        let (scale, added) = dividend.as_linear(itself)?;
        let base = u32::try_from(divisor.as_constant()?).ok()?;
        let added =
            (added + offset * divisor).as_constant().filter(|_| slope.as_constant() == Some(1))?;
        let power = iteration.power_of(base);
        let rounding = [0, i128::from(base) - 1].iter().position(|&known| known == added)? as i128;
        return (scale.as_constant() == Some(1)).then(|| {
            (first.greater(algebra.constant(0)) + (power - 1) * rounding).quotient(power)
        });
    }
    next.as_linear(itself)?;
    match slope.as_constant()? {
        1 => offset.is_polynomial_in(counter).then(|| first + offset.sum_below(counter, iteration)),
        base @ 2..=65_536 if !offset.depends_on(counter) => {
            let power = iteration.power_of(base as u32);
            Some(first * power + (offset * (power - 1)).over(base - 1))
        }
        // `x = c - x` alternates, as the index of a double buffer does.
        -1 if !offset.depends_on(counter) => {
            Some(first + (offset - first * 2) * iteration.modulo(algebra.constant(2)))
        }
        _ => None,
    }
}
