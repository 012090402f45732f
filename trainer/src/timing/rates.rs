//! Fits one device's rates, latency, caches and overlap to its measured times.
//!
//! The loss is robust, on the logarithm of the time. Each rate is held near its start, times a
//! scale that all rates of its resource share, so a few rows move the rates together.

use crate::adam::Adam;
use devmap_machine::{Execution, Method, Processor, Rate, Rates, Resource};
use devmap_work::Demand;

/// The first and the last fit take this many steps. The value is tuned by judgement.
const FIRST_STEPS: usize = 300;
/// Each trial of another cache size or overlap takes this many steps. The value is tuned by
/// judgement.
const LATER_STEPS: usize = 80;
/// This is the usual error in the logarithm. The value is tuned by judgement.
const NOISE: f64 = 0.3;
/// Beyond this many usual errors, a row pulls ever less, as it is likely to have wrong counts. The value
/// is tuned on published times.
const OUTLIER: f64 = 2.0;
/// A rate's logarithm is expected to be this far from its start. The value is tuned by judgement.
const OWN_SPREAD: f64 = 1.0;
/// The logarithm of a scale that rates share is expected to be this far from 0. The value is tuned
/// by judgement.
const SHARED_SPREAD: f64 = 3.0;

/// A GPU's architecture tells its rates' proportions, so a rate's own scale and its resource's are
/// expected to be only this far from 0. The value is tuned on published times.
const ARCHITECTURE_SPREAD: f64 = 0.4;

/// The offsets of the logarithms: each rate's, each resource's, the latency's, and one that all of a
/// GPU's rates share.
type Offsets = [f64; WHOLE_GPU + 1];
const RESOURCES: usize = Rate::ALL.len();
const LATENCY: usize = RESOURCES + Resource::COUNT;
const WHOLE_GPU: usize = LATENCY + 1;

pub struct Timed<'d> {
    pub demand: &'d Demand,
    pub seconds: f64,
    pub weight: f64,
}

#[derive(Clone)]
struct Fit {
    /// The device keeps its starting rates and latency, to which the offsets apply.
    device: Processor,
    offsets: Offsets,
    loss: f64,
}

pub fn fit_device(start: &Processor, times: &[Timed]) -> Processor {
    let mut best = Fit { device: start.clone(), offsets: [0.0; _], loss: 0.0 }.improved(
        times,
        FIRST_STEPS,
        0.15,
    );
    type Field = fn(&mut Processor) -> &mut f64;
    let settings: [(Field, &[f64]); 3] = [
        (|device| &mut device.far_cache, &[0.125, 0.35, 3.0]),
        (|device| &mut device.near_cache, &[0.125, 4.0]),
        (|device| &mut device.overlap, &[0.5, 2.0]),
    ];
    for (setting, factors) in settings {
        let before = best.clone();
        for factor in factors {
            let mut changed = before.clone();
            *setting(&mut changed.device) *= factor;
            changed.device.overlap = changed.device.overlap.clamp(1.0, 8.0);
            let changed = changed.improved(times, LATER_STEPS, 0.08);
            // The start's value has a claim of its own.
            if changed.loss + 1.0 < best.loss {
                best = changed;
            }
        }
    }
    best.improved(times, FIRST_STEPS, 0.05).processor()
}

impl Fit {
    fn processor(&self) -> Processor {
        let offset = |rate: Rate| {
            self.offsets[rate as usize]
                + self.offsets[RESOURCES + rate.resource() as usize]
                + self.offsets[WHOLE_GPU]
        };
        Processor {
            rates: Rates::from_fn(|rate| self.device.rates[rate] / offset(rate).exp()),
            latency: self.device.latency * self.offsets[LATENCY].exp(),
            ..self.device.clone()
        }
    }

    fn improved(mut self, times: &[Timed], steps: usize, learning_rate: f64) -> Self {
        let amounts: Vec<Rates> =
            times.iter().map(|timed| self.device.amounts(timed.demand)).collect();
        for (steps, learning_rate) in
            [(steps * 3 / 4, learning_rate), (steps / 4, learning_rate / 6.0)]
        {
            let mut adam = Adam::new(learning_rate);
            for _ in 0..steps {
                let gradient = self.gradient(times, &amounts);
                adam.step([(&mut self.offsets[..], &gradient[..])]);
            }
        }
        self
    }

    /// Gives the gradient, and sets the loss.
    fn gradient(&mut self, times: &[Timed], amounts: &[Rates]) -> Offsets {
        let device = self.processor();
        let is_by_warps = device.method() == Method::Warps;
        let spread = |at: usize| match at {
            ..LATENCY if is_by_warps => ARCHITECTURE_SPREAD,
            ..RESOURCES => OWN_SPREAD,
            _ => SHARED_SPREAD,
        };
        let mut gradient: Offsets = std::array::from_fn(|at| self.offsets[at] / spread(at).powi(2));
        self.loss =
            self.offsets.iter().zip(gradient).map(|(offset, slope)| offset * slope / 2.0).sum();
        for (timed, amounts) in times.iter().zip(amounts) {
            let Execution { seconds, terms, .. } = device.execution(amounts);
            let predicted = device.latency + seconds;
            let error = (predicted / timed.seconds).ln() / NOISE;
            // The Cauchy loss.
            let softening = 1.0 + (error / OUTLIER).powi(2);
            self.loss += timed.weight * softening.ln() * OUTLIER.powi(2) / 2.0;
            let by_seconds = timed.weight * error / softening / NOISE / predicted;
            gradient[LATENCY] += by_seconds * device.latency;
            gradient[WHOLE_GPU] += if is_by_warps { by_seconds * seconds } else { 0.0 };
            for &rate in device.method().rates() {
                let seconds = terms[rate];
                gradient[rate as usize] += by_seconds * seconds;
                gradient[RESOURCES + rate.resource() as usize] += by_seconds * seconds;
            }
        }
        gradient
    }
}
