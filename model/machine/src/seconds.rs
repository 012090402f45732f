//! One device's time for a launch, with its transfer and its dispatch.

use crate::spread::OVERHEAD_SPREAD;
use crate::{Bound, Copies, Execution, Processor, Resource, Spread};
use devmap_work::{Count, Demand, Number};
use serde::Serialize;

// These two are judgements.
/// A transfer or a dispatch is taken to miss by a median factor of e to this power, which is 1.25.
const OVERHEAD_ERROR: f64 = 0.223_143_551_314_209_76;
/// Nine in ten times lie within this factor of what earlier measurements of the kernel give.
const MEASURED_SPREAD: f64 = 1.3;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Seconds {
    /// The time of one launch, by the device's clock.
    pub kernel: f64,
    pub transfer: f64,
    /// What the host waits for the transfer and all launches.
    pub total: f64,
    /// Nine in ten true totals lie between these two.
    pub low: f64,
    pub high: f64,
    /// These are the same for `kernel`.
    pub kernel_low: f64,
    pub kernel_high: f64,
    pub bound: Bound,
    /// The part of `total` that is due to each of `Bound::ALL`.
    #[serde(skip)]
    pub parts: [f64; Bound::ALL.len()],
    /// The median error of the total's logarithm.
    #[serde(skip)]
    pub(crate) error: f64,
}

/// What is known of one kernel on one device, beyond the device's formula.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Adjustment {
    /// This multiplies the time beyond the latency.
    pub factor: f64,
    pub spread: Spread,
}

/// The numbers of [`Seconds`] that a header computes too.
#[derive(Debug, Clone, Copy)]
pub struct Times<N> {
    pub kernel: N,
    pub total: N,
    pub error: N,
}

impl Processor {
    pub fn seconds(
        &self,
        demand: &Demand,
        copies: Copies,
        launches: f64,
        adjustment: Adjustment,
    ) -> Seconds {
        let Adjustment { factor, spread } = adjustment;
        let (transfer, execution) = (self.transfer(copies), self.execute(demand));
        let Times { kernel, total, error } =
            self.times(&execution, transfer, launches, factor, spread.error);
        let busy = kernel - self.latency;
        let fixed = total - launches * busy;
        let mut parts = [transfer, fixed - transfer, 0.0, 0.0, 0.0];
        let scale = launches * busy / execution.seconds.max(f64::MIN_POSITIVE);
        // More work-items would hide a GPU's waits only while it has room for them.
        let room = self.multiprocessor.map_or(0.0, |it| {
            (1.0 - demand.counts[Count::WorkItems] / (it.count * it.warps * it.warp)).max(0.0)
        });
        for &rate in self.method().rates() {
            let is_wait = rate.resource() == Resource::Latency && rate.bound() != Bound::Launch;
            let (term, avoidable) =
                (scale * execution.terms[rate], if is_wait { room } else { 0.0 });
            parts[Bound::Parallelism as usize] += term * avoidable;
            parts[rate.bound() as usize] += term * (1.0 - avoidable);
        }
        let least = if demand.is_exact { execution.at_peak } else { 0.0 };
        let (less, more) = ((busy / spread.below).max(least).min(busy), busy * spread.above);
        Seconds {
            kernel,
            transfer,
            total,
            low: fixed / OVERHEAD_SPREAD + launches * less,
            high: fixed * OVERHEAD_SPREAD + launches * more,
            kernel_low: self.latency / OVERHEAD_SPREAD + less,
            kernel_high: self.latency * OVERHEAD_SPREAD + more,
            bound: Bound::greatest(parts),
            parts,
            error,
        }
    }

    /// `transfer` is in seconds. `factor` and `error` are those of an [`Adjustment`].
    pub fn times<N: Number>(
        &self,
        execution: &Execution<N>,
        transfer: N,
        launches: N,
        factor: N,
        error: f64,
    ) -> Times<N> {
        let kernel =
            ((factor * execution.seconds).max(execution.at_peak) + self.latency).named("kernel");
        let total = (transfer + self.wait(kernel, launches)).named("total");
        let share = (launches * kernel / total.max(N::from(f64::MIN_POSITIVE))).named("share");
        let error = share * error + (N::from(1.0) - share) * OVERHEAD_ERROR;
        Times { kernel, total, error: error.named("error") }
    }

    /// Gives what the host waits for so many launches, each of which takes `kernel`.
    fn wait<N: Number>(&self, kernel: N, launches: N) -> N {
        match self.queue_interval {
            Some(interval) => {
                kernel + self.dispatch + (launches - 1.0) * kernel.max(interval.into())
            }
            None => launches * (kernel + self.dispatch),
        }
    }
}

impl Seconds {
    /// Multiplies the time beyond the device's latency by `factor`, as a measurement demands.
    pub(crate) fn rescale(&mut self, device: &Processor, launches: f64, factor: f64) {
        let busy = device.busy_time(self.kernel);
        let (kernel, before) = (self.kernel + (factor - 1.0) * busy, self.total - launches * busy);
        self.move_to(kernel, self.transfer + device.wait(kernel, launches));
        let after = self.total - launches * busy * factor;
        for (bound, part) in Bound::ALL.into_iter().zip(&mut self.parts) {
            *part = match bound {
                Bound::Transfer => *part,
                Bound::Launch => {
                    after - self.transfer + (*part - (before - self.transfer)) * factor
                }
                _ => *part * factor,
            };
        }
        self.bound = Bound::greatest(self.parts);
    }

    /// Narrows the range, for a time that follows from measurements on this device.
    pub(crate) fn narrow(&mut self) {
        self.kernel_low = self.kernel_low.max(self.kernel / MEASURED_SPREAD);
        self.kernel_high = self.kernel_high.min(self.kernel * MEASURED_SPREAD);
        self.low = self.low.max(self.total / OVERHEAD_SPREAD);
        self.high = self.high.min(self.total * OVERHEAD_SPREAD);
    }

    /// Sets both times, and moves their ranges with them.
    pub(crate) fn move_to(&mut self, kernel: f64, total: f64) {
        let (of_kernel, of_total) = (kernel / self.kernel, total / self.total);
        (self.kernel_low, self.kernel_high) =
            (self.kernel_low * of_kernel, self.kernel_high * of_kernel);
        (self.low, self.high) = (self.low * of_total, self.high * of_total);
        (self.kernel, self.total) = (kernel, total);
    }
}
