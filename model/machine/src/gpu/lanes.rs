//! How a launch's work-items lie in warps, work-groups and waves.

use super::occupancy::{Multiprocessor, Occupancy};
use devmap_work::Number;
use devmap_work::gpu::{Along, Axis, Grid, Passage};

/// This keeps a quotient finite where nothing runs.
pub(super) const TINY: f64 = 1e-30;

pub(super) struct Layout<'g, N> {
    pub grid: &'g Grid<N>,
    pub unit: &'g Multiprocessor,
    pub occupancy: Occupancy<N>,
    /// A work-group has this many work-items and warps, and one of its warps this many lanes.
    pub items: N,
    pub warps: N,
    pub lanes: N,
    /// The launch has this many work-groups. The busiest multiprocessor runs `own` of them, and
    /// holds `resident` at once.
    pub groups: N,
    pub own: N,
    pub resident: N,
    /// The whole GPU holds this many at once.
    pub wave: N,
    warp_shape: [N; 3],
    half_warp_shape: [N; 3],
    wave_shape: [N; 3],
}

/// The work-items whose accesses are taken together.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    HalfWarp,
    Warp,
    Group,
    Wave,
}

/// How often a passage runs.
#[derive(Clone, Copy)]
pub(super) struct Runs<N> {
    pub lanes: N,
    pub warps: N,
    pub groups: N,
    /// The last groups leave some multiprocessors idle, so the busiest has this multiple of the mean.
    pub imbalance: N,
    /// It runs this often one after another, over all waves.
    pub in_series: N,
}

impl<'g, N: Number> Layout<'g, N> {
    pub fn new(unit: &'g Multiprocessor, grid: &'g Grid<N>, local_bytes: N) -> Self {
        let product = |[x, y, z]: [N; 3]| x * y * z;
        let (items, groups) =
            (product(grid.local).named("group"), product(grid.groups).named("groups"));
        let warps = (items / unit.warp).ceil().named("warps_a_group");
        let occupancy = unit.occupancy(&grid.code, warps, local_bytes);
        let own = groups.over(unit.count.into()).ceil().named("groups_a_unit");
        let resident = occupancy.groups().min(own).named("resident");
        let (lanes, wave) = (items.min(unit.warp.into()), (resident * unit.count).min(groups));
        let first = |count: N, [x, y, _]: [N; 3]| {
            let rows = count.over(x).max(1.0.into());
            [count.min(x), rows.min(y), rows.over(y).max(1.0.into())]
        };
        let (warp_shape, wave_shape) = (first(lanes, grid.local), first(wave, grid.groups));
        Self {
            grid,
            unit,
            occupancy,
            items,
            warps,
            lanes,
            groups,
            own,
            resident,
            wave,
            warp_shape,
            half_warp_shape: first(items.min((unit.warp / 2.0).into()), grid.local),
            wave_shape,
        }
    }

    pub fn runs(&self, passage: &Passage) -> Runs<N> {
        let (lanes, occupied) = (self.grid.runs(passage.lanes), self.grid.runs(passage.occupied));
        let groups =
            passage.whole_groups.map_or(occupied, |it| self.grid.runs(it)).over(self.items);
        let warps = passage.whole_groups.map_or(self.warps, |_| {
            let active = occupied.over(groups.max(TINY.into()));
            let packed = (active / self.unit.warp - 1e-6).ceil();
            let has_rows =
                if passage.picks_columns { self.items - self.grid.local[0] } else { 0.0.into() };
            has_rows.if_positive(active, packed).min(self.warps)
        });
        let (warps, groups) = ((groups * warps).min(lanes).named("warps"), groups.min(lanes));
        // Groups that a guard leaves idle take no share of it.
        let longest = passage.longest.map_or(1.0.into(), |it| self.grid.runs(it));
        let each = longest.max(groups.over(self.groups)).max(TINY.into());
        let own = (groups.over(each) / self.unit.count - 1e-9).ceil();
        let imbalance = (own * each).min(groups).over(groups.max(TINY.into())) * self.unit.count;
        let in_series = (own.over(self.resident).ceil() * each).min(occupied);
        Runs { lanes, warps, groups, imbalance, in_series }
    }

    /// Gives how many values an axis takes within a scope, or `None` where that is always one.
    #[inline(always)]
    pub fn extent(&self, axis: &Axis, scope: Scope) -> Option<N> {
        let until = axis.until.map(|it| self.grid.size(it));
        let range = match (axis.along, scope) {
            (Along::GlobalId(at) | Along::LocalId(at), Scope::Warp) => {
                self.warp_shape[usize::from(at)]
            }
            (Along::GlobalId(at) | Along::LocalId(at), Scope::HalfWarp) => {
                self.half_warp_shape[usize::from(at)]
            }
            (Along::LinearId, Scope::HalfWarp) => self.items.min((self.unit.warp / 2.0).into()),
            (Along::LinearId, Scope::Warp) => self.lanes,
            (_, Scope::HalfWarp | Scope::Warp) | (Along::GroupId(_), Scope::Group) => return None,
            (Along::GlobalId(at), Scope::Wave) => {
                self.grid.local[usize::from(at)] * self.wave_shape[usize::from(at)]
            }
            (Along::GlobalId(at) | Along::LocalId(at), _) => self.grid.local[usize::from(at)],
            (Along::LinearId, _) => self.items,
            (Along::GroupId(at), _) => self.wave_shape[usize::from(at)],
            _ => until?,
        };
        let range = until.map_or(range, |until| range.min(until));
        let steps = axis.unit.map_or(range, |it| range.over(self.grid.size(it).max(1.0.into())));
        Some(steps.max(1.0.into()))
    }
}
