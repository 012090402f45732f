//! Says what one run of a node costs, and how long each iteration of a loop waits for the one
//! before.

use super::values::{Symbolic, Values};
use crate::body::*;
use devmap_work::algebra::Expr;
use devmap_work::{Count, MATRIX_SPEEDUP};
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

/// A reduction over a warp takes this many shuffles, and one over any sub-group is counted so.
const REDUCTION_SHUFFLES: u64 = 5;
/// Across a work-group, a value is written to local memory and read back, each before a barrier.
const PASSES_THROUGH_LOCAL: u64 = 2;

/// This many chains through memory are followed, which is tuned by judgement.
const MAX_RELOADS: usize = 64;

/// Lists what a node adds to the counts, apart from its memory accesses.
pub(super) fn operations(body: &Body, id: NodeId) -> Vec<(Count, u64)> {
    use Count::*;
    let node = &body.nodes[id];
    let lanes = u64::from(node.lanes);
    let flops: &[Count] = match node {
        Node { is_double: true, .. } => &[DoubleFlops],
        Node { is_half: true, .. } => &[SingleFlops, HalfFlops],
        _ => &[SingleFlops],
    };
    let mut all = Vec::new();
    let mut add =
        |counts: &[Count], amount: u64| all.extend(counts.iter().map(|&count| (count, amount)));
    let operations = match node.op {
        Op::Float(op @ (Float::Add | Float::Subtract | Float::Multiply | Float::MultiplyAdd)) => {
            add(flops, lanes << u32::from(op == Float::MultiplyAdd));
            lanes
        }
        Op::Float(op @ (Float::Divide | Float::FastDivide)) => {
            add(flops, lanes);
            add(if op == Float::Divide { &[Divisions] } else { &[Divisions, FastOps] }, lanes);
            lanes
        }
        Op::Float(Float::Simple(function)) if function.flops() > 0 => {
            add(flops, function.flops().into());
            function.flops().into()
        }
        Op::Float(op @ (Float::Special(function) | Float::Fast(function))) => {
            let mut calls = if function.is_geometric() { 1 } else { lanes };
            if op == Float::Fast(function) {
                // A fast power is a logarithm and an exponential.
                calls <<= u32::from(function.is_power());
                add(&[FastOps], calls);
            } else {
                add(&[Transcendentals], lanes * u64::from(!function.is_root()));
                add(&[Powers], lanes * u64::from(function.is_power()));
            }
            add(flops, function.flops().into());
            add(&[SpecialOps], calls);
            calls + u64::from(function.flops())
        }
        Op::Matrix(precision, amount) => {
            let (count, fused) = match precision {
                Precision::Half => (MatrixFlops, 2 * MATRIX_SPEEDUP as u64),
                Precision::Single => (SingleFlops, 2),
                Precision::Double => (DoubleFlops, 2),
            };
            add(&[count], amount.into());
            u64::from(amount).div_ceil(fused)
        }
        Op::Exchange(scope, combine) => {
            let shuffles = lanes * if combine == Combine::Nothing { 1 } else { REDUCTION_SHUFFLES };
            let passes = PASSES_THROUGH_LOCAL * u64::from(scope == Scope::Group);
            let combined = lanes * u64::from(combine != Combine::Nothing);
            add(&[Shuffles, IntegerOps], shuffles);
            add(if combine == Combine::Flop { flops } else { &[IntegerOps] }, combined);
            add(&[Barriers], passes);
            add(&[LocalBytes], passes * lanes * if node.is_double { 8 } else { 4 });
            shuffles + combined + passes
        }
        Op::Merge(Merge::Phi | Merge::Parts) => 0,
        Op::FloatCompare | Op::Select | Op::Merge(Merge::Float) | Op::Float(Float::Simple(_)) => {
            add(&[IntegerOps], lanes);
            lanes
        }
        Op::Integer(_) | Op::Compare(..) | Op::Merge(_) => {
            let operand = body.inputs(id).first().filter(|_| matches!(node.op, Op::Compare(..)));
            let is_wide = operand.map_or(node.bits, |&operand| body.nodes[operand].bits) > 32;
            add(if is_wide { &[IntegerOps, WideIntegerOps] } else { &[IntegerOps] }, lanes);
            if matches!(node.op, Op::Integer(Integer::Divide(_) | Integer::Remainder(_)))
                && !body.is_by_constant(id)
            {
                add(&[Divisions, IntegerDivisions], lanes);
            }
            lanes
        }
        Op::Barrier | Op::SubGroupBarrier => {
            add(&[if node.op == Op::Barrier { Barriers } else { SubGroupBarriers }], 1);
            1
        }
        Op::Call => {
            add(&[IntegerOps], 1);
            1
        }
        _ => 0,
    };
    all.extend((operations > 0).then_some((Operations, operations)));
    all
}

/// Gives for each loop the cycles along its longest chain from a header phi to a next value, or
/// through memory. Only a chain that reaches a result counts, so counters do not.
pub(super) fn chain_cycles(values: &Values, uses: &IndexVec<NodeId, Use>) -> IndexVec<LoopId, u32> {
    let (body, reloads) = (values.body, reloads(values));
    let mut since_phi: IndexVec<NodeId, Option<u32>> = IndexVec::with_capacity(body.nodes.len());
    for (id, node) in body.nodes.iter_enumerated() {
        let own_loop =
            body.inputs(id).iter().filter(|&&input| body.nodes[input].in_loop == node.in_loop);
        let longest = own_loop.filter_map(|&input| *since_phi.get(input)?).max();
        since_phi.push(match node.op {
            Op::HeaderPhi => (uses[id] == Use::Result).then_some(0),
            Op::Load(_) if reloads.iter().any(|it| it.0 == id) => Some(latency(node.op)),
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
    for (_, store) in reloads {
        let own = &mut cycles[body.nodes[store].in_loop];
        *own = since_phi[store].unwrap_or(0).max(*own);
    }
    cycles
}

/// Pairs each load with the store that wrote its address in the iteration before.
fn reloads<'a>(values: &Values<'_, 'a>) -> Vec<(NodeId, NodeId)> {
    let body = values.body;
    let address = |id: NodeId| {
        let pointer = *body.inputs(id).first().filter(|_| body.nodes[id].in_loop != KERNEL)?;
        let Some(Symbolic::Integer(offset)) = values.known[pointer] else { return None };
        let root = *values.origins.roots[pointer].first().filter(|_| !offset.has_unknown())?;
        let is_private = body.nodes[root].op == Op::Memory(Space::Private);
        (!is_private).then_some((body.nodes[id].in_loop, root, offset))
    };
    let of_kind = |is_wanted: fn(Op) -> bool| {
        let wanted = body.nodes.indices().filter(move |&id| is_wanted(body.nodes[id].op));
        wanted.filter_map(|id| Some((address(id)?, id)))
    };
    let stores = FxHashMap::from_iter(of_kind(|op| matches!(op, Op::Store(_))));
    let written = FxHashSet::from_iter(stores.keys().map(|&(inside, root, _)| (inside, root)));
    let pair = |((inside, root, offset), load): ((LoopId, NodeId, Expr<'a>), NodeId)| {
        written.contains(&(inside, root)).then_some(())?;
        let counter = values.counter(inside);
        let next = offset.substitute(counter, offset.algebra().variable(counter) + 1);
        Some((load, *stores.get(&(inside, root, next))?))
    };
    of_kind(|op| matches!(op, Op::Load(_))).filter_map(pair).take(MAX_RELOADS).collect()
}

/// These cycles are round figures for a desktop processor, tuned by judgement. A machine's rate
/// scales them all.
fn latency(op: Op) -> u32 {
    match op {
        Op::Float(Float::Special(_)) => 32,
        Op::Float(Float::Fast(_)) | Op::Matrix(..) => 12,
        Op::Exchange(..) => 4,
        Op::Float(Float::Divide) | Op::Integer(Integer::Divide(_) | Integer::Remainder(_)) => 12,
        Op::Float(_) | Op::Load(_) | Op::Integer(Integer::Multiply | Integer::MultiplyAdd) => 4,
        Op::Integer(_)
        | Op::Select
        | Op::Merge(Merge::Minimum(_) | Merge::Maximum(_) | Merge::Float) => 1,
        _ => 0,
    }
}
