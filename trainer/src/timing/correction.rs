//! Trains the network and the trees on what the formula leaves: for each device, the logarithm of
//! measured over computed time.

use super::TimedRow;
use crate::Seed;
use crate::adam::Adam;
use crate::cnn::{self, Example, Extractor, Parameters};
use crate::trees::{Binned, Cuts, Derivatives, Growth, to_stored};
use devmap_machine::{
    CORRECTION_FORMAT, Correction, CorrectionFiles, Processor, Shrinkage, StoredCorrection,
};
use devmap_model::network::{Folded, Path, Shape, Windows, to_onnx};
use devmap_model::trees::{CODE_COUNTS, Input, Link, StoredStage, Tree};
use devmap_model::{Feature, LaunchFeatures, PerDevice, Summary, Vocabulary, digest};
use devmap_work::Formula;
use ndarray::{Array2, ArrayView2};
use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The network trains for this many epochs. The value is tuned by judgement.
const EPOCHS: usize = 60;
/// This is tuned on held-out kernels: wider filters learn a few hundred kernels by heart, and do no
/// better on others.
const WIDTH: usize = 1;
/// The network's own output is this share of the correction, and the trees give the rest. The value
/// is tuned by judgement.
const NETWORK_SHARE: f64 = 0.3;
/// A step of training sees this many kernels. The value is tuned by judgement.
const BATCH: usize = 16;
/// Errors in the logarithm beyond this count in proportion, not by their square. The value is tuned
/// by judgement.
const NOISE: f64 = 0.4;

/// The sizes of a network and its trees.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    /// These name the two outputs.
    pub stages: [&'static str; 2],
    pub embedding: usize,
    pub filters: usize,
    /// Each output has this many trees.
    pub trees: usize,
    pub depth: usize,
    pub least_leaf_weight: f64,
    /// The trees read this many of `CODE_COUNTS`.
    pub code_counts: usize,
}

/// This serves one machine's own measurements. It is tuned by judgement.
const FOR_MACHINE: Capacity = Capacity {
    stages: ["cpu", "gpu"],
    embedding: 12,
    filters: 96,
    trees: 32,
    depth: 14,
    least_leaf_weight: 1.5,
    code_counts: 0,
};

/// What the two outputs should be for one kernel at one work-group size.
#[derive(Clone)]
pub(super) struct Target<'f> {
    pub formula: &'f Formula,
    pub summary: Summary,
    pub counts: [f64; CODE_COUNTS.len()],
    pub wgsize: [u64; 2],
    pub values: [f64; 2],
    /// A kernel that was only seen at its launch latency tells little.
    pub weights: [f64; 2],
}

pub(super) fn targets<'r>(
    rows: &[&'r TimedRow],
    devices: &PerDevice<Processor>,
) -> Vec<Target<'r>> {
    let (mut targets, mut numbers) = (Vec::<Target>::new(), FxHashMap::default());
    for timed in rows {
        let wgsize = timed.work.each_ref().map(|work| work.demand.group_size as u64);
        let number = *numbers.entry((Arc::as_ptr(&timed.formula), wgsize)).or_insert_with(|| {
            targets.push(Target {
                formula: &timed.formula,
                summary: Correction::summary(&timed.formula),
                counts: [0.0; _],
                wgsize: [wgsize.cpu, wgsize.gpu],
                values: [0.0; 2],
                weights: [0.0; 2],
            });
            targets.len() - 1
        });
        for (at, device) in devices.iter() {
            let computed = device.execute(&timed.work[at].demand).seconds.max(f64::MIN_POSITIVE);
            let measured = (timed.seconds[at] - device.latency).max(timed.seconds[at] / 4.0);
            let weight = (computed / (computed + device.latency)).powi(4);
            targets[number].values[at as usize] += weight * (measured / computed).ln();
            targets[number].weights[at as usize] += weight;
        }
    }
    for Target { values, weights, .. } in &mut targets {
        *values = [0, 1].map(|at| values[at] / (weights[at] + 0.05));
        *weights = weights.map(|weight| weight / (weight + 0.5));
    }
    targets
}

pub(super) fn train(
    targets: &[Target],
    with_network: bool,
    shrinkage: Option<Shrinkage>,
    seed: Seed,
) -> CorrectionFiles {
    train_scaled(targets, FOR_MACHINE, with_network, [Scaling::NONE; 2], shrinkage, seed)
}

/// This turns what was learned into an output.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    pub slope: f64,
    pub offset: f64,
    /// One further tree adds this where a count is a guess. It needs a slope that is not 0.
    pub more_if_guessed: f64,
}

impl Scaling {
    pub const NONE: Self = Self { slope: 1.0, offset: 0.0, more_if_guessed: 0.0 };
}

pub(super) fn train_scaled(
    targets: &[Target],
    capacity: Capacity,
    with_network: bool,
    scales: [Scaling; 2],
    shrinkage: Option<Shrinkage>,
    seed: Seed,
) -> CorrectionFiles {
    let (extractor, mut output_layer) = network(targets, capacity, with_network, seed.part(0));
    for (layer, Scaling { slope, .. }) in output_layer.iter_mut().zip(scales) {
        layer.iter_mut().for_each(|weight| *weight *= slope);
    }
    let features: Vec<Vec<f32>> = windows(targets, &extractor.vocabulary)
        .iter()
        .map(|windows| extractor.table.pool(windows, Path::Fastest).values)
        .collect();
    let mut inputs = Input::list(extractor.filters(), Feature::ALL);
    inputs.extend((0..capacity.code_counts).map(Input::Code));
    let stage = |at: usize| {
        let value = |(row, input): (usize, usize)| {
            let launch = LaunchFeatures { transfer: 0, wgsize: targets[row].wgsize[at] };
            match inputs[input] {
                Input::Code(count) => targets[row].counts[count],
                other => other.value(&features[row], &targets[row].summary.features, launch),
            }
        };
        let lines = Array2::from_shape_fn((targets.len(), inputs.len()), value);
        let share = if with_network { 1.0 - NETWORK_SHARE } else { 1.0 };
        let derive = |target: &Target| Derivatives {
            negative_gradient: target.weights[at] * share * target.values[at],
            hessian: target.weights[at],
        };
        let derivatives: Vec<Derivatives> = targets.iter().map(derive).collect();
        let mut trees = forest(capacity, &inputs, lines.view(), &derivatives, seed.part(1 + at));
        let Scaling { slope, offset, more_if_guessed } = scales[at];
        let scale = slope / trees.len() as f64;
        let asks = inputs.iter().position(|it| it.name() == "guessed.any");
        trees.extend(asks.filter(|_| more_if_guessed != 0.0).map(|input| Tree {
            input: vec![input as i32, -1, -1],
            value: vec![0.5, 0.0, (more_if_guessed / scale) as f32],
            left: vec![1, 0, 0],
            right: vec![2, 0, 0],
        }));
        StoredStage {
            name: capacity.stages[at].into(),
            link: Link::Identity,
            base: offset,
            scale,
            trees,
        }
    };
    let stages: [StoredStage; 2] = rayon::join(|| stage(0), || stage(1)).into();
    let files = |id: &str| {
        let ensemble = to_stored(None, extractor.filters(), &inputs, &stages);
        let (length, vocabulary) = (extractor.length, extractor.vocabulary.clone());
        let stored = StoredCorrection {
            format: CORRECTION_FORMAT,
            id: id.into(),
            length,
            vocabulary,
            output_layer: output_layer.clone(),
            ensemble,
            shrinkage: shrinkage.clone(),
        };
        CorrectionFiles::new(to_onnx(extractor.table.weights(), id), &stored)
    };
    let unnamed = files("");
    files(&digest([&unnamed.network[..], &unnamed.trees]))
}

/// Gives the filters, and for each of the two outputs the weights of their outputs and a constant. Without
/// `is_trained`, all weights are 0.
fn network(
    targets: &[Target],
    capacity: Capacity,
    is_trained: bool,
    seed: Seed,
) -> (Extractor, [Vec<f64>; 2]) {
    let words = targets.iter().flat_map(|target| target.summary.tokens.spellings());
    let vocabulary = Vocabulary(BTreeSet::from_iter(words).into_iter().cloned().collect());
    let Capacity { embedding, filters, .. } = capacity;
    let shape = Shape { vocabulary: vocabulary.ids(), embedding, filters, width: WIDTH };
    let sequences = windows(targets, &vocabulary);
    let mut random = seed.stream();
    let mut parameters =
        if is_trained { Parameters::random(shape, &mut random) } else { Parameters::zeros(shape) };
    let (mut order, mut adam): (Vec<usize>, _) = ((0..targets.len()).collect(), Adam::new(0.001));
    for _ in 0..if is_trained { EPOCHS } else { 0 } {
        order.shuffle(&mut random);
        for batch in order.chunks(BATCH) {
            let example = |&at: &usize| Example { sequence: at, launch: [0.0; 2], gpu_wins: false };
            let examples: Vec<Example> = batch.iter().map(example).collect();
            let (_, gradient) =
                parameters.gradient_of(&sequences, &examples, |example, output, value| {
                    let target = &targets[batch[example]];
                    let error = f64::from(value) - target.values[output];
                    (0.0, (target.weights[output] * error.clamp(-NOISE, NOISE)) as f32)
                });
            adam.step(parameters.tensors_mut().into_iter().zip(gradient.tensors()));
        }
    }
    let mut layers = parameters.dense.chunks(parameters.dense.len() / 2).map(|layer| {
        layer[..shape.filters]
            .iter()
            .chain(layer.last())
            .map(|&weight| NETWORK_SHARE * f64::from(weight))
            .collect()
    });
    let output_layer = [(); 2].map(|()| layers.next().unwrap_or_default());
    let mut weights = parameters.weights;
    cnn::make_unknown_average(&mut weights);
    (Extractor { vocabulary, length: cnn::LENGTH, table: Folded::new(weights) }, output_layer)
}

fn windows(targets: &[Target], vocabulary: &Vocabulary) -> Vec<Windows> {
    let of = |target: &Target| {
        Windows::new(&vocabulary.encode(&target.summary.tokens).ids, cnn::LENGTH, WIDTH)
    };
    targets.iter().map(of).collect()
}

/// Fits extremely randomised trees, which beat boosted ones on held-out kernels. Their settings are
/// tuned by judgement.
fn forest(
    capacity: Capacity,
    inputs: &[Input],
    lines: ArrayView2<f64>,
    derivatives: &[Derivatives],
    seed: Seed,
) -> Vec<Tree> {
    let draws =
        |at: usize| std::iter::repeat_n(at, if inputs[at] == Input::Wgsize { 3 } else { 1 });
    let growth = Growth {
        inputs: (0..inputs.len()).flat_map(draws).collect(),
        tries: 20,
        cuts: Cuts::Random,
        least_leaf_weight: capacity.least_leaf_weight,
        ..Growth::exhaustive(inputs.len(), capacity.depth)
    };
    let (data, mut random) = (Binned::by_value(lines), seed.stream());
    let tree = |_| {
        let mut tree = growth.fit(&data, derivatives, &mut random);
        tree.map_leaves(|value| (value * 100.0).round() / 100.0);
        tree
    };
    (0..capacity.trees).map(tree).collect()
}
