//! The loss of a batch and its gradient.

use devmap_model::network::{Folded, Path, Pooled, Shape, Weights, Windows};
use rand::{Rng, RngExt};
use rayon::prelude::*;

/// The CPU and the GPU each have an output with its own sigmoid, as in the paper.
const OUTPUTS: usize = 2;
/// After the filters, the output layer reads two launch values and a constant one.
const EXTRA_INPUTS: usize = 3;
/// Below this many weights, threads cost more than they give. The value is tuned by judgement.
const PARALLEL_WEIGHTS: usize = 1 << 14;

#[derive(Debug, Clone, Copy)]
pub struct Example {
    pub sequence: usize,
    pub launch: [f32; 2],
    pub gpu_wins: bool,
}

#[derive(Debug, Clone)]
pub struct Parameters {
    pub weights: Weights,
    /// The output layer has a row for each output: the filters' weights, and then the extra
    /// inputs'.
    pub dense: Vec<f32>,
}

/// A window that won a filter's maximum, and the loss's derivative by its output.
struct Winner<'w> {
    filter: usize,
    window: &'w [u32],
    delta: f32,
}

impl Parameters {
    pub fn zeros(shape: Shape) -> Self {
        let weights = Weights {
            shape,
            embedding: vec![0.0; shape.vocabulary * shape.embedding],
            taps: vec![0.0; shape.width * shape.embedding * shape.filters],
            bias: vec![0.0; shape.filters],
            rectified: true,
        };
        Self { weights, dense: vec![0.0; OUTPUTS * (shape.filters + EXTRA_INPUTS)] }
    }

    /// Starts as Keras does, with a small uniform embedding, and Glorot's rule for the layers.
    pub fn random(shape: Shape, random: &mut impl Rng) -> Self {
        let glorot = |fans: usize| (6.0 / fans as f32).sqrt();
        let limits = [
            0.05,
            glorot(shape.width * (shape.embedding + shape.filters)),
            0.0,
            glorot(shape.filters + OUTPUTS),
        ];
        let mut parameters = Self::zeros(shape);
        for (tensor, limit) in parameters.tensors_mut().into_iter().zip(limits) {
            tensor.fill_with(|| limit * random.random_range(-1.0..1.0));
        }
        parameters
    }

    pub fn tensors(&self) -> [&[f32]; 4] {
        [&self.weights.embedding, &self.weights.taps, &self.weights.bias, &self.dense]
    }

    pub fn tensors_mut(&mut self) -> [&mut [f32]; 4] {
        [
            &mut self.weights.embedding,
            &mut self.weights.taps,
            &mut self.weights.bias,
            &mut self.dense,
        ]
    }

    /// The loss is the binary cross-entropy, as the mean over the batch and both outputs.
    pub fn loss_and_gradient(&self, sequences: &[Windows], batch: &[Example]) -> (f64, Self) {
        self.gradient_of(sequences, batch, |example, output, logit| {
            let wins = batch[example].gpu_wins == (output == 1);
            let against = f64::from(if wins { -logit } else { logit });
            (against.exp().ln_1p(), 1.0 / (1.0 + (-logit).exp()) - f32::from(wins))
        })
    }

    /// Gives any loss and its gradient. `loss_at` takes an example's index, an output's index and
    /// that output's value, and gives the loss and its derivative.
    pub(crate) fn gradient_of(
        &self,
        sequences: &[Windows],
        batch: &[Example],
        loss_at: impl Fn(usize, usize, f32) -> (f64, f32),
    ) -> (f64, Self) {
        let shape = self.weights.shape;
        let table = Folded::new(self.weights.clone());
        let pooled: Vec<Pooled> = (batch.par_iter().with_min_len(self.least_task()))
            .map(|example| table.pool(&sequences[example.sequence], Path::Fastest))
            .collect();

        let (mut loss, mut gradient, mut winners) = (0.0, Self::zeros(shape), Vec::new());
        let share = 1.0 / (OUTPUTS * batch.len()) as f32;
        for (at, (example, pooled)) in batch.iter().zip(&pooled).enumerate() {
            let inputs = [&pooled.values[..], &example.launch, &[1.0]].concat();
            let mut deltas = vec![0.0; inputs.len()];
            let layers =
                self.dense.chunks(inputs.len()).zip(gradient.dense.chunks_mut(inputs.len()));
            for (output, (dense, dense_gradient)) in layers.enumerate() {
                let logit: f32 =
                    dense.iter().zip(&inputs).map(|(weight, input)| weight * input).sum();
                let (own_loss, derivative) = loss_at(at, output, logit);
                loss += f64::from(share) * own_loss;
                let delta = share * derivative;
                add_scaled(dense_gradient, &inputs, delta);
                add_scaled(&mut deltas, dense, delta);
            }
            for filter in (0..shape.filters).filter(|&filter| pooled.values[filter] > 0.0) {
                gradient.weights.bias[filter] += deltas[filter];
                let window =
                    sequences[example.sequence].window(pooled.positions[filter], shape.width);
                winners.push(Winner { filter, window, delta: deltas[filter] });
            }
        }
        self.through_convolution(&winners, &mut gradient.weights);
        (loss, gradient)
    }

    /// Taps are independent, and their shares of the embedding's gradient are added in order.
    fn through_convolution(&self, winners: &[Winner], gradient: &mut Weights) {
        let Shape { embedding, filters, .. } = self.weights.shape;
        let taps = self.weights.taps.par_chunks(embedding * filters);
        let by_tap = taps.zip(gradient.taps.par_chunks_mut(embedding * filters)).enumerate();
        let shares: Vec<Vec<f32>> = (by_tap.with_min_len(self.least_task()))
            .map(|(tap, (weights, tap_gradient))| {
                let mut by_filter = vec![0.0; weights.len()];
                transpose(weights, &mut by_filter, filters);
                let mut gradient_by_filter = vec![0.0; weights.len()];
                let mut share = vec![0.0; self.weights.embedding.len()];
                for &Winner { filter, window, delta } in winners {
                    let span = |index: usize| index * embedding..(index + 1) * embedding;
                    let token = window[tap] as usize;
                    add_scaled(
                        &mut gradient_by_filter[span(filter)],
                        &self.weights.embedding[span(token)],
                        delta,
                    );
                    add_scaled(&mut share[span(token)], &by_filter[span(filter)], delta);
                }
                transpose(&gradient_by_filter, tap_gradient, embedding);
                share
            })
            .collect();
        shares.iter().for_each(|share| add_scaled(&mut gradient.embedding, share, 1.0));
    }

    fn least_task(&self) -> usize {
        if self.weights.taps.len() < PARALLEL_WEIGHTS { usize::MAX } else { 1 }
    }
}

fn add_scaled(sums: &mut [f32], values: &[f32], scale: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}

fn transpose(from: &[f32], to: &mut [f32], columns: usize) {
    let rows = from.len() / columns;
    for (column, line) in to.chunks_exact_mut(rows).enumerate() {
        line.iter_mut()
            .zip(from[column..].iter().step_by(columns))
            .for_each(|(to, from)| *to = *from);
    }
}
