//! One device's time for a launch, with its transfer and its dispatch.

use crate::{Bound, Copies, Execution, Processor};
use devmap_work::{Demand, Number};
use serde::Serialize;

/// A transfer or a dispatch is taken to miss by this median factor. It is a judgement.
const OVERHEAD_ERROR: f64 = 1.25;
/// The error's logarithm is this much wider where the counts are guessed. It is a judgement.
const GUESSED_ERROR: f64 = 1.5;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Seconds {
    /// The time of one launch, by the device's clock.
    pub kernel: f64,
    pub transfer: f64,
    /// What the host waits for the transfer and all launches.
    pub total: f64,
    pub bound: Bound,
    /// The part of `total` that is due to each of `Bound::ALL`.
    #[serde(skip)]
    pub parts: [f64; Bound::ALL.len()],
    /// The median error of the total's logarithm.
    #[serde(skip)]
    pub(crate) error: f64,
}

/// The numbers of [`Seconds`] that a header computes too.
#[derive(Debug, Clone, Copy)]
pub struct Times<N> {
    pub execution: Execution<N>,
    pub kernel: N,
    pub total: N,
    pub error: N,
}

impl Processor {
    /// `correction` multiplies the time beyond the latency.
    pub fn seconds(
        &self,
        demand: &Demand,
        copies: Copies,
        launches: f64,
        correction: f64,
    ) -> Seconds {
        let transfer = self.transfer(copies);
        let Times { execution: Execution { terms, .. }, kernel, total, error } =
            self.times(demand, transfer, launches, correction);
        let busy = |bound| launches * correction * terms.sum_where(|rate| rate.bound() == bound);
        let parts = [
            transfer,
            launches * (self.latency + self.dispatch) + busy(Bound::Launch),
            busy(Bound::Memory),
            busy(Bound::Arithmetic),
            busy(Bound::Parallelism),
        ];
        Seconds { kernel, transfer, total, bound: Bound::greatest(parts), parts, error }
    }

    /// `transfer` is in seconds.
    pub fn times<N: Number>(
        &self,
        demand: &Demand<N>,
        transfer: N,
        launches: N,
        correction: N,
    ) -> Times<N> {
        let execution = self.execute(demand);
        let kernel = (correction * execution.seconds + self.latency).named("kernel");
        let total = (transfer + launches * (kernel + self.dispatch)).named("total");
        let own_error = self.error.ln() * if demand.is_exact { 1.0 } else { GUESSED_ERROR };
        let share = (launches * kernel / total.max(N::from(f64::MIN_POSITIVE))).named("share");
        let error = share * own_error + (N::from(1.0) - share) * OVERHEAD_ERROR.ln();
        Times { execution, kernel, total, error: error.named("error") }
    }
}

impl Seconds {
    /// Multiplies the time beyond the device's latency by `factor`, as a measurement demands.
    pub(crate) fn rescale(&mut self, device: &Processor, launches: f64, factor: f64) {
        let change = (factor - 1.0) * device.busy_time(self.kernel);
        self.kernel += change;
        self.total += change * launches;
        for (bound, part) in Bound::ALL.into_iter().zip(&mut self.parts) {
            let fixed = match bound {
                Bound::Transfer => *part,
                Bound::Launch => launches * (device.latency + device.dispatch),
                _ => 0.0,
            };
            *part = fixed + (*part - fixed) * factor;
        }
        self.bound = Bound::greatest(self.parts);
    }
}
