//! Defines `ensemble.json` as it is stored.

use serde::{Deserialize, Serialize};

pub const ENSEMBLE_FORMAT: u32 = 1;
/// A last stage of this name asks for rules of at most four bands, with one switch in each.
pub const ONE_SWITCH: &str = "one-switch";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredEnsemble {
    pub format: u32,
    /// A row goes left where this comparison holds. It is always `<=`.
    pub comparison: String,
    /// This names the training run, which the model's other files must share.
    #[serde(default)]
    pub id: Option<String>,
    /// The network gives this many features.
    pub network_features: usize,
    /// Trees number these first, and then the outputs of earlier stages.
    pub inputs: Vec<String>,
    /// The last one gives the probability that the GPU wins.
    pub stages: Vec<StoredStage>,
}

/// A stage gives `link(base + scale * sum of leaves)`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredStage {
    pub name: String,
    pub link: Link,
    pub base: f64,
    pub scale: f64,
    pub trees: Vec<Tree>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    Identity,
    Logistic,
}

/// A tree is four lists with an entry for each node. Node 0 is the root.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// A node asks about this input, or has -1 if it is a leaf.
    pub input: Vec<i32>,
    /// This is a node's threshold, or a leaf's value.
    pub value: Vec<f32>,
    pub left: Vec<u32>,
    pub right: Vec<u32>,
}

impl Link {
    pub fn apply(self, score: f64) -> f64 {
        match self {
            Self::Identity => score,
            Self::Logistic => 1.0 / (1.0 + (-score).exp()),
        }
    }
}

impl Tree {
    /// Appends a leaf and returns its number.
    pub fn push_leaf(&mut self, value: f32) -> u32 {
        self.input.push(-1);
        self.value.push(value);
        self.left.push(0);
        self.right.push(0);
        self.input.len() as u32 - 1
    }

    pub fn map_leaves(&mut self, change: impl Fn(f32) -> f32) {
        let leaves = self.value.iter_mut().zip(&self.input).filter(|(_, input)| **input < 0);
        leaves.for_each(|(value, _)| *value = change(*value));
    }

    /// Gives the value of the leaf that a row reaches. The tree must be well formed.
    pub fn predict(&self, row: &[f64]) -> f64 {
        let mut node = 0;
        while let Ok(input) = usize::try_from(self.input[node]) {
            let side =
                if row[input] <= f64::from(self.value[node]) { &self.left } else { &self.right };
            node = side[node] as usize;
        }
        self.value[node].into()
    }
}

impl StoredStage {
    pub fn score(&self, row: &[f64]) -> f64 {
        self.base + self.scale * self.trees.iter().map(|tree| tree.predict(row)).sum::<f64>()
    }

    pub fn predict(&self, row: &[f64]) -> f64 {
        self.link.apply(self.score(row))
    }
}
