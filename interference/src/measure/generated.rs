//! Measures the generated kernels of `devmap calibrate`.

use super::work::demand;
use super::{Bench, Counter, Features, Measurement};
use anyhow::Result;
use devmap_measure::timing::{Data, Stopwatch, TimedKernel};
use rand::RngExt;
use std::collections::BTreeMap;
use std::time::Duration;

/// A kernel's limit on its data is drawn from this range of powers of two, which spans the caches.
const LOG_BYTES: std::ops::Range<f64> = 21.0..28.0;
/// It stops growing sooner where a launch would take longer than this.
const LONGEST: Duration = Duration::from_millis(25);
const FIRST_WORK: f64 = 16384.0;
/// From one trial size to the next, and from the last to the size that is measured.
const GROWTH: f64 = 64.0;
const LAST_GROWTH: f64 = 8.0;
/// Interpreted statements for a launch's expected results.
const CHECK_STEPS: u64 = 100_000;

#[derive(Debug, Clone)]
pub struct GeneratedCase {
    /// Its place in the list of all generated kernels.
    pub number: usize,
    pub kernel: TimedKernel,
    /// Multiplies the limits on its data and its time.
    pub scale: f64,
}

impl GeneratedCase {
    /// The families take turns, so that any start of the list is a fair sample.
    pub fn all(scale: f64) -> impl Iterator<Item = Self> {
        let kernels = (0..).flat_map(|round| TimedKernel::generated(0, round));
        kernels.enumerate().map(move |(number, kernel)| Self { number, kernel, scale })
    }

    pub fn variant(&self) -> String {
        format!("scale={}", self.scale)
    }

    /// Launches it once, and checks the result.
    pub fn launch(&self, stopwatch: &mut Stopwatch, work: f64) -> Result<()> {
        let mut data = Data::new();
        stopwatch.time(&self.kernel.launch(work, &mut data, CHECK_STEPS)?, &mut |_| false).map(drop)
    }
}

pub struct Generated<'a> {
    pub bench: &'a Bench,
    pub stopwatch: Stopwatch,
    pub data: Data,
    /// A case's features at this much work. Called with the interferers at rest.
    pub profile: &'a dyn Fn(&GeneratedCase, f64) -> Result<Features>,
    pub counter: Option<&'a Counter<'a>>,
}

impl Generated<'_> {
    /// The inner error is one that costs only this kernel: it does not run, or its result is wrong.
    pub fn measure(
        &mut self,
        case: &GeneratedCase,
        peak_bandwidth: f64,
    ) -> Result<Result<Measurement>> {
        let work = match self.choose_work(case) {
            Ok(work) => work,
            Err(error) => return Ok(Err(error)),
        };
        let features = (self.profile)(case, work)?;
        Ok(self
            .time(case, work, features)
            .map(|x| Measurement { peak_bandwidth: Some(peak_bandwidth), ..x }))
    }

    fn time(
        &mut self,
        case: &GeneratedCase,
        work: f64,
        mut features: Features,
    ) -> Result<Measurement> {
        let (name, launch) =
            (case.kernel.name(), case.kernel.launch(work, &mut self.data, CHECK_STEPS)?);
        let mut timings = Vec::new();
        self.stopwatch.with_launch(&launch, &mut |run| {
            let run = || Ok(BTreeMap::from([(name.to_owned(), run()?.as_nanos() as f64)]));
            timings = self.bench.time(run)?.into_values().flatten().collect();
            Ok(())
        })?;
        if let Some(counter) = self.counter {
            let formula = (counter.formula)(case.kernel.source(), name)?;
            let integers = launch.integers().iter().map(|&(name, value)| (name, value.into()));
            let demand = demand(&formula, launch.range().sizes(), integers)?;
            features.extend(counter.features(demand, timings[0].median_ns));
        }
        let (kernel, variant, bytes) =
            (name.to_owned(), case.variant(), Some(launch.bytes() as f64));
        Ok(Measurement { kernel, variant, timings, bytes, peak_bandwidth: None, features })
    }

    fn choose_work(
        &mut self,
        GeneratedCase { number, kernel, scale }: &GeneratedCase,
    ) -> Result<f64> {
        let bytes = (scale * crate::random(*number as u64).random_range(LOG_BYTES).exp2()) as usize;
        let mut work = kernel.work_within(FIRST_WORK, bytes)?;
        loop {
            let launch = kernel.launch(work, &mut self.data, CHECK_STEPS)?;
            let time = self.stopwatch.time(&launch, &mut |times| times.is_empty())?.launches[0];
            let room = scale * LONGEST.as_secs_f64() / time.as_secs_f64().max(1e-6);
            let next = kernel.work_within(work * room.min(GROWTH), bytes)?;
            if next <= LAST_GROWTH * work {
                return Ok(next);
            }
            work = next;
        }
    }
}
