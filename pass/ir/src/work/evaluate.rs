//! Gives a node its value: by its operation, by a recurrence, or by the edge that leads to a phi. A
//! value that grows too large becomes an unknown.

use super::flow::Edges;
use super::values::{Symbolic, Values};
use crate::body::*;
use devmap_work::algebra::{Condition, Variables};
use index_vec::{IndexVec, index_vec};

// These limits on one node's value are tuned by judgement. Past any of them it is unknown.
const FUEL: u64 = 20_000;
const MAX_DEPTH: u32 = 16;
const MAX_TERMS: usize = 48;
const MAX_TESTS: u32 = 24;
const MAX_PHI_INPUTS: usize = 16;

impl<'a> Values<'_, 'a> {
    pub(super) fn evaluate(&mut self, id: NodeId, incoming: &Edges) -> Symbolic<'a> {
        let (body, algebra) = (self.body, self.algebra);
        let node = &body.nodes[id];
        if node.op == Op::HeaderPhi {
            return self.header_phi(id, 0);
        }
        if let Some(value) = self.launch_value(id) {
            return value;
        }
        let known = body.inputs(id).iter().filter(|&&input| self.known[input].is_some());
        let known: Vec<NodeId> = known.copied().collect();
        // The value on entry to a loop is seen from outside it.
        let is_entry = node.op == Op::Merge(Merge::Phi) && !body.phi_sources.contains_key(&id);
        let seen_from = if is_entry { body.loops[node.in_loop].parent } else { node.in_loop };
        let inputs: Vec<Symbolic> =
            known.iter().map(|&input| self.operand(input, seen_from)).collect();
        let value = algebra.attempt(FUEL, || match node.op {
            Op::Merge(Merge::Phi) if inputs.windows(2).all(|pair| pair[0] == pair[1]) => {
                inputs.first().copied()
            }
            Op::Merge(Merge::Phi) => self.phi(id, &known, &inputs, incoming),
            _ if known.len() < body.inputs(id).len() => None,
            _ => self.operation(id, &inputs),
        });
        let value = value.filter(|&value| match value {
            Symbolic::Integer(value) | Symbolic::Ratio(value, _) => {
                value.depth() <= MAX_DEPTH && value.terms().len() <= MAX_TERMS
            }
            Symbolic::Truth(condition) => self.logic.depth(condition) <= MAX_TESTS,
        });
        value.unwrap_or_else(|| {
            let mut varies = self.variables_of_all(&inputs);
            let is_scan = matches!(node.op, Op::Exchange(_, Combine::Cheap | Combine::Flop));
            if matches!(node.op, Op::Atomic(_) | Op::Call | Op::Opaque)
                || is_scan
                || self.is_private_load(id)
            {
                varies |= Variables::NEIGHBOURS;
            }
            self.unknown(id, varies)
        })
    }

    fn is_private_load(&self, id: NodeId) -> bool {
        let is_private = |root: &NodeId| self.body.nodes[*root].op == Op::Memory(Space::Private);
        matches!(self.body.nodes[id].op, Op::Load(_))
            && self.origins.roots[self.body.inputs(id)[0]].iter().any(is_private)
    }

    /// Takes each input under the condition that tells its edge from the block's others.
    fn phi(
        &mut self,
        id: NodeId,
        known: &[NodeId],
        inputs: &[Symbolic<'a>],
        incoming: &Edges,
    ) -> Option<Symbolic<'a>> {
        let (body, sources) =
            (self.body, self.body.phi_sources.get(&id).filter(|all| all.len() <= MAX_PHI_INPUTS)?);
        let block = body.blocks.raw.partition_point(|block| block.nodes.end <= id);
        let (mut merged, mut others) = (None, Condition::FALSE);
        for edge in &incoming[BlockId::new(block)] {
            let input = body.inputs(id)[sources.iter().position(|&source| source == edge.from)?];
            let value = inputs[known.iter().position(|&node| node == input)?];
            others = self.logic.or(others, edge.taken);
            let asked = self.logic.given(edge.taken, others);
            merged = Some(merged.map_or(Some(value), |rest| self.choose(id, asked, value, rest))?);
        }
        merged
    }
}

/// Marks the nodes on which an address, a length or a branch depends.
pub(super) fn needed(body: &Body) -> IndexVec<NodeId, bool> {
    let mut pending: Vec<NodeId> = Vec::new();
    for (id, node) in body.nodes.iter_enumerated() {
        let places: &[usize] = match node.op {
            Op::Branch | Op::Load(_) | Op::Store(_) | Op::Atomic(_) => &[0],
            Op::CopyMemory | Op::GroupCopy(_) => &[0, 1, 2],
            Op::FillMemory => &[0, 2],
            _ => &[],
        };
        pending.extend(places.iter().filter_map(|&at| body.inputs(id).get(at)));
        // Any id tells how many dimensions the kernel has.
        pending.extend(matches!(node.op, Op::Id(..)).then_some(id));
    }
    let mut is_needed = index_vec![false; body.nodes.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_needed[id], true) {
            pending.extend(body.inputs(id));
        }
    }
    is_needed
}
