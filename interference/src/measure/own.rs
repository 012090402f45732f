//! Measures devmap's own kernels, bundled and generated.

use super::work::demand;
use super::{Bench, Case, Counter, Features, Measurement};
use anyhow::Result;
use devmap_measure::suite::Kernel;
use devmap_measure::timing::{Data, PreparedLaunch, Stopwatch};
use std::collections::BTreeMap;

/// The peak bandwidth is the best of this many launches. The value is tuned by judgement.
const PEAK_LAUNCHES: usize = 9;

/// Gives a case's features, from its size and its launch. The interferers are at rest meanwhile.
type Profile<'a> = &'a dyn Fn(&Case, f64, &PreparedLaunch) -> Result<Features>;

pub struct OwnKernels<'a> {
    pub bench: &'a Bench,
    pub stopwatch: Stopwatch,
    pub profile: Profile<'a>,
    /// If there is one, the features of the work formula follow the profile's.
    pub counter: Option<Counter<'a>>,
}

impl OwnKernels<'_> {
    /// Gives the best bytes per second of a few vector additions over 120 MiB.
    pub fn probe_peak_bandwidth(&mut self) -> Result<f64> {
        let (case, mut data) =
            (Case::Bundled { kernel: Kernel::named("vadd")?, scale: 1.0 }, Data::default());
        let launch = case.prepare(1.0, &mut data)?;
        let mut best = f64::INFINITY;
        let timed = self.stopwatch.with_launch(&launch, &mut |run| {
            (0..PEAK_LAUNCHES)
                .try_for_each(|_| run().map(|time| best = best.min(time.as_secs_f64())))
        });
        timed.map_err(|error| case.explain(error))?;
        Ok((launch.bytes() as f64 / best.max(1e-9)).round())
    }

    /// The inner error is the kernel's own: it does not run, or its result is wrong.
    pub fn measure(&mut self, case: &Case, data: &mut Data) -> Result<Result<Measurement>> {
        let size = case.choose_size(&mut self.stopwatch, data);
        let (size, launch) = match size.and_then(|size| Ok((size, case.prepare(size, data)?))) {
            Ok(prepared) => prepared,
            Err(error) => return Ok(Err(error)),
        };
        let features = (self.profile)(case, size, &launch)?;
        Ok(self.time(case, &launch, features).map_err(|error| case.explain(error)))
    }

    fn time(
        &mut self,
        case: &Case,
        launch: &PreparedLaunch,
        mut features: Features,
    ) -> Result<Measurement> {
        let (kernel, mut timings) = (case.name().to_owned(), Vec::new());
        self.stopwatch.with_launch(launch, &mut |run| {
            let run = || Ok(BTreeMap::from([(kernel.clone(), run()?.as_nanos() as f64)]));
            timings = self.bench.time(run)?.into_values().flatten().collect();
            Ok(())
        })?;
        if let Some(counter) = &self.counter {
            let (formula, range) = ((counter.formula)(launch.source(), &kernel)?, launch.range());
            let integers = launch.integers().iter().map(|&(name, value)| (name, value.into()));
            let demand = demand(&formula, (range.global, range.local), integers)?;
            features.extend(counter.features(demand, timings[0].median_ns));
        }
        let (variant, bytes) = (case.variant(), Some(launch.bytes() as f64));
        Ok(Measurement {
            kernel,
            variant,
            source: case.source(),
            timings,
            bytes,
            peak_bandwidth: None,
            features,
        })
    }
}
