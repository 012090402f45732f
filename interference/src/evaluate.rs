//! The paper's measures on held-out rows, beside two baselines.

use crate::baseline::BandwidthFit;
use crate::dataset::{Dataset, SlowdownRow};
use crate::method::Method;
use crate::model::SlowdownModel;
use crate::recipe::{Options, Recipe};
use crate::train::train;
use anyhow::{Result, ensure};
use devmap_trainer::statistics::{mean, range};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;

/// A prediction is in range when it is off by no more than this.
pub const MARGIN_PERCENT: f64 = 20.0;

/// The methods that are scored, in the order of an outcome's answers. The paper's recipe has
/// only the first [`PAPERS_METHODS`].
const METHODS: [&str; 8] =
    ["svr", "forest", "network", "combined", "no slowdown", "bandwidth fit", "physical", "chosen"];
const PAPERS_METHODS: usize = 6;
const CHOSEN: usize = 7;

/// A held-out row, with each method's answer.
struct Outcome {
    row: SlowdownRow,
    answers: [f64; METHODS.len()],
    upper_bound: f64,
    is_in_training_range: bool,
}

/// Errors are `100 * (predicted - measured) / measured`: below 0 is an underestimate.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Score {
    pub method: &'static str,
    pub mean_error_pct: f64,
    pub absolute_error_pct: f64,
    pub worst_under_pct: f64,
    pub worst_over_pct: f64,
    pub under: usize,
    pub over: usize,
    pub in_range: usize,
    pub in_range_pct: f64,
}

impl Score {
    /// Each pair is a predicted and a measured slowdown.
    pub fn of(method: &'static str, pairs: impl Iterator<Item = (f64, f64)>) -> Self {
        let errors: Vec<f64> = pairs.map(|(answer, real)| 100.0 * (answer - real) / real).collect();
        let count = |test: fn(f64) -> bool| errors.iter().filter(|&&error| test(error)).count();
        let (least, most) = range(errors.iter().copied());
        let in_range = count(|error| error.abs() <= MARGIN_PERCENT);
        Self {
            method,
            mean_error_pct: mean(errors.iter().copied()),
            absolute_error_pct: mean(errors.iter().map(|error| error.abs())),
            worst_under_pct: least.min(0.0),
            worst_over_pct: most.max(0.0),
            under: count(|error| error < 0.0),
            over: count(|error| error > 0.0),
            in_range,
            in_range_pct: 100.0 * in_range as f64 / errors.len() as f64,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Scores {
    pub rows: usize,
    pub methods: Vec<Score>,
}

impl Scores {
    fn of(tested: &[&Outcome], recipe: Recipe) -> Self {
        let score = |at: usize| {
            Score::of(METHODS[at], tested.iter().map(|x| (x.answers[at], x.row.slowdown)))
        };
        let methods = if recipe == Recipe::Paper { PAPERS_METHODS } else { METHODS.len() };
        Self { rows: tested.len(), methods: (0..methods).map(score).collect() }
    }
}

/// How the upper bound fared on the rows under interference.
#[derive(Debug, Clone, Serialize)]
pub struct Coverage {
    pub wanted: f64,
    pub of_rows: f64,
    /// The share that was covered when every kernel is weighted alike, which is what the bound aims
    /// at.
    pub of_kernels: f64,
    /// The mean ratio of the bound to the model's own prediction.
    pub mean_factor: f64,
}

impl Coverage {
    fn of(wanted: f64, tested: &[&Outcome]) -> Self {
        let mut by_kernel: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for outcome in tested {
            let covered = outcome.row.slowdown <= outcome.upper_bound;
            by_kernel.entry(&outcome.row.kernel).or_default().push(covered.into());
        }
        Self {
            wanted,
            of_rows: mean(by_kernel.values().flatten().copied()),
            of_kernels: mean(by_kernel.into_values().map(mean)),
            mean_factor: mean(tested.iter().map(|x| x.upper_bound / x.answers[CHOSEN])),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Evaluation {
    /// Level 0 is 1 by definition, so these are the rows that test a model.
    pub under_interference: Scores,
    /// These include level 0, as the paper's figures do.
    pub all_rows: Scores,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub test_rows: Vec<SlowdownRow>,
    /// The method that each fold's training rows chose.
    #[serde(skip)]
    pub chosen: Vec<Method>,
}

/// Trains on the first of each pair, from the scaling to the bound, and tests on the second.
pub fn evaluate(splits: &[(Dataset, Dataset)], options: &Options) -> Result<Evaluation> {
    let models = splits.par_iter().map(|(training, _)| train(training, options));
    let models: Vec<SlowdownModel> =
        models.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
    let each = models.iter().zip(splits);
    let tested: Vec<Outcome> = each.flat_map(|(model, x)| test(model, &x.0, &x.1)).collect();
    let all: Vec<&Outcome> = tested.iter().collect();
    let loaded: Vec<&Outcome> = tested.iter().filter(|x| x.row.level > 0.0).collect();
    ensure!(!loaded.is_empty(), "no test row has a level above 0");

    let mut warnings = Vec::new();
    let smallest = models.iter().map(|model| &model.calibration).min_by_key(|x| x.0.len());
    warnings.extend(smallest.zip(options.coverage).and_then(|(x, wanted)| x.shortfall(wanted)));
    if splits.iter().any(|(training, _)| training.bandwidth.is_none()) {
        warnings
            .push("no bandwidth column, so that fit has only the level; see --bandwidth".into());
    }
    let outside = loaded.iter().filter(|x| !x.is_in_training_range).count();
    if outside > 0 {
        let rows = loaded.len();
        warnings.push(format!("{outside} of {rows} test rows lie outside the training range"));
    }
    Ok(Evaluation {
        under_interference: Scores::of(&loaded, options.recipe),
        all_rows: Scores::of(&all, options.recipe),
        coverage: options.coverage.map(|wanted| Coverage::of(wanted, &loaded)),
        warnings,
        test_rows: tested.into_iter().map(|x| x.row).collect(),
        chosen: models.iter().map(SlowdownModel::method).collect(),
    })
}

fn test(model: &SlowdownModel, training: &Dataset, held_out: &Dataset) -> Vec<Outcome> {
    let baseline = BandwidthFit::of(&training.rows, |row| row.bandwidth);
    let factor = model.coverage.map_or(1.0, |coverage| model.calibration.factor(coverage));
    let position = |name: &&str| held_out.features.iter().position(|known| known == name);
    let kept: Vec<usize> = model.features().iter().filter_map(position).collect();
    let outcome = |row: SlowdownRow| {
        let [svr, forest, network] = model.each(&row.features, row.level);
        let [combined, physical, chosen] = [Method::Combined, Method::Physical, model.method()]
            .map(|method| model.slowdown_by(method, &row.features, row.level));
        let bandwidth_fit = baseline.slowdown(row.bandwidth, row.level);
        Outcome {
            answers: [svr, forest, network, combined, 1.0, bandwidth_fit, physical, chosen],
            upper_bound: SlowdownModel::upper_bound(chosen, row.level, factor),
            is_in_training_range: model.out_of_range(&row.features, row.level).is_empty(),
            row,
        }
    };
    held_out.with_features(&kept).rows.into_iter().map(outcome).collect()
}
