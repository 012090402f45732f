//! Says what one run of a node costs, and how long each iteration of a loop waits for the one
//! before.

use crate::body::*;
use devmap_work::Count;
use index_vec::{IndexVec, index_vec};

/// Lists what a node adds to the counts, apart from its memory accesses.
pub(super) fn operations(body: &Body, id: NodeId) -> Vec<(Count, u64)> {
    let node = &body.nodes[id];
    let (lanes, flops) = (
        u64::from(node.lanes),
        if node.is_double { Count::DoubleFlops } else { Count::SingleFlops },
    );
    let with = |counts: &[(Count, u64)], operations: u64| {
        [counts, &[(Count::Operations, operations)]].concat()
    };
    match node.op {
        Op::Float(Float::Add | Float::Subtract | Float::Multiply) => with(&[(flops, lanes)], lanes),
        Op::Float(Float::MultiplyAdd) => with(&[(flops, 2 * lanes)], lanes),
        Op::Float(Float::Divide) => with(&[(flops, lanes), (Count::Divisions, lanes)], lanes),
        Op::Float(Float::Simple(function)) if function.flops() > 0 => {
            with(&[(flops, function.flops().into())], function.flops().into())
        }
        Op::Float(Float::Special(function)) => {
            let roots = if function.is_geometric() { 1 } else { lanes };
            with(
                &[
                    (flops, function.flops().into()),
                    (Count::SpecialOps, roots),
                    (Count::Transcendentals, lanes * u64::from(!function.is_root())),
                    (Count::Powers, lanes * u64::from(function.is_power())),
                ],
                roots + u64::from(function.flops()),
            )
        }
        Op::Integer(Integer::Divide(_) | Integer::Remainder(_)) if !body.is_by_constant(id) => {
            let counts = [Count::IntegerOps, Count::Divisions, Count::IntegerDivisions];
            with(&counts.map(|count| (count, lanes)), lanes)
        }
        Op::Merge(Merge::Phi | Merge::Parts) => Vec::new(),
        Op::Integer(_)
        | Op::Compare(..)
        | Op::FloatCompare
        | Op::Select
        | Op::Merge(_)
        | Op::Float(Float::Simple(_)) => with(&[(Count::IntegerOps, lanes)], lanes),
        Op::Barrier => with(&[(Count::Barriers, 1)], 1),
        Op::Call => with(&[(Count::IntegerOps, 1)], 1),
        _ => Vec::new(),
    }
}

/// Gives for each loop the cycles along its longest chain from a header phi to a next value. Only a
/// chain that reaches a result counts, so counters do not.
pub(super) fn chain_cycles(body: &Body, uses: &IndexVec<NodeId, Use>) -> IndexVec<LoopId, u32> {
    let mut since_phi: IndexVec<NodeId, Option<u32>> = IndexVec::with_capacity(body.nodes.len());
    for (id, node) in body.nodes.iter_enumerated() {
        let own_loop =
            body.inputs(id).iter().filter(|&&input| body.nodes[input].in_loop == node.in_loop);
        let longest = own_loop.filter_map(|&input| *since_phi.get(input)?).max();
        since_phi.push(match node.op {
            Op::HeaderPhi => (uses[id] == Use::Result).then_some(0),
            op => longest.map(|cycles| cycles + latency(op)),
        });
    }
    let mut cycles = index_vec![0; body.loops.len()];
    for (id, node) in body.nodes.iter_enumerated().filter(|(id, _)| uses[*id] == Use::Result) {
        if let (Op::HeaderPhi, [_, next @ ..]) = (node.op, body.inputs(id)) {
            let longest = next.iter().filter_map(|&next| since_phi[next]).max();
            cycles[node.in_loop] = longest.unwrap_or(0).max(cycles[node.in_loop]);
        }
    }
    cycles
}

/// These cycles are round figures for a desktop processor, tuned by judgement. A machine's rate
/// scales them all.
fn latency(op: Op) -> u32 {
    match op {
        Op::Float(Float::Special(_)) => 32,
        Op::Float(Float::Divide) | Op::Integer(Integer::Divide(_) | Integer::Remainder(_)) => 12,
        Op::Float(_) | Op::Load(_) | Op::Integer(Integer::Multiply | Integer::MultiplyAdd) => 4,
        Op::Integer(_)
        | Op::Select
        | Op::Merge(Merge::Minimum(_) | Merge::Maximum(_) | Merge::Float) => 1,
        _ => 0,
    }
}
