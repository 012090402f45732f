//! Measures an unchanged OpenCL program, whose kernels the recorder times.

use super::work::{CountedLaunch, demand};
use super::{Bench, Features, Measurement, Results, Source, WorkProfiler};
use anyhow::{Context, Result, anyhow};
use devmap_measure::recording::{Observed, Observer};
use devmap_work::Formula;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

/// Gives a kernel's static features and work formula, from its program's IR and its name.
pub type Analysis<'a> = &'a dyn Fn(&str, &str) -> Result<(Features, Formula)>;

/// A kernel's time is the mean of its launches in a run, whatever their sizes.
pub struct Recorded<'a> {
    pub variant: &'a str,
    /// The program as a whole, which stands in for a kernel that has no source.
    pub identity: &'a Source,
    pub peak_bandwidth: Option<f64>,
    pub analyse: Analysis<'a>,
    pub profiler: Option<WorkProfiler>,
}

impl Recorded<'_> {
    /// Measures the kernels of the run `first` that `done` lacks.
    pub fn measure(
        &self,
        observer: &mut Observer,
        first: Vec<Observed>,
        bench: &Bench,
        done: &Results,
        mut warn: impl FnMut(String),
    ) -> Result<Vec<Measurement>> {
        let mut kernels = by_kernel(first);
        kernels.retain(|kernel, launches| !done.has(kernel, self.variant, &self.source(launches)));
        if kernels.is_empty() {
            return Ok(Vec::new());
        }
        let mut timings = bench.time(|| {
            let run = by_kernel(observer.run()?).into_iter().filter(|x| kernels.contains_key(&x.0));
            Ok(run.map(|(kernel, launches)| (kernel, mean(&launches, |x| x.nanoseconds))).collect())
        })?;
        let measurement = |(kernel, launches): (String, Vec<Observed>)| {
            let timings = timings.remove(&kernel);
            let timings =
                timings.with_context(|| format!("'{kernel}' was not timed in every run"))?;
            let features = self.features(&launches, timings[0].median_ns).unwrap_or_else(|error| {
                warn(format!("'{kernel}' has no features but its time and bandwidth: {error:#}"));
                Features::new()
            });
            let (variant, bytes) =
                (self.variant.to_owned(), Some(mean(&launches, |x| x.bytes as f64)));
            Ok(Measurement {
                kernel,
                variant,
                source: self.source(&launches),
                timings,
                bytes,
                peak_bandwidth: self.peak_bandwidth,
                features,
            })
        };
        kernels.into_iter().map(measurement).collect()
    }

    fn source(&self, launches: &[Observed]) -> Source {
        match launches.iter().map(Observed::ir).collect::<Result<BTreeSet<_>, _>>() {
            Ok(texts) => Source::new(&self.identity.program, texts.into_iter().map(str::as_bytes)),
            Err(_) => self.identity.clone(),
        }
    }

    /// If several programs have the kernel, the static features come from the first to launch it.
    fn features(&self, launches: &[Observed], mean_ns: f64) -> Result<Features> {
        // The first run says only how the time divides among the launches.
        let to_seconds = mean_ns / mean(launches, |x| x.nanoseconds.max(1.0)) / 1e9;
        let (mut analysed, mut features, mut counted) = (BTreeMap::new(), None, Vec::new());
        for launch in launches {
            let ir = launch.ir().map_err(|cause| anyhow!("{cause}"))?;
            // Launches of one program share its text, so its address tells it.
            let formula = match analysed.entry(ir.as_ptr()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let (own, formula) = (self.analyse)(ir, &launch.kernel)?;
                    features.get_or_insert(own);
                    new.insert(formula)
                }
            };
            let integers = launch.integers().map(|(position, value)| (position, value as f64));
            counted.push(CountedLaunch {
                demand: demand(formula, (launch.range.global, launch.range.local), integers)?,
                seconds: launch.nanoseconds.max(1.0) * to_seconds,
                count: launch.count as f64,
            });
        }
        let of_work = self.profiler.iter().flat_map(|profiler| profiler.features(&counted));
        Ok(features.into_iter().flatten().chain(of_work).collect())
    }
}

fn by_kernel(launches: Vec<Observed>) -> BTreeMap<String, Vec<Observed>> {
    let mut kernels: BTreeMap<String, Vec<Observed>> = BTreeMap::new();
    launches.into_iter().for_each(|x| kernels.entry(x.kernel.to_string()).or_default().push(x));
    kernels
}

fn mean(launches: &[Observed], value: fn(&Observed) -> f64) -> f64 {
    let sum: f64 = launches.iter().map(|launch| launch.count as f64 * value(launch)).sum();
    sum / launches.iter().map(|launch| launch.count as f64).sum::<f64>()
}
