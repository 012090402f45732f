//! An upper bound from the errors on kernels that a model was not trained on.
//!
//! A kernel's rows err together, so kernels are what is taken to be exchangeable: each has the
//! same weight, and the kernel still to come has as much (hierarchical conformal prediction).

use serde::{Deserialize, Serialize};

/// Holds each held-out kernel's ratios of measured to predicted slowdown.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Calibration(pub Vec<Vec<f64>>);

impl Calibration {
    /// Gives the factor that turns a prediction into its upper bound. Past [`Self::max_coverage`]
    /// it is the worst ratio seen.
    pub fn factor(&self, coverage: f64) -> f64 {
        let weighted =
            self.0.iter().flat_map(|x| x.iter().map(|&ratio| (ratio, 1.0 / x.len() as f64)));
        let mut ratios: Vec<(f64, f64)> = weighted.collect();
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut wanted = coverage * (self.0.len() + 1) as f64;
        let reached = ratios.iter().find(|(_, weight)| {
            wanted -= weight;
            wanted < 1e-9
        });
        reached.or(ratios.last()).map_or(1.0, |&(ratio, _)| ratio.max(1.0))
    }

    /// Gives the highest coverage that this many kernels can vouch for.
    pub fn max_coverage(&self) -> f64 {
        self.0.len() as f64 / (self.0.len() + 1) as f64
    }

    /// Gives a warning if there are too few kernels for `coverage`.
    pub fn shortfall(&self, coverage: f64) -> Option<String> {
        (coverage > self.max_coverage() + 1e-9).then(|| {
            format!(
                "a coverage of {coverage} takes {:.0} training kernels; with {} the bound uses the \
                 worst error seen, which is good for {:.2}",
                (coverage / (1.0 - coverage) - 1e-6).ceil(),
                self.0.len(),
                self.max_coverage()
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn single_rows_give_the_split_conformal_quantile() {
        let calibration = Calibration((1..=19).map(|k| vec![f64::from(k)]).collect());
        assert_eq!([0.5, 0.9, 0.95, 0.99].map(|x| calibration.factor(x)), [10.0, 18.0, 19.0, 19.0]);
        assert_eq!(calibration.shortfall(0.95), None);
        assert!(calibration.shortfall(0.99).unwrap().contains("takes 99 training kernels"));
    }

    #[test]
    fn a_kernel_with_many_rows_counts_once() {
        let calibration = Calibration(vec![vec![1.1; 500], vec![1.5], vec![2.0]]);
        assert_eq!(calibration.factor(0.5), 1.5);
    }
}
