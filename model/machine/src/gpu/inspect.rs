//! The figures of one launch that a GPU programmer asks for.

use super::banks::{Banks, PASS_BYTES};
use super::lanes::{Layout, Runs, Scope};
use super::occupancy::Multiprocessor;
use super::traffic::WarpAccess;
use devmap_work::gpu::{Axis, Grid, Site};

pub(crate) struct Inspection<'g> {
    layout: Layout<'g, f64>,
    runs: Vec<Runs<f64>>,
}

/// What one warp's access to a site takes, and what it would with its lanes side by side.
pub(crate) struct SiteFigures {
    pub sectors: f64,
    pub least_sectors: f64,
    /// Its passes through the banks are this multiple of the fewest.
    pub conflict: f64,
    /// All lanes of the launch ask it for this many bytes.
    pub bytes: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OccupancyLimit {
    Groups,
    Warps,
    Registers,
    LocalMemory,
}

impl<'g> Inspection<'g> {
    pub fn new(unit: &'g Multiprocessor, grid: &'g Grid, local_bytes: f64) -> Self {
        let layout = Layout::new(unit, grid, local_bytes);
        Self { runs: grid.code.passages.iter().map(|it| layout.runs(it)).collect(), layout }
    }

    pub fn site(&self, site: &Site) -> SiteFigures {
        let Self { layout, runs } = self;
        let (access, width) = (WarpAccess::of(layout, site, runs, None), f64::from(site.bytes));
        let lanes: f64 = site
            .uses
            .iter()
            .map(|it| runs[it.passage as usize].lanes * f64::from(it.instructions))
            .sum();
        let (active, banks) = (lanes / access.count.max(1.0), Banks::of(layout, site));
        SiteFigures {
            sectors: access.sectors,
            least_sectors: (active * width / layout.unit.sector_bytes).ceil().max(1.0),
            conflict: banks.passes / (layout.lanes * width / PASS_BYTES).ceil(),
            bytes: lanes * width,
        }
    }

    /// True if the lanes of one warp differ in this axis.
    pub fn parts_lanes(&self, axis: &Axis) -> bool {
        self.layout.extent(axis, Scope::Warp).is_some_and(|extent| extent > 1.0)
    }

    /// Gives the mean number of a warp's lanes that run a passage.
    pub fn active_lanes(&self, passage: u32) -> f64 {
        let Runs { lanes, warps, .. } = self.runs[passage as usize];
        if warps > 0.0 { lanes / warps } else { self.layout.lanes }
    }

    /// Gives the share of a multiprocessor's warps that it has room for, and what limits that.
    pub fn occupancy(&self) -> (f64, OccupancyLimit) {
        let (room, groups) = (self.layout.occupancy, self.layout.occupancy.groups());
        let limit = match () {
            _ if room.by_warps <= groups => OccupancyLimit::Warps,
            _ if room.by_local_memory <= groups => OccupancyLimit::LocalMemory,
            _ if room.by_registers <= groups => OccupancyLimit::Registers,
            _ => OccupancyLimit::Groups,
        };
        (groups * self.layout.warps / self.layout.unit.warps, limit)
    }

    pub fn spilled_registers(&self) -> f64 {
        self.layout.occupancy.spilled
    }
}
