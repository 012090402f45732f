//! Holds what a launch has asked of each part of a GPU so far.

use super::lanes::{Layout, Runs};
use super::occupancy::Multiprocessor;
use crate::{Processor, Rate, Rates};
use devmap_work::gpu::Grid;
use devmap_work::{Demand, Number};

/// A near cache keeps at least this many bytes, however much local memory takes.
const LEAST_NEAR_CACHE: f64 = 16384.0;

pub(super) struct Tally<'t, N> {
    pub device: &'t Processor,
    pub demand: &'t Demand<N>,
    pub layout: Layout<'t, N>,
    /// These two are in the order of the passages.
    pub runs: Vec<Runs<N>>,
    pub loads: Vec<Loads<N>>,
    pub near_cache: N,
    pub amounts: Rates<N>,
}

/// The accesses in one run of a passage.
#[derive(Clone, Copy)]
pub(super) struct Loads<N> {
    pub instructions: f64,
    pub local: f64,
    pub global: f64,
    /// This many of the global ones miss the near cache.
    pub far: N,
}

impl<'t, N: Number> Tally<'t, N> {
    pub fn new(
        device: &'t Processor,
        unit: &'t Multiprocessor,
        demand: &'t Demand<N>,
        grid: &'t Grid<N>,
    ) -> Self {
        let layout = Layout::new(unit, grid, demand.local_bytes);
        let taken =
            if unit.shares_cache { layout.resident * demand.local_bytes } else { 0.0.into() };
        let no_loads = Loads { instructions: 0.0, local: 0.0, global: 0.0, far: 0.0.into() };
        Self {
            runs: grid.code.passages.iter().map(|it| layout.runs(it)).collect(),
            loads: vec![no_loads; grid.code.passages.len()],
            near_cache: (N::from(device.near_cache) - taken)
                .max(LEAST_NEAR_CACHE.min(device.near_cache).into()),
            amounts: Rates([N::from(0.0); _]),
            device,
            demand,
            layout,
        }
    }

    pub fn add(&mut self, rate: Rate, amount: N) {
        self.amounts[rate] = self.amounts[rate] + amount;
    }
}
