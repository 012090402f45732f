//! Hyper-parameter search with a tree-structured Parzen estimator (TPE).

use ndarray::Array2;
use rand::RngExt;
use tpe::TpeOptimizer;

/// Standardised inputs, a row for each target.
pub struct Sample {
    pub inputs: Array2<f64>,
    pub targets: Vec<f64>,
}

/// The values that one hyper-parameter may take.
#[derive(Debug, Clone, Copy)]
pub enum Span {
    Linear(f64, f64),
    Logarithmic(f64, f64),
}

impl Span {
    fn value(self, position: f64) -> f64 {
        match self {
            Self::Linear(low, high) => low + (high - low) * position,
            Self::Logarithmic(low, high) => low * (high / low).powf(position),
        }
    }

    fn position(self, value: f64) -> f64 {
        match self {
            Self::Linear(low, high) => (value - low) / (high - low),
            Self::Logarithmic(low, high) => (value / low).ln() / (high / low).ln(),
        }
    }
}

/// Finds the point of least `loss`. The first trial is `start`, a third are random, and TPE chooses
/// the rest.
pub fn search(
    space: &[Span],
    start: &[f64],
    trials: usize,
    seed: u64,
    loss: impl Fn(&[f64]) -> f64,
) -> anyhow::Result<Vec<f64>> {
    let mut random = crate::random(seed);
    let unit = tpe::range(0.0, 1.0)?;
    let optimizer = |_| TpeOptimizer::new(tpe::parzen_estimator(), unit);
    let mut optimizers: Vec<TpeOptimizer> = space.iter().map(optimizer).collect();
    let mut best = (f64::INFINITY, start.to_vec());
    for trial in 0..trials {
        let mut positions = Vec::new();
        for (at, optimizer) in optimizers.iter_mut().enumerate() {
            positions.push(match trial {
                0 => space[at].position(start[at]),
                _ if trial <= trials / 3 => random.random(),
                _ => optimizer.ask(&mut random)?,
            });
        }
        let point: Vec<f64> = space.iter().zip(&positions).map(|(x, &at)| x.value(at)).collect();
        // `min` also turns the NaN of a diverged fit into a number.
        let loss = loss(&point).min(f64::MAX);
        for (optimizer, position) in optimizers.iter_mut().zip(positions) {
            optimizer.tell(position.clamp(0.0, 1.0 - f64::EPSILON), loss)?;
        }
        if loss < best.0 {
            best = (loss, point);
        }
    }
    Ok(best.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_closes_in_on_a_minimum() {
        let space = [Span::Logarithmic(1e-3, 1e3), Span::Linear(0.0, 10.0)];
        let loss = |x: &[f64]| (x[0].log10() - 2.0).powi(2) + (x[1] - 3.0).powi(2);
        let best = search(&space, &[1.0, 9.0], 90, 0, loss).unwrap();
        assert!(loss(&best) < 0.1, "{best:?}");
    }
}
