//! The stored form of a kernel's GPU code.

use crate::Direction;
use crate::program::{Parameter, Program, Slot};
use serde::{Deserialize, Serialize};
use std::ops::{Index, IndexMut};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GpuCode {
    /// It has this many instructions, once unrolled.
    pub length: u32,
    /// The 32-bit registers that a work-item would like.
    pub registers: u32,
    /// It would like this many more from a compiler that sinks computations away from their loads.
    pub stranded: u32,
    /// The bytes of a work-item's private arrays that cannot stay in registers.
    pub scratch_bytes: u64,
    pub passages: Vec<Passage>,
    /// Those of one buffer and direction lie together.
    pub sites: Vec<Site>,
    /// Every slot here names one of these steps. They may read the results of the formula's own.
    pub steps: Program,
}

/// A passage is all the code that runs under one condition.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    /// It runs this often, over all work-items.
    pub lanes: Slot,
    /// This also counts the lanes that idle meanwhile, as data or a remainder sent them elsewhere.
    pub occupied: Slot,
    /// Where local ids pick who runs it, this counts the whole of each group in which some do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole_groups: Option<Slot>,
    /// The work-item that runs it most does so this often. Outside loops that is once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longest: Option<Slot>,
    /// True if the first local id picks, so that each row of a group takes part.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub picks_columns: bool,
    pub mix: Mix,
    pub waits: Waits,
}

/// Accesses to local and global memory are not among these, as they are sites.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Instruction {
    Single,
    Double,
    /// One instruction serves two values.
    Half,
    Integer,
    /// The hardware's reciprocals, roots and logarithms, and conversions.
    Special,
    /// This counts flops, at half precision.
    Matrix,
    Shuffle,
    Barrier,
    /// A word of a private array in memory is read or written.
    Scratch,
    /// Branches, ids and constants take only an issue slot.
    Other,
}

/// This says how many of each `Instruction` one run has. Unrolling leaves fractions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Mix([f32; Instruction::Other as usize + 1]);

/// In one run, a warp waits for this many results, one after another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Waits {
    pub operations: f32,
    pub local_loads: f32,
    pub global_loads: f32,
}

/// A site is the accesses of one loop to one buffer whose addresses move alike.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Site {
    /// An index into the formula's buffers; `None` for other memory.
    pub buffer: Option<u32>,
    pub is_local: bool,
    pub direction: Direction,
    /// One lane moves this many bytes in one instruction.
    pub bytes: u8,
    /// True for atomics on integers, which a compiler combines where a warp has one address.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub combines: bool,
    pub uses: Vec<SiteUse>,
    /// The trips of the unrolled loops around it, of the next loop outwards, and of all others.
    pub unrolled_trips: f32,
    pub inner_trips: Option<Slot>,
    pub outer_trips: Option<Slot>,
    /// These are in the likely order of their strides, from the shortest.
    pub axes: Vec<Axis>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SiteUse {
    /// An index into the passages.
    pub passage: u32,
    /// Each run of the passage has this many instructions.
    pub instructions: f32,
}

/// The address moves by `stride` bytes whenever an index has grown by `unit`, until that reaches
/// `until`. So `id % 16` and `id / 16` make two axes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub along: Along,
    /// This is `None` where data chooses the address.
    pub stride: Option<Slot>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<Slot>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Slot>,
}

/// The last three have no size in the launch, so their axes have an `until`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Along {
    GlobalId(u8),
    LocalId(u8),
    /// The local ids of all dimensions, as one number.
    LinearId,
    GroupId(u8),
    /// The copies of an access in straight-line code.
    Unrolled,
    InnerLoop,
    OuterLoop,
}

impl GpuCode {
    /// True if it names only what it has, and what a formula of so many steps and buffers has.
    pub(crate) fn is_whole(&self, counted_steps: usize, buffers: usize) -> bool {
        let has = |slot: Slot| slot.index() < self.steps.steps().len();
        let is_amount = |amount: f32| (0.0..1e15).contains(&amount);
        let is_passage = |it: &Passage| {
            let Waits { operations, local_loads, global_loads } = it.waits;
            [it.lanes, it.occupied].into_iter().chain(it.whole_groups).chain(it.longest).all(has)
                && it
                    .mix
                    .0
                    .into_iter()
                    .chain([operations, local_loads, global_loads])
                    .all(is_amount)
        };
        let is_axis = |it: &Axis| {
            use Along::*;
            [it.stride, it.unit, it.until].into_iter().flatten().all(has)
                && !matches!(it.along, GlobalId(3..) | LocalId(3..) | GroupId(3..))
        };
        let is_use = |it: &SiteUse| {
            (it.passage as usize) < self.passages.len() && is_amount(it.instructions)
        };
        let is_site = |it: &Site| {
            it.buffer.is_none_or(|at| (at as usize) < buffers)
                && (1..=16).contains(&it.bytes)
                && (1.0..1e15).contains(&it.unrolled_trips)
                && it.inner_trips.into_iter().chain(it.outer_trips).all(has)
                && it.uses.iter().all(is_use)
                && it.axes.iter().all(is_axis)
        };
        let is_known = |it: Parameter| !matches!(it, Parameter::Counted(slot) if slot.index() >= counted_steps);
        self.passages.iter().all(is_passage)
            && self.sites.iter().all(is_site)
            && self.steps.parameters().all(is_known)
    }
}

impl Mix {
    pub fn of(amounts: &[(Instruction, f32)]) -> Self {
        let mut mix = Self::default();
        amounts.iter().for_each(|&(kind, amount)| mix[kind] += amount);
        mix
    }

    pub fn add(&mut self, other: &Self, times: f32) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other * times);
    }

    /// The issue slots that it takes. One matrix instruction does about 128 flops for each lane.
    pub fn issued(&self) -> f32 {
        use Instruction::*;
        let plain = [Single, Double, Half, Integer, Special, Shuffle, Barrier, Scratch, Other];
        plain.into_iter().map(|kind| self[kind]).sum::<f32>() + self[Matrix] / 128.0
    }
}

impl Index<Instruction> for Mix {
    type Output = f32;

    fn index(&self, kind: Instruction) -> &f32 {
        &self.0[kind as usize]
    }
}

impl IndexMut<Instruction> for Mix {
    fn index_mut(&mut self, kind: Instruction) -> &mut f32 {
        &mut self.0[kind as usize]
    }
}
