//! How many work-groups a multiprocessor holds at once.

use devmap_work::Number;
use devmap_work::gpu::GpuCode;
use serde::{Deserialize, Serialize};

/// Registers are handed out in steps of this many, on every vendor's GPUs.
const REGISTER_STEP: u32 = 8;

/// The limits of one multiprocessor. The head of `architectures.csv` explains them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Multiprocessor {
    /// The GPU has this many.
    pub count: f64,
    pub warp: f64,
    pub warps: f64,
    pub groups: f64,
    pub registers: f64,
    pub item_registers: f64,
    pub local_kib: f64,
    pub shares_cache: bool,
    pub line_bytes: f64,
    pub sector_bytes: f64,
    pub least_passes: f64,
    pub line_passes: f64,
    pub sinks_code: bool,
    /// An instruction on halves has this multiple of the rate of one on floats.
    pub half_speed: f64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Occupancy<N> {
    /// The registers that a work-item gets, and those that it must keep in memory instead.
    pub registers: N,
    pub spilled: N,
    /// It has room for this many groups by their number, their warps, their registers and their
    /// local memory.
    pub by_slots: N,
    pub by_warps: N,
    pub by_registers: N,
    pub by_local_memory: N,
}

impl Multiprocessor {
    /// A group has this many warps, and this many bytes of local memory.
    pub(super) fn occupancy<N: Number>(
        &self,
        code: &GpuCode,
        warps: N,
        local_bytes: N,
    ) -> Occupancy<N> {
        let wanted =
            N::from(f64::from(code.registers.div_ceil(REGISTER_STEP)) * f64::from(REGISTER_STEP));
        let room = N::from(self.registers / self.warp).over(warps);
        // A compiler spills rather than leave no room for one group.
        let registers = wanted.min(self.item_registers.into()).min(room).named("registers");
        Occupancy {
            registers,
            spilled: (N::from(f64::from(code.registers)) - registers).max(0.0.into()),
            by_slots: self.groups.into(),
            by_warps: N::from(self.warps).over(warps).floor(),
            by_registers: room.over(registers).floor(),
            by_local_memory: N::from(self.local_kib * 1024.0)
                .over(local_bytes.max(1.0.into()))
                .floor(),
        }
    }

    pub(crate) fn is_sound(&self) -> bool {
        let sizes = [self.count, self.warp, self.warps, self.groups, self.registers];
        let others = [self.item_registers, self.local_kib, self.line_bytes, self.sector_bytes];
        sizes.into_iter().chain(others).all(|it| (1.0..=1e12).contains(&it))
            && [self.half_speed, self.least_passes, self.line_passes]
                .iter()
                .all(|it| (1e-3..=1e3).contains(it))
    }
}

impl<N: Number> Occupancy<N> {
    pub fn groups(&self) -> N {
        let least =
            self.by_slots.min(self.by_warps).min(self.by_registers).min(self.by_local_memory);
        least.max(1.0.into())
    }
}
