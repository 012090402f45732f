//! Finds why one line is slow on a GPU, by trying each remedy that an expert would.

use super::{Case, Cause, dearest};
use crate::gpu::inspect::{Inspection, SiteFigures};
use crate::{Multiprocessor, Rate, Rates, Resource};
use devmap_files::{printable, show_size};
use devmap_work::gpu::Instruction::{Double, Integer, Other, Scratch, Single, Special};
use devmap_work::gpu::{Along, Axis, GpuCode, Grid, Mix, Site};
use devmap_work::program::{Parameter, Program, Slot, Step};
use devmap_work::{Direction, LineInstructions, SourceLine};

// These are judgements.
/// An access is wasteful from this multiple of the fewest sectors or passes.
const WASTEFUL: f64 = 1.9;
/// A buffer is worth a tile if each of its bytes is loaded this often.
const WORTH_A_TILE: f64 = 8.0;
/// A tile in registers would save all but this share of the loads from local memory.
const LEFT_BY_BLOCKING: f32 = 0.25;
/// A line diverges if less than this share of a warp's lanes runs it.
const DIVERGENT: f64 = 0.6;

struct Line<'l> {
    case: &'l Case<'l>,
    inspection: Inspection<'l>,
    /// Each has its number in the code.
    sites: Vec<(usize, &'l Site, SiteFigures)>,
    instructions: Vec<&'l LineInstructions>,
}

/// `seconds` has the line's time at each rate.
pub(super) fn find(
    case: &Case,
    unit: &Multiprocessor,
    source: Option<SourceLine>,
    seconds: &Rates,
) -> Cause {
    let profile = case.formula.profile.as_ref().expect("only a profile has lines");
    let inspection = Inspection::new(unit, case.grid(), case.demand.local_bytes);
    let sites = case
        .formula
        .gpu
        .sites
        .iter()
        .zip(&profile.sites)
        .enumerate()
        .filter(|it| *it.1.1 == source);
    let sites = sites.map(|(at, (site, _))| (at, site, inspection.site(site))).collect();
    let instructions = profile.instructions.iter().filter(|it| it.source == source).collect();
    let line = Line { case, inspection, sites, instructions };
    let best = |causes: Vec<Option<Cause>>| {
        causes
            .into_iter()
            .flatten()
            .min_by(|a, b| a.busy.partial_cmp(&b.busy).expect("times are finite"))
    };
    // A fault comes before a rewrite, though the rewrite would mend it too.
    let faults = vec![
        line.strided(),
        line.conflicts(),
        line.contention(),
        line.doubles(),
        line.scratch(),
        line.divergence(unit),
    ];
    (best(faults).or_else(|| best(vec![line.reloads(), line.local_loads(), line.functions()])))
        .unwrap_or_else(|| Cause { words: line.description(dearest(seconds)), busy: None })
}

impl Line<'_> {
    /// Tries `mend` on each site whose `badness` is positive. `words` describe the worst.
    fn of_sites(
        &self,
        badness: impl Fn(&Site, &SiteFigures) -> f64,
        mend: impl Fn(&mut GpuCode, &mut Grid, usize),
        words: impl FnOnce(&Site, &SiteFigures) -> String,
    ) -> Option<Cause> {
        let bad = || self.sites.iter().filter(|it| it.2.bytes > 0.0 && badness(it.1, &it.2) > 0.0);
        let worst = bad().max_by(|a, b| badness(a.1, &a.2).total_cmp(&badness(b.1, &b.2)))?;
        let busy = self.case.busy_if(|code, grid| bad().for_each(|it| mend(code, grid, it.0)));
        self.case.if_worth(busy, || words(worst.1, &worst.2))
    }

    /// Tries `mend`, which gives what a mix of the line's becomes.
    fn of_mixes(&self, mend: impl Fn(Mix) -> Mix, words: impl FnOnce() -> String) -> Option<Cause> {
        let busy = self.case.busy_if(|code, _| {
            for LineInstructions { passage, mix, .. } in &self.instructions {
                code.passages[*passage as usize].mix.add(mix, -1.0);
                code.passages[*passage as usize].mix.add(&mend(*mix), 1.0);
            }
        });
        self.case.if_worth(busy, words)
    }

    fn side_by_side(&self, code: &mut GpuCode, grid: &mut Grid, at: usize) {
        let site = &mut code.sites[at];
        let stride = Some(grid.add_value(site.bytes.into()));
        site.axes.retain(|axis| axis.stride.is_some() && !self.inspection.parts_lanes(axis));
        site.axes.insert(0, Axis { along: Along::LinearId, stride, unit: None, until: None });
    }

    fn strided(&self) -> Option<Cause> {
        self.of_sites(
            |_, it| it.sectors / it.least_sectors - WASTEFUL,
            |code, grid, at| self.side_by_side(code, grid, at),
            |site, SiteFigures { sectors, least_sectors, .. }| {
                let (access, stride) = (self.access(site), self.stride(site));
                format!("{access} takes {sectors:.0} sectors a warp, where {least_sectors} would do; {stride}")
            },
        )
    }

    fn conflicts(&self) -> Option<Cause> {
        self.of_sites(
            |site, it| if site.is_local { it.conflict - WASTEFUL } else { 0.0 },
            |code, grid, at| self.side_by_side(code, grid, at),
            |site, it| {
                let ways = it.conflict.round() as u32;
                let article = if matches!(ways, 8 | 11 | 18) { "an" } else { "a" };
                format!(
                    "{article} {ways}-way bank conflict in {}; {}",
                    self.access(site),
                    self.stride(site)
                )
            },
        )
    }

    fn contention(&self) -> Option<Cause> {
        self.of_sites(
            |site, it| if site.direction == Direction::Atomic { it.bytes } else { 0.0 },
            |code, grid, at| {
                self.side_by_side(code, grid, at);
                code.sites[at].direction = Direction::Store;
            },
            |site, it| match self.reached(site) {
                Some(bytes) if it.bytes >= 2.0 * bytes => {
                    format!(
                        "{} is contended: about {:.0} updates of each address",
                        self.access(site),
                        it.bytes / bytes
                    )
                }
                _ if site.is_local => "atomics on local memory, at which lanes take turns".into(),
                _ => format!("{} takes the last cache longer than a store", self.access(site)),
            },
        )
    }

    fn reloads(&self) -> Option<Cause> {
        let times = |site: &Site, it: &SiteFigures| match site.direction {
            Direction::Load => self.reached(site).map_or(0.0, |bytes| it.bytes / bytes),
            _ => 0.0,
        };
        self.of_sites(
            |site, it| times(site, it) - WORTH_A_TILE,
            |code, _, at| {
                let site = &self.case.formula.gpu.sites[at];
                let left = times(site, &self.inspection.site(site)).recip() as f32;
                for used in &mut code.sites[at].uses {
                    used.instructions *= left;
                    code.passages[used.passage as usize].waits.global_loads *= left;
                }
            },
            |site, it| format!("{} reads each byte {:.0} times from global memory; keep a tile in local memory or registers", self.access(site), times(site, it)),
        )
    }

    fn local_loads(&self) -> Option<Cause> {
        self.of_sites(
            |site, it| if site.is_local && site.direction == Direction::Load { it.bytes } else { 0.0 },
            |code, _, at| code.sites[at].uses.iter_mut().for_each(|it| it.instructions *= LEFT_BY_BLOCKING),
            |_, _| "its loads from local memory outnumber what the arithmetic hides; let each work-item reuse them for several results".into(),
        )
    }

    fn doubles(&self) -> Option<Cause> {
        let ratio =
            self.case.device.rates[Rate::FloatPipe] / self.case.device.rates[Rate::DoublePipe];
        let in_floats = |mut mix: Mix| {
            (mix[Single], mix[Double]) = (mix[Single] + mix[Double], 0.0);
            mix
        };
        self.of_mixes(in_floats, || {
            format!("double precision, which reaches 1/{ratio:.0} of this GPU's float rate")
        })
    }

    fn scratch(&self) -> Option<Cause> {
        let in_registers = |mut mix: Mix| (mix[Scratch] = 0.0, mix).1;
        self.of_mixes(in_registers, || {
            "a private array lies in memory, as no unrolling makes its index a constant".into()
        })
    }

    fn functions(&self) -> Option<Cause> {
        let approximate = |mut mix: Mix| {
            if mix[Special] > 0.0 {
                (mix[Special], mix[Other]) = (mix[Special] / 2.0, 0.0);
                (mix[Single], mix[Integer]) = (mix[Single] / 4.0, mix[Integer] / 4.0);
            }
            mix
        };
        self.of_mixes(approximate, || {
            "precise divisions, conversions or maths functions; fast forms cost about a quarter"
                .into()
        })
    }

    fn divergence(&self, unit: &Multiprocessor) -> Option<Cause> {
        let whole = self.case.grid().local.iter().product::<f64>().min(unit.warp);
        let of_sites = self.sites.iter().flat_map(|it| &it.1.uses).map(|it| it.passage);
        let passages = self.instructions.iter().map(|it| it.passage).chain(of_sites);
        let thin = Vec::from_iter(
            passages.filter(|&it| self.inspection.active_lanes(it) < DIVERGENT * whole),
        );
        let active = thin.iter().map(|&it| self.inspection.active_lanes(it)).reduce(f64::min)?;
        let busy = self.case.busy_if(|code, _| {
            for &at in &thin {
                let passage = &mut code.passages[at as usize];
                (passage.occupied, passage.whole_groups) = (passage.lanes, None);
            }
        });
        self.case.if_worth(busy, || {
            format!("divergence: only {active:.0} of a warp's {} lanes run it", unit.warp)
        })
    }

    /// Says what a line does that has nothing to mend.
    fn description(&self, rate: Rate) -> String {
        let bytes = || {
            show_size(
                self.sites
                    .iter()
                    .filter_map(|it| Some(self.reached(it.1)?.min(it.2.bytes)))
                    .sum::<f64>() as u64,
            )
        };
        match (rate, rate.resource()) {
            (_, Resource::Dram) if !self.sites.is_empty() => {
                format!("it streams {}, at the memory's bandwidth", bytes())
            }
            (Rate::BankBytes | Rate::BankAtomics | Rate::LocalWaits, _) => {
                "accesses to local memory".into()
            }
            (_, Resource::LoadStore | Resource::FarCache | Resource::Dram) => {
                "loads and stores, at the caches' bandwidth".into()
            }
            (Rate::NearWaits | Rate::FarWaits | Rate::MemoryWaits, _) => {
                "the latency of its loads, which too few warps cannot hide".into()
            }
            (Rate::BarrierWaits, _) => "barriers".into(),
            (_, Resource::Latency) => {
                "a chain of operations, which too few warps cannot hide".into()
            }
            (_, Resource::HotAddress) => "contended atomics".into(),
            _ => "arithmetic".into(),
        }
    }

    fn reached(&self, site: &Site) -> Option<f64> {
        Some(self.case.demand.buffers[site.buffer? as usize].reached()).filter(|&bytes| bytes > 0.0)
    }

    fn access(&self, site: &Site) -> String {
        let memory = match site.buffer {
            Some(at) => format!("`{}`", printable(&self.case.formula.buffers[at as usize].name)),
            None => if site.is_local { "local memory" } else { "memory" }.into(),
        };
        match site.direction {
            Direction::Load => format!("the load from {memory}"),
            Direction::Store => format!("the store to {memory}"),
            Direction::Atomic => format!("the atomic on {memory}"),
        }
    }

    /// Describes the longest step between the lanes of a warp.
    fn stride(&self, site: &Site) -> String {
        let (grid, code) = (self.case.grid(), &self.case.formula.gpu);
        let bytes = |axis: &Axis| axis.stride.map_or(f64::INFINITY, |it| grid.size(it));
        let parting = site.axes.iter().filter(|axis| self.inspection.parts_lanes(axis));
        let Some((along, Some(slot))) =
            parting.max_by(|a, b| bytes(a).total_cmp(&bytes(b))).map(|it| (it.along, it.stride))
        else {
            return "data chooses the addresses".into();
        };
        let stride = match self.factor_names(&code.steps, slot).filter(|names| !names.is_empty()) {
            Some(names) => format!("the stride is `{}`", printable(&names.join(" * "))),
            None => format!("the stride is {} bytes", grid.size(slot)),
        };
        match along {
            Along::GlobalId(at @ 1..) | Along::LocalId(at @ 1..) => {
                format!(
                    "{stride} in dimension {at}, as the work-group is only {} wide",
                    grid.local[0]
                )
            }
            _ => stride,
        }
    }

    /// Names the launch's values in a step that is a product of them and a constant.
    fn factor_names(&self, steps: &Program, slot: Slot) -> Option<Vec<String>> {
        match &steps.steps()[slot.index()] {
            Step::Parameter(Parameter::Counted(slot)) => {
                self.factor_names(&self.case.formula.steps, *slot)
            }
            Step::Parameter(Parameter::Global(at)) => Some(vec![format!("get_global_size({at})")]),
            Step::Parameter(parameter) => {
                Some(vec![self.case.formula.argument(parameter.position()?)?.name.clone()])
            }
            Step::Polynomial(terms, _) if terms.len() == 1 => {
                let is_plain = |it: &&Slot| matches!(steps.steps()[it.index()], Step::Parameter(_));
                let names = terms[0]
                    .1
                    .iter()
                    .map(|it| self.factor_names(steps, *Some(it).filter(is_plain)?));
                Some(names.collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }
}
