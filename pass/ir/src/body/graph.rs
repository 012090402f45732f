//! Defines the nodes, blocks and loops of a kernel. A node's inputs come before it, except for the
//! next values of a loop header's phis.

use super::op::Op;
use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;
use std::ops::Range;

define_index_type! { pub(crate) struct NodeId = u32; }
define_index_type! { pub(crate) struct BlockId = u32; }
define_index_type! { pub(crate) struct LoopId = u32; }

/// The whole kernel counts as the loop around all others.
pub(crate) const KERNEL: LoopId = LoopId::from_raw_unchecked(0);

#[derive(Default)]
pub(crate) struct Body {
    pub nodes: IndexVec<NodeId, Node>,
    pub inputs: Vec<NodeId>,
    /// The blocks are in reverse post-order.
    pub blocks: IndexVec<BlockId, Block>,
    pub loops: IndexVec<LoopId, Loop>,
    /// For each phi, this lists the block that each input comes from.
    pub phi_sources: FxHashMap<NodeId, Vec<BlockId>>,
    /// This is `None` where the device chooses it.
    pub sub_group_size: Option<u8>,
}

pub(crate) struct Node {
    pub op: Op,
    /// The node's inputs are this range of `Body::inputs`.
    pub inputs: Range<u32>,
    pub in_loop: LoopId,
    /// It is an argument or a constant, which belongs to no block.
    pub is_invariant: bool,
    /// An integer result has this many bits, and any other counts as 64.
    pub bits: u8,
    pub lanes: u32,
    pub is_double: bool,
    pub is_half: bool,
}

pub(crate) struct Block {
    pub in_loop: LoopId,
    /// This range also holds the constants that the block is first to use.
    pub nodes: Range<NodeId>,
    /// A branch's true side comes first, and a switch's default.
    pub successors: Vec<BlockId>,
    /// A switch takes its other successors for these values.
    pub cases: Option<Vec<i64>>,
}

pub(crate) struct Loop {
    pub parent: LoopId,
    pub depth: u32,
    pub header: BlockId,
    pub exits: Vec<Exit>,
}

pub(crate) struct Exit {
    pub condition: NodeId,
    pub leaves_when: bool,
    /// The test follows the body, which has then run once already.
    pub at_end: bool,
}

impl Body {
    pub(crate) fn inputs(&self, node: NodeId) -> &[NodeId] {
        let range = &self.nodes[node].inputs;
        &self.inputs[range.start as usize..range.end as usize]
    }

    pub(crate) fn nodes_of(&self, block: BlockId) -> impl DoubleEndedIterator<Item = NodeId> {
        let Range { start, end } = self.blocks[block].nodes;
        (start.index()..end.index()).map(NodeId::new).filter(|&id| !self.nodes[id].is_invariant)
    }

    /// Gives the branch that ends a block, or else its last node.
    pub(crate) fn terminator(&self, block: BlockId) -> NodeId {
        self.nodes_of(block).next_back().unwrap_or(NodeId::new(0))
    }

    /// Tells whether the node's second operand is a constant.
    pub(crate) fn is_by_constant(&self, node: NodeId) -> bool {
        let second = self.inputs(node).get(1);
        second.is_some_and(|&by| matches!(self.nodes[by].op, Op::Constant(_) | Op::Literal))
    }

    /// Gives the innermost loop that holds both loops.
    pub(crate) fn common_loop(&self, mut a: LoopId, mut b: LoopId) -> LoopId {
        while a != b {
            let deeper = if self.loops[a].depth >= self.loops[b].depth { &mut a } else { &mut b };
            *deeper = self.loops[*deeper].parent;
        }
        a
    }

    pub(crate) fn contains(&self, outer: LoopId, inner: LoopId) -> bool {
        self.common_loop(outer, inner) == outer
    }

    /// Lists a loop and those around it, from the inside out, without the kernel.
    pub(crate) fn nest(&self, inner: LoopId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(Some(inner), |&id| Some(self.loops[id].parent))
            .take_while(|&id| id != KERNEL)
    }
}
