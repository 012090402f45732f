//! Cross-validation. Each fold trains everything afresh, and is judged through the files
//! that it would ship, by the code that the plugin runs.

use super::outcome::{Opinions, Outcome, outcome};
use crate::classifiers::Classifier;
use crate::folds::{FOLDS, Folds, Protocol, deal_folds, split};
use crate::recipes::{Recipe, labels, matrix};
use crate::{Progress, Row, Seed};
use devmap_model::{Model, Summary};
use ndarray::Array2;
use rayon::prelude::*;

pub struct Evaluation<'a> {
    pub rows: &'a [&'a Row],
    pub recipe: &'a Recipe<'a>,
    pub seed: Seed,
    /// Also scores the seven classifiers of the paper's Table I, on the same inputs.
    pub classifiers: bool,
    /// Each row's kernel as today's compiler makes it, if its source compiles.
    pub recompiled: Option<&'a [Option<Summary>]>,
}

impl Evaluation<'_> {
    /// How often `run` calls `progress`.
    pub fn steps(folds: &Folds) -> usize {
        jobs(folds).len()
    }

    pub fn run(&self, folds: &Folds, progress: Progress) -> Outcome {
        let all = Vec::from_iter(0..self.rows.len());
        let answer = |&(repeat, fold): &(usize, usize)| {
            let (held, kept) = split(&all, &folds.repeats[repeat], fold);
            let answers = self.fold(&kept, &held, self.seed.part(repeat).part(fold));
            progress();
            held.into_iter()
                .zip(answers)
                .map(move |(row, answer)| (repeat, row, Opinions { fold, ..answer }))
        };
        let mut repeats = vec![vec![Opinions::default(); self.rows.len()]; folds.repeats.len()];
        for (repeat, row, answer) in
            jobs(folds).par_iter().with_max_len(1).flat_map_iter(answer).collect::<Vec<_>>()
        {
            repeats[repeat][row] = answer;
        }
        outcome(self.rows, Some(folds.protocol), &repeats, self.recipe.source().map(|it| &it.known))
    }

    fn fold(&self, kept: &[usize], held: &[usize], seed: Seed) -> Vec<Opinions> {
        let [training, tests] =
            [kept, held].map(|part| part.iter().map(|&row| self.rows[row]).collect::<Vec<_>>());
        let trained = self.recipe.train(&training, seed, &|| {});
        let files = trained.export("fold", seed, training.len());
        let model =
            Model::from_files("fold".as_ref(), &files).expect("the trainer writes valid models");

        let mut baselines = vec![launch_alone(&training, &tests)];
        if self.classifiers {
            let [lines, test_lines] =
                [&training, &tests].map(|rows| matrix(&trained.extractor, &trained.inputs, rows));
            let run = |classifier: Classifier| {
                classifier.fit_predict(
                    lines.view(),
                    &labels(&training),
                    test_lines.view(),
                    seed.part(1),
                )
            };
            baselines.extend(Classifier::ALL.map(run));
        }
        let answer = |(at, &row): (usize, &usize)| {
            let judge = |summary: &Summary| {
                judge(&model, summary, self.rows[row]).expect("the folded table cannot fail")
            };
            Opinions {
                recompiled: self
                    .recompiled
                    .and_then(|all| all[row].as_ref())
                    .map(|summary| judge(summary).p_gpu),
                baselines: baselines.iter().map(|baseline| baseline[at]).collect(),
                ..judge(&self.rows[row].summary)
            }
        };
        held.iter().enumerate().map(answer).collect()
    }
}

/// Scores an existing model. The baselines, which need training, are cross-validated.
pub(super) fn score_model(model: &Model, rows: &[&Row], seed: Seed) -> Result<Outcome, String> {
    let mut answers = rows
        .par_iter()
        .map(|row| judge(model, &row.summary, row))
        .collect::<Result<Vec<_>, _>>()?;
    let fold_of = deal_folds(rows, Protocol::Rows, FOLDS, seed);
    for fold in 0..rows.len().min(FOLDS) {
        let (held, kept) = split(rows, &fold_of, fold);
        let baseline = launch_alone(if kept.is_empty() { &held } else { &kept }, &held);
        let in_fold = answers.iter_mut().zip(&fold_of).filter(|(_, of)| **of == fold);
        in_fold.zip(baseline).for_each(|((answer, _), p_gpu)| answer.baselines = vec![p_gpu]);
    }
    Ok(outcome(rows, None, &[answers], Some(&model.manifest.known)))
}

fn jobs(folds: &Folds) -> Vec<(usize, usize)> {
    let all = folds
        .repeats
        .iter()
        .enumerate()
        .flat_map(|(repeat, of)| of.iter().map(move |&fold| (repeat, fold)));
    all.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn judge(model: &Model, summary: &Summary, row: &Row) -> Result<Opinions, String> {
    let (assessment, launch) = (model.assess(summary)?, row.entry.launch);
    let familiar = assessment.is_familiar([launch.transfer, launch.wgsize].map(Some));
    Ok(Opinions { p_gpu: assessment.probability(launch), familiar, ..Opinions::default() })
}

fn launch_alone(training: &[&Row], tests: &[&Row]) -> Vec<f64> {
    let [lines, test_lines] = [training, tests].map(|rows| {
        Array2::from_shape_fn((rows.len(), 2), |(row, axis)| {
            [rows[row].entry.launch.transfer, rows[row].entry.launch.wgsize][axis] as f64
        })
    });
    Classifier::Boosting.fit_predict(lines.view(), &labels(training), test_lines.view(), Seed(0))
}
