//! The paper's network: for n inputs, hidden layers of 2n, 2n and n with dropout, and a linear
//! output. The hidden units are ReLUs, and Adam minimises the squared error.

use super::{Regressor, Span, is_moderate, require};
use crate::Random;
use devmap_trainer::adam::Adam;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Settings {
    pub learning_rate: f64,
    pub dropout: f64,
    pub steps: usize,
    pub batch: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Layer {
    /// The matrix is stored row by row, with a row for each input and a column for each bias.
    pub weights: Vec<f64>,
    pub biases: Vec<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Network {
    pub settings: Settings,
    pub layers: Vec<Layer>,
}

fn widths(inputs: usize) -> [usize; 5] {
    [inputs, 2 * inputs, 2 * inputs, inputs, 1]
}

impl Layer {
    fn matrix(&self) -> ArrayView2<'_, f64> {
        let shape = (self.weights.len() / self.biases.len(), self.biases.len());
        ArrayView2::from_shape(shape, &self.weights).expect("layers are built or validated whole")
    }
}

impl Regressor for Network {
    type Settings = Settings;

    const SPACE: &[Span] =
        &[Span::Logarithmic(3e-4, 2e-2), Span::Linear(0.02, 0.4), Span::Logarithmic(50.0, 600.0)];
    const START: &[f64] = &[3e-3, 0.1, 250.0];

    fn settings(point: &[f64]) -> Settings {
        let steps = point[2].round() as usize;
        Settings { learning_rate: point[0], dropout: point[1], steps, batch: 32 }
    }

    fn fit(inputs: ArrayView2<f64>, targets: &[f64], settings: &Settings, seed: u64) -> Self {
        let mut random = crate::random(seed);
        let layer = |sizes: &[usize]| {
            let bound = (6.0 / (sizes[0] + sizes[1]) as f64).sqrt();
            let weights = (0..sizes[0] * sizes[1]).map(|_| random.random_range(-bound..bound));
            // Slightly positive, so that the units of a narrow network start alive.
            Layer { weights: weights.collect(), biases: vec![0.05; sizes[1]] }
        };
        let layers = widths(inputs.ncols()).windows(2).map(layer).collect();
        let mut network = Self { settings: *settings, layers };
        network.train(inputs, targets, &mut random);
        network
    }

    fn predict(&self, input: ArrayView1<f64>) -> f64 {
        let outputs = self.forward(input.insert_axis(Axis(0)).to_owned(), |value| value);
        outputs[self.layers.len()][[0, 0]]
    }

    fn validate(&self, inputs: usize) -> Result<(), String> {
        let sizes = self.layers.iter().map(|layer| (layer.weights.len(), layer.biases.len()));
        let fits = sizes.eq(widths(inputs).windows(2).map(|pair| (pair[0] * pair[1], pair[1])));
        require(fits, "the layers do not fit the features")?;
        let mut numbers = self.layers.iter().flat_map(|x| x.weights.iter().chain(&x.biases));
        require(numbers.all(is_moderate), "a number is out of range")
    }
}

impl Network {
    /// Trains on from the present weights.
    pub fn train(&mut self, inputs: ArrayView2<f64>, targets: &[f64], random: &mut Random) {
        let Settings { learning_rate, dropout, steps, batch } = self.settings;
        let kept_scale = 1.0 / (1.0 - dropout);
        let mut adam = Adam::new(learning_rate);
        let mut order: Vec<usize> = (0..targets.len()).collect();
        for _ in 0..steps {
            let rows = order.partial_shuffle(random, batch).0.to_vec();
            let drop = |value| if random.random_bool(dropout) { 0.0 } else { value * kept_scale };
            let mut outputs = self.forward(inputs.select(Axis(0), &rows), drop);
            let mut deltas = outputs.remove(self.layers.len());
            for (delta, &row) in deltas.iter_mut().zip(&rows) {
                *delta = (*delta - targets[row]) / rows.len() as f64;
            }
            // From the last layer back: its weights', then its biases'.
            let mut gradients: Vec<Vec<f64>> = Vec::new();
            for (layer, input) in self.layers.iter().zip(outputs).rev() {
                gradients.push(input.t().dot(&deltas).into_iter().collect());
                gradients.push(deltas.sum_axis(Axis(0)).to_vec());
                deltas = deltas.dot(&layer.matrix().t());
                // A unit that was off or dropped gave 0, and passes nothing back.
                deltas.zip_mut_with(&input, |x, &unit| {
                    *x *= if unit > 0.0 { kept_scale } else { 0.0 }
                });
            }
            let layers = self.layers.iter_mut().rev();
            let tensors = layers.flat_map(|layer| [&mut layer.weights[..], &mut layer.biases[..]]);
            adam.step(tensors.zip(gradients.iter().map(Vec::as_slice)));
        }
    }

    /// Gives the inputs, and then each layer's outputs. `drop` sees every hidden unit that is on.
    fn forward(&self, inputs: Array2<f64>, mut drop: impl FnMut(f64) -> f64) -> Vec<Array2<f64>> {
        let mut outputs = vec![inputs];
        for (at, layer) in self.layers.iter().enumerate() {
            let mut output = outputs[at].dot(&layer.matrix()) + ArrayView1::from(&layer.biases);
            if at + 1 < self.layers.len() {
                output.mapv_inplace(|value| if value > 0.0 { drop(value) } else { 0.0 });
            }
            outputs.push(output);
        }
        outputs
    }
}
