//! Interleaved timing at each level of interference.

use crate::cores;
use crate::statistics::{median, quantile};
use crate::stress::{Interferers, Load};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// After a change of level, kernels shorter than this run untimed for this long, so that the
/// caches and clocks are as that level leaves them.
const SETTLE: Duration = Duration::from_millis(15);

#[derive(Debug, Clone)]
pub struct Plan {
    /// The submitting thread's core, then one for each interferer.
    pub cores: Vec<usize>,
    pub load: Load,
    pub warm_ups: u32,
    pub repeats: u32,
}

/// One kernel at one level.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub median_ns: f64,
    /// The interquartile range over the median.
    pub spread: f64,
    /// Bytes per second, of all interferers together.
    pub interferer_bandwidth: f64,
}

/// A pinned thread, with interferers on the other cores.
pub struct Bench {
    plan: Plan,
    interferers: Interferers,
}

impl Bench {
    /// Pins the calling thread for good. Open devices afterwards, so that their threads follow.
    pub fn start(plan: Plan) -> Result<Self> {
        ensure!(!plan.cores.is_empty() && plan.repeats > 0, "nothing to measure");
        cores::check(&plan.cores)?;
        let interferers = Interferers::start(&plan.cores[1..], plan.load)?;
        cores::pin(plan.cores[0])?;
        Ok(Self { plan, interferers })
    }

    /// Each kernel's timing under 0, 1, ... interferers. `run` gives nanoseconds by kernel.
    pub fn time(
        &self,
        mut run: impl FnMut() -> Result<BTreeMap<String, f64>>,
    ) -> Result<BTreeMap<String, Vec<Timing>>> {
        let levels = self.interferers.count() + 1;
        let mut last_run = Duration::MAX;
        let mut clocked = |last_run: &mut Duration| {
            let start = Instant::now();
            let times = run();
            *last_run = start.elapsed();
            times
        };
        for _ in 0..self.plan.warm_ups {
            clocked(&mut last_run)?;
        }
        let mut samples: BTreeMap<String, Vec<Vec<f64>>> = BTreeMap::new();
        let mut bandwidths = vec![Vec::new(); levels];
        for round in 0..self.plan.repeats {
            // Up, then down, so that drift weighs on every level alike.
            for step in 0..levels {
                let level = if round % 2 == 0 { step } else { levels - 1 - step };
                self.interferers.activate(level);
                let switched = Instant::now();
                while last_run < SETTLE && switched.elapsed() < SETTLE {
                    clocked(&mut last_run)?;
                }
                for (kernel, time) in clocked(&mut last_run)? {
                    samples.entry(kernel).or_insert_with(|| vec![Vec::new(); levels])[level]
                        .push(time);
                }
                bandwidths[level].push(self.interferers.stop().iter().fold(0.0, |sum, x| sum + x));
            }
        }
        let summarise = |(kernel, times): (String, Vec<Vec<f64>>)| {
            let timings = times.iter().zip(&bandwidths).map(|(times, bandwidths)| {
                ensure!(times.len() == bandwidths.len(), "'{kernel}' was not timed in every run");
                let median_ns = median(times);
                ensure!(median_ns >= 1.0, "'{kernel}' is too short to time; give it more work");
                let spread = (quantile(times, 0.75) - quantile(times, 0.25)) / median_ns;
                Ok(Timing { median_ns, spread, interferer_bandwidth: median(bandwidths) })
            });
            timings.collect::<Result<_>>().map(|timings| (kernel, timings))
        };
        samples.into_iter().map(summarise).collect()
    }
}
