//! Judges the branches that data decides: which side counts as taken, and how often.

use super::exit_tests::outcomes;
use super::values::Values;
use crate::body::*;
use devmap_work::algebra::{Condition, Kind, Test};
use devmap_work::program::Taken;
use index_vec::{IndexVec, index_vec};
use inkwell::llvm_sys::LLVMRealPredicate::*;

// These three figures are judgements.
/// An early return on a flag is taken in this many of 64 runs, and so often two floats are equal.
const RARELY: u8 = 1;
/// A return is early if this many nodes follow it.
const LEAST_SKIPPED_NODES: usize = 16;
/// A compiler runs both sides of a branch if neither has more operations than this.
const MAX_PREDICATED: u32 = 2;

/// The branch that first asked a test on data.
#[derive(Clone, Copy)]
pub(super) struct Asker {
    pub branch: NodeId,
    /// An optimiser joins branches, so this node has the test's own source line.
    pub comparison: NodeId,
    /// This outcome of the test leads to the side that counts as taken.
    pub holds_when_taken: bool,
    /// The test has that outcome in this many of 64 runs.
    pub usual: u8,
}

impl<'a> Values<'_, 'a> {
    /// `sides` are the conditions of the block's successors.
    pub(super) fn asker(&mut self, block: BlockId, sides: &[Condition], test: Test<'a>) -> Asker {
        let (body, taken) = (self.body, self.taken_side(block));
        let mut leads_to = |side: usize| {
            let [if_true, if_false] = outcomes(&mut self.logic, sides[side], test);
            self.logic.implies(if_false, if_true)
        };
        let holds_when_taken = leads_to(taken);
        let is_early = body.blocks[block].in_loop == KERNEL
            && body.nodes.len() - body.blocks[block].nodes.end.index() >= LEAST_SKIPPED_NODES;
        let returning = body.blocks[block].successors.iter().position(|&to| only_returns(body, to));
        let rare =
            returning.filter(|_| is_early).map(leads_to).filter(|&holds| is_flag(test, holds));
        let branch = body.terminator(block);
        let comparison = self.comparisons.get(&test).copied().unwrap_or(branch);
        let usual = match (rare, self.outcome_for_equal_floats(test)) {
            (Some(_), _) => RARELY,
            (_, Some(holds)) if holds == holds_when_taken => RARELY,
            (_, Some(_)) => 64 - RARELY,
            _ => Taken::HALF,
        };
        Asker { branch, comparison, holds_when_taken: rare.unwrap_or(holds_when_taken), usual }
    }

    /// Gives the outcome of a test on two floats where they are equal, if that is what it asks.
    fn outcome_for_equal_floats(&self, test: Test) -> Option<bool> {
        let value = test.value();
        let [factor] = Vec::from_iter(value.factors())[..] else { return None };
        let Kind::Unknown(number, ..) = factor.kind() else { return None };
        let id = NodeId::from_raw(number);
        self.body.nodes.get(id).filter(|node| node.op == Op::FloatCompare)?;
        let holds_if_set = matches!(test, Test::Zero(_)) == (value.constant_term() != 0);
        match self.lowered.sources[id].float_predicate()? {
            LLVMRealOEQ | LLVMRealUEQ => Some(holds_if_set),
            LLVMRealONE | LLVMRealUNE => Some(!holds_if_set),
            _ => None,
        }
    }

    /// Finds the successor that the source's `if` guards. An optimiser may swap the sides, but
    /// clang's names for the blocks tell. Without those, it is the side that comes first.
    fn taken_side(&self, block: BlockId) -> usize {
        let rank = |&(_, &to): &(usize, &BlockId)| {
            let name = self.lowered.blocks[to].name();
            let is_one_of = |names: &[&str]| names.iter().any(|it| name.starts_with(it));
            match () {
                _ if is_one_of(&[
                    "if.then",
                    "land.",
                    "cond.true",
                    "sw.bb",
                    "cleanup",
                    "return",
                ]) =>
                {
                    (0, to.raw())
                }
                // What `if (c) return` skips is named as the end of that `if`.
                _ if is_one_of(&["if.end", "if.else", "lor.", "cond.false"]) => (2, !to.raw()),
                _ if only_returns(self.body, to) && name.is_empty() => (1, u32::MAX),
                _ => (1, to.raw()),
            }
        };
        self.body.blocks[block].successors.iter().enumerate().min_by_key(rank).map_or(0, |it| it.0)
    }
}

/// Tells whether this outcome of a test means that an integer is set, or has one certain value.
fn is_flag(test: Test, holds: bool) -> bool {
    let value = test.value();
    let is_integer =
        |factor: devmap_work::algebra::Expr| !matches!(factor.kind(), Kind::Unknown(_, ..=2, _));
    match test {
        _ if !value.factors().all(is_integer) => false,
        Test::Zero(_) => holds == (value.terms().len() > 1),
        Test::NotNegative(_) => {
            holds
                && value.constant_term() == -1
                && value.terms().len() == 2
                && value.range().least >= -1.0
        }
    }
}

fn only_returns(body: &Body, block: BlockId) -> bool {
    let is_idle = |block: BlockId| {
        body.nodes_of(block).rev().skip(1).all(|id| !body.nodes[id].op.has_effect())
    };
    match body.blocks[block].successors[..] {
        [] => is_idle(block),
        [next] => is_idle(block) && body.blocks[next].successors.is_empty() && is_idle(next),
        _ => false,
    }
}

/// Marks the blocks from which every path ends in a trap. A launch that finishes runs none.
pub(super) fn trapping(body: &Body) -> IndexVec<BlockId, bool> {
    let mut traps = index_vec![false; body.blocks.len()];
    for (id, block) in body.blocks.iter_enumerated().rev() {
        traps[id] = body.nodes_of(id).any(|node| body.nodes[node].op == Op::Trap)
            || !block.successors.is_empty() && block.successors.iter().all(|&to| traps[to]);
    }
    traps
}

/// Tells whether a branch only picks between a few operations on registers.
pub(super) fn is_predicated(
    body: &Body,
    block: BlockId,
    predecessors: impl Fn(BlockId) -> usize,
) -> bool {
    let cost = |id: NodeId| match body.nodes[id].op {
        Op::Copy(_) | Op::Offset(_) | Op::Constant(_) | Op::Branch => 0,
        Op::Float(Float::Special(_)) | Op::Integer(Integer::Divide(_) | Integer::Remainder(_)) => {
            MAX_PREDICATED + 1
        }
        Op::Float(_)
        | Op::Integer(_)
        | Op::Compare(..)
        | Op::FloatCompare
        | Op::Select
        | Op::Merge(_)
        | Op::ZeroExtend(_) => body.nodes[id].lanes,
        _ => MAX_PREDICATED + 1,
    };
    let past = |arm: BlockId| match body.blocks[arm].successors[..] {
        [join]
            if predecessors(arm) == 1
                && body.nodes_of(arm).map(cost).sum::<u32>() <= MAX_PREDICATED =>
        {
            join
        }
        _ => arm,
    };
    matches!(body.blocks[block].successors[..], [a, b] if a != b && past(a) == past(b))
}
