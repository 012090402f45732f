//! A minimum cut, by push-relabel in the order of a queue, with global relabelling.
//!
//! A plan's graph is a long, narrow band of nodes in the order of time, with small supplies of both
//! signs. Labels would lead each to the next, one at a time. So a sweep first nets them against
//! each other along the band, which leaves little for push-relabel.

use std::collections::VecDeque;

/// Stands for no arc, and for the label of a node from which no flow can reach the sink.
const NONE: u32 = u32::MAX;

/// The sweep looks at this many arcs of a helper node, which keeps it linear. It is a judgement.
const LOOKAHEAD: usize = 4;

/// The source and the sink are no nodes: a node's supply is its edge from the one or to the other.
#[derive(Default)]
pub(crate) struct Network {
    /// The nodes below this are the caller's, in the order of time. The others are helpers.
    timed_nodes: u32,
    /// The supply that is not yet passed on. It is below 0 where the edge to the sink has room.
    excess: Vec<f64>,
    /// Each node's newest arc.
    first: Vec<u32>,
    /// The reverse of arc `n` is `n ^ 1`.
    arcs: Vec<Arc>,
}

#[derive(Clone, Copy)]
struct Arc {
    to: u32,
    /// The next older arc that leaves the same node.
    next: u32,
    room: f64,
}

impl Network {
    /// A supply is what its node costs on the sink's side, less what it costs on the source's.
    pub(crate) fn new(supplies: Vec<f64>) -> Self {
        let (timed_nodes, first) = (supplies.len() as u32, vec![NONE; supplies.len()]);
        Self { timed_nodes, excess: supplies, first, arcs: Vec::new() }
    }

    pub(crate) fn add_supply(&mut self, node: u32, supply: f64) {
        self.excess[node as usize] += supply;
    }

    /// Charges `at_sink` once where `one` is on the source's side and any of `others` on the
    /// sink's, and `at_source` once for the reverse. `None` counts as being on both sides.
    pub(crate) fn charge(
        &mut self,
        one: Option<u32>,
        others: &[u32],
        at_sink: f64,
        at_source: f64,
    ) {
        let link = |network: &mut Self, other, at_sink: f64, at_source: f64| match one {
            Some(one) => network.connect(one, other, at_sink, at_source),
            None => network.add_supply(other, at_sink - at_source),
        };
        match *others {
            [] => {}
            [only] => link(self, only, at_sink, at_source),
            _ => {
                for (forth, back) in [(at_sink, 0.0), (0.0, at_source)] {
                    if forth + back == 0.0 {
                        continue;
                    }
                    let any = self.excess.len() as u32;
                    self.excess.push(0.0);
                    self.first.push(NONE);
                    let unbounded = |cost: f64| if cost > 0.0 { f64::INFINITY } else { 0.0 };
                    // In reverse, so that the sweep meets the earliest first.
                    for &other in others.iter().rev() {
                        self.connect(any, other, unbounded(forth), unbounded(back));
                    }
                    link(self, any, forth, back);
                }
            }
        }
    }

    fn connect(&mut self, one: u32, other: u32, forth: f64, back: f64) {
        for (from, to, room) in [(one, other, forth), (other, one, back)] {
            let next = std::mem::replace(&mut self.first[from as usize], self.arcs.len() as u32);
            self.arcs.push(Arc { to, next, room });
        }
    }

    fn leaving(&self, node: u32) -> impl Iterator<Item = (u32, Arc)> {
        let at = |index: u32| Some((index, *self.arcs.get(index as usize)?));
        std::iter::successors(at(self.first[node as usize]), move |(_, arc)| at(arc.next))
    }

    /// A negative amount flows against the arc.
    fn push(&mut self, arc: u32, amount: f64) {
        self.arcs[arc as usize].room -= amount;
        self.arcs[arc as usize ^ 1].room += amount;
    }

    /// Hands each node's excess, of either sign, on to the nearest later nodes, as far as the arcs
    /// have room. That changes the cost of all cuts alike.
    fn sweep(&mut self) {
        let mut paths = Vec::new();
        for node in 0..self.timed_nodes {
            for (first, Arc { to, .. }) in self.leaving(node) {
                if to < self.timed_nodes {
                    paths.push((to, first, None));
                } else {
                    let onward = self.leaving(to).take(LOOKAHEAD);
                    paths.extend(onward.map(|(second, arc)| (arc.to, first, Some(second))));
                }
            }
            paths.sort_unstable();
            for (to, first, second) in paths.drain(..).filter(|path| path.0 > node) {
                let path = || std::iter::once(first).chain(second);
                let amount = path().fold(self.excess[node as usize], |amount, arc| {
                    amount.clamp(-self.arcs[arc as usize ^ 1].room, self.arcs[arc as usize].room)
                });
                path().for_each(|arc| self.push(arc, amount));
                self.add_supply(node, -amount);
                self.add_supply(to, amount);
            }
        }
    }

    /// For each node, whether it is on the sink's side of the minimum cut that has fewest there.
    pub(crate) fn sink_side(mut self) -> impl Iterator<Item = bool> {
        self.sweep();
        let mut flow = Preflow { network: self, ..Preflow::default() };
        loop {
            let nearest_first = flow.label_by_distance();
            if nearest_first.iter().all(|&node| flow.excess(node) <= 0.0) {
                return flow.labels.into_iter().map(|label| label != NONE);
            }
            // From the farthest inwards, so that flows merge on their way.
            nearest_first.iter().rev().for_each(|&node| flow.push_from(node));
            flow.active.clear();
            for &node in &nearest_first {
                flow.active.extend((flow.excess(node) > 0.0).then_some(node));
            }
            // Relabelling may take as long as the search did, and then the search is repeated.
            let mut budget = nearest_first.len() + flow.network.arcs.len();
            while let Some(node) = flow.active.pop_front().filter(|_| budget > 0) {
                flow.push_from(node);
                budget = budget.saturating_sub(flow.relabel(node));
            }
        }
    }
}

#[derive(Default)]
struct Preflow {
    network: Network,
    /// No path to the sink is shorter than its node's label.
    labels: Vec<u32>,
    /// The arc at which each node goes on pushing.
    current: Vec<u32>,
    /// The nodes that have excess.
    active: VecDeque<u32>,
}

impl Preflow {
    fn excess(&self, node: u32) -> f64 {
        self.network.excess[node as usize]
    }

    /// Gives the nodes that can reach the sink, the nearest first.
    fn label_by_distance(&mut self) -> Vec<u32> {
        let Self { network, labels, current, .. } = self;
        labels.clear();
        labels.extend(network.excess.iter().map(|&excess| if excess < 0.0 { 0 } else { NONE }));
        current.clone_from(&network.first);
        let mut found =
            Vec::from_iter((0..labels.len() as u32).filter(|&n| labels[n as usize] == 0));
        let mut searched = 0;
        while let Some(&node) = found.get(searched) {
            for (index, Arc { to, .. }) in network.leaving(node) {
                if labels[to as usize] == NONE && network.arcs[index as usize ^ 1].room > 0.0 {
                    labels[to as usize] = labels[node as usize] + 1;
                    found.push(to);
                }
            }
            searched += 1;
        }
        found
    }

    /// Pushes the node's excess to nodes of a lower label, as far as there is room.
    fn push_from(&mut self, node: u32) {
        while self.excess(node) > 0.0 {
            let index = self.current[node as usize];
            let Some(&Arc { to, next, room }) = self.network.arcs.get(index as usize) else {
                return;
            };
            if room == 0.0 || self.labels[to as usize] >= self.labels[node as usize] {
                self.current[node as usize] = next;
                continue;
            }
            // One of the two becomes exactly 0, so rounding cannot keep this from ending.
            let (amount, was_active) = (room.min(self.excess(node)), self.excess(to) > 0.0);
            self.network.push(index, amount);
            self.network.add_supply(node, -amount);
            self.network.add_supply(to, amount);
            if !was_active && self.excess(to) > 0.0 {
                self.active.push_back(to);
            }
        }
    }

    /// Lifts a node that could not push all its excess. Gives the work that this took.
    fn relabel(&mut self, node: u32) -> usize {
        if self.excess(node) <= 0.0 {
            return 0;
        }
        let (mut label, mut work) = (NONE, 1);
        for (_, Arc { to, room, .. }) in self.network.leaving(node) {
            if room > 0.0 {
                label = label.min(self.labels[to as usize].saturating_add(1));
            }
            work += 1;
        }
        self.labels[node as usize] = label;
        self.current[node as usize] = self.network.first[node as usize];
        self.active.extend((label != NONE).then_some(node));
        work
    }
}
