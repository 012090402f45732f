//! Settles which iterations of a loop run, and by which edge it is left.
//!
//! A loop is kept as tests on its counter rather than as a trip count. So `id + k * size < n`
//! can later be summed over the ids and `k` together, which gives `n`.

use super::assumptions::Guess;
use super::exit_tests::{
    beyond_all_bounds, last_iteration, monotone, positive_steps, solvable_part,
};
use super::flow::{Edge, Flow};
use crate::body::*;
use crate::canonical::MAX_OPTIMISED_INSTRUCTIONS;
use devmap_work::algebra::{Condition, Expr, Test, Variables};
use devmap_work::program::Parameter;

impl<'a> Flow<'_, 'a> {
    /// Rewrites the sides of a branch that may leave its loop, so that the side which stays holds
    /// up to some iteration and not after. Tells whether data has a say.
    pub(super) fn direct_exit(
        &mut self,
        block: BlockId,
        sides: &mut [Condition],
        stays: impl Fn(&BlockId) -> bool,
    ) -> bool {
        let (body, id) = (self.values.body, self.values.body.blocks[block].in_loop);
        let successors = &body.blocks[block].successors;
        let staying = successors.iter().zip(&*sides).filter(|(to, _)| stays(to));
        let stay =
            staying.fold(Condition::FALSE, |stay, (_, &side)| self.values.logic.or(stay, side));
        let on_data: Vec<Test> =
            self.values.logic.tests(stay).into_iter().filter(Test::is_on_data).collect();
        if !on_data.is_empty() {
            let branch = body.terminator(block);
            self.loops[id].data_exits.push(branch);
            self.loops[id].diverges |=
                on_data.iter().any(|test| test.value().depends_on(Variables::NEIGHBOURS));
        }
        let is_main =
            successors.contains(&body.loops[id].header) || body.loops[id].exits.len() == 1;
        let counted = self.values.logic.possible(stay, |test| test.is_on_data());
        let counter = self.values.counter(id);
        self.loops[id].last_test = Some(body.terminator(block));
        let logic = &mut self.values.logic;
        let (counted, misses) = monotone(logic, counted, counter, is_main);
        if on_data.is_empty() && logic.and(self.loops[id].guards, misses) != Condition::FALSE {
            self.values.doubts.push((id, logic.and(self.reach[block], misses)));
        }
        let is_only_way_on = successors.iter().filter(|to| stays(to)).count() == 1;
        for (to, side) in successors.iter().zip(sides) {
            *side = match stays(to) {
                true if is_only_way_on => counted,
                true => logic.and(counted, *side),
                false if successors.len() == 2 => logic.not(counted),
                false => logic.choose(counted, Condition::FALSE, *side),
            };
        }
        !on_data.is_empty()
    }

    /// Settles a loop that is entered where `entry` holds. Gives its exits, as seen from outside.
    pub(super) fn close_loop(&mut self, id: LoopId, entry: Condition) -> Vec<Edge> {
        let (algebra, counter) = (self.values.algebra, self.values.counter(id));
        let iteration = algebra.variable(counter);
        let (mut repeats, is_solved) =
            solvable_part(&mut self.values.logic, self.loops[id].repeats, counter);
        let without_counter = beyond_all_bounds(&mut self.values.logic, repeats, counter);
        let is_bounded = without_counter == Condition::FALSE;
        let is_known = is_bounded && is_solved && self.loops[id].data_exits.is_empty();
        let constant = if is_known { None } else { self.constant_trips(id) };
        let last = last_iteration(&mut self.values.logic, repeats, counter);
        let limit = match constant {
            Some(trips) => Some(algebra.constant(trips.into())),
            None if is_known => None,
            None => Some(self.guess_trips(id, is_bounded)),
        };
        let logic = &mut self.values.logic;
        let positive_steps = positive_steps(logic, self.loops[id].repeats, counter);
        if positive_steps != Condition::TRUE {
            let repeats_once =
                logic.substitute(self.loops[id].repeats, counter, algebra.constant(0));
            self.values
                .doubts
                .push((id, logic.choose(positive_steps, Condition::FALSE, repeats_once)));
        }
        repeats = logic.substitute(repeats, counter, iteration - 1);
        // The first iteration runs whatever the tests say, unless a guard has asked them already.
        let first_passes = logic.substitute(repeats, counter, algebra.constant(0));
        let is_first = logic.not_negative(-iteration);
        if !logic.implies(self.loops[id].guards, first_passes) {
            repeats = logic.or(repeats, is_first);
        }
        repeats = logic.choose(positive_steps, repeats, is_first);
        let limit =
            limit.map_or(Condition::TRUE, |trips| logic.not_negative(trips - iteration - 1));
        self.loops[id].runs =
            [entry, limit].into_iter().fold(repeats, |all, part| logic.and(all, part));
        let varies = logic.variables(self.loops[id].repeats).without(counter);
        let varies = if self.loops[id].diverges { varies | Variables::NEIGHBOURS } else { varies };
        self.values.last_iterations[id] = Some(match (constant, last) {
            (Some(trips), _) => algebra.constant(i128::from(trips) - 1),
            (None, Some(last)) if is_known => last,
            _ => self.values.fresh_unknown(varies),
        });
        self.exits(id, entry, last, varies)
    }

    fn constant_trips(&self, id: LoopId) -> Option<u32> {
        if self.values.body.nodes.len() as u64 > MAX_OPTIMISED_INSTRUCTIONS {
            return None;
        }
        let header = self.values.lowered.blocks[self.values.body.loops[id].header];
        self.constant_trips.get_or_init(|| self.copy.constant_trips()).get(&header).copied()
    }

    fn guess_trips(&mut self, id: LoopId, is_bounded: bool) -> Expr<'a> {
        let (body, ended) = (self.values.body, &self.loops[id]);
        let last_exit = ended.exits.last().map_or(body.loops[id].header, |exit| exit.from);
        let branches = match &ended.data_exits[..] {
            [] => vec![body.terminator(last_exit)],
            branches => branches.to_vec(),
        };
        let (algebra, last_test) = (self.values.algebra, ended.last_test);
        let halvings = branches.iter().find_map(|&branch| self.values.bisection_trips(id, branch));
        let is_retry = branches.iter().any(|&branch| self.values.is_retry(id, branch));
        let line_of = |branch: &NodeId| Some(self.values.lowered.sources[*branch].source_line()?.1);
        let line = branches.iter().filter_map(line_of).min();
        let most = |line: Option<u32>| {
            algebra.parameter(line.map_or(Parameter::MaxTrips, Parameter::MaxTripsAt))
        };
        let (guess, trips) = match halvings {
            Some(halvings) => (Guess::Bisection, halvings.lesser(most(line))),
            // The user may name the line of the `break`, or that of the loop.
            None if is_bounded => (
                Guess::NoEarlyExit,
                most(line).lesser(most(last_test.as_ref().and_then(line_of).or(line))),
            ),
            None if is_retry => {
                (Guess::NoRetry, algebra.parameter(Parameter::TriesAt(line.unwrap_or(0))))
            }
            None => {
                (Guess::Trips, algebra.parameter(line.map_or(Parameter::Trips, Parameter::TripsAt)))
            }
        };
        self.values.guesses.extend(branches.into_iter().map(|branch| (branch, guess)));
        self.assume_entered(id);
        trips
    }

    /// A rotated loop's first test stands before it. That one must not halve the assumed trips.
    fn assume_entered(&mut self, id: LoopId) {
        let body = self.values.body;
        let header = body.loops[id].header;
        let tests_at_end =
            |edge: &Edge| edge.is_by_data && body.blocks[edge.from].successors.contains(&header);
        let only_way_in =
            |block: BlockId| if let [edge] = self.incoming[block][..] { Some(edge) } else { None };
        let mut way_in = std::iter::successors(only_way_in(header), |edge| only_way_in(edge.from));
        let guard = way_in.find(|edge| body.blocks[edge.from].successors.len() > 1);
        let Some(guard) = guard.filter(|_| self.loops[id].exits.iter().any(tests_at_end)) else {
            return;
        };
        let branch = body.terminator(guard.from);
        for test in self.values.logic.tests(guard.taken) {
            for holds in [true, false] {
                let outcome = self.values.logic.literal(test, holds);
                if self.askers.get(&test).is_some_and(|asker| asker.branch == branch)
                    && self.values.logic.implies(guard.taken, outcome)
                {
                    self.assumed.insert(test, holds);
                }
            }
        }
    }

    fn exits(
        &mut self,
        id: LoopId,
        entry: Condition,
        last: Option<Expr<'a>>,
        varies: Variables,
    ) -> Vec<Edge> {
        let (body, parent) = (self.values.body, self.values.body.loops[id].parent);
        let mut exits = std::mem::take(&mut self.loops[id].exits);
        // The main exit is taken where no other is. It is the last one that is counted, or else the
        // last.
        let main = exits
            .iter()
            .rposition(|exit| exit.taken != Condition::FALSE)
            .or(exits.len().checked_sub(1));
        let (counter, mut left) = (self.values.counter(id), entry);
        for (_, exit) in exits.iter_mut().enumerate().filter(|(at, _)| Some(*at) != main) {
            let stays_in_parent = body.contains(parent, body.blocks[exit.to].in_loop);
            let taken = match last {
                Some(last) if exit.taken != Condition::FALSE => {
                    self.values.logic.substitute(exit.taken, counter, last)
                }
                _ if stays_in_parent => {
                    let test = Test::NotNegative(self.values.fresh_unknown(varies));
                    self.values.logic.literal(test, true)
                }
                _ => {
                    exit.is_by_data = true;
                    let branch = body.terminator(exit.from);
                    self.loops[parent].data_exits.push(branch);
                    Condition::FALSE
                }
            };
            exit.taken = self.values.logic.and(left, taken);
            left = self.values.logic.choose(taken, Condition::FALSE, left);
        }
        if let Some(main) = main {
            exits[main].taken = left;
        }
        exits
    }
}
