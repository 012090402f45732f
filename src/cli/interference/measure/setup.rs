//! What `measure` does alike for devmap's kernels and for a user's program.

use crate::interference::output::{note, warn};
use devmap_interference::measure::{
    Class, MEMORY_SHARE, Measurement, Ncu, Plan, Results, WorkProfiler,
};
use devmap_measure::device::Description;
use std::path::Path;

/// A spread above this is worth a warning. The value is tuned by judgement.
const NOISY: f64 = 0.25;
pub const HOST_CLOCK: &str =
    "the device's clock disagrees with the host's, so the times are the host's";

/// The settings that every kind of measurement needs.
pub struct Setup<'a> {
    pub output: &'a Path,
    pub plan: Plan,
    pub device: Option<&'a str>,
    pub ncu: Ncu,
    pub peak_bandwidth: Option<f64>,
}

/// A table that was begun without the work formula's features gets no profiler.
pub fn work_profiler(device: &Description, results: &Results) -> Option<WorkProfiler> {
    (!results.lacks_column(MEMORY_SHARE)).then(|| WorkProfiler::new(device))
}

pub fn report(prefix: &str, measurement: &Measurement) {
    let Measurement { kernel, variant, timings, .. } = measurement;
    let mut line = format!("{prefix}{kernel} {variant}: {:.3} ms", timings[0].median_ns / 1e6);
    if let Some(percent) = measurement.demand_percent() {
        line += &format!(", {} ({percent:.0}% of peak)", Class::of(percent).name());
    }
    for (level, timing) in timings.iter().enumerate().skip(1) {
        let label = if level == 1 { ", slowdown" } else { "" };
        line += &format!("{label} {:.2}", timing.slowdown);
    }
    note(line);
    let spread = timings.iter().map(|timing| timing.spread).fold(0.0, f64::max);
    if spread > NOISY {
        warn(format_args!(
            "{kernel}'s times spread by {:.0}%; is the machine idle?",
            100.0 * spread
        ));
    }
}
