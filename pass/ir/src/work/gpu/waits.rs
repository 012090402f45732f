//! Finds the longest chains of results that a warp waits for in one block.

use super::instructions::branches;
use super::unrolling::{Unrolling, may_alias};
use crate::body::*;
use crate::work::access::space;
use crate::work::values::Values;
use devmap_work::gpu::Waits;

/// This many of a block's stores keep later loads in their place. It is tuned by judgement.
const MAX_STORES: usize = 8;

pub(super) struct Chains<'c, 'k, 'a> {
    values: &'c Values<'k, 'a>,
    unrolling: &'c Unrolling,
    first: NodeId,
    /// Each node from `first` on is ready after these waits.
    ready: Vec<Waits>,
    longest: Waits,
    /// Nothing starts before this, which is the last barrier or branch.
    fence: Waits,
    /// True if a branch keeps the copies of the block apart.
    is_split: bool,
    stores: Vec<(NodeId, Waits)>,
    /// No more than this many copies of the block can wait for their loads together.
    local_copies: f32,
    global_copies: f32,
}

impl<'c, 'k, 'a> Chains<'c, 'k, 'a> {
    pub(super) fn new(
        values: &'c Values<'k, 'a>,
        unrolling: &'c Unrolling,
        block: BlockId,
    ) -> Self {
        let nodes = &values.body.blocks[block].nodes;
        Self {
            values,
            unrolling,
            first: nodes.start,
            ready: vec![Waits::default(); nodes.end.index() - nodes.start.index()],
            longest: Waits::default(),
            fence: Waits::default(),
            is_split: false,
            stores: Vec::new(),
            local_copies: f32::MAX,
            global_copies: f32::MAX,
        }
    }

    /// The node has this many instructions. `is_in_memory` is false for an access to a register.
    pub(super) fn add(&mut self, id: NodeId, instructions: f32, is_in_memory: bool) {
        let (values, body) = (self.values, self.values.body);
        let own = body.inputs(id).iter().filter(|&&input| (self.first..id).contains(&input));
        let mut ready =
            own.fold(self.fence, |all, &it| later(all, self.ready[(it - self.first).index()]));
        // A library function has about two independent chains, and a vector one for each lane.
        let each = instructions / body.nodes[id].lanes as f32;
        ready.operations += each.min(1.0).max(each / 2.0);
        let roots = || &values.origins.roots[body.inputs(id)[0]];
        match body.nodes[id].op {
            Op::Barrier => self.fence = self.longest,
            op if branches(op) && instructions > 0.0 => (self.fence, self.is_split) = (ready, true),
            Op::Exchange(..) => ready.local_loads += (each / 2.0).max(1.0),
            Op::Store(_) if self.stores.len() < MAX_STORES => {
                self.stores.extend(roots().first().map(|&root| (root, ready)));
            }
            Op::Load(_) | Op::ReadImage | Op::Atomic(_) | Op::CopyMemory if is_in_memory => {
                let is_before = |it: &&(NodeId, Waits)| {
                    roots().iter().any(|&root| may_alias(values, root, it.0))
                };
                ready =
                    self.stores.iter().filter(is_before).fold(ready, |all, it| later(all, it.1));
                let is_free = |inside| self.unrolling.is_free_in(values, id, inside);
                let copies = self.unrolling.straight_copies(body, body.nodes[id].in_loop, is_free);
                let source = body.inputs(id)[usize::from(body.nodes[id].op == Op::CopyMemory)];
                let (waits, most) = match space(values, source) {
                    Space::Global => (&mut ready.global_loads, &mut self.global_copies),
                    _ => (&mut ready.local_loads, &mut self.local_copies),
                };
                (*waits, *most) = (*waits + 1.0, most.min(copies));
            }
            _ => {}
        }
        self.ready[(id - self.first).index()] = ready;
        self.longest = later(self.longest, ready);
    }

    /// Gives the waits of one run. The loop around it passes on a chain of `carried` operations.
    pub(super) fn finish(self, inside: LoopId, carried: f32) -> Waits {
        let copies = self.unrolling.straight_copies(self.values.body, inside, |_| !self.is_split);
        Waits {
            operations: (self.longest.operations / copies).max(carried),
            local_loads: self.longest.local_loads / self.local_copies.min(copies),
            global_loads: self.longest.global_loads / self.global_copies.min(copies),
        }
    }
}

fn later(a: Waits, b: Waits) -> Waits {
    Waits {
        operations: a.operations.max(b.operations),
        local_loads: a.local_loads.max(b.local_loads),
        global_loads: a.global_loads.max(b.global_loads),
    }
}
