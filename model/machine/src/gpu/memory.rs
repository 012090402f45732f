//! Charges the load-store unit, the caches and the memory for a kernel's sites.

use super::banks::PASS_BYTES;
use super::lanes::{Scope, TINY};
use super::tally::Tally;
use super::traffic::{Reuse, WarpAccess, is_read, missed, reached, wraps};
use crate::Rate;
use devmap_work::gpu::{Along, Site};
use devmap_work::{Direction, Number};

// These are fitted to the published times.
/// A stored sector takes this share of the last cache's time for a loaded one.
const STORED_SHARE: f64 = 0.6;
/// A warp's load waits for the slowest of about this many sectors.
const AWAITED_SECTORS: f64 = 2.0;
/// This share of the data comes from memory even where all would fit the last cache.
const COLD_SHARE: f64 = 0.18;
/// Data spreads atomics over at most this many sectors at a time. It is a judgement.
const HOT_SECTORS: f64 = 16.0;

/// What a site in global memory asks of the caches.
pub(super) struct Stream<'s, N> {
    site: &'s Site,
    access: WarpAccess<N>,
    /// Its warps ask for this many bytes, in whole sectors.
    asked: N,
    reached: Option<N>,
    by_group: Reuse<N>,
    by_wave: Reuse<N>,
}

impl<'t, N: Number> Tally<'t, N> {
    /// Charges the load-store unit. Gives what is left to do for global memory.
    pub(super) fn access(&mut self, site: &'t Site) -> Option<Stream<'t, N>> {
        let reached = reached(self.demand, site);
        let access = WarpAccess::of(&self.layout, site, &self.runs, reached);
        for used in &site.uses {
            let (loads, instructions) =
                (&mut self.loads[used.passage as usize], f64::from(used.instructions));
            loads.instructions += instructions;
            *if site.is_local { &mut loads.local } else { &mut loads.global } +=
                instructions * f64::from(is_read(site));
        }
        let rate = if site.is_local { Rate::BankBytes } else { Rate::NearBytes };
        self.add(rate, access.count * access.imbalance * access.passes * PASS_BYTES);
        if site.is_local {
            if site.direction == Direction::Atomic {
                self.add(
                    Rate::BankAtomics,
                    access.updates(site) * access.imbalance * access.passes,
                );
            }
            return None;
        }
        let [by_group, by_wave] = [Scope::Group, Scope::Wave]
            .map(|it| Reuse::of(&self.layout, site, &self.runs, it, reached));
        let asked = access.count * access.sectors * self.layout.unit.sector_bytes;
        Some(Stream { site, access, asked, reached, by_group, by_wave })
    }

    /// Gives the bytes that whole waves load from the last cache. Groups that run together wait for
    /// the same misses.
    pub(super) fn through_near_cache(&mut self, streams: &[Stream<N>]) -> N {
        let (unit, buffers) = (self.layout.unit, &self.demand.buffers);
        // A buffer's sites mostly share their lines. The last entry is for other memory.
        let mut far_reads = vec![N::from(0.0); buffers.len() + 1];
        let loads = || streams.iter().filter(|it| is_read(it.site));
        let misses = [0, 1].map(|level| {
            let held = loads()
                .filter(|it| it.site.inner_trips.is_some())
                .map(|it| it.by_group.held[level]);
            missed(N::sum(held) * self.layout.resident, self.near_cache)
        });
        for &Stream { site, access, asked, reached, ref by_group, ref by_wave } in streams {
            match site.direction {
                Direction::Store => {
                    self.add(Rate::FarBytes, asked * access.imbalance * STORED_SHARE)
                }
                Direction::Atomic => {
                    let sectors =
                        reached.map_or(access.count, |it| it * by_group.waste / unit.sector_bytes);
                    let is_by_data = site.axes.iter().any(|axis| axis.stride.is_none());
                    let sectors =
                        if is_by_data { sectors.min(HOT_SECTORS.into()) } else { sectors };
                    self.add(Rate::FarAtomics, access.updates(site));
                    self.add(
                        Rate::ContendedAtomics,
                        access.updates(site).over(sectors.max(1.0.into())),
                    );
                    site.uses.iter().for_each(|it| {
                        let loads = &mut self.loads[it.passage as usize];
                        loads.far = loads.far + f64::from(it.instructions);
                    });
                }
                Direction::Load => {
                    let fetched = (by_group.fetched[2] + by_group.refetched(misses)).min(asked);
                    // Each multiprocessor fetches a small table only once.
                    let fetched = reached.map_or(fetched, |bytes| {
                        let lost = missed(bytes * by_group.waste, self.near_cache);
                        fetched.min(bytes * by_group.waste * unit.count + fetched * lost)
                    });
                    let shared = by_wave.fetched[0].over(by_group.fetched[0].max(TINY.into()));
                    let most = &mut far_reads[site.buffer.map_or(buffers.len(), |at| at as usize)];
                    let once =
                        site.buffer.map_or(0.0.into(), |at| buffers[at as usize].read.min(asked));
                    *most = most.max(fetched * shared.min(1.0.into())).max(once);
                    // Each multiprocessor has its own port to the last cache.
                    self.add(Rate::FarBytes, fetched * access.imbalance);
                    let share = fetched.over(asked.max(TINY.into()))
                        * access.sectors.min(AWAITED_SECTORS.into());
                    // A warp waits as its loop enters a sector, though another warp may have asked first.
                    let step = site
                        .axes
                        .iter()
                        .find(|it| it.along == Along::InnerLoop && it.unit.is_none());
                    let share = step.and_then(|it| it.stride).map_or(share, |stride| {
                        let entered = (self.layout.grid.size(stride)
                            / (unit.sector_bytes * f64::from(site.unrolled_trips)))
                        .min(1.0.into());
                        let fresh =
                            fetched.over(by_group.fetched[1].max(TINY.into())).min(1.0.into());
                        share.max(entered * fresh)
                    });
                    for used in &site.uses {
                        let loads = &mut self.loads[used.passage as usize];
                        loads.far =
                            loads.far + share.min(1.0.into()) * f64::from(used.instructions);
                    }
                }
            }
        }
        N::sum(far_reads)
    }

    pub(super) fn through_far_cache(&mut self, streams: &[Stream<N>]) {
        let (cache, buffers) = (N::from(self.device.far_cache), &self.demand.buffers);
        let of_buffer =
            |at: usize| streams.iter().filter(move |it| it.site.buffer == Some(at as u32));
        // A branch on data may leave most of a buffer alone.
        let moved = |at: usize, bytes: N, unwanted: Direction| {
            let wanted = || of_buffer(at).filter(|it| it.site.direction != unwanted);
            let waste = wanted().map(|it| it.by_wave.waste).reduce(N::min);
            waste.map_or(bytes, |waste| (bytes * waste).min(N::sum(wanted().map(|it| it.asked))))
        };
        let (mut read, mut written, mut total) = (N::from(0.0), N::from(0.0), N::from(0.0));
        for (at, bytes) in buffers.iter().enumerate() {
            let own_read = moved(at, bytes.read, Direction::Store);
            let own_written = moved(at, bytes.written, Direction::Load);
            (read, written, total) =
                (read + own_read, written + own_written, total + own_read.max(own_written));
        }
        let held =
            |level: usize| N::sum(streams.iter().map(|it| it.by_wave.held[level])).min(total);
        // The next row of groups starts only after all the waves of this one.
        let [across, ..] = self.layout.grid.groups;
        let waves_apart =
            (self.layout.groups - across).if_positive(across.over(self.layout.wave), 1.0.into());
        let between_waves = missed((held(2) * waves_apart.max(1.0.into())).min(total), cache);
        let misses = [0, 1].map(|level| missed(held(level), cache));
        let first_time = missed(total, cache).max(COLD_SHARE.into()).named("missed");
        self.amounts[Rate::FarBytes] = self.amounts[Rate::FarBytes].max(read + written);
        self.add(Rate::MemoryReads, read * first_time);
        self.add(Rate::MemoryWrites, written * first_time);
        for &Stream { site, asked, reached, ref by_wave, .. } in streams {
            let once = reached.map_or(0.0.into(), |it| it * by_wave.waste);
            let lost = if wraps(site) { missed(total, cache) } else { between_waves };
            let again =
                (by_wave.fetched[2] - once).max(0.0.into()) * lost + by_wave.refetched(misses);
            let rate = if is_read(site) { Rate::MemoryReads } else { Rate::MemoryWrites };
            self.add(rate, again.min((asked - once).max(0.0.into())));
        }
    }
}
