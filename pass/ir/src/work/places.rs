//! Finds how often each block runs, by counting the ids and counters that meet its condition.

use super::assumptions::Guess;
use super::flow::Flow;
use super::outline::Control;
use super::values::Values;
use crate::body::*;
use devmap_work::algebra::{Case, Condition, Expr, Kind, Test, Variable, Variables};
use devmap_work::domain::{Domain, for_any_in_group, longest};
use devmap_work::program::{Parameter, Taken};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// This many branches have shares of their own, which is tuned by judgement.
const MAX_SHARES: usize = 256;
/// Finding the busiest work-item of one place may make this many terms. It is tuned by judgement.
const LONGEST_FUEL: u64 = 10_000;

/// The first sum is over the launch, and the second over one work-item.
type Sums<'a> = [Expr<'a>; 2];

/// A place stands for all the blocks of one loop that run under the same condition.
#[derive(Clone)]
pub(super) struct Place<'a> {
    condition: Condition,
    pub cases: Rc<[Case<'a>]>,
    /// This many loops lie around it.
    pub depth: u32,
    /// It runs this often over the whole launch.
    pub times: Expr<'a>,
    pub times_per_item: Expr<'a>,
    pub is_divergent: bool,
    /// Data has a say in how often it runs.
    pub is_guessed: bool,
    pub control: Control,
}

/// These fields mean what those of a `Passage` do.
pub(super) struct Lanes<'a> {
    pub occupied: Expr<'a>,
    pub whole_groups: Option<Expr<'a>>,
    pub longest: Option<Expr<'a>>,
    pub picks_columns: bool,
}

pub(super) struct Places<'a> {
    /// An iteration of each loop runs under this condition, within the whole kernel.
    iterations: IndexVec<LoopId, Condition>,
    places: FxHashMap<(Condition, LoopId), Place<'a>>,
    sums: FxHashMap<(Vec<Expr<'a>>, u32, Expr<'a>), Option<Sums<'a>>>,
    /// Each test on data has a number, and so has its share in each set of points. Two sides of a
    /// branch may cancel only over the same points.
    tests: FxHashMap<Test<'a>, u32>,
    shares: FxHashMap<(u32, Vec<Expr<'a>>), u32>,
}

impl<'a> Places<'a> {
    pub(super) fn new(flow: &mut Flow<'_, 'a>) -> Self {
        let mut iterations: IndexVec<LoopId, Condition> = IndexVec::new();
        for (id, inner) in flow.values.body.loops.iter_enumerated() {
            let around = iterations.get(inner.parent).copied().unwrap_or(Condition::TRUE);
            iterations.push(flow.values.logic.and(around, flow.loops[id].runs));
        }
        Self {
            iterations,
            places: FxHashMap::default(),
            sums: FxHashMap::default(),
            tests: FxHashMap::default(),
            shares: FxHashMap::default(),
        }
    }

    /// Gives the place of a block's runs in which `also` holds. Any guess is blamed on `node`.
    pub(super) fn of(
        &mut self,
        flow: &mut Flow<'_, 'a>,
        node: NodeId,
        block: BlockId,
        also: Condition,
    ) -> Option<Place<'a>> {
        let runs = self.condition(flow, block, also);
        self.under(flow, node, runs, flow.values.body.blocks[block].in_loop)
    }

    /// Tells how a place's runs lie in warps.
    pub(super) fn lanes(
        &mut self,
        flow: &mut Flow<'_, 'a>,
        place: &Place<'a>,
        inside: LoopId,
    ) -> Lanes<'a> {
        // A test on a counter may be all that bounds a loop.
        let scatters = |test: Test| {
            test.value().alternates(Variables::NEIGHBOURS)
                && (test.is_on_data() || !test.value().depends_on(Variables::counters(place.depth)))
        };
        let together = match place.is_divergent {
            true => flow.values.logic.possible(place.condition, scatters),
            false => place.condition,
        };
        // The launch must not have to add up more than the counts need.
        let is_affordable = |times: Expr| !times.has_sum() || place.times.has_sum();
        let occupied = (together != place.condition)
            .then(|| self.under(flow, NodeId::new(0), together, inside));
        let occupied =
            occupied.flatten().filter(|it| is_affordable(it.times)).unwrap_or(place.clone());
        let picks = |test: &Expr| {
            let ids = test.variables() & Variables::IDS;
            !ids.is_empty() && ids.without(Variables::LOCAL_IDS).is_empty()
        };
        let picking = || occupied.cases.iter().flat_map(|case| &case.tests).filter(|it| picks(it));
        let one = flow.values.algebra.constant(1);
        let of_group = |case: &Case<'a>| {
            let (own, mut tests): (Vec<_>, Vec<_>) = case.tests.iter().partition(|it| picks(it));
            tests.extend(for_any_in_group(own, one));
            Some(
                Domain::of_launch(&Case { tests, share: one }, place.depth, one).sum()?
                    * case.share,
            )
        };
        let whole = picking()
            .next()
            .and_then(|_| occupied.cases.iter().map(of_group).collect::<Option<Vec<_>>>());
        let most =
            || one.algebra().attempt(LONGEST_FUEL, || Some(longest(occupied.times_per_item, one)));
        Lanes {
            longest: (place.depth > 0).then(most).flatten().filter(|&it| is_affordable(it)),
            occupied: occupied.times,
            whole_groups: whole.map(|it| one.algebra().total(it)).filter(|&it| is_affordable(it)),
            picks_columns: picking().any(|test| test.depends_on(Variables::NEIGHBOURS)),
        }
    }

    fn under(
        &mut self,
        flow: &mut Flow<'_, 'a>,
        node: NodeId,
        runs: Condition,
        in_loop: LoopId,
    ) -> Option<Place<'a>> {
        let Values { algebra, body, lowered, ref mut logic, ref mut guesses, .. } = flow.values;
        if let Some(known) = self.places.get(&(runs, in_loop)) {
            return Some(known.clone());
        }
        let tests = logic.tests(runs);
        let askers = tests.iter().filter_map(|test| flow.askers.get(test));
        guesses.extend(askers.map(|asker| (asker.comparison, Guess::Share(asker.usual))));
        // Neighbours that differ only at the edge of a range do not count.
        let is_divergent = tests.iter().any(|test| test.value().alternates(Variables::NEIGHBOURS))
            || body.nest(in_loop).any(|id| flow.loops[id].diverges);
        let is_guessed = tests.iter().any(Test::is_on_data);
        let (depth, one) = (body.loops[in_loop].depth, algebra.constant(1));
        let cases = logic.cases(runs, |test| {
            let (asker, next) = (flow.askers.get(&test), self.tests.len() as u32);
            let line = asker
                .and_then(|it| lowered.sources[it.comparison].source_line())
                .map_or(0, |it| it.1);
            let number = *self.tests.entry(test).or_insert(next);
            let number = if (number as usize) < MAX_SHARES { number } else { Taken::UNNUMBERED };
            let taken = Taken { number, line, usual: asker.map_or(Taken::HALF, |it| it.usual) };
            (algebra.parameter(Parameter::Taken(taken)), asker.is_none_or(|it| it.holds_when_taken))
        });
        let summed = cases.and_then(|cases| {
            let cases = Vec::from_iter(cases.into_iter().map(|case| self.with_own_shares(case)));
            Some((self.sum(&cases, depth, one)?, cases))
        });
        let ([times, times_per_item], cases) = summed.or_else(|| {
            guesses.insert((node, Guess::Unguarded));
            let trips = |depth| {
                algebra.parameter(Parameter::Trips) - algebra.variable(Variable::counter(depth)) - 1
            };
            let cases = vec![Case { tests: (1..=depth).map(trips).collect(), share: one }];
            Some((self.sum(&cases, depth, one)?, cases))
        })?;
        let place = Place {
            condition: runs,
            cases: cases.into(),
            depth,
            times,
            times_per_item,
            is_divergent,
            is_guessed,
            control: Control::new(&tests, depth),
        };
        self.places.insert((runs, in_loop), place.clone());
        Some(place)
    }

    /// Gives a number that is positive at the launches where `also` may hold in a run of a block.
    pub(super) fn violation(
        &mut self,
        flow: &mut Flow<'_, 'a>,
        block: BlockId,
        also: Condition,
    ) -> Option<Expr<'a>> {
        let runs = self.condition(flow, block, also);
        let Values { algebra, body, ref mut logic, .. } = flow.values;
        let (runs, one) = (logic.possible(runs, |test| test.is_on_data()), algebra.constant(1));
        let depth = body.loops[body.blocks[block].in_loop].depth;
        let count = logic.cases(runs, |_| (one, true)).and_then(|cases| {
            let counts = cases.iter().map(|case| Domain::of_launch(case, depth, one).sum());
            Some(algebra.total(counts.collect::<Option<Vec<_>>>()?))
        });
        // Without a closed form, the tests on the launch alone tell more cheaply.
        let of_launch = logic.possible(runs, |test| !test.value().variables().is_empty());
        let by_launch = (of_launch != Condition::TRUE)
            .then(|| logic.select(of_launch, one, algebra.constant(0)));
        count.filter(|&it| !it.has_sum()).or(by_launch).or(count)
    }

    fn condition(&self, flow: &mut Flow<'_, 'a>, block: BlockId, also: Condition) -> Condition {
        let Values { body, ref mut logic, .. } = flow.values;
        let runs = [flow.reach[block], also]
            .into_iter()
            .fold(self.iterations[body.blocks[block].in_loop], |all, part| logic.and(all, part));
        logic.map(runs, |_, test| flow.assumed.get(&test).map(|&holds| Condition::constant(holds)))
    }

    fn with_own_shares(&mut self, case: Case<'a>) -> Case<'a> {
        let share = case.share.rewrite(&|_| true, &mut |factor| match factor.kind() {
            Kind::Parameter(Parameter::Taken(taken)) if taken.number != Taken::UNNUMBERED => {
                let next = self.shares.len() as u32;
                let number = *self.shares.entry((taken.number, case.tests.clone())).or_insert(next);
                Some(factor.algebra().parameter(Parameter::Taken(Taken { number, ..taken })))
            }
            _ => None,
        });
        Case { share, ..case }
    }

    /// Sums `value` over the launch, and over one work-item.
    pub(super) fn sum(
        &mut self,
        cases: &[Case<'a>],
        depth: u32,
        value: Expr<'a>,
    ) -> Option<Sums<'a>> {
        let mut parts = [Vec::new(), Vec::new()];
        for case in cases {
            let sums = self.sums.entry((case.tests.clone(), depth, value)).or_insert_with(|| {
                Some([
                    Domain::of_launch(case, depth, value).sum()?,
                    Domain::of_work_item(case, depth, value).sum()?,
                ])
            });
            parts.iter_mut().zip((*sums)?).for_each(|(parts, sum)| parts.push(sum * case.share));
        }
        Some(parts.map(|parts| value.algebra().total(parts)))
    }
}
