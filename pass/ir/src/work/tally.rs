//! Adds up what each block does, times how often it runs.

use super::access::{Access, accesses, classify, unit_stride, without_few_rows};
use super::assumptions::Guess;
use super::branches::is_predicated;
use super::cost;
use super::fields::Fields;
use super::flow::Flow;
use super::outline::{Outline, Reference};
use super::places::{Place, Places};
use super::profile::Profiler;
use super::provisos::{Proviso, provisos};
use super::streams::{BufferUse, Streams};
use super::values::Values;
use crate::body::*;
use devmap_work::algebra::{Condition, Expr, Variable};
use devmap_work::domain::longest;
use devmap_work::program::Parameter;
use devmap_work::{Count, Counts, Direction, Pattern};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The search for the busiest work-item may make this many terms, which is tuned by judgement.
const LONGEST_PATH_FUEL: u64 = 100_000;

/// Each term is an amount, and how often it is done.
type Terms<'a> = Vec<(i128, Expr<'a>)>;
/// The terms are kept by a buffer's index, and by pattern.
type TrafficTerms<'a> = BTreeMap<(Option<usize>, Pattern), Terms<'a>>;

pub(super) struct Totals<'a> {
    pub counts: Counts<Expr<'a>>,
    pub buffers: Vec<BufferUse<'a>>,
    pub traffic: TrafficTerms<'a>,
    pub outline: Vec<String>,
    pub provisos: Vec<Proviso<'a>>,
    pub places: Places<'a>,
    pub profiler: Option<Profiler<'a>>,
}

struct Tally<'f, 'k, 'a> {
    flow: &'f mut Flow<'k, 'a>,
    places: Places<'a>,
    terms: Counts<Terms<'a>>,
    traffic: TrafficTerms<'a>,
    streams: Streams<'a>,
    outline: Outline,
    profiler: Option<Profiler<'a>>,
    patterns: FxHashMap<(Expr<'a>, u64), (Count, Pattern)>,
    uses: IndexVec<NodeId, Use>,
    fields: Fields,
    chain_cycles: IndexVec<LoopId, u32>,
}

pub(super) fn tally<'a>(flow: &mut Flow<'_, 'a>, has_profile: bool) -> Option<Totals<'a>> {
    let (body, algebra) = (flow.values.body, flow.values.algebra);
    let uses = body.uses();
    let mut tally = Tally {
        fields: Fields::of(&flow.values, &uses),
        chain_cycles: cost::chain_cycles(&flow.values, &uses),
        places: Places::new(flow),
        flow,
        terms: Counts::default(),
        traffic: BTreeMap::new(),
        streams: Streams::default(),
        outline: Outline::default(),
        profiler: has_profile.then(Profiler::default),
        patterns: FxHashMap::default(),
        uses,
    };
    for block in body.blocks.indices() {
        if tally.flow.reach[block] != Condition::FALSE && !algebra.has_failed() {
            tally.block(block)?;
        }
    }
    let mut counts =
        Counts::from_fn(|count| algebra.combination(tally.terms[count].iter().copied()));
    counts[Count::WorkItems] =
        algebra.product((0..3).map(|at| algebra.parameter(Parameter::Global(at))));
    counts[Count::Flops] =
        counts[Count::SingleFlops] + counts[Count::DoubleFlops] + counts[Count::MatrixFlops];
    let loads = counts[Count::LoadBytes].quotient(algebra.constant(4));
    for (count, total) in [
        (Count::LongestPath, counts[Count::Operations]),
        (Count::LongestPathLoads, loads),
        (Count::LongestPathChain, counts[Count::ChainCycles]),
    ] {
        let (per_item, mean) = (counts[count], total.quotient(counts[Count::WorkItems]));
        counts[count] =
            algebra.attempt(LONGEST_PATH_FUEL, || Some(longest(per_item, mean))).unwrap_or(mean);
    }
    let Values { signature, dimensions, .. } = tally.flow.values;
    let buffers =
        tally.streams.buffers(&tally.flow.values.launch.buffers, counts[Count::WorkItems]);
    let outline = tally.outline.finish(dimensions, signature.has_restrict);
    let provisos = provisos(tally.flow, &mut tally.places);
    let Tally { traffic, places, profiler, .. } = tally;
    Some(Totals { buffers, counts, traffic, outline, provisos, places, profiler })
}

impl<'a> Tally<'_, '_, 'a> {
    fn block(&mut self, block: BlockId) -> Option<()> {
        let body = self.flow.values.body;
        let in_loop = body.blocks[block].in_loop;
        let runs_with = self.predicating_block(block).unwrap_or(block);
        let (mut amounts, mut place) = (Counts::<i128>::default(), None);
        if body.loops[in_loop].header == block && self.chain_cycles[in_loop] > 0 {
            amounts[Count::ChainCycles] = self.chain_cycles[in_loop].into();
            place =
                Some(self.places.of(self.flow, body.terminator(block), block, Condition::TRUE)?);
        }
        for id in body.nodes_of(block) {
            if self.uses[id] == Use::None {
                continue;
            }
            if body.nodes[id].op == Op::Call {
                self.flow.values.guesses.insert((id, Guess::NoWork));
            }
            let (accesses, work) =
                (accesses(&self.flow.values, &self.fields, id), cost::operations(body, id));
            if work.is_empty() && accesses.is_empty() {
                continue;
            }
            let here = match place.take() {
                Some(known) => known,
                None => self.places.of(self.flow, id, runs_with, Condition::TRUE)?,
            };
            let before = self.profiler.is_some().then_some(amounts);
            amounts[Count::LoopInstructions] += i128::from(in_loop != KERNEL);
            work.into_iter().for_each(|(count, amount)| amounts[count] += i128::from(amount));
            for access in accesses {
                self.count_access(id, block, access, &here, &mut amounts)?;
            }
            if let Some((profiler, before)) = self.profiler.as_mut().zip(before) {
                profiler.add_work(self.flow.values.lowered, id, here.times, [&before, &amounts]);
            }
            place = Some(here);
        }
        let Some(place) = place else { return Some(()) };
        for id in body.nodes_of(block).filter(|&id| self.uses[id] != Use::None) {
            self.outline.operation(body, id, self.uses[id], place.control);
        }
        amounts[Count::DivergentOps] = amounts[Count::Operations] * i128::from(place.is_divergent);
        amounts[Count::LongestPath] = amounts[Count::Operations];
        amounts[Count::LongestPathChain] = amounts[Count::ChainCycles];
        for (count, &amount) in amounts.iter().filter(|(_, amount)| **amount != 0) {
            let is_per_item = matches!(
                count,
                Count::LongestPath | Count::LongestPathLoads | Count::LongestPathChain
            );
            self.add(count, amount, if is_per_item { place.times_per_item } else { place.times });
        }
        Some(())
    }

    /// Finds the branch on data that runs this block whatever its outcome.
    fn predicating_block(&mut self, block: BlockId) -> Option<BlockId> {
        let Flow { values, incoming, reach, .. } = &mut *self.flow;
        let [edge] = incoming[block][..] else { return None };
        let is_arm = values.body.blocks[edge.from].in_loop == values.body.blocks[block].in_loop
            && is_predicated(values.body, edge.from, |arm| incoming[arm].len());
        let asked = is_arm.then(|| values.logic.given(edge.taken, reach[edge.from]))?;
        values.logic.tests(asked).iter().all(|test| test.is_on_data()).then_some(edge.from)
    }

    fn add(&mut self, count: Count, amount: i128, times: Expr<'a>) {
        self.terms[count].push((amount, times));
    }

    fn count_access(
        &mut self,
        id: NodeId,
        block: BlockId,
        access: Access,
        place: &Place<'a>,
        amounts: &mut Counts<i128>,
    ) -> Option<()> {
        let (algebra, body) = (self.flow.values.algebra, self.flow.values.body);
        let (node, Access { pointer, space, direction, bytes, length }) = (&body.nodes[id], access);
        let is_image = matches!(node.op, Op::ReadImage | Op::WriteImage);
        let offset = (!is_image).then(|| self.value(pointer, id));
        let length = match self.flow.values.launch.readers.get(&id).filter(|_| is_image) {
            Some(&(position, _)) => {
                algebra.parameter(Parameter::Cast { position, bits: 31, is_unsigned: true })
            }
            None => {
                length.map_or(algebra.constant(1), |it| self.length(it, id)) * i128::from(bytes)
            }
        };
        let place = match node.op {
            Op::GroupCopy(_) => self.leader(id, block)?,
            _ => place.clone(),
        };
        let width = length.as_constant().and_then(|bytes| u64::try_from(bytes).ok());
        let (by_neighbour, pattern) = match (offset, node.op) {
            (Some(offset), op) if space != Space::Local && !matches!(op, Op::GroupCopy(_)) => {
                let key = (offset - offset.constant_term(), width.unwrap_or(u64::MAX));
                *self.patterns.entry(key).or_insert_with(|| classify(key.0, key.1))
            }
            _ => (Count::CoalescedBytes, Pattern::Contiguous),
        };
        let is_local = space == Space::Local;
        let reference =
            Reference { pointer, direction, is_local, offset, bytes, by_neighbour, pattern };
        self.outline.access(body, reference, place.depth, place.control);
        let pattern = match offset.zip(width).filter(|_| pattern == Pattern::Columns) {
            Some((offset, width)) => {
                classify(without_few_rows(&self.flow.values, offset, node.in_loop), width).1
            }
            None => pattern,
        };
        amounts[Count::LoopAccesses] +=
            i128::from(place.depth > 0 && !is_local && by_neighbour != Count::UniformBytes);
        let counts: &[Count] = match (space, direction) {
            (_, Direction::Atomic) => &[],
            (Space::Local, _) => &[Count::LocalBytes],
            (Space::Constant, _) => &[Count::ConstantBytes],
            (_, Direction::Load) => &[Count::LoadBytes, by_neighbour],
            (_, Direction::Store) => &[Count::StoreBytes, by_neighbour],
        };
        let atomics = if space == Space::Local { Count::LocalAtomics } else { Count::Atomics };
        amounts[atomics] += i128::from(direction == Direction::Atomic);
        amounts[Count::LongestPathLoads] +=
            i128::from(space == Space::Global && direction != Direction::Store);
        amounts[Count::Operations] += 1;
        let roots = self.flow.values.origins.roots[pointer].clone();
        let known = &self.flow.values.launch.buffers;
        let buffer = known.iter().position(|buffer| roots.contains(&buffer.root));
        let accesses = if let (Some(width), false) = (width, matches!(node.op, Op::GroupCopy(_))) {
            counts.iter().for_each(|&count| amounts[count] += i128::from(width));
            (width.div_ceil(access_unit(pattern)).into(), place.times)
        } else {
            let [total, _] = self.places.sum(&place.cases, place.depth, length)?;
            counts.iter().for_each(|&count| self.add(count, 1, total));
            (1, total.over(access_unit(pattern).into()))
        };
        if is_local {
            return Some(());
        }
        self.traffic.entry((buffer, pattern)).or_default().push(accesses);
        if let Some(((is_unit, at_unit), width)) = offset.and_then(unit_stride).zip(width)
            && !matches!(node.op, Op::GroupCopy(_))
        {
            // At such a launch the access moves from the class that it has at any other.
            let (times, classes) =
                (place.times * is_unit, [(by_neighbour, pattern), classify(at_unit, width)]);
            for (sign, (count, pattern)) in [-1, 1].into_iter().zip(classes) {
                self.add(count, sign * i128::from(width) * i128::from(counts.len() > 1), times);
                let accesses = sign * i128::from(width.div_ceil(access_unit(pattern)));
                self.traffic.entry((buffer, pattern)).or_default().push((accesses, times));
            }
        }
        if buffer.is_none() && space == Space::Global {
            self.flow.values.guesses.insert((id, Guess::NoBuffer));
        }
        for &root in &roots {
            let chosen =
                (roots.len() > 1).then(|| self.flow.points_into(pointer, root, node.in_loop));
            let within = match chosen {
                Some(Some(condition)) => self.places.of(self.flow, id, block, condition)?,
                _ => place.clone(),
            };
            self.streams.doubtful.extend((chosen == Some(None)).then_some(root));
            self.streams.note(id, root, direction, &within, offset, length);
        }
        Some(())
    }

    fn value(&mut self, id: NodeId, user: NodeId) -> Expr<'a> {
        let values = &mut self.flow.values;
        let value = values.operand(id, values.body.nodes[user].in_loop);
        values.integer(value)
    }

    fn length(&mut self, id: NodeId, user: NodeId) -> Expr<'a> {
        let length = self.value(id, user);
        if length.has_unknown() {
            self.flow.values.guesses.insert((user, Guess::Length));
            return length.algebra().parameter(Parameter::Trips);
        }
        length.greater(length.algebra().constant(0))
    }

    /// Gives the place of a block's runs in the first work-item of each group.
    fn leader(&mut self, id: NodeId, block: BlockId) -> Option<Place<'a>> {
        let Values { logic, algebra, .. } = &mut self.flow.values;
        let is_leader = (0..3).fold(Condition::TRUE, |all, at| {
            let is_first = logic.not_negative(-algebra.variable(Variable::local_id(at)));
            logic.and(all, is_first)
        });
        self.places.of(self.flow, id, block, is_leader)
    }
}

/// One access is counted for this many bytes, as `Traffic` explains.
fn access_unit(pattern: Pattern) -> u64 {
    if matches!(pattern, Pattern::Shared | Pattern::Contiguous | Pattern::Columns) { 4 } else { 16 }
}
