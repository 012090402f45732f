//! Shares a GPU's time out among the lines, by timing each of them alone.

use super::{Case, Shares};
use crate::Rate::*;
use devmap_work::gpu::{GpuCode, Grid, Mix};
use devmap_work::{BufferBytes, Demand, Direction, SourceLine};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The lines times the sites and passages may be this many. Past that, no line is diagnosed, as each
/// takes time for all of the code.
const MAX_WORK: usize = 4_000_000;

pub(super) fn shares(case: &Case) -> Shares {
    let (Some(profile), code) = (&case.formula.profile, &case.formula.gpu) else {
        return Vec::new();
    };
    let lines = BTreeSet::from_iter(
        profile.instructions.iter().map(|it| it.source).chain(profile.sites.clone()),
    );
    if lines.len() * (code.sites.len() + code.passages.len()) > MAX_WORK {
        return Vec::new();
    }
    let alone = |source: Option<SourceLine>| {
        let mut demand = case.altered(|code, _| {
            let mut of_sites = profile.sites.iter();
            code.sites.retain(|_| of_sites.next() == Some(&source));
            code.passages.iter_mut().for_each(|it| it.mix = Mix::default());
            for own in profile.instructions.iter().filter(|it| it.source == source) {
                code.passages[own.passage as usize].mix = own.mix;
            }
            code.stranded = 0;
        });
        for (at, bytes) in demand.buffers.iter_mut().enumerate() {
            let own = || {
                code.sites
                    .iter()
                    .zip(&profile.sites)
                    .filter(|it| *it.1 == source && it.0.buffer == Some(at as u32))
            };
            let unless_only =
                |other, bytes| if own().all(|it| it.0.direction == other) { 0.0 } else { bytes };
            let (read, written) = (
                unless_only(Direction::Store, bytes.read),
                unless_only(Direction::Load, bytes.written),
            );
            *bytes = BufferBytes { read, written, ..*bytes };
        }
        let mut asked = case.device.amounts(&demand);
        // A passage's waits are not kept by line, so they follow the work that causes them.
        for (wait, work) in [
            (OperationWaits, Instructions),
            (LocalWaits, BankBytes),
            (NearWaits, NearBytes),
            (FetchedInstructions, Instructions),
        ] {
            asked[wait] = asked[work];
        }
        // Alone, a line's data may fit a cache that the whole kernel's does not.
        for rate in [MemoryWaits, MemoryReads, MemoryWrites] {
            asked[rate] += asked[FarBytes] * 1e-9;
        }
        (asked[GroupStarts], asked[Waves]) = (0.0, 0.0);
        (source, asked)
    };
    case.share_out(lines.into_iter().map(alone).collect())
}

impl Case<'_> {
    pub(super) fn grid(&self) -> &Grid {
        self.demand.grid.as_ref().expect("the work of a launch has its grid")
    }

    /// Gives the same launch of code that `alter` has changed.
    pub(super) fn altered(&self, alter: impl FnOnce(&mut GpuCode, &mut Grid)) -> Demand {
        let (mut grid, mut code) = (self.grid().clone(), GpuCode::clone(&self.grid().code));
        alter(&mut code, &mut grid);
        grid.code = Arc::new(code);
        Demand { grid: Some(grid), ..self.demand.clone() }
    }

    pub(super) fn busy_if(&self, alter: impl FnOnce(&mut GpuCode, &mut Grid)) -> f64 {
        self.device.execute(&self.altered(alter)).seconds
    }
}
