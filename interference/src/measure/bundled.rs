//! Measures the bundled kernels.

use super::work::demand;
use super::{Bench, Counter, Features, Measurement, Results};
use anyhow::Result;
use devmap_measure::device::{Device, Range};
use devmap_measure::suite::{Argument, Kernel};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy)]
pub struct Case {
    pub kernel: Kernel,
    pub scale: f64,
}

impl Case {
    /// What tells this case from others of the same kernel.
    pub fn variant(&self) -> String {
        match self.kernel.parameters() {
            Some((p0, p1)) => format!("p0={p0} p1={p1} scale={}", self.scale),
            None => format!("scale={}", self.scale),
        }
    }

    pub fn is_in(&self, results: &Results) -> bool {
        results.has(self.kernel.name, &self.variant())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Memory,
    Hybrid,
    Compute,
}

impl Class {
    /// The paper's classes, by the share of the peak bandwidth that a kernel uses alone.
    pub fn of(demand_percent: f64) -> Self {
        match demand_percent {
            percent if percent > 70.0 => Self::Memory,
            percent if percent < 10.0 => Self::Compute,
            _ => Self::Hybrid,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Hybrid => "hybrid",
            Self::Compute => "compute",
        }
    }
}

/// A case's features, given the flags that fix its sizes. Called with the interferers at rest.
type Profiler<'a> = &'a dyn Fn(&Case, &[String]) -> Result<Features>;

pub struct Bundled<'a> {
    pub bench: &'a Bench,
    pub device: &'a dyn Device,
    pub profile: Profiler<'a>,
}

impl Bundled<'_> {
    /// The best bytes per second of a few vector additions over 120 MiB.
    pub fn probe_peak_bandwidth(&self) -> Result<f64> {
        let kernel = Kernel::named("vadd")?;
        let workload = kernel.workload(1.0)?;
        let mut loaded = self.device.load(&kernel, &workload)?;
        let mut best = loaded.launch_checked(&kernel, &workload)?;
        for _ in 0..8 {
            best = best.min(loaded.launch()?);
        }
        Ok((workload.bytes() as f64 / best.as_secs_f64().max(1e-9)).round())
    }

    pub fn measure(&self, case: &Case, peak_bandwidth: f64) -> Result<Measurement> {
        self.measure_and_count(case, peak_bandwidth, None)
    }

    /// With a `counter`, the features of the work formula follow the others.
    pub fn measure_and_count(
        &self,
        case: &Case,
        peak_bandwidth: f64,
        counter: Option<&Counter>,
    ) -> Result<Measurement> {
        let workload = case.kernel.workload(case.scale)?;
        let mut features = (self.profile)(case, &workload.defines)?;
        let mut loaded = self.device.load(&case.kernel, &workload)?;
        loaded.launch_checked(&case.kernel, &workload)?;
        let kernel = case.kernel.name.to_owned();
        let run = || Ok(BTreeMap::from([(kernel.clone(), loaded.launch()?.as_nanos() as f64)]));
        let timings = Vec::from_iter(self.bench.time(run)?.into_values().flatten());
        if let Some(counter) = counter {
            let scalars = workload.arguments.iter().enumerate().filter_map(|(at, x)| match x {
                Argument::Scalar(word) => Some((at, f64::from(*word))),
                Argument::Buffer(_) => None,
            });
            let formula = (counter.formula)(case.kernel.source, &kernel)?;
            let demand = demand(&formula, Range::of(&workload).sizes(), scalars)?;
            features.extend(counter.features(demand, timings[0].median_ns));
        }
        let (bytes, peak_bandwidth) = (Some(workload.bytes() as f64), Some(peak_bandwidth));
        Ok(Measurement {
            kernel,
            variant: case.variant(),
            timings,
            bytes,
            peak_bandwidth,
            features,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_change_at_70_and_10_percent() {
        let classes = [70.1, 70.0, 10.0, 9.9].map(Class::of);
        assert_eq!(classes, [Class::Memory, Class::Hybrid, Class::Hybrid, Class::Compute]);
    }
}
