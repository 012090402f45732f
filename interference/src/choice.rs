//! Chooses the method that does best on held-out kernels.

use crate::dataset::Dataset;
use crate::method::Method::{self, *};
use crate::model::SlowdownModel;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// These methods need a regressor.
const LEARNT: [Method; 7] = [Svr, Forest, Network, Mean, Median, Combined, Blend];

/// One held-out kernel's rows, and each method's sum of absolute relative errors on them.
#[derive(Default)]
struct Errors {
    rows: f64,
    sums: BTreeMap<Method, f64>,
}

/// Starts from the better baseline on the held-out side of `folds`. The physical model, and then
/// the best that the regressors give, each take its place only if they are clearly better.
pub(crate) fn choose(
    folds: &[(Dataset, Dataset)],
    fit: impl Fn(&Dataset) -> SlowdownModel + Sync,
) -> Method {
    let kernels = folds.par_iter().flat_map_iter(|(training, held_out)| {
        let (model, mut kernels) = (fit(training), BTreeMap::<&str, Errors>::new());
        let methods = [&[NoSlowdown, BandwidthFit, Physical][..], &LEARNT].concat();
        for row in &held_out.rows {
            let errors = kernels.entry(&row.kernel).or_default();
            errors.rows += 1.0;
            for (&method, answer) in
                methods.iter().zip(model.answers(&methods, &row.features, row.level))
            {
                *errors.sums.entry(method).or_default() += (answer / row.slowdown - 1.0).abs();
            }
        }
        kernels.into_values()
    });
    best_of(&kernels.collect::<Vec<_>>())
}

fn best_of(kernels: &[Errors]) -> Method {
    let total = |method: &Method| kernels.iter().map(|kernel| kernel.sums[method]).sum::<f64>();
    let least = |methods: &[Method]| {
        *methods.iter().min_by(|a, b| total(a).total_cmp(&total(b))).expect("no list is empty")
    };
    let challengers = [Physical, least(&LEARNT)];
    challengers.into_iter().fold(least(&[NoSlowdown, BandwidthFit]), |holder, challenger| {
        if is_clearly_better(kernels, challenger, holder) { challenger } else { holder }
    })
}

/// This is a one-sided paired t-test at about 10%. A kernel's rows err together, so kernels are its
/// sample.
fn is_clearly_better(kernels: &[Errors], challenger: Method, holder: Method) -> bool {
    let gain = |kernel: &Errors| kernel.sums[&holder] - kernel.sums[&challenger];
    let total: f64 = kernels.iter().map(gain).sum();
    let per_row = total / kernels.iter().map(|kernel| kernel.rows).sum::<f64>();
    let squares: f64 = kernels.iter().map(|x| (gain(x) - per_row * x.rows).powi(2)).sum();
    let freedom = kernels.len() as f64 - 1.0;
    let standard_error = (squares * (freedom + 1.0) / freedom).sqrt();
    // Within 2% of Student's quantile, at any number of degrees of freedom.
    let critical = 1.282 + 0.78 / freedom + 1.0 / freedom.powi(2);
    total > critical * standard_error
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each kernel has its errors by "no slowdown", the physical model and the forest. The other
    /// methods do worse.
    fn winner(kernels: &[[f64; 3]]) -> Method {
        let errors = |own: &[f64; 3]| {
            let others = LEARNT.into_iter().chain([BandwidthFit]).map(|method| (method, 9.0));
            let sums = others.chain([NoSlowdown, Physical, Forest].into_iter().zip(*own));
            Errors { rows: 1.0, sums: sums.collect() }
        };
        best_of(&Vec::from_iter(kernels.iter().map(errors)))
    }

    #[test]
    fn a_steady_gain_wins_and_a_lucky_one_does_not() {
        assert_eq!(winner(&[[0.3, 0.2, 0.2], [0.4, 0.25, 0.3], [0.2, 0.1, 0.1]]), Physical);
        assert_eq!(winner(&[[0.3, 0.2, 0.1], [0.4, 0.25, 0.1], [0.2, 0.1, 0.0]]), Forest);
        assert_eq!(winner(&[[2.0, 2.0, 0.1], [0.1, 0.1, 0.3], [0.1, 0.1, 0.3]]), NoSlowdown);
    }
}
