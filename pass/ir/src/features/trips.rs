//! Finds how often a loop runs, by running only its exit test.

use super::sample::*;
use crate::body::*;
use index_vec::IndexSlice;
use rustc_hash::FxHashMap;

// These constants are tuned by judgement. Trained models rely on the features that they give.
/// This many iterations are assumed where the bound is known only at launch.
pub const UNKNOWN_TRIPS: f64 = 64.0;
/// This many are assumed where the step is a launch value too, multiplies, or skips other
/// work-items' share.
const FEW_TRIPS: f64 = 8.0;
/// A constant loop longer than this is not one that a compiler unrolls away.
const MAX_SHORT_TRIPS: f64 = 32.0;
const MAX_TRIPS: f64 = 1e12;
/// A constant step up to this is taken to be unrolling, which does not add work.
const MAX_UNROLLING: f64 = 32.0;
/// An unrolled or vectorised loop leaves fewer iterations than this to another.
const MAX_LEFT_OVER: u64 = 64;
/// An exit test may depend on this many nodes.
const MAX_SLICE: usize = 96;
/// Only this many of a loop's exits are tried.
const MAX_EXITS: usize = 4;

type Samples = IndexSlice<NodeId, [Sample]>;

#[derive(Clone, Copy)]
pub struct Trips {
    pub count: f64,
    /// This would be the count if a loop of unknown length ran once, before any unrolling.
    pub fixed_count: f64,
    pub is_constant: bool,
}

impl Trips {
    pub const fn constant(count: f64) -> Self {
        Self { count, fixed_count: count, is_constant: true }
    }

    pub fn is_long(self) -> bool {
        !self.is_constant || self.count > MAX_SHORT_TRIPS
    }

    fn assumed(count: f64) -> Self {
        Self { count, fixed_count: 1.0, is_constant: false }
    }

    fn divided(self, by: f64) -> Self {
        Self { count: self.count / by, fixed_count: self.fixed_count / by, ..self }
    }
}

/// `samples` must cover every node before the loop; `outer` is for the loop around it.
pub fn trips(body: &Body, samples: &Samples, id: LoopId, outer: Trips) -> Trips {
    let exits = body.loops[id].exits.iter().take(MAX_EXITS);
    let tests =
        exits.flat_map(|exit| comparisons(body, exit.condition).map(move |test| (exit, test)));
    let found = tests.filter_map(|(exit, test)| {
        let at = |point| Slice::new(body, samples, id, test, point);
        at(FIRST)?.trips(exit, &at(GENERIC)?.first_differences(), outer)
    });
    let fewest = found.min_by(|a, b| a.count.total_cmp(&b.count));
    fewest.unwrap_or(Trips::assumed(UNKNOWN_TRIPS))
}

/// Lists the comparisons in `a`, `a && b` or `a || b`.
fn comparisons(body: &Body, condition: NodeId) -> impl Iterator<Item = NodeId> {
    let parts = match body.nodes[condition].op {
        Op::Integer(Integer::And | Integer::Or) | Op::Select | Op::Merge(_) => {
            body.inputs(condition)
        }
        _ => &[],
    };
    let all = std::iter::once(condition).chain(parts.iter().copied().take(3));
    all.filter(|&node| matches!(body.nodes[node].op, Op::Compare(..)))
}

/// A slice holds the nodes inside a loop that one comparison depends on.
struct Slice<'a> {
    body: &'a Body,
    samples: &'a Samples,
    id: LoopId,
    test: NodeId,
    point: usize,
    nodes: Vec<NodeId>,
    values: FxHashMap<NodeId, i64>,
    /// These are the flags of the counters' first values.
    start_flags: Flags,
    /// These are the flags of all else that comes from outside the loop.
    bound_flags: Flags,
}

impl<'a> Slice<'a> {
    fn new(
        body: &'a Body,
        samples: &'a Samples,
        id: LoopId,
        test: NodeId,
        point: usize,
    ) -> Option<Self> {
        let values = FxHashMap::default();
        let mut slice = Self {
            body,
            samples,
            id,
            test,
            point,
            nodes: Vec::new(),
            values,
            start_flags: Flags::empty(),
            bound_flags: Flags::empty(),
        };
        let mut pending = vec![(test, false)];
        while let Some((node, is_start)) = pending.pop() {
            if slice.values.contains_key(&node) {
                continue;
            }
            if slice.values.len() > MAX_SLICE {
                return None;
            }
            let (value, flags) = slice.leaf(node).unwrap_or_else(|| {
                slice.nodes.push(node);
                let inputs = body.inputs(node).iter().take(3).enumerate();
                pending
                    .extend(inputs.map(|(at, &input)| (input, at == 0 && slice.is_counter(node))));
                (0, Flags::empty())
            });
            slice.values.insert(node, value);
            *(if is_start { &mut slice.start_flags } else { &mut slice.bound_flags }) |= flags;
        }
        slice.nodes.sort_unstable();
        // A test made before the loop says nothing of its length.
        slice.nodes.contains(&test).then_some(slice)
    }

    fn is_counter(&self, node: NodeId) -> bool {
        self.body.nodes[node].op == Op::HeaderPhi && self.body.nodes[node].in_loop == self.id
    }

    /// Gives the value and flags of a node that the slice takes as given.
    fn leaf(&self, id: NodeId) -> Option<(i64, Flags)> {
        let node = &self.body.nodes[id];
        if let Some(sample) = self.samples.get(id) {
            return Some((sample.points[self.point], sample.flags));
        }
        match node.op {
            Op::Constant(value) => Some((value, Flags::empty())),
            Op::Id(kind, dimension) => {
                Some((id_points(kind, dimension.map_or(0, i64::from))[self.point], Flags::ARGUMENT))
            }
            Op::Merge(_) => None,
            _ if self.is_counter(id) || evaluate(node, |_| 0).is_some() => None,
            _ => Some((arbitrary(self.point as u64), Flags::DATA)),
        }
    }

    /// Runs one iteration, and returns the difference between the two sides of the test.
    fn step(&mut self, is_first: bool) -> i64 {
        let counters = self.nodes.iter().filter(|&&node| self.is_counter(node));
        let next = |&node: &NodeId| {
            let from = self.body.inputs(node).get(usize::from(!is_first));
            (node, from.map_or(0, |from| self.values[from]))
        };
        let next: Vec<_> = counters.map(next).collect();
        self.values.extend(next);
        for &id in &self.nodes {
            let inputs = self.body.inputs(id);
            let input = |index: usize| inputs.get(index).map_or(0, |input| self.values[input]);
            let node = &self.body.nodes[id];
            let merged = || {
                (0..inputs.len().min(3))
                    .map(input)
                    .max()
                    .filter(|_| matches!(node.op, Op::Merge(_)))
            };
            if let Some(value) = evaluate(node, input).or_else(merged) {
                self.values.insert(id, value);
            }
        }
        let side = |index: usize| {
            let input = self.body.inputs(self.test)[index];
            match (self.body.nodes[self.test].op, self.body.nodes[input].op) {
                (Op::Compare(_, Sign::Unsigned), Op::Constant(value)) => {
                    unsigned(value, self.body.nodes[input].bits) as i64
                }
                _ => self.values[&input],
            }
        };
        side(0).wrapping_sub(side(1))
    }

    /// Gives the difference between the two sides of the test, in the first three iterations.
    fn first_differences(&mut self) -> Vec<i64> {
        vec![self.step(true), self.step(false), self.step(false)]
    }

    /// `elsewhere` has the first differences at another launch, work-item and outer iteration.
    fn trips(mut self, exit: &Exit, elsewhere: &[i64], outer: Trips) -> Option<Trips> {
        let Op::Compare(comparison, _) = self.body.nodes[self.test].op else { return None };
        let mut differences = self.first_differences();
        let (mut first, step) = (differences[0], differences[1].wrapping_sub(differences[0]));
        let is_linear = differences[2].wrapping_sub(differences[1]) == step;
        if step == 0 && is_linear {
            return None;
        }
        if differences != elsewhere {
            let stride = step.unsigned_abs() as f64;
            if self.is_left_over(step, [first, elsewhere[0]]) {
                return Some(Trips::constant(0.0));
            }
            // The sample work-item may have started past the end already.
            let is_open_ended = self.is_open_ended()
                || self.start_flags.contains(Flags::GLOBAL_ITEM) && first.signum() == step.signum();
            let is_shared_out = self.start_flags.contains(Flags::ITEM) && stride > MAX_UNROLLING;
            let is_step_fixed = elsewhere[1].wrapping_sub(elsewhere[0]) == step;
            if !is_linear || is_open_ended && (is_shared_out || !is_step_fixed) {
                return Some(Trips::assumed(FEW_TRIPS));
            } else if is_open_ended {
                return Some(Trips::assumed(UNKNOWN_TRIPS).divided(stride));
            } else if (self.start_flags | self.bound_flags).contains(Flags::COUNTER) {
                // A triangular loop runs half as often as the one around it.
                return Some(outer.divided(2.0 * stride));
            }
        }
        let leaves = |difference: i64| holds(comparison, difference, 0) == exit.leaves_when;
        let passed = if is_linear {
            // A counter that moves away from the value that ends it gets there by wrapping around.
            let bits = self.body.nodes[self.body.inputs(self.test)[0]].bits;
            if leaves(0)
                && !leaves(step)
                && !leaves(step.wrapping_neg())
                && first.signum() == step.signum()
                && bits < 64
            {
                first = first.wrapping_sub(step.signum() << bits);
            }
            // The test can change only where the difference reaches or crosses zero.
            let crossing = (-(first as f64) / step as f64).clamp(0.0, MAX_TRIPS) as i64;
            let leaves_at = |at: &i64| leaves(first.wrapping_add(step.wrapping_mul(*at)));
            let far = (crossing as f64 == MAX_TRIPS).then_some(crossing);
            [0, crossing, crossing + 1].into_iter().find(leaves_at).or(far)? as f64
        } else {
            differences.extend((0..61).map(|_| self.step(false)));
            differences.into_iter().position(leaves)? as f64
        };
        Some(Trips::constant((passed + f64::from(exit.at_end)).max(1.0)))
    }

    /// Tells whether the launch or the data sets the length. A start at an id only shares it out.
    fn is_open_ended(&self) -> bool {
        (self.start_flags | self.bound_flags).intersects(Flags::ARGUMENT | Flags::DATA)
            || (self.bound_flags - self.start_flags).contains(Flags::ITEM)
    }

    /// Tells whether an optimiser made this loop to finish the work of another. `distances` are to
    /// the loop's end, at two launches.
    fn is_left_over(&self, step: i64, distances: [i64; 2]) -> bool {
        let resumes = self.start_flags.contains(Flags::ROUNDED) && !self.bound_flags.is_empty();
        let masks = (self.start_flags | self.bound_flags) & Flags::MASKED;
        let is_near = |distance: i64| distance.unsigned_abs() / MAX_LEFT_OVER < step.unsigned_abs();
        (resumes || masks == Flags::LEFT_OVER && step.unsigned_abs() == 1)
            && distances.into_iter().all(is_near)
    }
}
