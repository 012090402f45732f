//! Finds the loads that stay in registers where a compiler sinks their users.
//!
//! LLVM moves a computation into the one guarded block that needs it. It cannot move a load past a
//! store. So where unrolled code sums up several results and then stores each under its own guard,
//! the loads of all but the first stay live.

use super::registers::Registers;
use super::unrolling::Unrolling;
use crate::body::*;
use crate::work::flow::Flow;
use devmap_work::Direction;
use devmap_work::algebra::Condition;
use devmap_work::gpu::Site;
use rustc_hash::FxHashMap;

/// Stock LLVM leaves a loop around more copies than this, which ends the sinking. The limit is its
/// threshold for `#pragma unroll`, over about seven instructions a copy.
const MAX_COPIES: f32 = 2400.0;

/// Gives the registers that such loads take. `firsts` has the first access of each site.
pub(super) fn stranded(
    flow: &Flow,
    unrolling: &Unrolling,
    registers: &Registers,
    firsts: &[NodeId],
    sites: &[Site],
) -> u32 {
    let (values, body) = (&flow.values, flow.values.body);
    let is_straight = |inner: LoopId| {
        body.nest(inner).all(|at| unrolling.loops[at].copies.is_some())
            && unrolling.copies(body, inner) <= MAX_COPIES
    };
    let (mut last_written_in, mut most) = (FxHashMap::default(), 0.0f32);
    for (block, id) in
        body.blocks.indices().flat_map(|it| body.nodes_of(it).map(move |id| (it, id)))
    {
        let Node { op: op @ (Op::Load(_) | Op::Store(_)), in_loop, .. } = body.nodes[id] else {
            continue;
        };
        let &[array] = &values.origins.roots[body.inputs(id)[0]][..] else { continue };
        let Some(&results) = registers.arrays.get(&array) else { continue };
        if let Op::Store(_) = op {
            last_written_in.insert(array, in_loop);
        } else if flow.reach[block] != Condition::TRUE
            && let Some(summing) = last_written_in.remove(&array)
            && summing != in_loop
            && is_straight(summing)
            && is_straight(in_loop)
        {
            let own = firsts.iter().zip(sites).filter(|(first, site)| {
                body.nodes[**first].in_loop == summing && site.direction == Direction::Load
            });
            let words = own.flat_map(|(_, site)| {
                site.uses.iter().map(|it| it.instructions * f32::from(site.bytes) / 4.0)
            });
            let after_first = 1.0 - 1.0 / results.max(1) as f32;
            most = most.max(words.sum::<f32>().min(after_first) * unrolling.copies(body, summing));
        }
    }
    most as u32
}
