//! Runs the tree ensemble, once it has been checked and packed.

use super::stored::{Link, ONE_SWITCH, StoredStage, Tree};
use crate::{Feature, Features, LaunchFeatures};
use serde::{Deserialize, Deserializer, Serialize};
use std::borrow::Cow;
use std::ops::Range;

/// Leaves are added as integers of this unit. Any order then gives the same sum, which is
/// what lets the launch rule equal the trees exactly.
const LEAF_UNIT: f64 = (1u64 << 32) as f64;
const NODE_BYTES: usize = 12;
pub(super) const LEAF: u32 = u32::MAX;

/// An input is something that a tree may ask about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    Transfer,
    Wgsize,
    /// The number is an index into `Feature::ALL`.
    Feature(usize),
    Network(usize),
    Stage(usize),
    /// The number is an index into `CODE_COUNTS`.
    Code(usize),
}

/// These counts of a work formula are inputs too. `devmap-machine` gives their values.
pub const CODE_COUNTS: [&str; 10] = [
    "code.length",
    "code.registers",
    "code.scratch_bytes",
    "code.gathers",
    "guessed.any",
    "guessed.loops",
    "guessed.branches",
    "guessed.calls",
    "guessed.sizes",
    "guessed.launch",
];

impl Input {
    /// Lists the launch values, the network's outputs and the given features.
    pub fn list(network_features: usize, features: &[Feature]) -> Vec<Self> {
        let features = features.iter().map(|&feature| Self::Feature(feature as usize));
        let network = (0..network_features).map(Self::Network);
        [Self::Transfer, Self::Wgsize].into_iter().chain(network).chain(features).collect()
    }

    pub fn name(self) -> String {
        match self {
            Self::Transfer => "transfer".to_owned(),
            Self::Wgsize => "wgsize".to_owned(),
            Self::Feature(index) => Feature::ALL[index].name().to_owned(),
            Self::Network(index) => format!("cnn.{index}"),
            Self::Stage(index) => format!("stage.{index}"),
            Self::Code(index) => CODE_COUNTS[index].to_owned(),
        }
    }

    /// A stage's output is zero until that stage has run, and a count of the code until it is set.
    pub fn value(self, network: &[f32], features: &Features, launch: LaunchFeatures) -> f64 {
        match self {
            Self::Transfer => launch.transfer as f64,
            Self::Wgsize => launch.wgsize as f64,
            Self::Feature(index) => features.0[index],
            Self::Network(index) => network[index].into(),
            Self::Stage(_) | Self::Code(_) => 0.0,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ensemble {
    pub(super) inputs: Vec<Input>,
    pub(super) stages: Vec<Stage>,
    pub(crate) switches_once: bool,
    /// The nodes are bytes rather than structures, so that a shipped model is read in place.
    #[serde(serialize_with = "serde_bytes::serialize", deserialize_with = "owned_bytes")]
    pub(crate) nodes: Cow<'static, [u8]>,
}

fn owned_bytes<'de, D: Deserializer<'de>>(from: D) -> Result<Cow<'static, [u8]>, D::Error> {
    serde_bytes::deserialize(from).map(Cow::Owned)
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Stage {
    pub(super) link: Link,
    pub(super) base: f64,
    pub(super) scale: f64,
    pub(super) roots: Vec<u32>,
    pub(super) nodes: Range<usize>,
    pub(super) reads_stages: bool,
}

/// Nodes lie in pre-order, so the left child is the next node.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) input: u32,
    pub(super) value: f32,
    pub(super) right: u32,
}

impl Node {
    pub(super) fn leaf_units(self) -> i64 {
        (f64::from(self.value) * LEAF_UNIT) as i64
    }
}

impl Stage {
    pub(super) fn output(&self, units: i64) -> f64 {
        self.link.apply(self.base + self.scale * (units as f64 / LEAF_UNIT))
    }
}

impl Ensemble {
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// Gives a value for each of `inputs`.
    pub fn row(&self, network: &[f32], features: &Features, launch: LaunchFeatures) -> Vec<f64> {
        self.inputs.iter().map(|input| input.value(network, features, launch)).collect()
    }

    /// Gives the probability that the GPU wins, by walking every tree.
    pub fn probability(&self, row: Vec<f64>) -> f64 {
        self.outputs(row)[self.stages.len() - 1].clamp(0.0, 1.0)
    }

    /// Gives the output of each stage.
    pub fn outputs(&self, mut row: Vec<f64>) -> Vec<f64> {
        let first_stage = row.len() - self.stages.len();
        for (index, stage) in self.stages.iter().enumerate() {
            row[first_stage + index] = stage.output(self.sum(stage, &row));
        }
        row.split_off(first_stage)
    }

    /// Gives the probability with `unknown` inputs left out. A tree that asks about one goes both
    /// ways, equally.
    pub fn probability_without(&self, mut row: Vec<f64>, unknown: impl Fn(Input) -> bool) -> f64 {
        let first_stage = row.len() - self.stages.len();
        for (index, stage) in self.stages.iter().enumerate() {
            let mut pending: Vec<_> = stage.roots.iter().map(|&root| (root, 1.0)).collect();
            let mut units = 0.0;
            while let Some((at, share)) = pending.pop() {
                let node = self.node(at);
                match self.inputs.get(node.input as usize) {
                    None => units += share * node.leaf_units() as f64,
                    Some(&input) if unknown(input) => {
                        pending.extend([(at + 1, share / 2.0), (node.right, share / 2.0)])
                    }
                    Some(_) => pending.push((Self::next(at, node, &row), share)),
                }
            }
            row[first_stage + index] = stage.output(units as i64);
        }
        row[row.len() - 1].clamp(0.0, 1.0)
    }

    /// Unpacks the stages into their stored form, for training on top of them.
    pub fn stages(&self) -> Vec<StoredStage> {
        let unpack = |stage: &Stage| {
            let ends = stage.roots.iter().skip(1).copied().chain([stage.nodes.end as u32]);
            let trees =
                stage.roots.iter().zip(ends).map(|(&root, end)| self.tree(root..end)).collect();
            StoredStage {
                name: "source".into(),
                link: stage.link,
                base: stage.base,
                scale: stage.scale,
                trees,
            }
        };
        let mut stages: Vec<StoredStage> = self.stages.iter().map(unpack).collect();
        if let Some(last) = stages.last_mut().filter(|_| self.switches_once) {
            last.name = ONE_SWITCH.into();
        }
        stages
    }

    fn tree(&self, nodes: Range<u32>) -> Tree {
        let mut tree = Tree::default();
        for node in nodes.clone().map(|at| self.node(at)) {
            let at = tree.push_leaf(node.value) as usize;
            if node.input != LEAF {
                (tree.input[at], tree.left[at]) = (node.input as i32, at as u32 + 1);
                tree.right[at] = node.right - nodes.start;
            }
        }
        tree
    }

    pub(super) fn sum(&self, stage: &Stage, row: &[f64]) -> i64 {
        let leaf = |&root: &u32| {
            let (mut at, mut node) = (root, self.node(root));
            while node.input != LEAF {
                at = Self::next(at, node, row);
                node = self.node(at);
            }
            node.leaf_units()
        };
        stage.roots.iter().map(leaf).sum()
    }

    pub(super) fn next(at: u32, node: Node, row: &[f64]) -> u32 {
        if row[node.input as usize] <= f64::from(node.value) { at + 1 } else { node.right }
    }

    pub(super) fn node(&self, at: u32) -> Node {
        let words = self.nodes.as_chunks::<NODE_BYTES>().0[at as usize].as_chunks().0;
        Node {
            input: u32::from_le_bytes(words[0]),
            value: f32::from_le_bytes(words[1]),
            right: u32::from_le_bytes(words[2]),
        }
    }
}
