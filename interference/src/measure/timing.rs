//! Interleaved timing at each level of interference.

use crate::cores;
use crate::stress::{Interferers, Load};
use anyhow::{Result, ensure};
use devmap_files::{median, quantile};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// After a change of level, kernels shorter than this run untimed for this long, so that the caches
/// and clocks are as that level leaves them. The value is tuned by judgement.
const SETTLE: Duration = Duration::from_millis(15);

#[derive(Debug, Clone)]
pub struct Plan {
    /// The submitting thread's core, then one for each interferer.
    pub cores: Vec<usize>,
    pub load: Load,
    pub warm_ups: u32,
    pub repeats: u32,
}

impl Plan {
    /// Takes the `named` cores, or else all, and drops those that `max_interferers` leaves idle.
    pub fn choose_cores(named: &[usize], max_interferers: Option<usize>) -> Result<Vec<usize>> {
        let mut cores = if named.is_empty() { cores::allowed()? } else { named.to_vec() };
        ensure!(
            cores.len() > 1 || max_interferers == Some(0),
            "there is no core for an interferer; --max-interferers 0 collects only the features"
        );
        let spare = cores.len().saturating_sub(1);
        ensure!(
            max_interferers.is_none_or(|most| most <= spare),
            "--max-interferers may be at most {spare}, as the kernel takes one of the cores"
        );
        cores.truncate(max_interferers.unwrap_or(usize::MAX).saturating_add(1));
        Ok(cores)
    }
}

/// One kernel's timing at one level of interference.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// Each round divides its time by its time without interference. This is the median ratio.
    pub slowdown: f64,
    pub median_ns: f64,
    /// The times' interquartile range, divided by their median.
    pub spread: f64,
    /// The bytes per second that all interferers moved together.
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

    /// Times each kernel under 0, 1, ... interferers. `run` gives nanoseconds by kernel.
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
            let in_every_run = times.iter().all(|times| times.len() == self.plan.repeats as usize);
            ensure!(in_every_run, "'{kernel}' was not timed in every run");
            let long_enough = times.iter().flatten().all(|&time| time >= 1.0);
            ensure!(long_enough, "'{kernel}' is too short to time; give it more work");
            let timing = |level: usize| Timing::of(&times[level], &times[0], &bandwidths[level]);
            Ok((kernel, (0..levels).map(timing).collect()))
        };
        samples.into_iter().map(summarise).collect()
    }
}

impl Timing {
    fn of(times: &[f64], alone: &[f64], bandwidths: &[f64]) -> Self {
        let ratios = Vec::from_iter(times.iter().zip(alone).map(|(loaded, alone)| loaded / alone));
        let median_ns = median(times);
        Self {
            slowdown: median(&ratios),
            median_ns,
            spread: (quantile(times, 0.75) - quantile(times, 0.25)) / median_ns,
            interferer_bandwidth: median(bandwidths),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_clock_speed_is_not_taken_for_a_slowdown() {
        // The machine halves its speed between the two runs of the third round.
        let (alone, loaded) = ([10.0, 10.0, 10.0, 20.0, 20.0], [12.0, 12.0, 24.0, 24.0, 24.0]);
        let timing = Timing::of(&loaded, &alone, &[5.0]);
        assert_eq!((timing.slowdown, timing.median_ns, timing.spread), (1.2, 24.0, 0.5));
    }
}
