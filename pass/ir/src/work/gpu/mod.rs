//! Makes a kernel's GPU code: what is left of each block after a GPU's compiler, and which lanes of
//! a warp run it.
//!
//! `unrolling` says what folds, `instructions` what each node becomes, `waits` what a warp waits
//! for, and `registers` and `sinking` what it holds. `strides` and `offsets` describe addresses, and `sites` the
//! accesses. This file walks the blocks.

mod instructions;
mod offsets;
mod registers;
mod sinking;
mod sites;
mod strides;
mod unrolling;
mod waits;

use super::access::{Access, accesses};
use super::cost::chain_cycles;
use super::fields::Fields;
use super::flow::Flow;
use super::places::{Lanes, Place, Places};
use super::profile::Profiler;
use super::values::{Symbolic, Values};
use crate::body::*;
use crate::value::Layout;
use devmap_work::Direction;
use devmap_work::algebra::{Condition, Expr, Variable, Variables};
use devmap_work::gpu::{GpuCode, Instruction, Mix, Passage, Waits};
use devmap_work::program::Exporter;
use index_vec::IndexVec;
use instructions::Selection;
use registers::{Registers, registers};
use sinking::stranded;
use sites::{Context, Kind, Sites};
use std::collections::btree_map::{BTreeMap, Entry};
use unrolling::Unrolling;
use waits::Chains;

// These figures are tuned by judgement.
/// A copy of more bytes than this is a loop, not straight-line code.
const MAX_STRAIGHT_COPY: u64 = 256;
/// Lanes that index a private array differently reach about this many lines.
const SCATTERED_SCRATCH: f32 = 4.0;
/// The constant cache gives a word in this share of the time of a special instruction.
const CONSTANT_WORD: f32 = 0.5;
/// `chain_cycles` counts this many cycles for one operation.
const CYCLES_AN_OPERATION: f32 = 4.0;

/// What one run of a block does.
struct Compiled {
    block: BlockId,
    mixes: Vec<(NodeId, Mix)>,
    waits: Waits,
    accesses: Vec<(NodeId, Access)>,
}

struct Assembly<'f, 'k, 'a> {
    flow: &'f mut Flow<'k, 'a>,
    places: Places<'a>,
    exporter: Exporter<'a>,
    passages: Vec<Passage>,
    numbers: BTreeMap<(Expr<'a>, Expr<'a>, Option<Expr<'a>>), u32>,
    sites: Sites<'a>,
}

/// `exporter` continues the formula's steps.
pub(super) fn gpu_code<'a>(
    flow: &mut Flow<'_, 'a>,
    places: Places<'a>,
    layout: Layout,
    exporter: Exporter<'a>,
    mut profiler: Option<&mut Profiler<'a>>,
) -> Option<GpuCode> {
    let (body, lowered, uses) = (flow.values.body, flow.values.lowered, flow.values.body.uses());
    let unrolling = Unrolling::of(flow, &uses);
    let selection = Selection::new(&flow.values, &unrolling, &uses);
    let registers = registers(&flow.values, layout, &unrolling, &selection);
    let chains = chain_cycles(&flow.values, &uses);
    let reached = body.blocks.indices().filter(|&block| flow.reach[block] != Condition::FALSE);
    let compile = |block| compile(&flow.values, &unrolling, &selection, &registers, &chains, block);
    let blocks = Vec::from_iter(reached.map(compile));

    let (passages, numbers, sites) = Default::default();
    let mut assembly = Assembly { flow, places, exporter, passages, numbers, sites };
    let mut length = 0.0;
    for Compiled { block, mixes, waits, accesses } in blocks {
        if mixes.is_empty() && accesses.is_empty() {
            continue;
        }
        let own = mixes.iter().map(|it| it.1.issued()).sum::<f32>() + accesses.len() as f32;
        length += own * unrolling.copies(body, body.blocks[block].in_loop);
        let place = assembly.place(block)?;
        let number = assembly.passage(&place, body.blocks[block].in_loop);
        let passage = &mut assembly.passages[number as usize];
        passage.waits.operations += waits.operations;
        passage.waits.local_loads += waits.local_loads;
        passage.waits.global_loads += waits.global_loads;
        for (id, mix) in mixes {
            passage.mix.add(&mix, 1.0);
            profiler.iter_mut().for_each(|it| it.add_instructions(lowered, id, number, &mix));
        }
        for (id, access) in accesses {
            assembly.access(id, &access, &place, number)?;
        }
    }
    let mut trips = BTreeMap::new();
    for at in Vec::from_iter(assembly.sites.loops().flat_map(|inner| body.nest(inner))) {
        if let Entry::Vacant(entry) = trips.entry(at) {
            entry.insert(assembly.mean_trips(at)?);
        }
    }
    let Assembly { flow, mut exporter, mut passages, sites, .. } = assembly;
    let (values, unrolling, trips) = (&flow.values, &unrolling, &trips);
    let context =
        Context { values, unrolling, trips, exporter: &mut exporter, passages: &mut passages };
    let (firsts, sites): (Vec<_>, Vec<_>) = sites.finish(context).into_iter().unzip();
    profiler.into_iter().for_each(|it| it.set_sites(lowered, &firsts));
    Some(GpuCode {
        length: length as u32,
        registers: registers.count,
        stranded: stranded(flow, unrolling, &registers, &firsts, &sites),
        scratch_bytes: registers.scratch_bytes,
        passages,
        sites,
        steps: exporter.finish().ok()?,
    })
}

fn compile(
    values: &Values,
    unrolling: &Unrolling,
    selection: &Selection,
    registers: &Registers,
    carried_cycles: &IndexVec<LoopId, u32>,
    block: BlockId,
) -> Compiled {
    let (body, inside) = (values.body, values.body.blocks[block].in_loop);
    let mut chains = Chains::new(values, unrolling, block);
    let (mut mixes, mut in_memory) = (Vec::new(), Vec::new());
    let address = |pointer: NodeId| match values.known[pointer] {
        Some(Symbolic::Integer(offset)) => offset.variables(),
        _ => Variables::ALL,
    };
    for id in body.nodes_of(block) {
        if selection.is_free(id) {
            chains.add(id, 0.0, false);
            continue;
        }
        let (mut own, before) = (selection.mix(id), in_memory.len());
        let instructions = own.issued();
        for access in accesses(values, &Fields::default(), id) {
            // A constant that all lanes share needs no load-store unit.
            match access.space == Space::Constant && !address(access.pointer).meets(Variables::IDS)
            {
                true => {
                    own[Instruction::Other] += 1.0;
                    own[Instruction::Special] += access.bytes.div_ceil(4) as f32 * CONSTANT_WORD;
                }
                false => in_memory.push((id, access)),
            }
        }
        if let (Op::Load(bytes) | Op::Store(bytes), &[pointer, ..]) =
            (body.nodes[id].op, body.inputs(id))
            && values.origins.roots[pointer].iter().any(|it| registers.in_scratch.contains(it))
        {
            let lines =
                if address(pointer).meets(Variables::NEIGHBOURS) { SCATTERED_SCRATCH } else { 1.0 };
            own[Instruction::Scratch] += lines * bytes.div_ceil(4) as f32;
        }
        chains.add(id, instructions, in_memory.len() > before || own[Instruction::Scratch] > 0.0);
        if own != Mix::default() {
            let mut left = Mix::default();
            left.add(&own, unrolling.share(body, id));
            mixes.push((id, left));
        }
    }
    let is_header = inside != KERNEL && body.loops[inside].header == block;
    let carried = if is_header { carried_cycles[inside] as f32 / CYCLES_AN_OPERATION } else { 0.0 };
    Compiled { block, mixes, waits: chains.finish(inside, carried), accesses: in_memory }
}

impl<'a> Assembly<'_, '_, 'a> {
    fn place(&mut self, block: BlockId) -> Option<Place<'a>> {
        let node = self.flow.values.body.terminator(block);
        self.places.of(self.flow, node, block, Condition::TRUE)
    }

    fn passage(&mut self, place: &Place<'a>, inside: LoopId) -> u32 {
        let lanes = self.places.lanes(self.flow, place, inside);
        self.numbered(place.times, lanes)
    }

    fn numbered(&mut self, times: Expr<'a>, lanes: Lanes<'a>) -> u32 {
        let Lanes { occupied, whole_groups, longest, picks_columns } = lanes;
        *self.numbers.entry((times, occupied, whole_groups)).or_insert_with(|| {
            self.passages.push(Passage {
                lanes: self.exporter.export(times),
                occupied: self.exporter.export(occupied),
                whole_groups: whole_groups.map(|it| self.exporter.export(it)),
                longest: longest.map(|it| self.exporter.export(it)),
                picks_columns,
                mix: Mix::default(),
                waits: Waits::default(),
            });
            self.passages.len() as u32 - 1
        })
    }

    fn access(
        &mut self,
        id: NodeId,
        access: &Access,
        place: &Place<'a>,
        mut passage: u32,
    ) -> Option<()> {
        let values = &mut self.flow.values;
        let (algebra, node) = (values.algebra, &values.body.nodes[id]);
        let mut value = |input| {
            let value = values.operand(input, node.in_loop);
            values.integer(value)
        };
        let side_by_side =
            |bytes: u64| algebra.variable(Variable::global_id(0)) * i128::from(bytes);
        let length = access.length.map(&mut value).map(|it| it * i128::from(access.bytes));
        let straight = length.map_or(Some(access.bytes), |it| it.as_constant()?.try_into().ok());
        let (offset, bytes) = match (node.op, straight) {
            // A texture unit unpacks a pixel, which has one word in most images.
            (Op::ReadImage | Op::WriteImage, _) => (side_by_side(4), 4),
            (Op::GroupCopy(_), _) | (_, None | Some(MAX_STRAIGHT_COPY..)) => {
                let length = length
                    .filter(|it| !it.has_unknown())
                    .unwrap_or(algebra.constant(MAX_STRAIGHT_COPY.into()));
                let [mut words, _] = self.places.sum(&place.cases, place.depth, length)?;
                let mut offset = value(access.pointer);
                if let Op::GroupCopy(_) = node.op {
                    let sizes = (0..3)
                        .map(|at| algebra.parameter(devmap_work::program::Parameter::Local(at)));
                    (words, offset) = (words.quotient(algebra.product(sizes)), side_by_side(4));
                }
                passage = self.numbered(
                    words.over(4),
                    Lanes {
                        occupied: words.over(4),
                        whole_groups: None,
                        longest: None,
                        picks_columns: false,
                    },
                );
                (offset, 4)
            }
            (_, Some(bytes)) => (value(access.pointer), bytes),
        };
        let values = &self.flow.values;
        let root = values.origins.roots[access.pointer].first().copied();
        let buffer = values.launch.buffers.iter().position(|it| Some(it.root) == root);
        let is_local = access.space == Space::Local;
        let buffer = buffer.filter(|_| !is_local).map(|at| at as u32);
        let Access { direction, .. } = *access;
        self.passages[passage as usize].mix[Instruction::Other] +=
            f32::from(direction == Direction::Atomic);
        self.sites.add(
            id,
            passage,
            Kind { buffer, direction, root, is_local, in_loop: node.in_loop, bytes, offset },
        );
        Some(())
    }

    fn mean_trips(&mut self, id: LoopId) -> Option<Expr<'a>> {
        let is_plain = |last: &Expr| last.variables().is_empty() && !last.has_unknown();
        if let Some(last) = self.flow.values.last_iterations[id].filter(is_plain) {
            return Some(last + 1);
        }
        let header = self.flow.values.body.loops[id].header;
        let before = self.flow.incoming[header].first()?.from;
        let (iterations, entries) = (self.place(header)?.times, self.place(before)?.times);
        Some(iterations.quotient(entries))
    }
}
