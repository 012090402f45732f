//! All that `devmap eval` finds out.

use super::Outcome;
use super::cross_validation::{Evaluation, score_model};
use crate::folds::Folds;
use crate::timing::{TimedRow, TimingOutcome, score_machine};
use crate::{Progress, Row, Seed};
use devmap_files::{Error, Result};
use devmap_machine::Machine;
use devmap_model::Model;

pub struct Report {
    /// What was scored: `model`, `machine` or `recipe`.
    pub kind: &'static str,
    pub name: String,
    pub rows: usize,
    /// The classifier's scores under each protocol.
    pub results: Vec<Outcome>,
    /// The scores of the predicted times under each protocol.
    pub times: Vec<TimingOutcome>,
}

impl Report {
    pub fn of_model(model: &Model, rows: &[&Row], seed: Seed) -> Result<Self> {
        let results = vec![score_model(model, rows, seed).map_err(Error::new)?];
        Ok(Self { kind: "model", name: model.identity(), rows: rows.len(), results, times: vec![] })
    }

    pub fn of_machine(machine: &Machine, rows: &[TimedRow]) -> Result<Self> {
        let (name, times) =
            (machine.identity(), vec![score_machine(machine, &Vec::from_iter(rows))?]);
        Ok(Self { kind: "machine", name, rows: rows.len(), results: vec![], times })
    }

    /// Cross-validates the recipe's classifier under each of `folds`.
    pub fn of_recipe(evaluation: &Evaluation, folds: &[Folds], progress: Progress) -> Self {
        let results = folds.iter().map(|folds| evaluation.run(folds, progress)).collect();
        let (name, rows) = (evaluation.recipe.name().into(), evaluation.rows.len());
        Self { kind: "recipe", name, rows, results, times: vec![] }
    }

    /// Leaves only the scores.
    pub fn forget_predictions(&mut self) {
        self.results.iter_mut().for_each(|outcome| outcome.predictions.clear());
        self.times.iter_mut().for_each(|outcome| outcome.predictions.clear());
    }
}
