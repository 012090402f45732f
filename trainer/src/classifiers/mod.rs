//! The seven classifiers of the paper's Table I.

mod bayes;
mod logistic;
mod svm;

use crate::Seed;
use crate::trees::{adaboost, gradient_boosting, random_forest};
use bayes::NaiveBayes;
use devmap_model::trees::StoredStage;
use logistic::LogisticRegression;
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use svm::Svm;

const STACKING_FOLDS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Classifier {
    Boosting,
    Forest,
    AdaBoost,
    Svm,
    NaiveBayes,
    Logistic,
    Stack,
}

impl Classifier {
    pub const ALL: [Self; 7] = [
        Self::Boosting,
        Self::Forest,
        Self::AdaBoost,
        Self::Svm,
        Self::NaiveBayes,
        Self::Logistic,
        Self::Stack,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Boosting => "boosting",
            Self::Forest => "random forest",
            Self::AdaBoost => "AdaBoost",
            Self::Svm => "SVM",
            Self::NaiveBayes => "naive Bayes",
            Self::Logistic => "logistic regression",
            Self::Stack => "stack",
        }
    }

    /// Trains on `rows`, and gives the probability of `true` for each of `tests`.
    pub fn fit_predict(
        self,
        rows: ArrayView2<f64>,
        labels: &[bool],
        tests: ArrayView2<f64>,
        seed: Seed,
    ) -> Vec<f64> {
        let each = |predict: &dyn Fn(&[f64]) -> f64| {
            tests.rows().into_iter().map(|row| predict(&row.to_vec())).collect()
        };
        if labels.iter().all(|&label| label == labels[0]) {
            return each(&|_| labels[0].into());
        }
        let stages = match self {
            Self::Boosting => vec![gradient_boosting(rows, labels)],
            Self::Forest => vec![random_forest(rows, labels, seed)],
            Self::AdaBoost => vec![adaboost(rows, labels)],
            Self::Stack => stack(rows, labels, seed),
            Self::Svm => {
                let svm = Svm::fit(rows, labels);
                return each(&|row| devmap_model::trees::Link::Logistic.apply(svm.margin(row)));
            }
            Self::NaiveBayes => {
                let bayes = NaiveBayes::fit(rows, labels);
                return each(&|row| bayes.probability(row));
            }
            Self::Logistic => {
                let regression = LogisticRegression::fit(rows, labels);
                return each(&|row| regression.probability(row));
            }
        };
        each(&|row| through_stages(&stages, row))
    }
}

/// Each stage reads the row and the stages before it. The last one answers.
pub(crate) fn through_stages(stages: &[StoredStage], row: &[f64]) -> f64 {
    let mut row = row.to_vec();
    stages.iter().for_each(|stage| row.push(stage.predict(&row)));
    row[row.len() - 1]
}

/// Fits boosting and a forest, and then AdaBoost on what they say of rows that they did not see.
pub(crate) fn stack(rows: ArrayView2<f64>, labels: &[bool], seed: Seed) -> Vec<StoredStage> {
    let fold_of = stratified_folds(labels);
    // The last "fold" holds nothing out: it gives the members that are kept.
    let mut members: Vec<[StoredStage; 2]> = (0..=STACKING_FOLDS)
        .into_par_iter()
        .map(|fold| {
            let kept: Vec<usize> = (0..labels.len()).filter(|&row| fold_of[row] != fold).collect();
            let labels: Vec<bool> = kept.iter().map(|&row| labels[row]).collect();
            let rows = rows.select(Axis(0), &kept);
            [
                gradient_boosting(rows.view(), &labels),
                random_forest(rows.view(), &labels, seed.part(fold)),
            ]
        })
        .collect();
    let opinions = Array2::from_shape_fn((labels.len(), 2), |(row, member)| {
        members[fold_of[row]][member].predict(&rows.row(row).to_vec())
    });
    let mut meta = adaboost(opinions.view(), labels);
    let inputs = meta.trees.iter_mut().flat_map(|tree| &mut tree.input);
    inputs.filter(|input| **input >= 0).for_each(|input| *input += rows.ncols() as i32);
    members.pop().into_iter().flatten().chain([meta]).collect()
}

/// Each class is dealt round the folds in turn, as the rows may be in any order.
fn stratified_folds(labels: &[bool]) -> Vec<usize> {
    let mut dealt = [0, 0];
    let deal = |&label: &bool| {
        dealt[usize::from(label)] += 1;
        (dealt[usize::from(label)] - 1) % STACKING_FOLDS
    };
    labels.iter().map(deal).collect()
}
