//! How far a device's true time may lie from its predicted one.

use crate::{Method, Processor};
use devmap_work::algebra::Range;
use devmap_work::{Count, Counts};

/// Errors in the logarithm are taken to be logistic. Nine in ten are then within this multiple of the
/// median one, which is ln 19 over ln 3.
const NINE_IN_TEN: f64 = 2.68;
/// Without a learned spread, the error's logarithm is this much wider where the counts are guessed.
/// It is a judgement.
const GUESSED_ERROR: f64 = 1.5;
/// The spread was learned on GPUs whose `error` is this.
const LEARNED_ERROR: f64 = 1.2;
/// No learned spread is wider than e to this power, which is about a thousand.
const MAX_LEARNED: f64 = 7.0;
/// Where the counts are exact, a GPU is seldom much faster than predicted. The range's lower part is
/// then this share of its upper one, in the logarithm. It is fitted to the published times.
const EXACT_BELOW: f64 = 0.55;
/// Nine in ten latencies, dispatches and transfers are taken to lie within this factor. It is a
/// judgement.
pub(crate) const OVERHEAD_SPREAD: f64 = 1.5;

/// These weigh the counts, to tell how far their ranges can move a time. They are judgements.
const COSTS: [(Count, f64); 4] = [
    (Count::Operations, 1.0),
    (Count::LoadBytes, 2.0),
    (Count::StoreBytes, 2.0),
    (Count::Atomics, 32.0),
];

/// This concerns the part of a kernel's time that grows with its work.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    /// Nine in ten true times lie within these factors.
    pub below: f64,
    pub above: f64,
    /// The median error of the logarithm.
    pub error: f64,
}

impl Spread {
    /// `learned` is the logarithm of the factor that a network and its trees gave this kernel.
    pub fn of(device: &Processor, is_exact: bool, learned: Option<f64>) -> Self {
        let (own, learned) =
            (NINE_IN_TEN * device.error.ln(), learned.map(|it| it.min(MAX_LEARNED)));
        let width = match (learned, device.method()) {
            (Some(learned), Method::Warps) => {
                let below = if is_exact { learned * EXACT_BELOW } else { learned };
                return Self::of_logarithms(
                    below + unlike_learned(device),
                    learned + unlike_learned(device),
                );
            }
            _ if is_exact => own,
            // Counts that were guessed wrong are as wrong on a CPU.
            (Some(learned), _) => own.hypot(learned),
            (None, _) => own * GUESSED_ERROR,
        };
        Self::of_logarithms(width, width)
    }

    fn of_logarithms(below: f64, above: f64) -> Self {
        Self { below: below.exp(), above: above.exp(), error: below.midpoint(above) / NINE_IN_TEN }
    }

    /// Gives the least `learned` at which the range around `busy` holds a kernel's measured time.
    pub fn needed(device: &Processor, is_exact: bool, busy: f64, measured: f64) -> f64 {
        let beyond = |ratio: f64| (ratio.max(1.0).ln() - unlike_learned(device)).max(0.0);
        let above = beyond((measured - device.latency * OVERHEAD_SPREAD) / busy);
        let below = beyond(
            busy / (measured - device.latency / OVERHEAD_SPREAD).max(device.latency / 100.0),
        );
        above.max(if is_exact { below / EXACT_BELOW } else { below })
    }

    /// Narrows it to the device's own error, and what the counts' ranges leave open.
    pub(crate) fn within(
        self,
        device: &Processor,
        counts: &Counts<f64>,
        ranges: &Counts<Range>,
    ) -> Self {
        let cost = |of: &dyn Fn(Count) -> f64| {
            COSTS.into_iter().map(|(count, cost)| cost * of(count)).sum::<f64>().max(1.0)
        };
        let (own, middle) = (device.error.powf(NINE_IN_TEN), cost(&|it| counts[it]));
        let below = self.below.min(own * middle / cost(&|it| ranges[it].least));
        let above = self.above.min(own * cost(&|it| ranges[it].most) / middle);
        Self::of_logarithms(below.ln(), above.ln())
    }
}

/// A GPU whose architecture is less well known needs this much more room.
fn unlike_learned(device: &Processor) -> f64 {
    NINE_IN_TEN * (device.error / LEARNED_ERROR).ln().max(0.0)
}
