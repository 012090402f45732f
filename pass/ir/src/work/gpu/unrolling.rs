//! Works out which loops a GPU's compiler unrolls, and what then folds, without unrolling any.

use crate::body::*;
use crate::work::access::space;
use crate::work::flow::Flow;
use crate::work::values::{Symbolic, Values};
use devmap_work::algebra::{Expr, Kind, Variables};
use index_vec::{IndexVec, index_vec};

// These figures are judgements, from what NVIDIA's and AMD's compilers do with LLVM's unroller.
/// A loop of known trips is unrolled if that makes at most this many instructions.
const MAX_UNROLLED: f32 = 1500.0;
/// The limit is this where the source asks for it.
const MAX_UNROLLED_ON_REQUEST: f32 = 32_768.0;
/// Any other loop of at most this many instructions is unrolled in part, by this factor.
const MAX_PARTLY_UNROLLED: f32 = 100.0;
const PARTIAL_FACTOR: f32 = 4.0;
/// Where its trips are known, it is unrolled up to that size, by at most this factor.
const MAX_FACTOR: f32 = 16.0;
/// A loop that writes to more buffers than this is taken to write to all.
const MAX_WRITTEN: usize = 16;

/// Each bit stands for the loop at one depth around a node.
type Depths = u32;

pub(super) struct Unrolling {
    pub loops: IndexVec<LoopId, LoopFacts>,
    nodes: IndexVec<NodeId, NodeFacts>,
}

#[derive(Clone, Default)]
pub(super) struct LoopFacts {
    /// It is unrolled in full, to this many copies.
    pub copies: Option<f32>,
    /// Otherwise one pass through its code makes this many iterations.
    pub factor: f32,
    unrolled_depths: Depths,
    /// Nothing moves across its barriers, nor across its calls.
    is_fenced: bool,
    written: Vec<NodeId>,
}

#[derive(Clone, Copy, Default)]
struct NodeFacts {
    varies: Depths,
    /// In these loops it needs a result of the iteration before.
    carried: Depths,
    /// It follows from constants and loop counters alone.
    is_fixed: bool,
}

impl Unrolling {
    pub(super) fn of(flow: &Flow, uses: &IndexVec<NodeId, Use>) -> Self {
        let (values, body) = (&flow.values, flow.values.body);
        let loops = index_vec![LoopFacts { factor: 1.0, ..LoopFacts::default() }; body.loops.len()];
        let mut all = Self { loops, nodes: IndexVec::with_capacity(body.nodes.len()) };
        body.nodes.indices().for_each(|id| all.note_effect(values, id));
        for id in body.nodes.indices() {
            all.nodes.push(all.node(values, id));
        }
        all.decide(flow, uses);
        all
    }

    /// True if the node is a constant in each copy of the unrolled loops around it.
    pub(super) fn is_folded(&self, body: &Body, id: NodeId) -> bool {
        let unrolled = self.loops[body.nodes[id].in_loop].unrolled_depths;
        self.nodes[id].is_fixed && self.nodes[id].varies & !unrolled == 0
    }

    /// Gives the share of a node's runs that are left, once equal copies have been merged.
    pub(super) fn share(&self, body: &Body, id: NodeId) -> f32 {
        let is_same = |&at: &LoopId| self.nodes[id].varies & bit(body, at) == 0;
        let copies = body.nest(body.nodes[id].in_loop).filter(is_same);
        copies.filter_map(|at| self.loops[at].copies).product::<f32>().recip()
    }

    /// True if the copies of an access in this loop can be issued together.
    pub(super) fn is_free_in(&self, values: &Values, access: NodeId, inside: LoopId) -> bool {
        let (body, facts) = (values.body, &self.loops[inside]);
        let Some(&pointer) = body.inputs(access).first() else { return false };
        let roots = &values.origins.roots[pointer];
        let is_written = |&root| facts.written.iter().any(|&it| may_alias(values, root, it));
        let is_shared = matches!(space(values, pointer), Space::Global | Space::Local);
        let is_ordered = is_shared && facts.is_fenced
            || !body.nodes[access].op.has_effect() && roots.iter().any(is_written);
        !is_ordered && self.nodes.get(pointer).is_none_or(|it| it.carried & bit(body, inside) == 0)
    }

    /// Gives the copies that the kernel's code has of this loop's body.
    pub(super) fn copies(&self, body: &Body, inner: LoopId) -> f32 {
        body.nest(inner).map(|at| self.loops[at].copies.unwrap_or(self.loops[at].factor)).product()
    }

    /// Gives how many iterations around a block lie in one straight line, within the loops that
    /// `is_free` accepts.
    pub(super) fn straight_copies(
        &self,
        body: &Body,
        inner: LoopId,
        is_free: impl Fn(LoopId) -> bool,
    ) -> f32 {
        let mut all = 1.0;
        for at in body.nest(inner).take_while(|&at| is_free(at)) {
            match self.loops[at].copies {
                Some(copies) => all *= copies,
                None => return all * self.loops[at].factor,
            }
        }
        all
    }

    fn note_effect(&mut self, values: &Values, id: NodeId) {
        use Op::*;
        let (body, node) = (values.body, &values.body.nodes[id]);
        let roots = match (node.op, body.inputs(id)) {
            (Store(_) | Atomic(_) | CopyMemory | FillMemory | GroupCopy(_), &[to, ..]) => {
                &values.origins.roots[to][..]
            }
            (Barrier | SubGroupBarrier | Call, _) => &[],
            _ => return,
        };
        for at in body.nest(node.in_loop) {
            let facts = &mut self.loops[at];
            facts.is_fenced |= roots.is_empty() || facts.written.len() > MAX_WRITTEN;
            for root in
                roots.iter().filter(|_| facts.written.len() <= MAX_WRITTEN).collect::<Vec<_>>()
            {
                if !facts.written.contains(root) {
                    facts.written.push(*root);
                }
            }
        }
    }

    fn node(&self, values: &Values, id: NodeId) -> NodeFacts {
        use Op::*;
        let (body, node) = (values.body, &values.body.nodes[id]);
        let around = depths(body, node.in_loop);
        let mut facts = NodeFacts { is_fixed: true, ..NodeFacts::default() };
        for (&input, own) in
            body.inputs(id).iter().filter_map(|it| Some((it, self.nodes.get(*it)?)))
        {
            let shared = depths(body, body.common_loop(node.in_loop, body.nodes[input].in_loop));
            facts.varies |= own.varies & shared;
            facts.carried |= own.carried & shared;
            facts.is_fixed &= own.is_fixed && own.varies & !shared == 0;
        }
        match node.op {
            HeaderPhi => {
                let value = match values.known[id] {
                    Some(Symbolic::Integer(value)) if !value.has_unknown() => Some(value),
                    _ => None,
                };
                facts.is_fixed &= value.is_some_and(is_of_counters);
                facts.varies |= if value.is_some() { bit(body, node.in_loop) } else { around };
                facts.carried |= bit(body, node.in_loop) * u32::from(value.is_none());
            }
            Load(_) => {
                let roots = &values.origins.roots[body.inputs(id)[0]];
                facts.is_fixed &=
                    matches!(roots[..], [it] if body.nodes[it].op == Memory(Space::Uniform));
                let ordered =
                    body.nest(node.in_loop).filter(|&at| !self.is_free_in(values, id, at));
                facts.varies |= ordered.fold(0, |all, at| all | bit(body, at));
            }
            Merge(crate::body::Merge::Phi) if body.inputs(id).len() > 1 => {
                (facts.varies, facts.is_fixed) = (around, false);
            }
            Branch => facts.varies = if facts.is_fixed { facts.varies } else { around },
            Scalar | Buffer(_) | LaunchRecord(_) | Id(..) | ImageSize(_) | ReadImage => {
                facts.is_fixed = false;
            }
            op if op.has_effect() || matches!(op, Opaque | Exchange(..) | Matrix(..)) => {
                (facts.varies, facts.is_fixed) = (around, false);
            }
            _ => {}
        }
        facts
    }

    fn decide(&mut self, flow: &Flow, uses: &IndexVec<NodeId, Use>) {
        let (values, body) = (&flow.values, flow.values.body);
        let mut sizes = index_vec![0.0f32; body.loops.len()];
        let mut is_asked = index_vec![false; body.loops.len()];
        for (id, node) in body.nodes.iter_enumerated().filter(|it| it.1.in_loop != KERNEL) {
            let is_free = matches!(
                node.op,
                Op::Copy(_) | Op::Offset(_) | Op::Merge(Merge::Phi | Merge::Parts) | Op::HeaderPhi
            );
            if uses[id] != Use::None && !is_free && !self.nodes[id].is_fixed {
                sizes[node.in_loop] += 1.0;
            }
            is_asked[node.in_loop] |=
                node.op == Op::Branch && values.lowered.sources[id].has_loop_metadata();
        }
        let mut trips: IndexVec<LoopId, Option<f32>> = IndexVec::new();
        for id in body.loops.indices() {
            trips.push(mean_trips(values, id, &trips));
        }
        let mut is_innermost = index_vec![true; body.loops.len()];
        for id in body.loops.indices().skip(1).rev() {
            let (facts, parent) = (&mut self.loops[id], body.loops[id].parent);
            let most = if is_asked[id] { MAX_UNROLLED_ON_REQUEST } else { MAX_UNROLLED };
            facts.copies = trips[id].filter(|trips| trips * sizes[id].max(1.0) <= most);
            let is_plain =
                is_innermost[id] && !facts.is_fenced && flow.loops[id].data_exits.is_empty();
            if is_plain && sizes[id] <= MAX_PARTLY_UNROLLED {
                let further =
                    (MAX_PARTLY_UNROLLED / sizes[id].max(1.0)).clamp(PARTIAL_FACTOR, MAX_FACTOR);
                facts.factor = trips[id].map_or(PARTIAL_FACTOR, |_| further);
            }
            sizes[parent] += sizes[id] * facts.copies.unwrap_or(1.0);
            is_innermost[parent] &= is_innermost[id] && facts.copies.is_some();
        }
        for id in body.loops.indices().skip(1) {
            let outer = self.loops[body.loops[id].parent].unrolled_depths;
            // A triangular loop has known trips only in the copies of the loops that bound it.
            let last = values.last_iterations[id].map_or(Variables::NONE, Expr::variables);
            let is_rolled = |&at: &LoopId| outer & bit(body, at) == 0;
            if body
                .nest(id)
                .skip(1)
                .filter(is_rolled)
                .any(|at| last.meets(values.counter(at).into()))
            {
                self.loops[id].copies = None;
            }
            let facts = &mut self.loops[id];
            facts.unrolled_depths = outer | (bit(body, id) * u32::from(facts.copies.is_some()));
        }
    }
}

/// Gives a loop's trips if a compiler knows them, in the middle of the loops around it.
fn mean_trips(values: &Values, id: LoopId, outer: &IndexVec<LoopId, Option<f32>>) -> Option<f32> {
    let mut last = values.last_iterations[id].filter(|&last| is_of_counters(last))?;
    for at in values.body.nest(id).skip(1) {
        if last.depends_on(values.counter(at)) {
            let middle = values.algebra.constant((outer[at]? / 2.0) as i128);
            last = last.substitute(values.counter(at), middle);
        }
    }
    Some(last.as_constant()?.max(0) as f32 + 1.0)
}

fn is_of_counters(value: Expr) -> bool {
    let is_other = |part: Expr| matches!(part.kind(), Kind::Parameter(_) | Kind::Unknown(..));
    !value.depends_on(Variables::IDS)
        && !value.factors().any(is_other)
        && (value.depth() <= 1
            || value.find(&|_| true, &mut |it| is_other(it).then_some(())).is_none())
}

pub(super) fn may_alias(values: &Values, a: NodeId, b: NodeId) -> bool {
    let is_open = |root: NodeId| match values.body.nodes[root].op {
        Op::Memory(_) | Op::Buffer(Space::Constant | Space::Uniform) => false,
        Op::Buffer(_) => !values.lowered.sources[root].is_restrict(),
        _ => true,
    };
    a == b || is_open(a) && is_open(b) && space(values, a) == space(values, b)
}

fn bit(body: &Body, id: LoopId) -> Depths {
    1 << body.loops[id].depth
}

fn depths(body: &Body, id: LoopId) -> Depths {
    (2 << body.loops[id].depth) - 2
}
