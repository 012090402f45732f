//! Adam, with Keras's defaults.

use super::Parameters;

const DECAY: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-7;
/// A moment below this is dropped, as subnormal numbers are slow.
const NEGLIGIBLE: f32 = 1e-30;

pub struct Adam {
    moments: [Parameters; 2],
    learning_rate: f32,
    steps: i32,
}

impl Adam {
    pub fn new(parameters: &Parameters, learning_rate: f32) -> Self {
        let zeros = Parameters::zeros(parameters.weights.shape);
        Self { moments: [zeros.clone(), zeros], learning_rate, steps: 0 }
    }

    pub fn step(&mut self, parameters: &mut Parameters, gradient: &Parameters) {
        self.steps += 1;
        let [unbias_mean, unbias_square] = DECAY.map(|decay| 1.0 - decay.powi(self.steps));
        let rate = self.learning_rate * unbias_square.sqrt() / unbias_mean;
        let [means, squares] = self.moments.each_mut().map(Parameters::tensors_mut);
        let tensors = parameters.tensors_mut().into_iter().zip(gradient.tensors());
        let flushed = |value: f32| if value.abs() < NEGLIGIBLE { 0.0 } else { value };
        for ((values, slopes), (means, squares)) in tensors.zip(means.into_iter().zip(squares)) {
            for ((value, slope), (mean, square)) in
                values.iter_mut().zip(slopes).zip(means.iter_mut().zip(squares))
            {
                *mean = flushed(DECAY[0] * *mean + (1.0 - DECAY[0]) * slope);
                *square = flushed(DECAY[1] * *square + (1.0 - DECAY[1]) * slope * slope);
                *value -= rate * *mean / (square.sqrt() + EPSILON);
            }
        }
    }
}
