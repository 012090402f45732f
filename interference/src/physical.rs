//! Fits the physical model, in which a kernel's memory-bound share stretches with the load.

use crate::dataset::Dataset;
use crate::measure::MEMORY_SHARE;
use devmap_files::{median, quantile};
use devmap_machine::contention::{PhysicalModel, TRAFFIC};
use devmap_trainer::adam::Adam;
use devmap_trainer::statistics::range;

/// Each stage of the fit has a number of steps and a learning rate. The values are tuned by
/// judgement.
const SCHEDULE: [(usize, f64); 3] = [(200, 0.1), (100, 0.02), (50, 0.004)];
/// Relative errors beyond this count in proportion, not by their square. The value is tuned by
/// judgement.
const NOISE: f64 = 0.03;

// The parameters are logarithms: these four, and then each feature's cost over the shared one.
const BASE: usize = 0;
const STRETCH: usize = 1;
const EXPONENT: usize = 2;
const SHARED_COST: usize = 3;
const COSTS: usize = 4;

/// Says how far a parameter is expected to be from its start. So a feature that no training kernel
/// has costs what the others do. The values are tuned by judgement.
fn spread(parameter: usize) -> f64 {
    match parameter {
        BASE | STRETCH | SHARED_COST => 3.0,
        EXPONENT => 0.5,
        _ => 1.5,
    }
}

struct Case {
    /// The features are scaled so that a busy kernel's add up to about 1.
    inputs: Vec<f64>,
    /// The logarithm of the level over the highest.
    log_load: f64,
    slowdown: f64,
}

/// Picks those of the table's features that best tell a kernel's memory-bound share.
fn inputs(data: &Dataset) -> Vec<usize> {
    let position = |name: &str| data.features.iter().position(|known| known == name);
    let traffic: Option<Vec<usize>> = TRAFFIC.into_iter().map(position).collect();
    traffic.unwrap_or_else(|| {
        position(MEMORY_SHARE).or(data.bandwidth_feature()).into_iter().collect()
    })
}

/// Minimises the absolute relative error on `loaded`, whose levels are above 0. It has no bound yet.
pub fn fit(loaded: &Dataset) -> PhysicalModel {
    let (inputs, rows) = (inputs(loaded), &loaded.rows);
    let values =
        |features: &[f64]| Vec::from_iter(inputs.iter().map(|&at| features[at].clamp(0.0, 1e100)));
    let totals = Vec::from_iter(rows.iter().map(|row| values(&row.features).iter().sum()));
    let unit = quantile(&totals, 0.75).max(1e-9);
    let level = range(rows.iter().map(|row| row.level)).1;
    let cases = Vec::from_iter(rows.iter().map(|row| Case {
        inputs: values(&row.features).into_iter().map(|value| value / unit).collect(),
        log_load: row.level.ln() - level.ln(),
        slowdown: row.slowdown,
    }));

    let usual = (median(&Vec::from_iter(rows.iter().map(|row| row.slowdown))) - 1.0).max(0.02);
    let mut start = vec![0.0; COSTS + inputs.len()];
    (start[BASE], start[STRETCH], start[SHARED_COST]) =
        ((usual / 2.0).ln(), (4.0 * usual).ln(), -1.0);
    let mut parameters = start.clone();
    for (steps, learning_rate) in SCHEDULE {
        let mut adam = Adam::new(learning_rate);
        for _ in 0..steps {
            let gradient = gradient(&parameters, &start, &cases);
            adam.step([(&mut parameters[..], &gradient[..])]);
        }
    }
    let names = inputs.iter().map(|&at| loaded.features[at].clone());
    PhysicalModel {
        costs: names.zip(costs(&parameters).into_iter().map(|cost| cost / unit)).collect(),
        base: parameters[BASE].exp(),
        stretch: parameters[STRETCH].exp(),
        level,
        exponent: parameters[EXPONENT].exp(),
        coverage: 0.0,
        factor: 1.0,
    }
}

fn costs(parameters: &[f64]) -> Vec<f64> {
    parameters[COSTS..].iter().map(|own| (own + parameters[SHARED_COST]).exp()).collect()
}

/// Gives the gradient of the pseudo-Huber loss plus a penalty on the distance from `start`.
fn gradient(parameters: &[f64], start: &[f64], cases: &[Case]) -> Vec<f64> {
    let prior = |at: usize| (parameters[at] - start[at]) / spread(at).powi(2);
    let mut gradient = Vec::from_iter((0..parameters.len()).map(prior));
    let [base, stretch, exponent] = [BASE, STRETCH, EXPONENT].map(|at| parameters[at].exp());
    let costs = costs(parameters);
    for Case { inputs, log_load, slowdown } in cases {
        let shares = || inputs.iter().zip(&costs).map(|(input, cost)| input * cost);
        let (share, load) = (shares().sum::<f64>().tanh(), (exponent * log_load).exp());
        let added = load * (base + stretch * share);
        let error = ((1.0 + added) / slowdown - 1.0) / NOISE;
        let by_added = error / error.hypot(1.0) / NOISE / slowdown;
        gradient[BASE] += by_added * load * base;
        gradient[STRETCH] += by_added * load * stretch * share;
        gradient[EXPONENT] += by_added * added * exponent * log_load;
        let by_share = by_added * load * stretch * (1.0 - share * share);
        for (at, own) in shares().enumerate() {
            gradient[SHARED_COST] += by_share * own;
            gradient[COSTS + at] += by_share * own;
        }
    }
    gradient
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::SlowdownRow;
    use rand::RngExt;

    #[test]
    fn it_finds_the_costly_traffic_and_the_shape_of_the_load() {
        let truth = |features: &[f64], level: f64| {
            1.0 + (level / 4.0).powi(2) * (0.05 + 1.5 * (1e-10 * features[2]).tanh())
        };
        let mut random = crate::random(0);
        let row = |at: u32| {
            let features = Vec::from_iter(TRAFFIC.map(|_| 1e10 * random.random::<f64>().powi(3)));
            let (level, variant) = (f64::from(1 + at % 4), String::new());
            // One row in twenty is an outlier.
            let slowdown = truth(&features, level) * if at % 20 == 7 { 3.0 } else { 1.0 };
            SlowdownRow {
                kernel: at.to_string(),
                variant,
                features,
                level,
                slowdown,
                bandwidth: 0.0,
            }
        };
        let (features, rows) = (TRAFFIC.map(String::from).into(), (0..200).map(row).collect());
        let data = Dataset { features, level: String::new(), bandwidth: None, rows };
        let model = fit(&data);
        for row in &data.rows {
            let feature =
                |name: &str| row.features[TRAFFIC.iter().position(|&x| x == name).unwrap()];
            let ratio = model.slowdown(feature, row.level) / truth(&row.features, row.level);
            assert!((0.96..1.04).contains(&ratio), "{ratio} of {model:?}");
        }
    }
}
