//! What keeps a device from running a launch.

use crate::{Doubles, Processor};
use devmap_files::show_size;
use devmap_work::{Count, Demand, Formula, Number};
use serde::Serialize;
use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Doubles,
    WorkGroup,
    LocalMemory,
    Memory,
}

/// What a launch needs of one limit, and what the device has. It cannot run if it needs more.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Obstacle<N = f64> {
    pub limit: Limit,
    pub needed: N,
    pub available: f64,
}

/// Beyond this many bytes, NVIDIA's GPUs give local memory only at launch, and only in CUDA.
const NVIDIA_DECLARED_BYTES: f64 = 49152.0;

impl Processor {
    /// Gives a positive number where the launch is past any limit.
    pub fn excess<N: Number>(&self, formula: &Formula, demand: &Demand<N>) -> N {
        self.needs(formula, demand).map(|it| it.needed - it.available).fold(0.0.into(), N::max)
    }

    pub fn obstacle(&self, formula: &Formula, demand: &Demand) -> Option<Obstacle> {
        self.needs(formula, demand).find(|it| it.needed > it.available)
    }

    fn needs<N: Number>(
        &self,
        formula: &Formula,
        demand: &Demand<N>,
    ) -> impl Iterator<Item = Obstacle<N>> {
        // A guess at a buffer's bytes must not rule a device out.
        let buffers = formula.buffers.iter().zip(&demand.buffers).filter(|it| !it.0.is_estimated);
        let (limits, is_nvidia) =
            (self.limits, self.architecture.as_ref().is_some_and(|it| it.starts_with("sm_")));
        let needs = [
            (
                Limit::Doubles,
                demand.counts[Count::DoubleFlops],
                (limits.doubles == Doubles::Absent).then_some(0.0),
            ),
            (Limit::WorkGroup, demand.group_size, limits.work_group_size.map(|it| it as f64)),
            (Limit::LocalMemory, demand.local_bytes, limits.local_bytes.map(|it| it as f64)),
            (
                Limit::LocalMemory,
                (formula.declared_local_bytes as f64).into(),
                is_nvidia.then_some(NVIDIA_DECLARED_BYTES),
            ),
            (Limit::Memory, N::sum(buffers.map(|(_, bytes)| bytes.reached())), limits.memory_bytes),
        ];
        needs.into_iter().filter_map(|(limit, needed, available)| {
            Some(Obstacle { limit, needed, available: available? })
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { needed, available, .. } = *self;
        let [needed_bytes, bytes] = [needed, available].map(|it| show_size(it as u64));
        match self.limit {
            Limit::Doubles => write!(f, "has no double precision"),
            Limit::WorkGroup => write!(f, "allows work-groups of {available}, not {needed}"),
            Limit::LocalMemory => write!(f, "has {bytes} of local memory, not {needed_bytes}"),
            Limit::Memory => write!(f, "has {bytes} of memory, not {needed_bytes}"),
        }
    }
}
