//! Keeps each node's value, as an expression in ids, loop counters and arguments.
//!
//! Signed arithmetic is taken not to overflow. A pointer is its offset in its buffer.

use super::assumptions::Guesses;
use super::signature::Signature;
use crate::body::*;
use devmap_work::IdSpan;
use devmap_work::algebra::{Algebra, Condition, Expr, Logic, Test, Variable, Variables};
use index_vec::{IndexVec, index_vec};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symbolic<'a> {
    Integer(Expr<'a>),
    Truth(Condition),
    /// A float that was made of integers is kept as a numerator and a positive denominator.
    Ratio(Expr<'a>, Expr<'a>),
}

pub(super) struct Values<'k, 'a> {
    pub algebra: &'a Algebra<'a>,
    pub logic: Logic<'a>,
    pub lowered: &'k Lowered<'k>,
    pub body: &'k Body,
    pub signature: &'k Signature,
    pub roots: IndexVec<NodeId, Vec<NodeId>>,
    /// A node has a value once the walk has passed it, and only if it is needed.
    pub known: IndexVec<NodeId, Option<Symbolic<'a>>>,
    /// Once a loop is closed, this holds the value of its counter in the last iteration.
    pub last_iterations: IndexVec<LoopId, Option<Expr<'a>>>,
    pub guesses: Guesses,
    /// The ids that have been read span this many dimensions of the launch.
    pub dimensions: u8,
    pub id_spans: [IdSpan; 3],
    unknowns: u32,
}

impl<'k, 'a> Values<'k, 'a> {
    pub(super) fn new(
        algebra: &'a Algebra<'a>,
        lowered: &'k Lowered<'k>,
        signature: &'k Signature,
    ) -> Self {
        let body = &lowered.body;
        Self {
            algebra,
            logic: Logic::new(algebra),
            lowered,
            body,
            signature,
            roots: body.roots(),
            known: index_vec![None; body.nodes.len()],
            last_iterations: index_vec![None; body.loops.len()],
            guesses: Guesses::new(),
            dimensions: 0,
            id_spans: Default::default(),
            unknowns: body.nodes.len() as u32,
        }
    }

    pub(super) fn counter(&self, id: LoopId) -> Variable {
        Variable::counter(self.body.loops[id].depth)
    }

    pub(super) fn unknown(&self, id: NodeId, varies: Variables) -> Symbolic<'a> {
        Symbolic::Integer(self.algebra.unknown(id.raw(), self.body.nodes[id].bits.max(2), varies))
    }

    /// Makes a value that is not known, and that differs only where `inputs` do.
    pub(super) fn fresh_unknown(&mut self, inputs: Variables) -> Expr<'a> {
        self.unknowns += 1;
        self.algebra.unknown(self.unknowns, 32, inputs)
    }

    /// Gives a node's value as seen from the loop `user`. After a loop, that is the value of its
    /// last iteration.
    pub(super) fn operand(&mut self, id: NodeId, user: LoopId) -> Symbolic<'a> {
        let (body, home) = (self.body, self.body.nodes[id].in_loop);
        let mut value = self.known[id].unwrap_or_else(|| self.unknown(id, Variables::NEIGHBOURS));
        for left in body.nest(home).take_while(|&left| !body.contains(left, user)) {
            let counter = self.counter(left);
            if self.variables(value).meets(counter.into()) {
                let last = self.last_iterations[left]
                    .unwrap_or_else(|| self.fresh_unknown(Variables::NEIGHBOURS));
                value = match value {
                    Symbolic::Integer(value) => Symbolic::Integer(value.substitute(counter, last)),
                    Symbolic::Ratio(a, b) => {
                        Symbolic::Ratio(a.substitute(counter, last), b.substitute(counter, last))
                    }
                    Symbolic::Truth(condition) => {
                        Symbolic::Truth(self.logic.substitute(condition, counter, last))
                    }
                };
            }
        }
        value
    }

    pub(super) fn variables(&self, value: Symbolic) -> Variables {
        match value {
            Symbolic::Integer(value) => value.variables(),
            Symbolic::Ratio(a, b) => a.variables() | b.variables(),
            Symbolic::Truth(condition) => self.logic.variables(condition),
        }
    }

    pub(super) fn variables_of_all(&self, values: &[Symbolic]) -> Variables {
        values.iter().fold(Variables::NONE, |all, &value| all | self.variables(value))
    }

    pub(super) fn integer(&mut self, value: Symbolic<'a>) -> Expr<'a> {
        match value {
            Symbolic::Integer(value) => value,
            Symbolic::Truth(holds) => {
                self.logic.select(holds, self.algebra.constant(1), self.algebra.constant(0))
            }
            Symbolic::Ratio(..) => self.fresh_unknown(self.variables(value)),
        }
    }

    pub(super) fn truth(&mut self, value: Symbolic<'a>) -> Condition {
        if let Symbolic::Truth(condition) = value {
            return condition;
        }
        let value = self.integer(value);
        let is_zero = self.logic.test(Test::Zero(value));
        self.logic.not(is_zero)
    }

    /// Gives the value of node `id`, which is `a` where `asked` holds and `b` elsewhere.
    pub(super) fn choose(
        &mut self,
        id: NodeId,
        asked: Condition,
        a: Symbolic<'a>,
        b: Symbolic<'a>,
    ) -> Option<Symbolic<'a>> {
        if self.body.nodes[id].bits == 1 {
            let [a, b] = [a, b].map(|side| self.truth(side));
            return Some(Symbolic::Truth(self.logic.choose(asked, a, b)));
        }
        let (Symbolic::Integer(a), Symbolic::Integer(b)) = (a, b) else { return None };
        Some(Symbolic::Integer(self.logic.select(asked, a, b)))
    }
}
