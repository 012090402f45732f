//! The Adam optimiser, with the decay rates of its paper.

use ndarray::NdFloat;

/// The constants in each precision. Changing a last bit here changes every trained model.
pub trait Precision: NdFloat {
    /// The decay rates of the first and the second moment.
    const DECAY: [Self; 2];
    /// One minus the decay.
    const GAIN: [Self; 2];
    const EPSILON: Self;
    /// A moment below this is flushed to zero, as subnormal numbers are slow.
    const NEGLIGIBLE: Self;
}

/// These are Keras's defaults.
impl Precision for f32 {
    const DECAY: [f32; 2] = [0.9, 0.999];
    const GAIN: [f32; 2] = [1.0 - 0.9, 1.0 - 0.999];
    const EPSILON: f32 = 1e-7;
    const NEGLIGIBLE: f32 = 1e-30;
}

impl Precision for f64 {
    const DECAY: [f64; 2] = [0.9, 0.999];
    const GAIN: [f64; 2] = [0.1, 0.001];
    const EPSILON: f64 = 1e-8;
    const NEGLIGIBLE: f64 = 0.0;
}

pub struct Adam<F> {
    /// Each tensor's first and second moments.
    moments: Vec<[Vec<F>; 2]>,
    learning_rate: F,
    steps: i32,
}

impl<F: Precision> Adam<F> {
    pub fn new(learning_rate: F) -> Self {
        Self { moments: Vec::new(), learning_rate, steps: 0 }
    }

    /// Takes each tensor of parameters with its gradient, in the same order at every step.
    pub fn step<'a>(&mut self, tensors: impl IntoIterator<Item = (&'a mut [F], &'a [F])>) {
        self.steps += 1;
        let [unbias_mean, unbias_square] = F::DECAY.map(|decay| F::one() - decay.powi(self.steps));
        let rate = self.learning_rate * unbias_square.sqrt() / unbias_mean;
        let flushed = |value: F| if value.abs() < F::NEGLIGIBLE { F::zero() } else { value };
        for (at, (values, gradients)) in tensors.into_iter().enumerate() {
            if at == self.moments.len() {
                self.moments.push(std::array::from_fn(|_| vec![F::zero(); values.len()]));
            }
            let [means, squares] = &mut self.moments[at];
            let moments = means.iter_mut().zip(squares);
            for ((value, &gradient), (mean, square)) in
                values.iter_mut().zip(gradients).zip(moments)
            {
                *mean = flushed(F::DECAY[0] * *mean + F::GAIN[0] * gradient);
                *square = flushed(F::DECAY[1] * *square + F::GAIN[1] * gradient * gradient);
                *value -= rate * *mean / (square.sqrt() + F::EPSILON);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_step_is_the_learning_rate_at_any_scale() {
        let mut values = [0.0f64; 2];
        Adam::new(0.1).step([(&mut values[..], &[1000.0, -0.5][..])]);
        assert!((values[0] + 0.1).abs() < 1e-6 && (values[1] - 0.1).abs() < 1e-6, "{values:?}");
    }

    #[test]
    fn each_tensor_finds_its_own_minimum() {
        let (mut adam, mut a, mut b) = (Adam::new(0.05f32), [0.0], [0.0]);
        for _ in 0..500 {
            let gradients = [[a[0] - 3.0], [100.0 * (b[0] + 1.0)]];
            adam.step([(&mut a[..], &gradients[0][..]), (&mut b[..], &gradients[1][..])]);
        }
        assert!((a[0] - 3.0).abs() < 1e-2 && (b[0] + 1.0).abs() < 1e-2, "{a:?} {b:?}");
    }
}
