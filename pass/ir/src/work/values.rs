//! Keeps each node's value, as an expression in ids, loop counters and arguments.
//!
//! Integers are unbounded here, and `provisos` checks that they fit their types. A pointer is its offset in its buffer.

use super::assumptions::Guesses;
use super::launch_values::LaunchValues;
use super::origins::Origins;
use super::signature::Signature;
use crate::body::*;
use crate::value::Layout;
use devmap_work::IdSpan;
use devmap_work::algebra::{Algebra, Condition, Expr, Logic, Test, Variable, Variables};
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symbolic<'a> {
    Integer(Expr<'a>),
    Truth(Condition),
    /// A float that the launch fixes is kept as a numerator and a positive denominator.
    Ratio(Expr<'a>, Expr<'a>),
}

pub(super) struct Values<'k, 'a> {
    pub algebra: &'a Algebra<'a>,
    pub logic: Logic<'a>,
    pub lowered: &'k Lowered<'k>,
    pub body: &'k Body,
    pub signature: &'k Signature<'k>,
    pub origins: Origins,
    pub launch: LaunchValues,
    /// A branch depends on these nodes.
    pub controls: IndexVec<NodeId, bool>,
    /// True if global ids start at the launch's offset, rather than at 0.
    pub follows_offset: bool,
    /// Each of these nodes reads a value whose size must be below a limit.
    pub readings: Vec<(NodeId, Expr<'a>, i128)>,
    /// Where such a condition holds in a loop's first iteration, its trips are not as counted.
    pub doubts: Vec<(LoopId, Condition)>,
    /// These nodes divide by a value that is taken to be positive.
    pub divisors: Vec<(NodeId, Expr<'a>)>,
    /// A node has a value once the walk has passed it, and only if it is needed.
    pub known: IndexVec<NodeId, Option<Symbolic<'a>>>,
    /// Once a loop is closed, this holds the value of its counter in the last iteration.
    pub last_iterations: IndexVec<LoopId, Option<Expr<'a>>>,
    pub guesses: Guesses,
    /// The ids that have been read span this many dimensions of the launch.
    pub dimensions: u8,
    pub id_spans: [IdSpan; 3],
    /// Some signed quotient has each of these nodes for its divisor.
    pub quotient_divisors: FxHashSet<NodeId>,
    /// Each test on data is kept with the node that first made it.
    pub comparisons: FxHashMap<Test<'a>, NodeId>,
    unknowns: u32,
}

impl<'k, 'a> Values<'k, 'a> {
    pub(super) fn new(
        algebra: &'a Algebra<'a>,
        lowered: &'k Lowered<'k>,
        layout: Layout,
        signature: &'k Signature<'k>,
        follows_offset: bool,
    ) -> Self {
        let body = &lowered.body;
        let origins = Origins::of(lowered, layout);
        let controls = controls(body);
        Self {
            algebra,
            logic: Logic::new(algebra),
            lowered,
            body,
            signature,
            launch: LaunchValues::of(lowered, layout, signature, &origins, &controls),
            origins,
            controls,
            follows_offset,
            readings: Vec::new(),
            doubts: Vec::new(),
            divisors: Vec::new(),
            comparisons: FxHashMap::default(),
            quotient_divisors: (body.nodes.indices())
                .filter(|&id| body.nodes[id].op == Op::Integer(Integer::Divide(Sign::Signed)))
                .filter_map(|id| body.inputs(id).get(1).copied())
                .collect(),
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

/// Marks what branches and lengths are computed from. A load's address is no part of its value.
fn controls(body: &Body) -> IndexVec<NodeId, bool> {
    let asked = |id: NodeId| match body.nodes[id].op {
        Op::Branch => body.inputs(id).first(),
        Op::CopyMemory | Op::GroupCopy(_) | Op::FillMemory => body.inputs(id).get(2),
        _ => None,
    };
    let mut pending = Vec::from_iter(body.nodes.indices().filter_map(asked).copied());
    let mut controls = index_vec![false; body.nodes.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut controls[id], true) && !matches!(body.nodes[id].op, Op::Load(_))
        {
            pending.extend(body.inputs(id));
        }
    }
    controls
}
