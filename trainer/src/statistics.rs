//! Small statistics. Inputs are finite, and not empty unless a function allows it.

use serde::{Deserialize, Serialize};

/// Values that vary less than this count as constant.
pub const LEAST_DEVIATION: f64 = 1e-9;

/// The mean of no values is 0.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), x| (sum + x, n + 1.0));
    sum / f64::max(count, 1.0)
}

/// The population's standard deviation.
fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    mean(values.iter().map(|value| (value - centre).powi(2))).sqrt()
}

/// Gives the sample's standard deviation, which is 0 for a single value.
pub fn sample_deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (squares / values.len().saturating_sub(1).max(1) as f64).sqrt()
}

pub fn range(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let widest = (f64::INFINITY, f64::NEG_INFINITY);
    values.into_iter().fold(widest, |(low, high), value| (low.min(value), high.max(value)))
}

/// Sorts the values, and keeps each one once.
pub fn distinct(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    sorted
}

/// Shifts and scales values to a mean of 0 and a deviation of 1.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Standardiser {
    pub mean: f64,
    pub deviation: f64,
}

impl Standardiser {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let values = Vec::from_iter(values);
        let deviation = Some(deviation(&values)).filter(|&spread| spread >= LEAST_DEVIATION);
        Self { mean: mean(values), deviation: deviation.unwrap_or(1.0) }
    }

    pub fn apply(self, value: f64) -> f64 {
        (value - self.mean) / self.deviation
    }
}

/// Gives Spearman's rank correlation. Ties share their mean rank, and a constant side gives 0.
pub fn spearman(a: &[f64], b: &[f64]) -> f64 {
    let standard_ranks = |values: &[f64]| {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let twice_rank = |x: &f64| {
            (sorted.partition_point(|y| y < x) + sorted.partition_point(|y| y <= x)) as f64
        };
        let standard = Standardiser::of(values.iter().map(twice_rank));
        Vec::from_iter(values.iter().map(|value| standard.apply(twice_rank(value))))
    };
    mean(standard_ranks(a).iter().zip(standard_ranks(b)).map(|(a, b)| a * b))
}

/// Gives the first of `values` with the least loss.
pub(crate) fn least_by(values: impl Iterator<Item = f64>, loss: impl Fn(f64) -> f64) -> f64 {
    values.map(|it| (loss(it), it)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |it| it.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_of_a_small_sample() {
        let values = [4.0, 2.0, 9.0, 4.0, 5.0, 4.0, 7.0, 5.0];
        assert_eq!((mean(values), deviation(&values), range(values)), (5.0, 2.0, (2.0, 9.0)));
        assert_eq!(sample_deviation(&values), (32.0f64 / 7.0).sqrt());
        assert_eq!(distinct(values), [2.0, 4.0, 5.0, 7.0, 9.0]);
    }

    #[test]
    fn too_few_or_constant_values_give_zero() {
        assert_eq!((mean([]), sample_deviation(&[3.0])), (0.0, 0.0));
        assert_eq!(spearman(&[1.0, 1.0, 1.0], &[1.0, 2.0, 3.0]), 0.0);
    }
}
