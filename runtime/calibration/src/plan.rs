//! The order of the kernels, and how far each may grow.

use crate::Flags;
use anyhow::{Result, ensure};
use devmap_measure::timing::TimedKernel;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A plan has this many kernels of each generated family. The value is tuned by judgement.
const KERNELS_PER_FAMILY: usize = 50;
/// One kernel in four may take this much memory, and the others a third of it. The value is tuned
/// by judgement.
const MOST_BYTES: usize = 512 << 20;

pub struct Task {
    pub kernel: TimedKernel,
    pub limits: Limits,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub first_work: f64,
    /// The longest that one launch may take on the slower device.
    pub seconds: f64,
    pub bytes: usize,
    /// The largest factor from one size to the next.
    pub growth: f64,
}

/// Orders the kernels so that any start of the list is a fair sample. `memory` is the smaller
/// device's. The limits here are tuned by judgement.
pub fn plan(flags: &Flags, memory: u64) -> Result<Vec<Task>> {
    let generated = (0..KERNELS_PER_FAMILY).flat_map(|at| TimedKernel::generated(flags.seed, at));
    // Places in the queue: a micro-benchmark for every two generated kernels, and then a bundled
    // one for every three.
    let micro = (0..).step_by(4).zip(TimedKernel::micro_benchmarks());
    let bundled = (68..).step_by(6).zip(TimedKernel::bundled());
    let mut kernels: Vec<_> = micro.chain(bundled).chain((1..).step_by(2).zip(generated)).collect();
    kernels.sort_by_key(|(place, _): &(usize, _)| *place);

    // Touching fresh memory takes seconds, which a short run cannot spare.
    let most_bytes = if flags.budget < 60 { MOST_BYTES / 2 } else { MOST_BYTES };
    let most_bytes = most_bytes.min((memory / 8) as usize);
    let longest = (f64::from(flags.budget) / 2000.0).clamp(0.03, 0.3);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(flags.seed);
    let task = |(_, kernel): (usize, TimedKernel)| {
        let varied = Limits {
            first_work: random.random_range(7.0..15.0f64).exp2(),
            // Most kernels stop early, which leaves time for more kernels.
            seconds: longest * (0.015 / longest).powf(random.random::<f64>().sqrt()),
            bytes: if random.random_bool(0.25) { most_bytes } else { most_bytes / 3 },
            growth: 64.0,
        };
        let fine = Limits { first_work: 256.0, seconds: 0.015, growth: 16.0, ..varied };
        let limits = match (kernel.program(), kernel.name()) {
            (_, "micro_stream") => Limits { seconds: 0.3, bytes: most_bytes, growth: 4.0, ..fine },
            (_, "micro_random" | "micro_strided") => {
                Limits { seconds: longest.max(0.1), bytes: most_bytes / 2, growth: 8.0, ..fine }
            }
            ("micro", _) => fine,
            _ => varied,
        };
        Task { kernel, limits }
    };
    let mut tasks: Vec<_> = kernels.into_iter().map(task).collect();

    let names = |name: &String, Task { kernel, .. }: &Task| {
        let mut parts = kernel.program().split('/').chain([kernel.program(), kernel.name()]);
        parts.any(|part| part == name.trim())
    };
    for name in &flags.only {
        ensure!(
            tasks.iter().any(|task| names(name, task)),
            "--only: no program or kernel is '{name}'; give micro, bundled, generated, or one of {}",
            TimedKernel::generated(0, 0)
                .iter()
                .map(|it| it.program())
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    let only = &flags.only;
    tasks.retain(|task| only.is_empty() || only.iter().any(|name| names(name, task)));
    Ok(tasks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn tasks(only: &[&str], memory: u64) -> Result<Vec<Task>> {
        let only = only.iter().map(|&it| it.into()).collect();
        plan(&Flags { budget: 30, only, ..Flags::default() }, memory)
    }

    #[test]
    fn every_family_comes_early_and_the_micro_benchmarks_soon_after() {
        let tasks = tasks(&[], 1 << 40).unwrap();
        let programs = Vec::from_iter(tasks.iter().map(|task| task.kernel.program()));
        assert_eq!(BTreeSet::from_iter(&programs[..26]).len(), 18);
        assert!(!programs[51..].contains(&"micro"));
        assert_eq!(programs.iter().filter(|name| name.starts_with("bundled/")).count(), 20);
    }

    #[test]
    fn a_small_device_limits_the_sizes() {
        let largest = |memory| tasks(&[], memory).unwrap().iter().map(|it| it.limits.bytes).max();
        assert_eq!([1 << 40, 1 << 30].map(largest), [Some(256 << 20), Some(128 << 20)]);
    }

    #[test]
    fn programs_families_and_kernels_can_be_picked() {
        let count = |only: &[&str]| tasks(only, 1 << 40).map(|tasks| tasks.len());
        assert_eq!(count(&["micro", "generated/map", "tiles", "saxpy", "rows_3"]).unwrap(), 119);
        assert!(count(&["mic"]).unwrap_err().to_string().contains("no program or kernel is 'mic'"));
    }
}
