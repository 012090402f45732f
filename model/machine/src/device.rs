//! One device, and how the times of its resources make up a kernel's.
//!
//! ```text
//! kernel = latency + (first^p + second^p + ...)^(1/p)
//! ```
//!
//! Each resource is a sum of amounts over rates.

use crate::history::LEAST_SECONDS;
use crate::rates::RESOURCES;
use crate::{Copies, Kind, Limits, Link, Method, Multiprocessor, Rate, Rates, Resource, gpu, sums};
use devmap_work::{Demand, Number};

/// Times are in seconds, sizes in bytes, and rates per second.
#[derive(Debug, Clone, PartialEq)]
pub struct Processor {
    pub name: String,
    pub kind: Kind,
    /// Such as `sm_86` or `zen4`.
    pub architecture: Option<String>,
    pub limits: Limits,
    pub compute_units: f64,
    /// The least that a kernel takes, by the device's clock.
    pub latency: f64,
    /// What the host waits for a launch beyond that.
    pub dispatch: f64,
    /// Where launches are queued, only the first pays that, and they start at least this far apart.
    pub queue_interval: Option<f64>,
    /// One compute unit's own cache, and the last cache before the memory.
    pub near_cache: f64,
    pub far_cache: f64,
    /// The `p` above. At 1 the resources take turns; the greater, the better they overlap.
    pub overlap: f64,
    pub rates: Rates,
    /// A device with this is timed by its warps.
    pub multiprocessor: Option<Multiprocessor>,
    /// This is `None` where it shares the host's memory.
    pub link: Option<Link>,
    /// The median factor by which its predictions miss.
    pub error: f64,
}

/// A kernel's time without its latency.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Execution<N = f64> {
    pub seconds: N,
    /// What each term accounts for. They add up to `seconds`.
    pub terms: Rates<N>,
    /// Each resource accounts for this share of it.
    pub shares: [N; RESOURCES.len()],
    /// A GPU's arithmetic units or its memory need this long, so no correction goes below it.
    pub at_peak: N,
}

impl Processor {
    /// The seconds that these copies take. A device without a link needs none.
    pub fn transfer<N: Number>(&self, copies: Copies<N>) -> N {
        self.link.map_or(N::from(0.0), |link| link.seconds(copies))
    }

    /// The part of a kernel's time that grows with its work.
    pub(crate) fn busy_time(&self, kernel_seconds: f64) -> f64 {
        (kernel_seconds - self.latency).max(LEAST_SECONDS)
    }

    pub fn method(&self) -> Method {
        if self.multiprocessor.is_some() { Method::Warps } else { Method::Sums }
    }

    pub fn execute<N: Number>(&self, demand: &Demand<N>) -> Execution<N> {
        self.execution(&self.amounts(demand))
    }

    /// How much there is to do at each rate.
    pub fn amounts<N: Number>(&self, demand: &Demand<N>) -> Rates<N> {
        match &self.multiprocessor {
            Some(unit) => gpu::amounts(self, unit, demand),
            None => sums::amounts(self, demand),
        }
    }

    pub fn execution<N: Number>(&self, amounts: &Rates<N>) -> Execution<N> {
        let (method, zero) = (self.method(), N::from(0.0));
        let (mut terms, mut resources) = (Rates([zero; _]), [zero; RESOURCES.len()]);
        for &rate in method.rates() {
            terms[rate] = amounts[rate].named(rate.name()) / self.rates[rate];
            resources[rate.resource() as usize] = resources[rate.resource() as usize] + terms[rate];
        }
        // Scaled by the greatest, so that no power overflows.
        let least = N::from(f64::MIN_POSITIVE);
        method.resources().for_each(|at| resources[at] = resources[at].named(RESOURCES[at]));
        let most = resources[method.resources()].iter().copied().fold(least, N::max).named("most");
        let (scale, mut shares) = (N::from(1.0).over(most), [zero; RESOURCES.len()]);
        method
            .resources()
            .for_each(|at| shares[at] = (resources[at] * scale).powf(self.overlap.into()));
        let sum = N::sum(shares[method.resources()].iter().copied()).max(N::from(1.0));
        let seconds = (most * sum.powf(N::from(self.overlap.recip()))).named("busy");
        let mut weights = [zero; RESOURCES.len()];
        for at in method.resources() {
            shares[at] = shares[at] / sum;
            weights[at] = seconds * shares[at] / resources[at].max(least);
        }
        for &rate in method.rates() {
            terms[rate] = terms[rate] * weights[rate.resource() as usize];
        }
        let peaks = [Resource::Floats, Resource::Doubles, Resource::Matrices, Resource::Dram];
        let at_peak = peaks.into_iter().map(|it| resources[it as usize]).fold(zero, N::max);
        Execution { seconds, terms, shares, at_peak }
    }

    /// The rate of double-precision flops, under this device's method.
    pub(crate) fn double_rate(&self) -> Rate {
        if self.multiprocessor.is_some() { Rate::DoublePipe } else { Rate::DoubleFlops }
    }
}
