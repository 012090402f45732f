//! From rows to a model's three files.

mod features;
pub(crate) mod known;
mod trained;
mod tuned;

pub use trained::Trained;
pub(crate) use trained::{labels, matrix};
pub use tuned::{Part, Source};

use crate::cnn::{self, Extractor};
use crate::{Progress, Row, Seed, classifiers};
use devmap_model::trees::{Input, Link, StoredStage};
use devmap_model::{Device, Summary, Tokeniser, Tokens};
use rustc_hash::FxHashMap;

/// Fewer rows than this cannot be split into folds that say anything.
pub const LEAST_ROWS: usize = 10;

#[derive(Clone)]
pub enum Recipe<'s> {
    Paper,
    Tuned { without: Vec<Part>, source: Option<&'s Source> },
}

impl Recipe<'_> {
    pub const TUNED: Self = Self::Tuned { without: Vec::new(), source: None };

    pub fn name(&self) -> &'static str {
        match self {
            Self::Paper => "paper",
            Self::Tuned { .. } => "tuned",
        }
    }

    pub fn tokeniser(&self) -> Tokeniser {
        match self {
            Self::Paper => Tokeniser::Paper,
            Self::Tuned { .. } => Tokeniser::Semantic,
        }
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        if let Self::Tuned { source, .. } = self { *source } else { None }
    }

    /// How often `train` calls `progress`.
    pub fn steps(&self) -> usize {
        match self {
            Self::Paper => cnn::Settings::PAPER.epochs + 1,
            Self::Tuned { .. } => tuned::STEPS,
        }
    }

    /// Everything that the model knows comes from `rows`, which must not be empty.
    pub fn train(&self, rows: &[&Row], seed: Seed, progress: Progress) -> Trained {
        let mut trained = match self {
            Self::Paper => paper(rows, seed, progress),
            Self::Tuned { without, source } => tuned::train(rows, without, *source, seed, progress),
        };
        if let Some(winner) = sole_winner(rows) {
            // Laplace's rule of succession: certain only in the limit.
            let against = 1.0 / (rows.len() + 2) as f64;
            let base = if winner == Device::Gpu { 1.0 - against } else { against };
            trained.stages = vec![StoredStage {
                name: "constant".into(),
                link: Link::Identity,
                base,
                scale: 0.0,
                trees: Vec::new(),
            }];
        }
        trained
    }

    /// Also learns from `recompiled`, each row's kernel as today's compiler makes it, so that the
    /// model knows both spellings of it.
    pub fn train_augmented(
        &self,
        rows: &[&Row],
        recompiled: &[Option<Summary>],
        seed: Seed,
        progress: Progress,
    ) -> Trained {
        let first = rows.iter().map(|row| row.sequence + 1).max().unwrap_or(0);
        let mut sequences: FxHashMap<&Tokens, usize> = FxHashMap::default();
        let mut copies = Vec::new();
        for (row, summary) in rows.iter().zip(recompiled) {
            let Some(summary) = summary else { continue };
            let next = first + sequences.len();
            let sequence = *sequences.entry(&summary.tokens).or_insert(next);
            copies.push(Row {
                entry: row.entry.clone(),
                summary: summary.clone().into(),
                sequence,
            });
        }
        let both: Vec<&Row> = rows.iter().copied().chain(&copies).collect();
        Trained { known: known::describe(rows), ..self.train(&both, seed, progress) }
    }
}

/// Gives the device that wins every row, if one does.
pub fn sole_winner(rows: &[&Row]) -> Option<Device> {
    let first = rows.first()?.entry.times.faster();
    rows.iter().all(|row| row.entry.times.faster() == first).then_some(first)
}

fn paper(rows: &[&Row], seed: Seed, progress: Progress) -> Trained {
    let extractor = Extractor::train(rows, cnn::Settings::PAPER, seed.part(0), progress);
    let inputs = Input::list(extractor.filters(), &[]);
    let stages =
        classifiers::stack(matrix(&extractor, &inputs, rows).view(), &labels(rows), seed.part(1));
    progress();
    let (recipe, tokeniser, known) = ("paper", Tokeniser::Paper, known::describe(rows));
    Trained { recipe, tokeniser, extractor: extractor.into(), inputs, stages, known }
}
