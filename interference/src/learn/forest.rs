//! Random forest regression with squared-error splits.

use super::{Regressor, Span, is_moderate, require};
use crate::Random;
use devmap_trainer::statistics::mean;
use ndarray::{ArrayView1, ArrayView2};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Settings {
    pub trees: usize,
    pub max_depth: usize,
    pub min_leaf: usize,
    /// The share of the inputs that each split chooses from.
    pub input_share: f64,
    pub bootstrap: bool,
}

/// A node is stored as a number, or as `[input, threshold, right]`. Where the input is at most the
/// threshold, the next node follows; otherwise the node at `right`, which lies further on.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "a tree node must be a number or [input, threshold, right]")]
enum Node {
    Leaf(f64),
    Split(usize, f64, usize),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Forest {
    pub settings: Settings,
    /// Each input's share of the fall in squared error: the paper's "GINI importance".
    #[serde(skip)]
    pub importances: Vec<f64>,
    trees: Vec<Vec<Node>>,
}

impl Regressor for Forest {
    type Settings = Settings;

    const SPACE: &[Span] =
        &[Span::Linear(2.0, 16.0), Span::Logarithmic(1.0, 8.0), Span::Linear(0.1, 1.0)];
    const START: &[f64] = &[12.0, 1.0, 0.9];

    fn settings(point: &[f64]) -> Settings {
        let (max_depth, min_leaf) = (point[0].round() as usize, point[1].round() as usize);
        Settings { trees: 100, max_depth, min_leaf, input_share: point[2], bootstrap: true }
    }

    fn fit(inputs: ArrayView2<f64>, targets: &[f64], settings: &Settings, seed: u64) -> Self {
        let (count, width) = inputs.dim();
        let mut random = crate::random(seed);
        let mut forest = Self { settings: *settings, importances: vec![0.0; width], trees: vec![] };
        let columns = Vec::from_iter(inputs.columns().into_iter().map(|column| column.to_vec()));
        let sorted = Vec::from_iter(columns.iter().map(|column| {
            let mut rows = Vec::from_iter(0..count);
            rows.sort_by(|&a, &b| column[a].total_cmp(&column[b]));
            rows
        }));
        for _ in 0..settings.trees {
            let mut draws = vec![0.0; count];
            for row in 0..count {
                draws[if settings.bootstrap { random.random_range(0..count) } else { row }] += 1.0;
            }
            let drawn =
                |rows: &Vec<usize>| rows.iter().copied().filter(|&x| draws[x] > 0.0).collect();
            let mut tree = Grower {
                columns: &columns,
                targets,
                settings,
                random: &mut random,
                sorted: sorted.iter().map(drawn).collect(),
                draws,
                spare: vec![0; count],
                nodes: Vec::new(),
                gains: vec![0.0; width],
            };
            tree.grow(0..tree.sorted[0].len(), 0);
            normalise(&mut tree.gains);
            forest.importances.iter_mut().zip(tree.gains).for_each(|(sum, gain)| *sum += gain);
            forest.trees.push(tree.nodes);
        }
        normalise(&mut forest.importances);
        forest
    }

    fn predict(&self, input: ArrayView1<f64>) -> f64 {
        mean(self.trees.iter().map(|nodes| {
            let mut at = 0;
            loop {
                at = match nodes[at] {
                    Node::Leaf(value) => return value,
                    Node::Split(which, threshold, _) if input[which] <= threshold => at + 1,
                    Node::Split(_, _, right) => right,
                }
            }
        }))
    }

    fn validate(&self, inputs: usize) -> Result<(), String> {
        require(!self.trees.is_empty(), "there is no tree")?;
        for (number, nodes) in self.trees.iter().enumerate() {
            // As children lie further on, every walk ends.
            let sound = |(at, node): (usize, &Node)| match *node {
                Node::Leaf(value) => is_moderate(&value),
                Node::Split(which, _, right) => {
                    which < inputs && at + 1 < right && right < nodes.len()
                }
            };
            let is_sound = !nodes.is_empty() && nodes.iter().enumerate().all(sound);
            require(is_sound, &format!("tree {number} is malformed"))?;
        }
        Ok(())
    }
}

fn normalise(shares: &mut [f64]) {
    let total: f64 = shares.iter().sum();
    if total > 0.0 {
        shares.iter_mut().for_each(|share| *share /= total);
    }
}

struct Grower<'a> {
    columns: &'a [Vec<f64>],
    targets: &'a [f64],
    settings: &'a Settings,
    random: &'a mut Random,
    /// How often each row was drawn.
    draws: Vec<f64>,
    /// Each input has a list of the drawn rows, sorted by that input. A node is the same range of
    /// every list, so that nothing is sorted again.
    sorted: Vec<Vec<usize>>,
    spare: Vec<usize>,
    nodes: Vec<Node>,
    gains: Vec<f64>,
}

struct Cut {
    input: usize,
    threshold: f64,
    /// The first position on the right.
    middle: usize,
    gain: f64,
}

impl Grower<'_> {
    fn grow(&mut self, node: Range<usize>, depth: usize) {
        let rows = self.sorted[0][node.clone()].iter();
        let count: f64 = rows.clone().map(|&row| self.draws[row]).sum();
        let centre = rows.map(|&row| self.draws[row] * self.targets[row]).sum::<f64>() / count;
        let at = self.nodes.len();
        self.nodes.push(Node::Leaf(centre));
        let may_split =
            depth < self.settings.max_depth && count >= 2.0 * self.settings.min_leaf as f64;
        if let Some(cut) = may_split.then(|| self.best_cut(node.clone(), count, centre)).flatten() {
            self.gains[cut.input] += cut.gain;
            self.partition(node.clone(), &cut);
            self.grow(node.start..cut.middle, depth + 1);
            self.nodes[at] = Node::Split(cut.input, cut.threshold, self.nodes.len());
            self.grow(cut.middle..node.end, depth + 1);
        }
    }

    /// Moves the left rows to the front, and keeps the order on each side.
    fn partition(&mut self, node: Range<usize>, cut: &Cut) {
        let column = &self.columns[cut.input];
        for rows in self.sorted.iter_mut().map(|rows| &mut rows[node.clone()]) {
            let mut left = 0;
            // Each row is written to both sides, as a branch would be mispredicted half the time.
            for at in 0..rows.len() {
                let row = rows[at];
                (rows[left], self.spare[at - left]) = (row, row);
                left += usize::from(column[row] <= cut.threshold);
            }
            rows[left..].copy_from_slice(&self.spare[..node.len() - left]);
        }
    }

    fn best_cut(&mut self, node: Range<usize>, count: f64, centre: f64) -> Option<Cut> {
        let mut order: Vec<usize> = (0..self.columns.len()).collect();
        order.shuffle(self.random);
        let wanted = (self.settings.input_share * order.len() as f64).ceil() as usize;
        let (mut best, mut to_beat, min_leaf) = (None, 1e-12, self.settings.min_leaf as f64);
        for (tried, input) in order.into_iter().enumerate() {
            if tried >= wanted && best.is_some() {
                break;
            }
            let (column, mut sum, mut left) = (&self.columns[input], 0.0, 0.0);
            for (at, pair) in self.sorted[input][node.clone()].windows(2).enumerate() {
                sum += self.draws[pair[0]] * (self.targets[pair[0]] - centre);
                left += self.draws[pair[0]];
                let (squares, sizes) = (sum * sum * count, left * (count - left));
                if squares <= to_beat * sizes {
                    continue;
                }
                let (below, above) = (column[pair[0]], column[pair[1]]);
                let threshold = (below + above) / 2.0;
                if threshold < above && left.min(count - left) >= min_leaf {
                    to_beat = squares / sizes;
                    best =
                        Some(Cut { input, threshold, middle: node.start + at + 1, gain: to_beat });
                }
            }
        }
        best
    }
}
