//! Walks over a kernel's blocks, and fills in its values and its flow together: a branch needs
//! values, and a phi needs the conditions of its edges.

use super::assumptions::Guess;
use super::evaluate::needed;
use super::flow::{Edge, Flow};
use crate::body::*;
use devmap_work::algebra::{Condition, Test, Variable};
use index_vec::IndexVec;

/// Under more tests than this, both sides of a branch count in full. It is tuned by judgement.
const MAX_GUARDS: u32 = 48;

type Needed = IndexVec<NodeId, bool>;

impl Flow<'_, '_> {
    pub(super) fn follow(&mut self) {
        let (algebra, body) = (self.values.algebra, self.values.body);
        let needed = needed(body);
        // The tests for a first iteration are made first, so that a diagram asks them last.
        for depth in 1..=body.loops.iter().map(|inner| inner.depth).max().unwrap_or(0) {
            self.values.logic.not_negative(-algebra.variable(Variable::counter(depth)));
        }
        self.evaluate_all(body.nodes.indices().filter(|&id| body.nodes[id].is_invariant), &needed);
        self.follow_loop(KERNEL, &needed);
    }

    fn follow_loop(&mut self, id: LoopId, needed: &Needed) {
        for block in std::mem::take(&mut self.loops[id].blocks) {
            let is_header = block == self.values.body.loops[id].header;
            let edges = self.incoming[block].iter().filter(|_| !is_header);
            let start = Condition::constant(is_header);
            let reach = edges.fold(start, |reach, edge| self.values.logic.or(reach, edge.taken));
            let inner = self.values.body.blocks[block].in_loop;
            if reach == Condition::FALSE || self.values.algebra.has_failed() {
                continue;
            } else if inner == id {
                self.follow_block(block, reach, needed);
            } else {
                self.loops[inner].guards = self.values.logic.and(self.loops[id].guards, reach);
                self.follow_loop(inner, needed);
                for edge in self.close_loop(inner, reach) {
                    self.add_edge(id, edge);
                }
            }
        }
    }

    fn follow_block(&mut self, id: BlockId, reach: Condition, needed: &Needed) {
        let (body, block) = (self.values.body, &self.values.body.blocks[id]);
        self.reach[id] = reach;
        self.evaluate_all(body.nodes_of(id), needed);
        let branch = body.terminator(id);
        let mut sides = self.sides(id, branch);
        let is_trap = |to: &BlockId| self.traps[*to] && !self.traps[id];
        if sides.len() > 1 && self.values.logic.depth(reach) > MAX_GUARDS {
            self.values.guesses.insert((branch, Guess::BothSides));
            sides.fill(Condition::TRUE);
        }
        let stays = |to: &BlockId| body.contains(block.in_loop, body.blocks[*to].in_loop);
        let is_exit = !block.successors.iter().all(|to| stays(to) || is_trap(to));
        let is_by_data = is_exit && self.direct_exit(id, &mut sides, stays);
        for (&to, side) in block.successors.iter().zip(sides) {
            if self.traps[to] && !self.traps[id] {
                continue;
            }
            let taken = self.values.logic.and(reach, side);
            self.add_edge(
                block.in_loop,
                Edge { from: id, to, taken, is_by_data: is_by_data && !stays(&to) },
            );
        }
    }

    fn evaluate_all(&mut self, nodes: impl Iterator<Item = NodeId>, needed: &Needed) {
        for id in nodes {
            if needed[id] && self.values.known[id].is_none() {
                self.values.known[id] = Some(self.values.evaluate(id, &self.incoming));
            }
        }
    }

    /// Gives the condition under which each successor is taken.
    fn sides(&mut self, id: BlockId, branch: NodeId) -> Vec<Condition> {
        let block = &self.values.body.blocks[id];
        let (&[asked], 2..) = (self.values.body.inputs(branch), block.successors.len()) else {
            return vec![Condition::TRUE; block.successors.len()];
        };
        let finishing = block.successors.iter().map(|&to| Condition::constant(!self.traps[to]));
        if finishing.clone().filter(|&it| it == Condition::TRUE).count() == 1 {
            return finishing.collect();
        }
        let asked = self.values.operand(asked, block.in_loop);
        let sides = match &block.cases {
            None => {
                let holds = self.values.truth(asked);
                vec![holds, self.values.logic.not(holds)]
            }
            Some(cases) if cases.len() > MAX_GUARDS as usize => {
                self.values.guesses.insert((branch, Guess::BothSides));
                vec![Condition::TRUE; block.successors.len()]
            }
            Some(cases) => {
                let (value, mut sides) = (self.values.integer(asked), vec![Condition::TRUE]);
                for &case in cases {
                    let matches = self.values.logic.test(Test::Zero(value - i128::from(case)));
                    sides.push(self.values.logic.and(sides[0], matches));
                    sides[0] = self.values.logic.choose(matches, Condition::FALSE, sides[0]);
                }
                sides
            }
        };
        for test in self.values.logic.tests(sides[0]).into_iter().filter(Test::is_on_data) {
            self.askers.entry(test).or_insert_with(|| self.values.asker(id, &sides, test));
        }
        sides
    }

    fn add_edge(&mut self, within: LoopId, edge: Edge) {
        if edge.taken == Condition::FALSE && !edge.is_by_data {
        } else if !self.values.body.contains(within, self.values.body.blocks[edge.to].in_loop) {
            self.loops[within].exits.push(edge);
        } else if within != KERNEL && edge.to == self.values.body.loops[within].header {
            self.loops[within].repeats =
                self.values.logic.or(self.loops[within].repeats, edge.taken);
        } else if self.reach[edge.to] != Condition::FALSE {
            self.values
                .guesses
                .insert((self.values.body.terminator(edge.from), Guess::Irreducible));
        } else {
            self.incoming[edge.to].push(edge);
        }
    }
}
