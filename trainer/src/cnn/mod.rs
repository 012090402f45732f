//! Trains the network. Max pooling sends each filter's gradient to one window, so the
//! backward pass touches only those.

mod gradient;

pub use gradient::{Example, Parameters};

use crate::adam::Adam;
use crate::{Progress, Row, Seed};
use devmap_model::network::{Folded, Path, Shape, Weights, Windows};
use devmap_model::{PADDING, UNKNOWN, Vocabulary};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The network reads this many tokens of a kernel.
pub const LENGTH: usize = 4096;
/// The paper names no batch size, so this is Keras's default.
const BATCH: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub embedding: usize,
    pub filters: usize,
    pub width: usize,
    pub epochs: usize,
    pub learning_rate: f32,
    /// The output layer sees the launch too, so that the filters learn what it leaves open.
    pub sees_launch: bool,
}

impl Settings {
    pub const PAPER: Self = Self {
        embedding: 64,
        filters: 64,
        width: 32,
        epochs: 40,
        learning_rate: 0.001,
        sees_launch: false,
    };
}

pub struct Extractor {
    pub vocabulary: Vocabulary,
    pub length: usize,
    pub table: Folded,
}

impl Extractor {
    /// `progress` is told of each epoch.
    pub fn train(rows: &[&Row], settings: Settings, seed: Seed, progress: Progress) -> Self {
        let vocabulary = vocabulary(rows);
        let Settings { embedding, filters, width, .. } = settings;
        let shape = Shape { vocabulary: vocabulary.ids(), embedding, filters, width };
        let (sequences, of_row) = sequences(rows, &vocabulary, LENGTH, width);
        let launches = standardised_launches(rows);
        let example = |(at, row): (usize, &&Row)| Example {
            sequence: of_row[at],
            launch: if settings.sees_launch { launches[at] } else { [0.0; 2] },
            gpu_wins: row.entry.gpu_wins(),
        };
        let mut examples: Vec<Example> = rows.iter().enumerate().map(example).collect();

        let mut random = seed.stream();
        let mut parameters = Parameters::random(shape, &mut random);
        let mut adam = Adam::new(settings.learning_rate);
        for _ in 0..settings.epochs {
            examples.shuffle(&mut random);
            for batch in examples.chunks(BATCH) {
                let (_, gradient) = parameters.loss_and_gradient(&sequences, batch);
                adam.step(parameters.tensors_mut().into_iter().zip(gradient.tensors()));
            }
            progress();
        }
        let mut weights = parameters.weights;
        make_unknown_average(&mut weights);
        Self { vocabulary, length: LENGTH, table: Folded::new(weights) }
    }

    pub fn filters(&self) -> usize {
        self.table.weights().shape.filters
    }

    /// Computes each row's features. A sequence that several rows share is computed once.
    pub fn features(&self, rows: &[&Row]) -> Vec<Vec<f32>> {
        let (sequences, of_row) =
            sequences(rows, &self.vocabulary, self.length, self.table.weights().shape.width);
        let pooled: Vec<_> =
            sequences.par_iter().map(|windows| self.table.pool(windows, Path::Fastest)).collect();
        of_row.into_iter().map(|at| pooled[at].values.clone()).collect()
    }
}

pub(crate) fn vocabulary(rows: &[&Row]) -> Vocabulary {
    let words: BTreeSet<&String> =
        rows.iter().flat_map(|row| row.summary.tokens.spellings()).collect();
    Vocabulary(words.into_iter().cloned().collect())
}

/// Gives the distinct sequences, and which one each row has.
pub(crate) fn sequences(
    rows: &[&Row],
    vocabulary: &Vocabulary,
    length: usize,
    width: usize,
) -> (Vec<Windows>, Vec<usize>) {
    let (mut numbers, mut sequences) = (FxHashMap::default(), Vec::new());
    let number = |row: &&Row| {
        *numbers.entry(row.sequence).or_insert_with(|| {
            sequences.push(Windows::new(
                &vocabulary.encode(&row.summary.tokens).ids,
                length,
                width,
            ));
            sequences.len() - 1
        })
    };
    let of_row = rows.iter().map(number).collect();
    (sequences, of_row)
}

fn standardised_launches(rows: &[&Row]) -> Vec<[f32; 2]> {
    let logs = |row: &&Row| {
        [row.entry.launch.transfer, row.entry.launch.wgsize]
            .map(|value| (value as f32 + 1.0).log2())
    };
    let mut launches: Vec<[f32; 2]> = rows.iter().map(logs).collect();
    for axis in 0..2 {
        let count = launches.len() as f32;
        let mean = launches.iter().map(|launch| launch[axis]).sum::<f32>() / count;
        let variance =
            launches.iter().map(|launch| (launch[axis] - mean).powi(2)).sum::<f32>() / count;
        launches
            .iter_mut()
            .for_each(|launch| launch[axis] = (launch[axis] - mean) / variance.sqrt().max(0.1));
    }
    launches
}

/// Training never meets an unknown token, so it gets the mean of the known ones.
pub(crate) fn make_unknown_average(weights: &mut Weights) {
    let Shape { vocabulary, embedding, .. } = weights.shape;
    let words = (0..vocabulary).filter(|&id| id != PADDING as usize && id != UNKNOWN as usize);
    for channel in 0..embedding {
        let sum: f32 = words.clone().map(|id| weights.embedding[id * embedding + channel]).sum();
        weights.embedding[UNKNOWN as usize * embedding + channel] =
            sum / words.clone().count().max(1) as f32;
    }
}
