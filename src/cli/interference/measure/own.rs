//! `measure` on devmap's own kernels.

use super::analyse::{formula, static_features};
use super::setup::{HOST_CLOCK, Setup, report, work_profiler};
use crate::interference::flags::number_within;
use crate::interference::output::{chip_profiler, note, warn};
use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use devmap_interference::measure::{Bench, Case, Counter, Measurement, OwnKernels, Results};
use devmap_measure::suite::{KERNELS, Kernel, P0_GRID, P1_GRID, SCALES};
use devmap_measure::timing::{Data, PreparedLaunch, Stopwatch};
use std::ffi::OsString;

#[derive(Args)]
#[group(conflicts_with = "ProgramFlags")]
pub struct BundledFlags {
    /// The paper's 14 kernels
    #[arg(long)]
    suite: bool,
    /// Some of the 14
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', conflicts_with = "suite",
          value_parser = Kernel::named)]
    kernels: Vec<Kernel>,
    /// PARKERNEL, over the paper's grid of 18 by 10
    #[arg(long)]
    parkernel: bool,
    /// Other values of PARKERNEL's p0, its arithmetic per step
    #[arg(long, value_name = "N,...", value_delimiter = ',', requires = "parkernel")]
    p0: Vec<u32>,
    /// Other values of PARKERNEL's p1, its branch divergence
    #[arg(long, value_name = "N,...", value_delimiter = ',', requires = "parkernel")]
    p1: Vec<u32>,
    /// This many of the generated kernels of `devmap calibrate`, to train on
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=5000))]
    generated: Option<u16>,
    /// Data sizes, relative to the paper's, or to a generated kernel's own
    #[arg(long, value_name = "FACTOR,...", value_delimiter = ',', default_value = "1",
          value_parser = number_within(SCALES))]
    scale: Vec<f64>,
    /// Run through CUDA and profile with ncu, in place of OpenCL
    #[arg(long)]
    cuda: bool,
    /// With --cuda, use static features in place of ncu's
    #[arg(long, requires = "cuda")]
    no_profile: bool,
}

impl BundledFlags {
    fn bundled_cases(&self) -> Result<Vec<Case>> {
        let mut kernels = if self.suite { KERNELS.into() } else { self.kernels.clone() };
        if self.parkernel {
            for &p0 in if self.p0.is_empty() { &P0_GRID[..] } else { &self.p0 } {
                for &p1 in if self.p1.is_empty() { &P1_GRID[..] } else { &self.p1 } {
                    kernels.push(Kernel::parkernel(p0, p1)?);
                }
            }
        }
        let at_scale = |&scale| kernels.iter().map(move |&kernel| Case::Bundled { kernel, scale });
        Ok(self.scale.iter().flat_map(at_scale).collect())
    }

    fn generated_cases(&self, has_doubles: bool) -> impl Iterator<Item = Case> {
        self.scale.iter().flat_map(move |&scale| {
            let runnable =
                Case::generated(scale).filter(move |it| has_doubles || !it.needs_doubles());
            runnable.take(self.generated.unwrap_or(0).into())
        })
    }

    fn open(&self, device: &str) -> Result<Stopwatch> {
        let stopwatch = match self.cuda {
            true => {
                Stopwatch::cuda(device.parse().ok().context("with --cuda, --device is a number")?)?
            }
            false => Stopwatch::opencl(&devmap_measure::opencl::select(device)?)?,
        };
        if let Some(cause) = &stopwatch.why_latency_counts {
            warn(format_args!("the times include the host's launch latency: {cause}"));
        }
        if stopwatch.description.host_clock {
            warn(HOST_CLOCK);
        }
        Ok(stopwatch)
    }
}

pub fn measure(flags: &BundledFlags, setup: Setup) -> Result<()> {
    let (mut cases, device) = (flags.bundled_cases()?, setup.device.unwrap_or("0"));
    let bench = Bench::start(setup.plan.clone())?;
    let stopwatch = flags.open(device)?;
    let description = &stopwatch.description;
    let mut results = Results::open(setup.output, &setup.plan, &description.name)?;
    cases.extend(flags.generated_cases(description.has_doubles));
    let all = cases.len();
    cases.retain(|case| !results.has(case.name(), &case.variant(), &case.source()));
    note(format_args!("{} of {all} kernels to measure on {}", cases.len(), description.name));
    if cases.is_empty() {
        return Ok(());
    }

    let ncu = (flags.cuda && !flags.no_profile).then(|| chip_profiler(&setup.ncu));
    // A table of ncu's features must serve for CUDA programs, whose work is not known.
    let profiler = ncu.is_none().then(|| work_profiler(description, &results)).flatten();
    let counter = profiler.map(|profiler| Counter { profiler, formula: &formula });
    let profile = |case: &Case, size: f64, launch: &PreparedLaunch| match &ncu {
        Some(ncu) => {
            ncu.features(&ncu.profile(&launch_command(device, case, size)?)?, Some(case.name()))
        }
        None => static_features(launch.source(), case.name(), launch.defines()),
    };
    let mut kernels = OwnKernels { bench: &bench, stopwatch, profile: &profile, counter };
    let known = setup.peak_bandwidth.or(results.peak_bandwidth());
    let peak_bandwidth = Some(known.map_or_else(|| kernels.probe_peak_bandwidth(), Ok)?);
    let (mut done, mut data) = (all - cases.len(), Data::default());
    for case in &cases {
        match kernels.measure(case, &mut data)? {
            Ok(measurement) => {
                let measurement = Measurement { peak_bandwidth, ..measurement };
                results.add(&measurement)?;
                done += 1;
                report(&format!("[{done}/{all}] "), &measurement);
            }
            Err(error) if matches!(case, Case::Bundled { .. }) => return Err(error),
            Err(error) => warn(format_args!("left out {}: {error:#}", case.name())),
        }
    }
    ensure!(done > 0, "no kernel could be measured");
    Ok(())
}

/// Launches one of devmap's kernels once through CUDA, for ncu to profile
#[derive(Args)]
pub struct LaunchArguments {
    device: u16,
    /// A bundled kernel's scale, or a generated kernel's work
    size: f64,
    kernel: String,
    parameters: Vec<u32>,
    /// The kernel's place among the generated ones
    #[arg(long)]
    generated: Option<u16>,
}

/// The command that calls [`launch`] for this case.
fn launch_command(device: &str, case: &Case, size: f64) -> Result<Vec<OsString>> {
    let mut words = Vec::from(
        ["interference", "launch", device, &size.to_string(), case.name()].map(String::from),
    );
    match case {
        Case::Bundled { kernel, .. } => {
            words.extend(
                kernel.parameters().iter().flat_map(|(p0, p1)| [p0, p1]).map(u32::to_string),
            );
        }
        Case::Generated { number, .. } => words.push(format!("--generated={number}")),
    }
    Ok([std::env::current_exe()?.into()]
        .into_iter()
        .chain(words.into_iter().map(OsString::from))
        .collect())
}

pub fn launch(arguments: LaunchArguments) -> Result<()> {
    let LaunchArguments { device, size, kernel, parameters, generated } = arguments;
    let case = match (generated.and_then(|at| Case::generated(1.0).nth(at.into())), &parameters[..])
    {
        (Some(case), _) => case,
        (_, &[p0, p1]) => Case::Bundled { kernel: Kernel::parkernel(p0, p1)?, scale: size },
        _ => Case::Bundled { kernel: Kernel::named(&kernel)?, scale: size },
    };
    let (mut stopwatch, mut data) = (Stopwatch::cuda(device)?, Data::default());
    let timed = stopwatch.time(&case.prepare(size, &mut data)?, &mut |_| false);
    timed.map(drop).map_err(|error| case.explain(error))
}
