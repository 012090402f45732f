//! Times a GPU by its warps.
//!
//! `occupancy` says how many work-groups a multiprocessor holds, and `lanes` how they form warps.
//! `footprint` and `banks` measure one access, and `traffic` its reuse. `memory` and `pipes` add
//! their charges to a `tally`. `inspect` shows the same figures to a diagnosis.

mod banks;
mod footprint;
pub(crate) mod inspect;
mod lanes;
mod memory;
mod occupancy;
mod pipes;
mod tally;
mod traffic;

pub use occupancy::Multiprocessor;

use crate::{Processor, Rate, Rates};
use devmap_work::{Demand, Number};
use tally::Tally;

/// Gives how much a launch has to do at each rate.
pub(crate) fn amounts<N: Number>(
    device: &Processor,
    unit: &Multiprocessor,
    demand: &Demand<N>,
) -> Rates<N> {
    let grid = demand.grid.as_ref().expect("the work of a launch has its grid");
    let mut tally = Tally::new(device, unit, demand, grid);
    let streams = Vec::from_iter(grid.code.sites.iter().filter_map(|site| tally.access(site)));
    let far_reads = tally.through_near_cache(&streams).max(lanes::TINY.into());
    tally.through_far_cache(&streams);
    tally.instructions(tally.amounts[Rate::MemoryReads].over(far_reads).min(1.0.into()));
    tally.amounts
}
