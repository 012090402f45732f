//! Estimates a work-item's registers from the most values that are live at once, and finds the
//! private arrays that cannot be among them.

use super::instructions::Selection;
use super::unrolling::Unrolling;
use crate::body::*;
use crate::value::Layout;
use crate::work::values::Values;
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

/// Addresses, and what a scheduler issues early, take this many more. It is a judgement.
const SPARE: u32 = 14;
/// A compiler reorders or recomputes half of the values beyond this many. It is a judgement.
const KEPT_VALUES: i64 = 16;
/// No GPU gives a work-item more bytes of registers.
const MAX_ARRAY_BYTES: u64 = 4096;

pub(super) struct Registers {
    pub count: u32,
    pub scratch_bytes: u64,
    /// These arrays have an index that no unrolling makes a constant.
    pub in_scratch: FxHashSet<NodeId>,
    /// The other arrays have this many words each.
    pub arrays: FxHashMap<NodeId, u32>,
}

pub(super) fn registers(
    values: &Values,
    layout: Layout,
    unrolling: &Unrolling,
    selection: &Selection,
) -> Registers {
    let body = values.body;
    let bytes =
        |array: NodeId| values.lowered.sources[array].pointee().map_or(0, |it| layout.bytes(it));
    let is_array = |root: &&NodeId| body.nodes[**root].op == Op::Memory(Space::Private);
    let mut loop_ends = index_vec![NodeId::new(0); body.loops.len()];
    for block in &body.blocks {
        body.nest(block.in_loop).for_each(|at| loop_ends[at] = loop_ends[at].max(block.nodes.end));
    }
    let mut lives = IndexVec::<NodeId, _>::from_iter(body.nodes.indices().map(|id| (id, id)));
    let mut in_scratch = FxHashSet::default();
    for (id, node) in body.nodes.iter_enumerated() {
        // A value from outside a loop lives to the end of it.
        let end = |outside: LoopId| {
            let entered = body.nest(node.in_loop).take_while(|&at| !body.contains(at, outside));
            entered.last().map_or(id, |at| loop_ends[at])
        };
        for &input in body.inputs(id) {
            lives[input].1 = lives[input].1.max(end(body.nodes[input].in_loop));
        }
        if node.op == Op::HeaderPhi {
            lives[id].1 = loop_ends[node.in_loop];
        }
        let pointers = match node.op {
            Op::Load(_) | Op::Store(_) | Op::FillMemory => &body.inputs(id)[..1],
            Op::CopyMemory | Op::Call => body.inputs(id),
            _ => &[],
        };
        for &pointer in pointers {
            for &array in values.origins.roots[pointer].iter().filter(is_array) {
                if !unrolling.is_folded(body, pointer) || bytes(array) > MAX_ARRAY_BYTES {
                    in_scratch.insert(array);
                }
                let first = if lives[array].0 == array { id } else { lives[array].0 };
                lives[array] = (first, lives[array].1.max(id));
            }
        }
    }
    let mut arrays = FxHashMap::default();
    let mut changes = vec![[0i64; 2]; body.nodes.len() + 2];
    for (id, node) in body.nodes.iter_enumerated().filter(|it| !it.1.is_invariant) {
        let is_wide =
            node.is_double || node.bits == 64 && matches!(node.op, Op::Integer(_) | Op::Offset(_));
        let words = match node.op {
            Op::Memory(_) if !in_scratch.contains(&id) => {
                *arrays.entry(id).or_insert(bytes(id).div_ceil(4).min(MAX_ARRAY_BYTES) as u32)
            }
            Op::Copy(Cast::SameValue | Cast::Other) | Op::Merge(Merge::Parts) => 0,
            _ if node.bits == 1 || selection.is_free(id) => 0,
            _ => node.lanes << u32::from(is_wide),
        };
        let (first, last) = lives[id];
        let kind = usize::from(matches!(node.op, Op::Memory(_)));
        changes[first.index()][kind] += i64::from(words);
        changes[last.max(first).index()][kind] -= i64::from(words);
    }
    let (mut loose, mut in_arrays, mut most) = (0, 0, 0);
    for [of_values, of_arrays] in changes {
        (loose, in_arrays) = (loose + of_values, in_arrays + of_arrays);
        most = most.max(in_arrays + loose - (loose - KEPT_VALUES).max(0) / 2);
    }
    Registers {
        count: most.min(1 << 16) as u32 + SPARE,
        scratch_bytes: in_scratch.iter().map(|&it| bytes(it)).fold(0, u64::saturating_add),
        in_scratch,
        arrays,
    }
}
