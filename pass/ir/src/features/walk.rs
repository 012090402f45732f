//! Passes once over a body, samples each node, and tells the tally what work it does.

use super::sample::*;
use super::tally::{Pattern, Tally, Weight, Work};
use super::trips::{UNKNOWN_TRIPS, trips};
use crate::body::*;
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

/// Accesses are compared word by word, so that a vector equals its elements.
const WORD: u64 = 4;
/// Only this many words of one access are compared, which is tuned by judgement.
const MAX_WORDS_COMPARED: u64 = 64;
/// A pixel counts as a `float4`, whatever the image's format.
const PIXEL_BYTES: f64 = 16.0;

pub fn walk(body: &Body) -> Tally {
    let roots = body.roots();
    let (stores, barriers) = effects(body, &roots);
    let mut walk = Walk {
        body,
        roots,
        stores,
        barriers,
        uses: body.uses(),
        samples: IndexVec::with_capacity(body.nodes.len()),
        weights: index_vec![None; body.loops.len()],
        done: FxHashSet::default(),
        stored: FxHashMap::default(),
        tally: Tally::default(),
    };
    walk.weights[KERNEL] = Some(Weight::ONCE);
    let mut inputs = Vec::new();
    for (id, node) in body.nodes.iter_enumerated() {
        // A loop is measured once its counters' first values, which are merges, are known.
        if !matches!(node.op, Op::Merge(_)) {
            walk.enter(node.in_loop);
        }
        inputs.clear();
        inputs.extend(body.inputs(id).iter().filter_map(|&input| walk.seen_from(node, input)));
        let sample = walk.sample(id, &inputs);
        if walk.uses[id] != Use::None {
            walk.count(id, &inputs, &sample);
        }
        walk.samples.push(sample);
    }
    walk.tally
}

/// Finds the memory that each loop stores to, and the loops that have a barrier.
fn effects(
    body: &Body,
    roots: &IndexVec<NodeId, Vec<NodeId>>,
) -> (FxHashSet<(LoopId, NodeId)>, FxHashSet<LoopId>) {
    let (mut stores, mut barriers) = (FxHashSet::default(), FxHashSet::default());
    for (id, node) in body.nodes.iter_enumerated() {
        match (node.op, body.inputs(id)) {
            (
                Op::Store(_) | Op::Atomic(_) | Op::CopyMemory | Op::FillMemory | Op::GroupCopy(_),
                &[address, ..],
            ) => {
                stores.extend(
                    body.nest(node.in_loop)
                        .flat_map(|id| roots[address].iter().map(move |&root| (id, root))),
                );
            }
            (Op::Barrier, _) => barriers.extend(body.nest(node.in_loop)),
            _ => {}
        }
    }
    (stores, barriers)
}

struct Walk<'b> {
    body: &'b Body,
    roots: IndexVec<NodeId, Vec<NodeId>>,
    stores: FxHashSet<(LoopId, NodeId)>,
    barriers: FxHashSet<LoopId>,
    uses: IndexVec<NodeId, Use>,
    samples: IndexVec<NodeId, Sample>,
    weights: IndexVec<LoopId, Option<Weight>>,
    /// The work with these identities has been counted.
    done: FxHashSet<u64>,
    /// For each place, this is the identity of the last value stored there.
    stored: FxHashMap<u64, u64>,
    tally: Tally,
}

impl Walk<'_> {
    fn enter(&mut self, id: LoopId) -> Weight {
        if let Some(weight) = self.weights[id] {
            return weight;
        }
        let outer = self.enter(self.body.loops[id].parent);
        *self.weights[id].insert(outer.times(trips(self.body, &self.samples, id, outer.trips)))
    }

    /// After a loop, its values no longer change with it.
    fn seen_from(&self, user: &Node, input: NodeId) -> Option<Sample> {
        let sample = self.samples.get(input)?;
        let varies_in = self.body.common_loop(sample.varies_in, user.in_loop);
        let axes = sample.axes & ((1 << (DIMENSIONS + self.body.loops[varies_in].depth)) - 1);
        Some(Sample { varies_in, axes, ..*sample })
    }

    fn sample(&self, id: NodeId, inputs: &[Sample]) -> Sample {
        let node = &self.body.nodes[id];
        let input = |index: usize| inputs.get(index).copied().unwrap_or_default();
        let unique = mix(id.index() as u64, u64::MAX);
        let mut sample = self.combined(node, inputs);
        match node.op {
            Op::Literal | Op::Undefined => sample.identity = unique,
            Op::Buffer(space) | Op::Memory(space) => {
                sample =
                    Sample { identity: unique, memory: Some((space, unique)), ..Sample::default() };
            }
            Op::LaunchRecord(_) => {
                sample = Sample {
                    identity: unique,
                    memory: Some((Space::Uniform, unique)),
                    ..Sample::default()
                };
            }
            Op::Scalar => {
                let typical = 1009 + 262 * id.index() as i64;
                let points = [typical, typical, arbitrary(unique)];
                sample = Sample { points, flags: Flags::ARGUMENT, identity: unique, ..sample };
            }
            Op::Id(kind, dimension) => {
                let dimension = dimension.map_or(input(0).points[FIRST], i64::from);
                sample.points = id_points(kind, dimension);
                sample.flags = id_flags(kind);
                sample.axes =
                    u64::from(sample.flags.contains(Flags::GLOBAL_ITEM)) << dimension.clamp(0, 2);
            }
            Op::Merge(_) | Op::Select => {
                let choices = &inputs[usize::from(node.op == Op::Select)..];
                let chosen = choices.iter().max_by_key(|choice| choice.interest());
                let chosen = chosen.copied().unwrap_or_default();
                let flags = choices.iter().map(|choice| choice.flags).collect();
                sample = Sample { points: chosen.points, memory: chosen.memory, flags, ..sample };
            }
            Op::HeaderPhi => {
                sample = Sample { identity: unique, varies_in: node.in_loop, ..input(0) };
                let is_long =
                    self.weights[node.in_loop].is_some_and(|weight| weight.trips.is_long());
                sample.axes |=
                    u64::from(is_long) << (DIMENSIONS + self.body.loops[node.in_loop].depth - 1);
                sample.flags = (sample.flags - Flags::MASKED) | Flags::COUNTER;
                sample.points[GENERIC] =
                    sample.points[GENERIC].wrapping_add(WORD as i64 * arbitrary(unique));
            }
            Op::Load(_) => sample = self.loaded(id, &input(0), unique),
            Op::Call | Op::GroupCopy(_) | Op::Atomic(_) | Op::ReadImage | Op::Exchange(..) => {
                let points = [0, 1, 2].map(|point| arbitrary(mix(unique, point)));
                sample = Sample {
                    points,
                    flags: Flags::DATA,
                    varies_in: node.in_loop,
                    identity: unique,
                    memory: None,
                    ..sample
                };
            }
            Op::Integer(Integer::And)
                if input(1).flags.is_empty()
                    && input(0)
                        .flags
                        .intersects(Flags::ARGUMENT | Flags::DATA | Flags::COUNTER) =>
            {
                sample.flags |= mask_flag(input(1).points[FIRST]);
            }
            // `n - (n & 3)` is `n & -4`, and the other way round.
            Op::Integer(Integer::Subtract)
                if !input(0).flags.is_empty() && input(1).flags.intersects(Flags::MASKED) =>
            {
                sample.flags ^= Flags::MASKED;
            }
            _ => {}
        }
        sample
    }

    /// Samples a node that is a function of its inputs.
    fn combined(&self, node: &Node, inputs: &[Sample]) -> Sample {
        let at = |point: usize| {
            let input = |index: usize| inputs.get(index).map_or(0, |input| input.points[point]);
            evaluate(node, input).unwrap_or_else(|| input(0).wrapping_add(input(1)))
        };
        let commutes = matches!(
            node.op,
            Op::Float(Float::Add | Float::Multiply) | Op::Integer(Integer::Add | Integer::Multiply)
        );
        let identities = inputs.iter().map(|input| input.identity);
        let operands =
            if commutes { identities.fold(0, u64::wrapping_add) } else { identities.fold(0, mix) };
        let keeps_masks = matches!(
            node.op,
            Op::Copy(_)
                | Op::ZeroExtend(_)
                | Op::Offset(_)
                | Op::Integer(Integer::Add | Integer::Subtract | Integer::Or | Integer::DisjointOr)
        );
        let flags: Flags = inputs.iter().map(|input| input.flags).collect();
        let loops = inputs.iter().map(|input| input.varies_in);
        Sample {
            points: [at(FIRST), at(NEIGHBOUR), at(GENERIC)],
            flags: if keeps_masks { flags } else { flags - Flags::MASKED },
            varies_in: loops.max_by_key(|&id| self.body.loops[id].depth).unwrap_or(KERNEL),
            axes: inputs.iter().fold(0, |axes, input| axes | input.axes),
            identity: mix(FxBuildHasher.hash_one(node.op), operands),
            memory: inputs.iter().find_map(|input| input.memory),
        }
    }

    /// Finds the innermost loop around an access that stores to its memory, if the address is fixed
    /// there.
    fn rewritten_in(&self, access: NodeId, address: &Sample) -> Option<LoopId> {
        let roots = &self.roots[*self.body.inputs(access).first()?];
        let nest = self.body.nest(self.body.nodes[access].in_loop);
        let mut fixed = nest.take_while(|&id| id != address.varies_in);
        fixed.find(|&id| roots.iter().any(|&root| self.stores.contains(&(id, root))))
    }

    fn loaded(&self, id: NodeId, address: &Sample, unique: u64) -> Sample {
        let node = &self.body.nodes[id];
        let (space, memory) = address.memory.unwrap_or((Space::Global, address.identity));
        let mut points = address.points.map(|at| arbitrary(mix(memory, at as u64)));
        points[GENERIC] = arbitrary(points[GENERIC] as u64);
        let place = place(address, 0);
        let identity = self.stored.get(&place).map_or(place, |&value| mix(place, value));
        let sample = Sample { points, flags: Flags::DATA, identity, memory: None, ..*address };
        match space {
            Space::Uniform => Sample { flags: Flags::ARGUMENT, ..sample },
            Space::Private => Sample { varies_in: node.in_loop, identity: unique, ..sample },
            // What the loop stores, its next iteration may load.
            Space::Global | Space::Constant | Space::Local => {
                match self.rewritten_in(id, address) {
                    Some(varies_in) => Sample { varies_in, ..sample },
                    None => sample,
                }
            }
        }
    }

    fn count(&mut self, id: NodeId, inputs: &[Sample], sample: &Sample) {
        let node = &self.body.nodes[id];
        let input = |index: usize| inputs.get(index).copied().unwrap_or_default();
        let lanes = f64::from(node.lanes);
        let (work, amount) = match node.op {
            Op::Scalar | Op::Buffer(_) => return self.tally.argument(node.op),
            Op::Id(kind, dimension) => {
                return self.tally.id(kind, dimension.map_or(input(0).points[FIRST], i64::from));
            }
            Op::Load(bytes) => return self.access(id, &input(0), bytes, false),
            Op::Store(bytes) => {
                self.stored.insert(place(&input(0), 0), input(1).identity);
                return self.access(id, &input(0), bytes, true);
            }
            Op::CopyMemory | Op::FillMemory => {
                let bytes = match input(2) {
                    Sample { flags, points, .. } if flags.is_empty() => points[FIRST].max(0) as u64,
                    _ => UNKNOWN_TRIPS as u64 * WORD,
                };
                if node.op == Op::CopyMemory {
                    self.access(id, &input(1), bytes, false);
                }
                return self.access(id, &input(0), bytes, true);
            }
            Op::ReadImage => {
                return self.each_time(id, Work::Load(Pattern::Coalesced), PIXEL_BYTES);
            }
            Op::WriteImage => {
                return self.each_time(id, Work::Store(Pattern::Coalesced), PIXEL_BYTES);
            }
            Op::Atomic(_) => return self.each_time(id, Work::Atomic, 1.0),
            Op::Barrier => return self.each_time(id, Work::Barrier, 1.0),
            Op::Call | Op::GroupCopy(_) | Op::Exchange(..) => {
                return self.each_time(id, Work::Call, 1.0);
            }
            Op::Float(Float::MultiplyAdd) => (Work::Flop, 2.0 * lanes),
            // An optimiser may turn division by a constant into multiplication.
            Op::Float(Float::Divide) if self.is_literal(id, 1) => (Work::Flop, lanes),
            Op::Float(Float::Divide | Float::FastDivide) => (Work::Divide, lanes),
            Op::Float(Float::Special(_) | Float::Fast(_)) => (Work::Special, lanes),
            Op::Float(_) => (Work::Flop, lanes),
            Op::Integer(_) if self.uses[id] == Use::Result && node.bits > 1 => {
                (Work::Integer, lanes)
            }
            Op::FloatCompare | Op::Compare(..) if sample.flags.contains(Flags::DATA) => {
                (Work::Test, lanes)
            }
            _ => return,
        };
        if self.done.insert(mix(sample.identity, sample.varies_in.index() as u64)) {
            self.tally.precision(node.is_double);
            let weight = self.enter(sample.varies_in);
            self.tally.add(id, work, amount, weight);
        }
    }

    fn is_literal(&self, id: NodeId, index: usize) -> bool {
        self.body
            .inputs(id)
            .get(index)
            .is_some_and(|&input| self.body.nodes[input].op == Op::Literal)
    }

    fn each_time(&mut self, id: NodeId, work: Work, amount: f64) {
        let weight = self.enter(self.body.nodes[id].in_loop);
        self.tally.add(id, work, amount, weight);
    }

    fn access(&mut self, id: NodeId, address: &Sample, bytes: u64, is_store: bool) {
        let (space, memory) = address.memory.unwrap_or((Space::Global, address.identity));
        let stride = address.points[NEIGHBOUR].abs_diff(address.points[FIRST]);
        let pattern = match stride {
            0 => Pattern::Uniform,
            1..=16 => Pattern::Coalesced,
            17..=128 => Pattern::Near,
            _ if address.flags.contains(Flags::DATA) => Pattern::Indirect,
            _ => Pattern::Far,
        };
        let work = match space {
            Space::Private | Space::Uniform => return,
            Space::Local => Work::Local,
            Space::Global | Space::Constant if is_store => Work::Store(pattern),
            Space::Global | Space::Constant => Work::Load(pattern),
        };
        if space != Space::Local {
            self.tally.reached(memory, address.axes.count_ones(), is_store);
        }
        // A word that this work-item has read or written is not read again.
        let words = bytes.div_ceil(WORD).clamp(1, MAX_WORDS_COMPARED);
        let is_new = |word: &u64| {
            let place = place(address, word * WORD);
            let unread = self.done.insert(place);
            if is_store { self.done.insert(!place) } else { unread }
        };
        let new_words = (0..words).filter(is_new).count();
        // No register can keep a value across a barrier.
        let shared_in = self.rewritten_in(id, address).filter(|id| self.barriers.contains(id));
        let weight = self.enter(shared_in.unwrap_or(address.varies_in));
        self.tally.add(id, work, bytes as f64 * new_words as f64 / words as f64, weight);
    }
}

fn place(address: &Sample, offset: u64) -> u64 {
    let memory = address.memory.map_or(0, |(_, identity)| identity);
    let at = (address.points[GENERIC] as u64).wrapping_add(offset);
    let stride = address.points[NEIGHBOUR].wrapping_sub(address.points[FIRST]);
    mix(mix(mix(memory, at), stride as u64), address.varies_in.index() as u64)
}

fn mask_flag(mask: i64) -> Flags {
    let cleared = mask.trailing_zeros();
    if matches!(mask, 1 | 3 | 7) {
        Flags::LEFT_OVER
    } else if (1..=5).contains(&cleared) && (mask >> cleared).trailing_ones() >= 24 {
        Flags::ROUNDED
    } else {
        Flags::empty()
    }
}
