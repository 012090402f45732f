//! Chooses the method that does best on held-out kernels.

use crate::baseline;
use crate::dataset::{Dataset, SlowdownRow};
use crate::method::Method::{self, *};
use crate::model::SlowdownModel;
use crate::physical;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// These methods need no regressor, and draw no random number.
const SIMPLE: [Method; 3] = [NoSlowdown, BandwidthFit, Physical];
/// These methods need a regressor.
const LEARNT: [Method; 7] = [Svr, Forest, Network, Mean, Median, Combined, Blend];
/// With fewer kernels than this, the best of seven learnt methods wins by luck too often, so they
/// do not compete. The value is tuned by judgement.
const KERNELS_TO_LEARN_FROM: usize = 20;

/// One held-out kernel's rows, and each method's sum of absolute relative errors on them.
#[derive(Default)]
struct Errors {
    rows: f64,
    sums: BTreeMap<Method, f64>,
}

/// Starts from the bandwidth fit, on `folds` of held-out kernels. "No slowdown", the physical model
/// and the best that the regressors give each take its place in turn, only if they are clearly
/// better. The fit is no slowdown too where nothing slows down, so it is the safer start.
///
/// A small table holds out each kernel on its own, so that its choice depends on no seed.
pub(crate) fn choose(
    data: &Dataset,
    (folds, seed): (usize, u64),
    fit: impl Fn(&Dataset) -> SlowdownModel + Sync,
) -> Method {
    let kernels = data.kernels().len();
    if kernels < KERNELS_TO_LEARN_FROM {
        return best_of(&errors(&data.kernel_folds(kernels, 0), &SIMPLE, simple_answers), &[]);
    }
    let methods = &[&SIMPLE[..], &LEARNT].concat();
    let answers = |training: &Dataset| -> Answers {
        let model = fit(training);
        Box::new(move |row| model.answers(methods, &row.features, row.level))
    };
    best_of(&errors(&data.kernel_folds(folds, seed), methods, answers), &LEARNT)
}

/// Gives a row's slowdown by each of some methods.
type Answers<'a> = Box<dyn Fn(&SlowdownRow) -> Vec<f64> + 'a>;

/// Fits the methods of [`SIMPLE`].
fn simple_answers(training: &Dataset) -> Answers<'static> {
    let (names, bandwidth) = (training.features.clone(), training.bandwidth_feature());
    let bandwidth = move |row: &SlowdownRow| bandwidth.map_or(0.0, |at| row.features[at]);
    let (line, physical) =
        (baseline::BandwidthFit::of(&training.rows, bandwidth), physical::fit(training));
    Box::new(move |row| {
        let feature =
            |name: &str| names.iter().position(|it| it == name).map_or(0.0, |at| row.features[at]);
        vec![1.0, line.slowdown(bandwidth(row), row.level), physical.slowdown(feature, row.level)]
    })
}

fn errors<'a>(
    folds: &[(Dataset, Dataset)],
    methods: &[Method],
    fit: impl Fn(&Dataset) -> Answers<'a> + Sync,
) -> Vec<Errors> {
    let kernels = folds.par_iter().flat_map_iter(|(training, held_out)| {
        let (answers, mut kernels) = (fit(training), BTreeMap::<&str, Errors>::new());
        for row in &held_out.rows {
            let errors = kernels.entry(&row.kernel).or_default();
            errors.rows += 1.0;
            for (&method, answer) in methods.iter().zip(answers(row)) {
                *errors.sums.entry(method).or_default() += (answer / row.slowdown - 1.0).abs();
            }
        }
        kernels.into_values()
    });
    kernels.collect()
}

fn best_of(kernels: &[Errors], learnt: &[Method]) -> Method {
    let total = |method: &Method| kernels.iter().map(|kernel| kernel.sums[method]).sum::<f64>();
    let least =
        |methods: &[Method]| methods.iter().copied().min_by(|a, b| total(a).total_cmp(&total(b)));
    [NoSlowdown, Physical].into_iter().chain(least(learnt)).fold(
        BandwidthFit,
        |holder, challenger| {
            if is_clearly_better(kernels, challenger, holder) { challenger } else { holder }
        },
    )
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
        best_of(&Vec::from_iter(kernels.iter().map(errors)), &LEARNT)
    }

    #[test]
    fn a_steady_gain_wins_and_a_lucky_one_does_not() {
        assert_eq!(winner(&[[0.3, 0.2, 0.2], [0.4, 0.25, 0.3], [0.2, 0.1, 0.1]]), Physical);
        assert_eq!(winner(&[[0.3, 0.2, 0.1], [0.4, 0.25, 0.1], [0.2, 0.1, 0.0]]), Forest);
        assert_eq!(winner(&[[2.0, 2.0, 0.1], [0.1, 0.1, 0.3], [0.1, 0.1, 0.3]]), NoSlowdown);
    }
}
