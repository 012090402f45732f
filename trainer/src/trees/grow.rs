//! Grows one tree by the second-order gain of XGBoost. With unit hessians that is the fall
//! in squared error, which for two classes ranks splits as Gini impurity does.

use super::bins::Binned;
use devmap_model::trees::Tree;
use rand::{Rng, RngExt};
use std::ops::{Add, Sub};

/// Gains closer than this are a tie, which the first split wins.
const TIE: f64 = 1e-9;

/// The derivatives of the loss at a row's present score. A leaf's value is the Newton step: the sum
/// of its rows' negative gradients over the sum of their hessians.
#[derive(Debug, Clone, Copy, Default)]
pub struct Derivatives {
    pub negative_gradient: f64,
    pub hessian: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cuts {
    Best,
    /// Each input is cut once, anywhere in the node's range, as in extremely randomised trees.
    Random,
}

#[derive(Debug, Clone)]
pub struct Growth {
    pub depth: usize,
    /// The inputs to draw from; one that stands here twice is drawn twice as often.
    pub inputs: Vec<usize>,
    /// How many of them each node tries, not counting those that are constant there.
    pub tries: usize,
    pub cuts: Cuts,
    pub l2: f64,
    pub least_leaf_weight: f64,
    pub least_gain: f64,
    /// The learning rate, by which each leaf is multiplied.
    pub rate: f64,
}

#[derive(Clone, Copy)]
struct Split {
    gain: f64,
    input: usize,
    /// The last bin on the left, and the first on the right.
    bins: [u8; 2],
}

impl Growth {
    /// Searches every cut of `inputs` inputs, with no regularisation.
    pub fn exhaustive(inputs: usize, depth: usize) -> Self {
        let all = (0..inputs).collect();
        Self {
            depth,
            inputs: all,
            tries: inputs,
            cuts: Cuts::Best,
            l2: 0.0,
            least_leaf_weight: 0.0,
            least_gain: 0.0,
            rate: 1.0,
        }
    }

    /// Rows whose hessian is 0 are left out.
    pub fn fit(&self, data: &Binned, derivatives: &[Derivatives], random: &mut impl Rng) -> Tree {
        let mut rows: Vec<u32> = (0..derivatives.len() as u32)
            .filter(|&row| derivatives[row as usize].hessian > 0.0)
            .collect();
        let mut grower = Grower {
            growth: self,
            data,
            derivatives,
            inputs: self.inputs.clone(),
            histogram: [Derivatives::default(); 256],
            tree: Tree::default(),
        };
        grower.node(&mut rows, 0, random);
        grower.tree
    }
}

struct Grower<'a> {
    growth: &'a Growth,
    data: &'a Binned,
    derivatives: &'a [Derivatives],
    inputs: Vec<usize>,
    histogram: [Derivatives; 256],
    tree: Tree,
}

impl Grower<'_> {
    fn node(&mut self, rows: &mut [u32], depth: usize, random: &mut impl Rng) -> u32 {
        let total = rows
            .iter()
            .fold(Derivatives::default(), |sum, &row| sum + self.derivatives[row as usize]);
        let value = self.growth.rate * total.negative_gradient
            / (total.hessian + self.growth.l2).max(f64::MIN_POSITIVE);
        let node = self.tree.push_leaf(value as f32);
        let may_split = depth < self.growth.depth && rows.len() > 1;
        if let Some(split) = may_split.then(|| self.choose(rows, total, random)).flatten() {
            let column = &self.data.columns[split.input];
            let mut left_count = 0;
            for at in 0..rows.len() {
                if column.bins[rows[at] as usize] <= split.bins[0] {
                    rows.swap(left_count, at);
                    left_count += 1;
                }
            }
            let (left, right) = rows.split_at_mut(left_count);
            let children = [left, right].map(|rows| self.node(rows, depth + 1, random));
            let at = node as usize;
            self.tree.input[at] = split.input as i32;
            self.tree.value[at] = column.threshold(split.bins[0], split.bins[1]);
            [self.tree.left[at], self.tree.right[at]] = children;
        }
        node
    }

    fn choose(&mut self, rows: &[u32], total: Derivatives, random: &mut impl Rng) -> Option<Split> {
        let (mut best, mut tried) = (None::<Split>, 0);
        for at in 0..self.inputs.len() {
            if self.growth.tries < self.inputs.len() {
                let drawn = random.random_range(at..self.inputs.len());
                self.inputs.swap(at, drawn);
            }
            let input = self.inputs[at];
            let growth = self.growth;
            let score = |side: Derivatives| {
                side.negative_gradient * side.negative_gradient / (side.hessian + growth.l2)
            };
            let consider = |left: Derivatives, bins: [u8; 2]| {
                let right = total - left;
                let gain = score(left) + score(right) - score(total);
                let is_allowed = left.hessian.min(right.hessian) >= growth.least_leaf_weight;
                if is_allowed && gain > best.map_or(growth.least_gain, |best| best.gain) + TIE {
                    best = Some(Split { gain, input, bins });
                }
            };
            let varies = match growth.cuts {
                Cuts::Best => self.every_cut(input, rows, consider),
                Cuts::Random => self.random_cut(input, rows, random, consider),
            };
            tried += usize::from(varies);
            if tried == growth.tries {
                break;
            }
        }
        best
    }

    fn every_cut(
        &mut self,
        input: usize,
        rows: &[u32],
        mut consider: impl FnMut(Derivatives, [u8; 2]),
    ) -> bool {
        let bins = &self.data.columns[input].bins;
        let mut filled = [0u64; 4];
        for &row in rows {
            let bin = usize::from(bins[row as usize]);
            self.histogram[bin] = self.histogram[bin] + self.derivatives[row as usize];
            filled[bin / 64] |= 1 << (bin % 64);
        }
        let (mut left, mut last, mut varies) = (Derivatives::default(), None, false);
        for (word, mut bits) in filled.into_iter().enumerate() {
            while bits != 0 {
                let bin = word * 64 + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                if let Some(last) = last.replace(bin as u8) {
                    consider(left, [last, bin as u8]);
                    varies = true;
                }
                left = left + std::mem::take(&mut self.histogram[bin]);
            }
        }
        varies
    }

    fn random_cut(
        &self,
        input: usize,
        rows: &[u32],
        random: &mut impl Rng,
        mut consider: impl FnMut(Derivatives, [u8; 2]),
    ) -> bool {
        let bin = |row: &u32| self.data.columns[input].bins[*row as usize];
        let (least, most) = rows
            .iter()
            .map(bin)
            .fold((u8::MAX, 0), |(least, most), bin| (bin.min(least), bin.max(most)));
        if least < most {
            let cut = random.random_range(least..most);
            let add = |sum: Derivatives, row: &u32| {
                let (own, share) = (self.derivatives[*row as usize], f64::from(bin(row) <= cut));
                sum + Derivatives {
                    negative_gradient: share * own.negative_gradient,
                    hessian: share * own.hessian,
                }
            };
            consider(rows.iter().fold(Derivatives::default(), add), [cut, cut + 1]);
        }
        least < most
    }
}

impl Add for Derivatives {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            negative_gradient: self.negative_gradient + other.negative_gradient,
            hessian: self.hessian + other.hessian,
        }
    }
}

impl Sub for Derivatives {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            negative_gradient: self.negative_gradient - other.negative_gradient,
            hessian: self.hessian - other.hessian,
        }
    }
}
