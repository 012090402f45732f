//! Follows a site's accesses through the caches.
//!
//! A cache keeps what a loop comes back to if one iteration's data fits. A multiprocessor's own
//! cache holds that of its resident groups, and the last cache that of the whole wave.

use super::banks::{Banks, PASS_BYTES};
use super::footprint::{Footprint, Loops};
use super::lanes::{Layout, Runs, Scope, TINY};
use devmap_work::gpu::{Along, Site};
use devmap_work::{Demand, Direction, Number};

// These two are fitted to the published times.
/// A cache keeps all of this multiple of its size, and nothing of that one.
const ALL_KEPT: f64 = 0.45;
const ALL_LOST: f64 = 1.1;

/// What one warp's access to a site takes.
#[derive(Clone, Copy)]
pub(super) struct WarpAccess<N> {
    /// The launch makes this many of them.
    pub count: N,
    /// The busiest multiprocessor has this multiple of the mean.
    pub imbalance: N,
    /// Each takes this many passes of the load-store unit, and reaches this many sectors.
    pub passes: N,
    pub sectors: N,
    /// This many lanes share one address.
    pub sharing: N,
}

/// The bytes that groups or waves fetch if a cache keeps their data for one pass of the unrolled
/// code, for the inner loop, or for all loops; and the room that each of those takes.
#[derive(Clone, Copy)]
pub(super) struct Reuse<N> {
    pub fetched: [N; 3],
    pub held: [N; 3],
    /// Whole sectors are this multiple of the bytes that are used.
    pub waste: N,
}

impl<N: Number> WarpAccess<N> {
    /// The site's buffer has `reached` bytes, if that is known.
    pub fn of(layout: &Layout<N>, site: &Site, runs: &[Runs<N>], reached: Option<N>) -> Self {
        let total = |of: fn(&Runs<N>) -> N| {
            N::sum(
                site.uses
                    .iter()
                    .map(|it| of(&runs[it.passage as usize]) * f64::from(it.instructions)),
            )
        };
        let (count, one) = (total(|it| it.warps), N::from(1.0));
        let active = total(|it| it.lanes).over(count.max(TINY.into())).max(one);
        let share = (active - 1.0).over((layout.lanes - 1.0).max(one)).min(one);
        let thinned = |of_all: N| (of_all - 1.0) * share + 1.0;
        let Banks { addresses, passes } = Banks::of(layout, site);
        let (passes, sectors) = match site.is_local {
            true => (passes, N::from(0.0)),
            false => {
                let is_by_data = site.axes.iter().any(|axis| axis.stride.is_none());
                let blocks = |size| {
                    let bytes = Footprint::of(layout, site, Scope::Warp, Loops::Unrolled, size)
                        .in_blocks(size);
                    reached
                        .filter(|_| is_by_data)
                        .map_or(bytes, |table| bytes.min(table.max(size.into())))
                        / size
                };
                // A cache hands each lane its own bytes, even where all get the same.
                let least = layout.lanes * (f64::from(site.bytes) / PASS_BYTES);
                let tags = blocks(layout.unit.line_bytes) * layout.unit.line_passes;
                (passes.max(least).max(tags), thinned(blocks(layout.unit.sector_bytes)))
            }
        };
        let passes = thinned(passes.max(one)).max(layout.unit.least_passes.into());
        Self {
            count,
            imbalance: total(|it| it.warps * it.imbalance).over(count.max(TINY.into())),
            passes,
            sectors,
            sharing: active.over(thinned(addresses)).max(one),
        }
    }

    /// Gives the updates of one sector that an atomic takes.
    pub fn updates(&self, site: &Site) -> N {
        let is_uniform =
            |along| matches!(along, Along::GlobalId(0) | Along::LocalId(0) | Along::LinearId);
        match site.combines && !site.axes.iter().any(|axis| is_uniform(axis.along)) {
            true => self.count * self.sectors.max(1.0.into()),
            false => self.count * self.sectors.max(1.0.into()) * self.sharing,
        }
    }
}

impl<N: Number> Reuse<N> {
    /// `scope` is a group or a wave. The site's buffer has `reached` bytes, if that is known.
    pub fn of(
        layout: &Layout<N>,
        site: &Site,
        runs: &[Runs<N>],
        scope: Scope,
        reached: Option<N>,
    ) -> Self {
        let (sector, one) = (layout.unit.sector_bytes, N::from(1.0));
        let group_runs =
            site.uses.iter().map(|it| runs[it.passage as usize].groups).fold(0.0.into(), N::max);
        let together = if scope == Scope::Wave { layout.wave } else { one };
        let mut times = (group_runs / f64::from(site.unrolled_trips)).over(together);
        let moves = |along| site.axes.iter().any(|axis| axis.along == along);
        let mut footprint = Footprint::of(layout, site, scope, Loops::Unrolled, sector);
        let levels = [
            (Loops::Unrolled, Along::Unrolled, None),
            (Loops::Inner, Along::InnerLoop, site.inner_trips),
            (Loops::All, Along::OuterLoop, site.outer_trips),
        ];
        let mut waste = one;
        let each = levels.map(|(loops, along, trips)| {
            if let Some(trips) = trips {
                times = times.over(layout.grid.size(trips).max(one));
                if moves(along) {
                    footprint = Footprint::of(layout, site, scope, loops, sector);
                }
            }
            let bytes = footprint.in_blocks(sector);
            waste = bytes.over(footprint.bytes());
            let held = reached.map_or(bytes, |reached| bytes.min(reached * waste + sector));
            (times * held, held)
        });
        Self { fetched: each.map(|it| it.0), held: each.map(|it| it.1), waste }
    }

    /// Gives the bytes that are fetched again, where a cache misses these shares of what one pass
    /// and the inner loop hold.
    pub fn refetched(&self, [of_pass, of_loop]: [N; 2]) -> N {
        let ([pass, inner, all], zero) = (self.fetched, N::from(0.0));
        (inner - all).max(zero) * of_loop + (pass - inner).max(zero) * of_pass
    }
}

/// Gives the share of `bytes` that a cache has lost when they come round again.
pub(super) fn missed<N: Number>(bytes: N, cache: N) -> N {
    ((bytes / cache - ALL_KEPT) / (ALL_LOST - ALL_KEPT)).max(0.0.into()).min(1.0.into())
}

/// Gives the bytes of a site's buffer that the launch reaches.
pub(super) fn reached<N: Number>(demand: &Demand<N>, site: &Site) -> Option<N> {
    let bytes = demand.buffers[site.buffer? as usize];
    Some(bytes.whole.if_positive(bytes.whole.min(bytes.reached()), bytes.reached()))
}

pub(super) fn is_read(site: &Site) -> bool {
    site.direction == Direction::Load
}

/// True if later groups come back to the addresses of earlier ones, as under `group % n`.
pub(super) fn wraps(site: &Site) -> bool {
    let along = |wanted| site.axes.iter().filter(move |axis| axis.along == wanted);
    [Along::GroupId(0), Along::GlobalId(0)]
        .into_iter()
        .any(|it| along(it).next().is_some() && along(it).all(|axis| axis.until.is_some()))
}
