//! A small network on semantic tokens, and boosted randomised trees that regress the clipped
//! log ratio of the run times on its outputs, the static features and the launch.

use super::features::FEATURES;
use super::{Trained, known, matrix};
use crate::cnn::{self, Extractor};
use crate::folds::{Protocol, deal_folds, split};
use crate::trees::{Binned, Column, Cuts, Derivatives, Growth, predictions};
use crate::{Progress, Row, Seed};
use devmap_model::network::Folded;
use devmap_model::trees::{Input, Link, ONE_SWITCH, StoredStage};
use devmap_model::{Feature, Known, Model, Tokeniser};
use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The network is small. It was tuned by cross-validation on the public data.
const NETWORK: cnn::Settings = cnn::Settings {
    embedding: 8,
    filters: 4,
    width: 3,
    epochs: 5,
    learning_rate: 0.01,
    sees_launch: true,
};

/// The number of boosted trees. It was tuned by cross-validation on the public data.
const TREES: usize = 600;
/// How often a node draws a feature, for each time that it draws one of the network's outputs.
/// Those were fitted to these very rows, and would be trusted too much. It was tuned by
/// cross-validation on the public data.
const FEATURE_DRAWS: usize = 6;
/// How often a node draws transfer and work-group size, on the scale of [`FEATURE_DRAWS`]. Trees
/// take turns: one kind learns what sets a kernel apart, one how code and launch act together, and
/// one the launch. It was tuned by cross-validation on the public data.
const LAUNCH_DRAWS: [[usize; 2]; 3] = [[12, 0], [80, 40], [240, 40]];

/// The choices below are made on this many folds of the training rows. The value is tuned by
/// judgement.
const INNER_FOLDS: usize = 4;
pub const STEPS: usize = INNER_FOLDS + 1;
/// The log ratio beyond which a win counts as whole. The inner folds choose.
const CLIPS: [f64; 2] = [0.25, 0.6];
/// How much of a source model's opinion to start from. The inner folds choose.
const TRUSTS: [f64; 3] = [1.0, 0.5, 0.0];

/// What `devmap eval --without` can take away, to show what it is worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Network,
    Features,
    Launch,
    RandomCuts,
    LogRatio,
    InnerFolds,
}

impl Part {
    pub const ALL: [Self; 6] = [
        Self::Network,
        Self::Features,
        Self::Launch,
        Self::RandomCuts,
        Self::LogRatio,
        Self::InnerFolds,
    ];

    pub fn name(self) -> &'static str {
        ["network", "features", "launch", "random-cuts", "log-ratio", "inner-folds"][self as usize]
    }
}

/// A tuned model to start from: its network is kept, and its trees give the first guess.
pub struct Source {
    extractor: Arc<Extractor>,
    inputs: Vec<Input>,
    stage: StoredStage,
    /// The rows that it was trained on.
    pub(crate) known: Known,
}

impl Source {
    pub fn from_model(model: &Model) -> Option<Self> {
        let [stage] = <[StoredStage; 1]>::try_from(model.ensemble.stages()).ok()?;
        let table = Folded::new(model.network.table()?.weights().clone());
        let extractor = Extractor {
            vocabulary: model.manifest.vocabulary.clone(),
            length: model.manifest.length,
            table,
        };
        let inputs = model.ensemble.inputs().split_last()?.1.to_vec();
        let is_tuned =
            model.manifest.tokeniser == Tokeniser::Semantic && stage.link == Link::Logistic;
        is_tuned.then(|| Self {
            extractor: extractor.into(),
            inputs,
            stage,
            known: model.manifest.known.clone(),
        })
    }

    pub fn from_trained(trained: &Trained) -> Self {
        Self {
            extractor: Arc::clone(&trained.extractor),
            inputs: trained.inputs.clone(),
            stage: trained.stages[0].clone(),
            known: trained.known.clone(),
        }
    }
}

#[derive(Clone, Copy)]
struct Choice {
    clip: f64,
    trust: f64,
}

struct Trainer<'a> {
    without: &'a [Part],
    source: Option<&'a Source>,
}

pub fn train(
    rows: &[&Row],
    without: &[Part],
    source: Option<&Source>,
    seed: Seed,
    progress: Progress,
) -> Trained {
    let sized = with_wgsizes(rows);
    let rows = &sized.iter().collect::<Vec<_>>();
    let trainer = Trainer { without, source };
    let trusts = if source.is_some() { &TRUSTS[..] } else { &[0.0] };
    let choices: Vec<Choice> =
        trusts.iter().flat_map(|&trust| CLIPS.map(|clip| Choice { clip, trust })).collect();

    let fold_of = deal_folds(rows, Protocol::Kernels, INNER_FOLDS, seed.part(INNER_FOLDS + 1));
    let inner_fold = |fold: usize| {
        let (held, kept) = split(rows, &fold_of, fold);
        let is_skipped = kept.is_empty() || held.is_empty() || without.contains(&Part::InnerFolds);
        let unseen =
            (!is_skipped).then(|| trainer.score_unseen(&kept, &held, &choices, seed.part(fold)));
        progress();
        unseen
    };
    let folds: Vec<_> = (0..INNER_FOLDS).into_par_iter().filter_map(inner_fold).collect();
    let calibrated = choices.iter().enumerate().map(|(index, &choice)| {
        (
            choice,
            calibrate(&folds.iter().flat_map(|fold| fold[index].clone()).collect::<Vec<f64>>()),
        )
    });
    let (choice, calibration) =
        calibrated.min_by(|a, b| a.1.loss.total_cmp(&b.1.loss)).expect("there are choices");

    let seed = seed.part(INNER_FOLDS);
    let (extractor, inputs) = trainer.extractor(rows, seed);
    let mut stage =
        trainer.boost(rows, &inputs, matrix(&extractor, &inputs, rows).view(), choice, seed);
    stage.scale = calibration.slope;
    progress();
    let (recipe, tokeniser, known) = ("tuned", Tokeniser::Semantic, known::describe(rows));
    Trained { recipe, tokeniser, extractor, inputs, stages: vec![stage], known }
}

/// Where the driver chose, the size is unknown rather than small. Such rows take the other rows'
/// sizes in turn, which teaches the trees nothing about size.
fn with_wgsizes(rows: &[&Row]) -> Vec<Row> {
    let known: Vec<u64> =
        rows.iter().map(|row| row.entry.launch.wgsize).filter(|&size| size > 0).collect();
    let mut sized: Vec<Row> = rows.iter().map(|&row| row.clone()).collect();
    let mut unknown: Vec<&mut u64> = sized
        .iter_mut()
        .map(|row| &mut row.entry.launch.wgsize)
        .filter(|size| **size == 0)
        .collect();
    let stride = (known.len() / unknown.len().max(1)).max(1);
    for (size, &other) in unknown.iter_mut().zip(known.iter().step_by(stride).cycle()) {
        **size = other;
    }
    sized
}

struct Calibration {
    /// The slope turns scores into log odds. There is no intercept, so no score changes sides.
    slope: f64,
    loss: f64,
}

/// `margins` are scores of unseen rows, signed so that a right answer is positive.
fn calibrate(margins: &[f64]) -> Calibration {
    // Two imaginary rows, one right and one wrong, keep a small sample from claiming certainty.
    let loss = |slope: f64| {
        margins.iter().chain(&[1.0, -1.0]).map(|margin| (-slope * margin).exp().ln_1p()).sum()
    };
    let slopes = (10..=160).map(|step| f64::from(step) / 20.0);
    let tried = slopes.map(|slope| Calibration { slope, loss: loss(slope) });
    tried.min_by(|a, b| a.loss.total_cmp(&b.loss)).expect("there are slopes")
}

impl Trainer<'_> {
    /// Trains on `kept` with each choice, and gives the margins of `held`.
    fn score_unseen(
        &self,
        kept: &[&Row],
        held: &[&Row],
        choices: &[Choice],
        seed: Seed,
    ) -> Vec<Vec<f64>> {
        let (extractor, inputs) = self.extractor(kept, seed);
        let [lines, held_lines] = [kept, held].map(|rows| matrix(&extractor, &inputs, rows));
        let margins = |&choice: &Choice| {
            let stage = self.boost(kept, &inputs, lines.view(), choice, seed);
            let margin =
                |(line, row): (ArrayView1<f64>, &&Row)| stage.score(&line.to_vec()) * sign(row);
            held_lines.rows().into_iter().zip(held).map(margin).collect()
        };
        choices.iter().map(margins).collect()
    }

    fn extractor(&self, rows: &[&Row], seed: Seed) -> (Arc<Extractor>, Vec<Input>) {
        match self.source {
            Some(source) => (Arc::clone(&source.extractor), source.inputs.clone()),
            None => (
                Extractor::train(rows, NETWORK, seed.part(0), &|| {}).into(),
                Input::list(NETWORK.filters, FEATURES),
            ),
        }
    }

    fn boost(
        &self,
        rows: &[&Row],
        inputs: &[Input],
        lines: ArrayView2<f64>,
        choice: Choice,
        seed: Seed,
    ) -> StoredStage {
        let data = Binned {
            columns: inputs
                .iter()
                .zip(lines.columns())
                .map(|(&input, values)| column(input, values))
                .collect(),
        };
        let mut stage = warm_start(self.source, choice.trust);
        let derive = |((row, line), weight): ((&&Row, ArrayView1<f64>), f64)| {
            let ratio = (row.entry.log_speedup() / choice.clip).clamp(-1.0, 1.0);
            let target = if self.without.contains(&Part::LogRatio) { sign(row) } else { ratio };
            Derivatives {
                negative_gradient: weight * (target - stage.score(&line.to_vec())),
                hessian: weight,
            }
        };
        let mut derivatives: Vec<Derivatives> =
            rows.iter().zip(lines.rows()).zip(balance(rows)).map(derive).collect();
        let mut random = seed.part(1).stream();
        for growth in
            LAUNCH_DRAWS.map(|draws| self.growth(inputs, draws)).iter().cycle().take(TREES)
        {
            let mut tree = growth.fit(&data, &derivatives, &mut random);
            // Four decimals are plenty, and halve the file.
            tree.map_leaves(|value| (value * 1e4).round() / 1e4);
            for (row, step) in derivatives.iter_mut().zip(predictions(&tree, lines)) {
                row.negative_gradient -= row.hessian * step;
            }
            stage.trees.push(tree);
        }
        stage
    }

    /// The settings here were tuned by cross-validation on the public data.
    fn growth(&self, inputs: &[Input], [transfer, wgsize]: [usize; 2]) -> Growth {
        let draws = |input: Input| {
            let (part, draws) = match input {
                Input::Transfer => (Part::Launch, transfer),
                Input::Wgsize => (Part::Launch, wgsize),
                Input::Feature(_) => (Part::Features, FEATURE_DRAWS),
                Input::Network(_) | Input::Stage(_) | Input::Code(_) => (Part::Network, 1),
            };
            if self.without.contains(&part) { 0 } else { draws }
        };
        Growth {
            depth: 10,
            inputs: (0..inputs.len())
                .flat_map(|at| std::iter::repeat_n(at, draws(inputs[at])))
                .collect(),
            tries: 2,
            cuts: if self.without.contains(&Part::RandomCuts) { Cuts::Best } else { Cuts::Random },
            l2: 1.0,
            least_leaf_weight: 0.0,
            least_gain: 2e-4,
            rate: 0.06,
        }
    }
}

fn sign(row: &Row) -> f64 {
    if row.entry.gpu_wins() { 1.0 } else { -1.0 }
}

/// Weights the rows so that a program counts as the square root of its number of rows. The mean
/// weight is 1.
fn balance(rows: &[&Row]) -> Vec<f64> {
    let mut sizes: BTreeMap<&str, f64> = BTreeMap::new();
    rows.iter().for_each(|row| *sizes.entry(&row.entry.program).or_default() += 1.0);
    let scale = rows.len() as f64 / sizes.values().map(|size| size.sqrt()).sum::<f64>();
    rows.iter().map(|row| scale / sizes[row.entry.program.as_str()].sqrt()).collect()
}

/// Starts from the source model's trees, with their leaves multiplied by `trust`.
fn warm_start(source: Option<&Source>, trust: f64) -> StoredStage {
    let mut trees =
        source.filter(|_| trust > 0.0).map_or(Vec::new(), |source| source.stage.trees.clone());
    trees.iter_mut().for_each(|tree| tree.map_leaves(|value| value * trust as f32));
    StoredStage { name: ONE_SWITCH.into(), link: Link::Logistic, base: 0.0, scale: 1.0, trees }
}

/// Cuts lie between round values, where a slightly different count does not cross them.
fn column(input: Input, values: ArrayView1<f64>) -> Column {
    match input {
        Input::Transfer => Column::on_scale(values, |bin| ((bin + 0.5) / 2.0).min(100.0).exp2()),
        Input::Wgsize => Column::on_scale(values, |bin| (bin + 0.5).min(100.0).exp2()),
        Input::Feature(index) => {
            Column::on_scale(values, |bin| Feature::ALL[index].value_at(bin + 0.5))
        }
        Input::Network(_) | Input::Stage(_) | Input::Code(_) => {
            let most = values.fold(f64::MIN_POSITIVE, |most, &value| most.max(value));
            Column::on_scale(values, |bin| (bin + 0.5) * most / 64.0)
        }
    }
}
