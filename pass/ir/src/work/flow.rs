//! Keeps what is known of a kernel's control flow: the condition under which each block runs within
//! one iteration of its loop, and the condition under which each iteration runs.

use super::branches::{Asker, trapping};
use super::values::Values;
use crate::body::*;
use crate::canonical::Canonical;
use crate::value::Value;
use devmap_work::algebra::{Condition, Test};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// These are the edges into each block, other than a loop's back edges.
pub(super) type Edges = IndexVec<BlockId, Vec<Edge>>;

pub(super) struct Flow<'k, 'a> {
    pub values: Values<'k, 'a>,
    pub copy: &'k Canonical<'k>,
    /// Each block runs under this condition, which is false until the walk has reached the block.
    pub reach: IndexVec<BlockId, Condition>,
    pub incoming: Edges,
    pub loops: IndexVec<LoopId, LoopFlow>,
    /// Each test on data is kept with the branch that first asked it.
    pub askers: FxHashMap<Test<'a>, Asker>,
    pub traps: IndexVec<BlockId, bool>,
    /// These tests on data only ask whether a loop runs at all, and are assumed to let it.
    pub assumed: FxHashMap<Test<'a>, bool>,
    /// ScalarEvolution's trip counts, by header, are fetched only if a loop has no closed form.
    pub constant_trips: OnceCell<FxHashMap<Value<'k>, u32>>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: BlockId,
    pub to: BlockId,
    pub taken: Condition,
    /// It leaves a loop when data says so, which `taken` assumes never happens.
    pub is_by_data: bool,
}

#[derive(Clone, Default)]
pub(super) struct LoopFlow {
    /// This lists the loop's own blocks and the headers of the loops just inside it, in order.
    pub blocks: Vec<BlockId>,
    /// This is known to hold on entry, from the guards of this loop and of those around it.
    pub guards: Condition,
    /// Where this holds, an iteration is followed by another.
    pub repeats: Condition,
    pub exits: Vec<Edge>,
    /// This is the last branch that can leave the loop.
    pub last_test: Option<NodeId>,
    /// At these branches, data may end the loop.
    pub data_exits: Vec<NodeId>,
    /// Where this holds, the iteration that the counter names runs within the loop around it.
    pub runs: Condition,
    /// Data ends the loop at different times in neighbouring work-items.
    pub diverges: bool,
}

impl<'k, 'a> Flow<'k, 'a> {
    /// Makes the flow of a kernel in which no block has been reached yet.
    pub(super) fn new(values: Values<'k, 'a>, copy: &'k Canonical<'k>) -> Self {
        let body = values.body;
        let mut loops: IndexVec<LoopId, _> = index_vec![LoopFlow::default(); body.loops.len()];
        (loops[KERNEL].guards, loops[KERNEL].runs) = (Condition::TRUE, Condition::TRUE);
        for (id, block) in body.blocks.iter_enumerated() {
            let inner = &body.loops[block.in_loop];
            loops[block.in_loop].blocks.push(id);
            if block.in_loop != KERNEL && inner.header == id {
                loops[inner.parent].blocks.push(id);
            }
        }
        Self {
            values,
            copy,
            loops,
            reach: index_vec![Condition::FALSE; body.blocks.len()],
            incoming: index_vec![Vec::new(); body.blocks.len()],
            askers: FxHashMap::default(),
            traps: trapping(body),
            assumed: FxHashMap::default(),
            constant_trips: OnceCell::new(),
        }
    }
}
