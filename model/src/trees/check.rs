//! Turns the stored ensemble into the working one, and refuses whatever could mislead or hang.

use super::ensemble::{CODE_COUNTS, Ensemble, Input, Node, Stage};
use super::stored::{ONE_SWITCH, StoredEnsemble, StoredStage, Tree};
use crate::Feature;

// These limits on a file from elsewhere are tuned by judgement.
const MAX_STAGES: usize = 16;
const MAX_TREES: usize = 100_000;
/// With `MAX_TREES`, this keeps the sum of leaves inside 64 bits.
const MAX_LEAF: f32 = 1e4;
/// This limits the distinct transfer thresholds times the distinct work-group thresholds.
const MAX_LAUNCH_CELLS: usize = 1 << 22;

impl Ensemble {
    pub fn new(stored: &StoredEnsemble) -> Result<Self, String> {
        if stored.comparison != "<=" {
            return Err(format!(
                "the comparison is '{}', but only '<=' is known",
                stored.comparison
            ));
        }
        if !(1..=MAX_STAGES).contains(&stored.stages.len()) {
            return Err(format!("there must be 1 to {MAX_STAGES} stages"));
        }
        let bind = |name: &String| bind(name, stored.network_features);
        let mut inputs = stored.inputs.iter().map(bind).collect::<Result<Vec<_>, _>>()?;
        let (mut stages, mut nodes) = (Vec::new(), Vec::new());
        for (index, stage) in stored.stages.iter().enumerate() {
            let place = format!("stage '{}'", stage.name);
            if stage.trees.len() > MAX_TREES {
                return Err(format!("{place} has more than the limit of {MAX_TREES} trees"));
            }
            let (first, mut roots) = (nodes.len(), Vec::new());
            for (number, tree) in stage.trees.iter().enumerate() {
                roots.push(nodes.len() as u32);
                pack(tree, inputs.len(), &mut nodes)
                    .map_err(|cause| format!("{place}, tree {number}: {cause}"))?;
            }
            let reads_stage =
                |node: &Node| matches!(inputs.get(node.input as usize), Some(Input::Stage(_)));
            let reads_stages = nodes[first..].iter().any(reads_stage);
            let StoredStage { link, base, scale, .. } = *stage;
            stages.push(Stage {
                link,
                base,
                scale,
                roots,
                nodes: first..nodes.len(),
                reads_stages,
            });
            inputs.push(Input::Stage(index));
        }
        let thresholds = |axis| {
            let on_axis =
                nodes.iter().filter(|node| inputs.get(node.input as usize) == Some(&axis));
            on_axis.map(|node| node.value.to_bits()).collect::<rustc_hash::FxHashSet<_>>().len() + 1
        };
        if thresholds(Input::Transfer) * thresholds(Input::Wgsize) > MAX_LAUNCH_CELLS {
            return Err(format!(
                "the trees cut the launches into more than the limit of {MAX_LAUNCH_CELLS} cells"
            ));
        }
        let words = nodes.iter().flat_map(|node| [node.input, node.value.to_bits(), node.right]);
        let nodes = words.flat_map(u32::to_le_bytes).collect();
        let switches_once = stored.stages.last().is_some_and(|last| last.name == ONE_SWITCH);
        Ok(Self { inputs, stages, switches_once, nodes })
    }
}

fn bind(name: &str, network_features: usize) -> Result<Input, String> {
    match name.strip_prefix("cnn.").map(str::parse) {
        Some(Ok(index)) if index < network_features => Ok(Input::Network(index)),
        Some(_) => {
            Err(format!("input '{name}' is not among the network's {network_features} features"))
        }
        None => (Feature::named(name).map(|it| Input::Feature(it as usize)))
            .or_else(|| CODE_COUNTS.iter().position(|it| *it == name).map(Input::Code))
            .or_else(|| [Input::Transfer, Input::Wgsize].into_iter().find(|it| it.name() == name))
            .ok_or_else(|| format!("input '{name}' is not a feature that this devmap knows")),
    }
}

/// Appends the tree in pre-order. Each node must be reached exactly once.
fn pack(tree: &Tree, inputs: usize, nodes: &mut Vec<Node>) -> Result<(), String> {
    let size = tree.input.len();
    if size == 0 || [tree.value.len(), tree.left.len(), tree.right.len()] != [size; 3] {
        return Err("its four lists must be of one length, and not empty".to_owned());
    }
    let mut reached = vec![false; size];
    let mut pending: Vec<(usize, Option<usize>)> = vec![(0, None)];
    while let Some((at, right_child_of)) = pending.pop() {
        match reached.get_mut(at) {
            None => return Err(format!("there is no node {at}")),
            Some(true) => {
                return Err(format!("node {at} is reached twice: a cycle or a shared node"));
            }
            Some(reached) => *reached = true,
        }
        if let Some(parent) = right_child_of {
            nodes[parent].right = nodes.len() as u32;
        }
        let (input, value) = (tree.input[at], tree.value[at]);
        if !value.is_finite() || input == -1 && value.abs() > MAX_LEAF {
            return Err(format!("node {at} has the value {value}, which is out of range"));
        } else if input != -1 && input as usize >= inputs {
            return Err(format!("node {at} reads input {input}, but there are {inputs}"));
        } else if input != -1 {
            pending.extend([
                (tree.right[at] as usize, Some(nodes.len())),
                (tree.left[at] as usize, None),
            ]);
        }
        nodes.push(Node { input: input as u32, value, right: 0 });
    }
    match reached.iter().position(|reached| !reached) {
        Some(orphan) => Err(format!("node {orphan} is an orphan")),
        None => Ok(()),
    }
}
