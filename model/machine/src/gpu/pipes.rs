//! Charges a multiprocessor's pipes for a kernel's passages, and adds up what a warp waits for.

use super::lanes::Layout;
use super::tally::Tally;
use super::traffic::missed;
use crate::Rate::{self, *};
use devmap_work::Number;
use devmap_work::gpu::Instruction::*;

// These are fitted to the published times.
/// A warp has at most this many loads of each kind under way.
const GLOBAL_IN_FLIGHT: f64 = 18.0;
const LOCAL_IN_FLIGHT: f64 = 4.0;
/// An operation would make this many accesses if all its registers were spilled.
const SPILLED_OPERANDS: f64 = 0.8;
/// This many stranded loads find registers, and at least this share of the rest goes to memory.
const ROOM_FOR_STRANDED: f64 = 128.0;
const STRANDED_MISSES: f64 = 0.65;

const WAITS: [Rate; 7] =
    [WarpInstructions, OperationWaits, LocalWaits, NearWaits, FarWaits, MemoryWaits, BarrierWaits];

/// What a work-item keeps in memory, as its registers cannot hold it.
struct Spills<N> {
    /// Each operation makes this many accesses to it.
    spilled: N,
    /// This share of them misses the near cache, and that share of those the last cache too.
    past_near: N,
    past_far: N,
}

impl<N: Number> Tally<'_, N> {
    /// Charges the pipes, and the waits of a group's warps. This share of far loads goes on to memory.
    pub(super) fn instructions(&mut self, memory_share: N) {
        let Layout { grid, unit, .. } = self.layout;
        let Spills { spilled, past_near, past_far } = self.spills();
        for (at, passage) in grid.code.passages.iter().enumerate() {
            let (runs, loads, of) =
                (self.runs[at], self.loads[at], |kind| f64::from(passage.mix[kind]));
            let in_scratch =
                spilled * (of(Single) + of(Double) + of(Half) + of(Integer)) + of(Scratch);
            let issued =
                in_scratch + (f64::from(passage.mix.issued()) - of(Scratch) + loads.instructions);
            let slots = runs.warps * runs.imbalance * unit.warp;
            self.add(Instructions, slots * issued);
            self.add(FloatPipe, slots * (2.0 * (of(Single) + of(Half) / unit.half_speed)));
            self.add(IntegerPipe, slots * of(Integer));
            self.add(SpecialPipe, slots * of(Special));
            self.add(DoublePipe, slots * (2.0 * of(Double)));
            self.add(MatrixPipe, slots * of(Matrix));
            self.add(BankBytes, slots * (4.0 * of(Shuffle)));
            self.add(NearBytes, slots * in_scratch * 4.0);
            self.add(FarBytes, slots * in_scratch * past_near * 4.0);
            self.add(
                MemoryWrites,
                runs.warps * in_scratch * past_near * past_far * (4.0 * unit.warp),
            );

            let waits = passage.waits;
            let global = f64::from(waits.global_loads).max(loads.global / GLOBAL_IN_FLIGHT);
            let far = loads.far.min(global.into());
            let each = [
                issued,
                f64::from(waits.operations).into(),
                f64::from(waits.local_loads).max(loads.local / LOCAL_IN_FLIGHT).into(),
                global.into(),
                far,
                far * memory_share,
                of(Barrier).into(),
            ];
            for (rate, waits) in WAITS.into_iter().zip(each) {
                self.add(rate, runs.in_series * waits);
            }
        }
        let fetched = self.amounts[WarpInstructions] * self.layout.warps;
        self.add(FetchedInstructions, fetched.min(f64::from(grid.code.length).into()));
        self.add(Waves, self.layout.own.over(self.layout.resident).ceil().named("waves") - 1.0);
        self.add(GroupStarts, self.layout.groups);
    }

    /// Charges the stranded loads too.
    fn spills(&mut self) -> Spills<N> {
        let Layout { grid, unit, occupancy, .. } = self.layout;
        let spilled =
            occupancy.spilled.over(occupancy.spilled + occupancy.registers) * SPILLED_OPERANDS;
        let stranded = if unit.sinks_code {
            (f64::from(grid.code.stranded) - ROOM_FOR_STRANDED).max(0.0)
        } else {
            0.0
        };
        let scratch = ((occupancy.spilled + stranded) * 4.0 + grid.code.scratch_bytes as f64)
            * self.layout.items;
        let past_near = missed(scratch * self.layout.resident, self.near_cache);
        let past_far = missed(scratch * self.layout.wave, self.device.far_cache.into());
        // Each such register is stored once, and loaded once.
        let stranded = self.layout.groups * self.layout.warps * (unit.warp * stranded * 8.0);
        self.add(NearBytes, stranded);
        self.add(FarBytes, stranded);
        self.add(MemoryWrites, stranded * past_far.max(STRANDED_MISSES.into()));
        Spills { spilled, past_near, past_far }
    }
}
