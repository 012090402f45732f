//! Tells which buffer a pointer points into, where it may point into several.

use super::flow::Flow;
use super::values::Symbolic;
use crate::body::*;
use devmap_work::algebra::{Condition, Test};

/// A pointer is followed through this many nodes, which is tuned by judgement.
const MAX_STEPS: u32 = 64;

impl Flow<'_, '_> {
    /// Gives the condition under which `pointer` points into `root`, as seen from the loop `user`.
    pub(super) fn points_into(
        &mut self,
        pointer: NodeId,
        root: NodeId,
        user: LoopId,
    ) -> Option<Condition> {
        self.choice(pointer, root, user, &mut { MAX_STEPS })
    }

    fn choice(
        &mut self,
        id: NodeId,
        root: NodeId,
        user: LoopId,
        steps: &mut u32,
    ) -> Option<Condition> {
        let (body, roots) = (self.values.body, &self.values.origins.roots[id]);
        if roots.len() == 1 || !roots.contains(&root) {
            return Some(Condition::constant(roots.contains(&root)));
        }
        *steps = steps.checked_sub(1).filter(|_| body.contains(body.nodes[id].in_loop, user))?;
        let ways: Vec<(Condition, NodeId)> = match (body.nodes[id].op, body.inputs(id)) {
            (Op::Offset(_) | Op::Copy(_), &[base, ..]) | (Op::Merge(Merge::Phi), &[base]) => {
                vec![(Condition::TRUE, base)]
            }
            (Op::HeaderPhi, &[first, next]) if moved_from(body, next) == id => {
                vec![(Condition::TRUE, first)]
            }
            (Op::Select, &[asked, a, b]) => {
                let asked = self.values.operand(asked, user);
                let asked = self.values.truth(asked);
                vec![(asked, a), (self.values.logic.not(asked), b)]
            }
            (Op::Merge(Merge::Phi), inputs) => {
                let sources = body.phi_sources.get(&id)?;
                let block = body.blocks.raw.partition_point(|block| block.nodes.end <= id);
                let input = |from| Some(inputs[sources.iter().position(|&source| source == from)?]);
                let edges = self.incoming[BlockId::new(block)].iter();
                edges.map(|edge| Some((edge.taken, input(edge.from)?))).collect::<Option<_>>()?
            }
            (Op::Load(_), &[address, ..]) => self.entries(address, user)?,
            _ => return None,
        };
        ways.into_iter().try_fold(Condition::FALSE, |any, (taken, pointer)| {
            let there = self.choice(pointer, root, user, steps)?;
            let way = self.values.logic.and(taken, there);
            Some(self.values.logic.or(any, way))
        })
    }

    /// Lists the pointers in a private table, each with the condition that `address` is its entry.
    fn entries(&mut self, address: NodeId, user: LoopId) -> Option<Vec<(Condition, NodeId)>> {
        let (body, values) = (self.values.body, &mut self.values);
        let [table] = values.origins.roots[address][..] else { return None };
        let Symbolic::Integer(offset) = values.operand(address, user) else { return None };
        let entry = |&store: &NodeId| {
            let &[at, pointer] = body.inputs(store) else { return None };
            let at = values.origins.addresses.get(&at)?.1;
            Some((values.logic.test(Test::Zero(offset - i128::from(at))), pointer))
        };
        values.origins.stored.get(&table)?.iter().map(entry).collect()
    }
}

fn moved_from(body: &Body, mut pointer: NodeId) -> NodeId {
    while let (Op::Offset(_) | Op::Copy(_), &[base, ..]) =
        (body.nodes[pointer].op, body.inputs(pointer))
    {
        pointer = base;
    }
    pointer
}
