//! Chooses a method and hyper-parameters, fits a model, and calibrates its upper bound.

use crate::baseline::BandwidthFit;
use crate::choice::choose;
use crate::conformal::Calibration;
use crate::dataset::{Dataset, SlowdownRow};
use crate::learn::{Regressor, Sample, forest::Forest, network::Network, svr::Svr};
use crate::method::Method;
use crate::model::{Choice, SlowdownModel};
use crate::physical;
use crate::rank::Ranking;
use crate::recipe::{Options, Recipe};
use crate::tune::Settings;
use anyhow::{Result, ensure};
use devmap_files::quantile;
use devmap_machine::contention::SLOWDOWN_FORMAT;
use devmap_trainer::statistics::distinct;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A method is chosen, and a bound calibrated, on this many folds of kernels. The value is tuned by
/// judgement.
const FOLDS: usize = 5;
/// The search fits each regressor for every trial, so it takes fewer folds. The value is tuned by
/// judgement.
const SEARCH_FOLDS: usize = 3;
/// A method and its hyper-parameters are chosen on no more rows than this. The value is tuned by
/// judgement.
const CHOICE_ROWS: usize = 1000;
/// The SVR's time grows with the square of its rows, so it learns from no more than this. The value
/// is tuned by judgement.
const SVR_ROWS: usize = 2000;
/// With more distinct levels than this, the model keeps evenly spaced quantiles of them. The value
/// is tuned by judgement.
const KEPT_LEVELS: usize = 16;
/// A bound has this coverage, unless it is given another.
pub const USUAL_COVERAGE: f64 = 0.95;

pub fn train(data: &Dataset, options: &Options) -> Result<SlowdownModel> {
    let loaded = data.under_interference();
    let kernels = loaded.kernels().len();
    ensure!(
        kernels >= 2,
        "training takes at least 2 kernels with a level above 0, and has {kernels}"
    );
    if let Some(top) = options.top {
        let kept = Ranking::of(data, top, options.seed).features_in_union();
        ensure!(!kept.is_empty(), "the rankings chose only the level; raise --top");
        return train(&data.with_features(&kept), &Options { top: None, ..*options });
    }
    let trainer = Trainer { options, levels: levels(&loaded) };
    let folds = loaded.kernel_folds(FOLDS, options.seed);
    match options.recipe {
        Recipe::Unseen => trainer.by_choice(&loaded, &folds),
        Recipe::Paper => trainer.as_the_paper(data, &folds),
    }
}

struct Trainer<'a> {
    options: &'a Options,
    levels: Vec<f64>,
}

impl Trainer<'_> {
    /// Nested cross-validation: without each fold, all choices are made afresh. So the bound
    /// comes from kernels that chose nothing.
    fn by_choice(&self, loaded: &Dataset, folds: &[(Dataset, Dataset)]) -> Result<SlowdownModel> {
        let (model, without_each) = rayon::join(
            || self.choose_and_fit(loaded, true),
            || folds.par_iter().map(|(others, _)| self.choose_and_fit(others, false)).collect(),
        );
        let without_each: Vec<Result<_>> = without_each;
        let (mut model, without_each) =
            (model?, without_each.into_iter().collect::<Result<Vec<_>>>()?);
        model.calibration = calibrate(&without_each, folds, SlowdownModel::method);
        if let Some(physical) = &mut model.physical {
            let calibration = calibrate(&without_each, folds, |_| Method::Physical);
            let wanted = self.options.coverage.unwrap_or(USUAL_COVERAGE);
            physical.coverage = wanted.min(calibration.max_coverage());
            physical.factor = calibration.factor(wanted);
        }
        Ok(model)
    }

    /// Without `tunes_all`, the regressors that the chosen method ignores are left untuned.
    fn choose_and_fit(&self, loaded: &Dataset, tunes_all: bool) -> Result<SlowdownModel> {
        let (sample, seed) = (loaded.thinned(CHOICE_ROWS, self.options.seed), self.options.seed);
        let start = Settings::start();
        if sample.kernels().len() < 2 {
            return Ok(self.fit_all(loaded, &start, Method::BandwidthFit));
        }
        // Before tuning, whose luck would count for the regressors and against the baselines.
        let untuned = |training: &Dataset| self.fit_all(training, &start, Method::Combined);
        let method = choose(&sample, (FOLDS, seed), untuned);
        let wanted = method.regressors().map(|is_used| is_used || tunes_all);
        let settings =
            Settings::tuned(&sample.kernel_folds(SEARCH_FOLDS, seed), wanted, self.options)?;
        Ok(self.fit_all(loaded, &settings, method))
    }

    fn as_the_paper(&self, data: &Dataset, folds: &[(Dataset, Dataset)]) -> Result<SlowdownModel> {
        let (fitted, held_out) = paper_split(data, self.options.seed);
        ensure!(!fitted.rows.is_empty(), "too few rows are left for the paper's 85/15 split");
        let split = [(fitted.thinned(CHOICE_ROWS, self.options.seed), held_out)];
        let settings = Settings::tuned(&split, [true; 3], self.options)?;
        let without = |(others, held_out): &(Dataset, Dataset)| {
            let kernels = held_out.kernels();
            let training = fitted.partition(|_, row| !kernels.contains_key(&*row.kernel)).0;
            // The paper's thinning can leave a small table with no other kernel.
            self.fit_regressors(
                if training.rows.is_empty() { others } else { &training },
                &settings,
            )
        };
        let without_each: Vec<_> = folds.par_iter().map(without).collect();
        let calibration = calibrate(&without_each, folds, SlowdownModel::method);
        Ok(SlowdownModel { calibration, ..self.fit_regressors(&fitted, &settings) })
    }

    fn fit_all(&self, loaded: &Dataset, settings: &Settings, method: Method) -> SlowdownModel {
        let bandwidth = loaded.bandwidth_feature();
        let bandwidth_of = |row: &SlowdownRow| bandwidth.map_or(0.0, |at| row.features[at]);
        let bandwidth_fit = BandwidthFit::of(&loaded.rows, bandwidth_of);
        SlowdownModel {
            format: SLOWDOWN_FORMAT,
            choice: Some(Choice { method, bandwidth, bandwidth_fit }),
            physical: Some(physical::fit(loaded)),
            ..self.fit_regressors(loaded, settings)
        }
    }

    /// Fits the paper's model, which is stored in format 1.
    fn fit_regressors(&self, data: &Dataset, settings: &Settings) -> SlowdownModel {
        let Options { recipe, seed, coverage, .. } = *self.options;
        let scaling = recipe.scaling(data);
        let Sample { inputs, targets } = scaling.sample(&data.rows);
        let few = scaling.sample(&data.thinned(SVR_ROWS, seed).rows);
        SlowdownModel {
            format: 1,
            recipe,
            seed,
            coverage,
            levels: self.levels.clone(),
            choice: None,
            physical: None,
            scaling,
            calibration: Calibration::default(),
            svr: Svr::fit(few.inputs.view(), &few.targets, &settings.svr, seed),
            forest: Forest::fit(inputs.view(), &targets, &settings.forest, seed),
            network: Network::fit(inputs.view(), &targets, &settings.network, seed),
        }
    }
}

/// Splits the rows into training and test rows, with the paper's own numbers.
fn paper_split(data: &Dataset, seed: u64) -> (Dataset, Dataset) {
    let mut random = crate::random(seed);
    let (slight, rest) = data.partition(|_, row| row.slowdown < 1.1);
    let mut rows = slight.rows;
    rows.shuffle(&mut random);
    rows.truncate(rows.len() - rows.len() * 6 / 10);
    rows.extend(rest.rows);
    rows.shuffle(&mut random);
    let held_out = rows.split_off(rows.len() * 85 / 100);
    (data.with_rows(rows), data.with_rows(held_out))
}

fn levels(loaded: &Dataset) -> Vec<f64> {
    let all = distinct(loaded.rows.iter().map(|row| row.level));
    if all.len() <= KEPT_LEVELS {
        return all;
    }
    distinct((1..=KEPT_LEVELS).map(|step| quantile(&all, step as f64 / KEPT_LEVELS as f64)))
}

/// Measures how far off each of `models` is on the kernels of its fold, which it was trained
/// without.
fn calibrate(
    models: &[SlowdownModel],
    folds: &[(Dataset, Dataset)],
    method: fn(&SlowdownModel) -> Method,
) -> Calibration {
    let ratios = models.par_iter().zip(folds).flat_map_iter(|(model, (_, held_out))| {
        let mut ratios: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for row in &held_out.rows {
            let ratio = row.slowdown / model.slowdown_by(method(model), &row.features, row.level);
            ratios.entry(&row.kernel).or_default().push(ratio);
        }
        ratios.into_values()
    });
    Calibration(ratios.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_112_cases_become_76() {
        let row = |at: u32| SlowdownRow {
            kernel: at.to_string(),
            variant: String::new(),
            features: vec![],
            level: 1.0,
            slowdown: if at < 61 { 1.05 } else { 1.5 },
            bandwidth: 0.0,
        };
        let rows = (0..112).map(row).collect();
        let data = Dataset { features: vec![], level: String::new(), bandwidth: None, rows };
        let (fitted, held_out) = paper_split(&data, 0);
        assert_eq!((fitted.rows.len(), held_out.rows.len()), (64, 12));
        let rows = fitted.rows.iter().chain(&held_out.rows);
        assert_eq!(rows.filter(|row| row.slowdown > 1.1).count(), 51);
    }
}
