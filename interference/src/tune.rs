//! The regressors' hyper-parameters, and the search for them.

use crate::dataset::Dataset;
use crate::learn::forest::{self, Forest};
use crate::learn::network::{self, Network};
use crate::learn::svr::{self, Svr};
use crate::learn::{Regressor, Sample, search};
use crate::recipe::{Options, Recipe};
use crate::scaling::Scaling;
use anyhow::Result;
use devmap_trainer::statistics::mean;
use rayon::prelude::*;

/// The search fits a forest for each of several folds, so it uses only this many trees. The value
/// is tuned by judgement.
const SEARCH_TREES: usize = 25;

#[derive(Clone, Copy)]
pub struct Settings {
    pub svr: svr::Settings,
    pub forest: forest::Settings,
    pub network: network::Settings,
}

impl Settings {
    /// Gives the settings from which the search starts.
    pub fn start() -> Self {
        Self {
            svr: Svr::settings(Svr::START),
            forest: Forest::settings(Forest::START),
            network: Network::settings(Network::START),
        }
    }

    /// Searches on pairs of training and held-out rows, for those of the SVR, the forest and the
    /// network that are `wanted`.
    pub fn tuned(
        splits: &[(Dataset, Dataset)],
        wanted: [bool; 3],
        options: &Options,
    ) -> Result<Self> {
        let trials = Vec::from_iter(splits.iter().map(|x| Trial::new(options.recipe, &x.0, &x.1)));
        let [for_svr, for_forest, for_network] = wanted.map(|is_wanted| Options {
            trials: options.trials * usize::from(is_wanted),
            ..*options
        });
        let smaller = |settings: forest::Settings| match options.recipe {
            Recipe::Unseen => forest::Settings { trees: SEARCH_TREES, ..settings },
            Recipe::Paper => settings,
        };
        let (svr, (forest, network)) = rayon::join(
            || tune::<Svr>(&trials, &for_svr, |settings| settings),
            || {
                rayon::join(
                    || tune::<Forest>(&trials, &for_forest, smaller),
                    || tune::<Network>(&trials, &for_network, |settings| settings),
                )
            },
        );
        Ok(Self { svr: svr?, forest: forest?, network: network? })
    }
}

/// A split to judge hyper-parameters on, scaled by its training side alone.
struct Trial {
    scaling: Scaling,
    training: Sample,
    held_out: Sample,
}

impl Trial {
    fn new(recipe: Recipe, training: &Dataset, held_out: &Dataset) -> Self {
        let scaling = recipe.scaling(training);
        let (training, held_out) = (scaling.sample(&training.rows), scaling.sample(&held_out.rows));
        Self { scaling, training, held_out }
    }

    fn relative_errors<R: Regressor>(&self, settings: &R::Settings, seed: u64) -> Vec<f64> {
        let regressor = R::fit(self.training.inputs.view(), &self.training.targets, settings, seed);
        let cases = self.held_out.inputs.rows().into_iter().zip(&self.held_out.targets);
        let slowdown = |output| self.scaling.slowdown(output);
        cases.map(|(x, &y)| (slowdown(regressor.predict(x)) / slowdown(y) - 1.0).abs()).collect()
    }
}

/// `on_trial` may make the settings cheaper for as long as they are only being tried.
fn tune<R: Regressor>(
    trials: &[Trial],
    options: &Options,
    on_trial: impl Fn(R::Settings) -> R::Settings,
) -> Result<R::Settings> {
    let loss = |point: &[f64]| {
        let settings = on_trial(R::settings(point));
        let errors =
            trials.par_iter().flat_map(|x| x.relative_errors::<R>(&settings, options.seed));
        // Summed in order, so that the thread count changes nothing.
        mean(errors.collect::<Vec<f64>>())
    };
    Ok(R::settings(&search(R::SPACE, R::START, options.trials, options.seed, loss)?))
}
