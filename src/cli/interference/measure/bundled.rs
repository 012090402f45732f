//! `measure` on devmap's own kernels.

use super::analyse::{formula, static_features};
use super::{HOST_CLOCK, Setup, report, work_profiler};
use crate::interference::flags::number_within;
use crate::interference::{chip_profiler, note, warn};
use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use devmap_interference::measure::{
    Bench, Bundled, Case, ChipProfiler, Counter, Features, Generated, GeneratedCase, Measurement,
    Results,
};
use devmap_measure::device::{Cuda, Description, Device, OpenCl};
use devmap_measure::suite::{KERNELS, Kernel, P0_GRID, P1_GRID, SCALES};
use devmap_measure::timing::{Data, Stopwatch};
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
    fn cases(&self) -> Result<Vec<Case>> {
        let mut kernels = if self.suite { KERNELS.into() } else { self.kernels.clone() };
        if self.parkernel {
            for &p0 in if self.p0.is_empty() { &P0_GRID[..] } else { &self.p0 } {
                for &p1 in if self.p1.is_empty() { &P1_GRID[..] } else { &self.p1 } {
                    kernels.push(Kernel::parkernel(p0, p1)?);
                }
            }
        }
        let at_scale = |&scale| kernels.iter().map(move |&kernel| Case { kernel, scale });
        Ok(self.scale.iter().flat_map(at_scale).collect())
    }

    fn generated_cases(&self, device: &Description) -> Vec<GeneratedCase> {
        let at_scale = |&scale| {
            let all = GeneratedCase::all(scale);
            let runnable = all.filter(|case| device.has_doubles || !case.kernel.needs_doubles());
            runnable.take(self.generated.unwrap_or(0).into())
        };
        self.scale.iter().flat_map(at_scale).collect()
    }

    fn open(&self, device: &str) -> Result<(Box<dyn Device>, Description)> {
        if self.cuda {
            let device = Cuda::open(ordinal(device)?)?;
            if let Some(cause) = device.why_latency_counts() {
                warn(format_args!("the times include the host's launch latency: {cause:#}"));
            }
            let description = device.describe()?;
            return Ok((Box::new(device), description));
        }
        let listed = devmap_measure::opencl::select(device)?;
        let device = OpenCl::open(&listed)?;
        let description = Description::of_opencl(&listed, device.uses_host_clock())?;
        Ok((Box::new(device), description))
    }

    fn stopwatch(&self, device: &str) -> Result<Stopwatch> {
        match self.cuda {
            true => Stopwatch::cuda(ordinal(device)?),
            false => Stopwatch::opencl(&devmap_measure::opencl::select(device)?),
        }
    }
}

fn ordinal(device: &str) -> Result<u16> {
    device.parse().ok().context("with --cuda, --device is a number")
}

pub fn measure(flags: &BundledFlags, setup: Setup) -> Result<()> {
    let (mut cases, name) = (flags.cases()?, setup.device.unwrap_or("0"));
    let bench = Bench::start(setup.plan.clone())?;
    let (device, description) = flags.open(name)?;
    if description.host_clock {
        warn(HOST_CLOCK);
    }
    let mut results = Results::open(setup.output, &setup.plan, device.name())?;
    let mut generated = flags.generated_cases(&description);
    let all = cases.len() + generated.len();
    cases.retain(|case| !case.is_in(&results));
    generated.retain(|case| !results.has(case.kernel.name(), &case.variant()));
    let left = cases.len() + generated.len();
    note(format_args!("{left} of {all} kernels to measure on {}", device.name()));
    if left == 0 {
        return Ok(());
    }

    let ncu = (flags.cuda && !flags.no_profile).then(|| chip_profiler(&setup.ncu));
    // A table of ncu's features must serve for CUDA programs, whose work is not known.
    let profiler = ncu.is_none().then(|| work_profiler(&description, &results)).flatten();
    let counter = profiler.map(|profiler| Counter { profiler, formula: &formula });
    let profile = |case: &Case, defines: &[String]| match &ncu {
        Some(ncu) => {
            let parameters = case.kernel.parameters().into_iter().flat_map(<[u32; 2]>::from);
            profile_with_ncu(
                ncu,
                name,
                case.scale,
                case.kernel.name,
                parameters.map(|x| x.to_string()),
            )
        }
        None => static_features(case.kernel.source, case.kernel.name, defines),
    };
    let bundled = Bundled { bench: &bench, device: &*device, profile: &profile };
    let known = setup.peak_bandwidth.or(results.peak_bandwidth());
    let peak = known.map_or_else(|| bundled.probe_peak_bandwidth(), Ok)?;
    let mut done = all - left;
    let mut save = |measurement: Measurement| {
        done += 1;
        results.add(&measurement).map(|()| report(&format!("[{done}/{all}] "), &measurement))
    };
    for case in &cases {
        save(bundled.measure_and_count(case, peak, counter.as_ref())?)?;
    }
    if generated.is_empty() {
        return Ok(());
    }

    let profile = |case: &GeneratedCase, work: f64| match &ncu {
        Some(ncu) => {
            let number = format!("--generated={}", case.number);
            profile_with_ncu(ncu, name, work, case.kernel.name(), [number])
        }
        None => static_features(case.kernel.source(), case.kernel.name(), &[]),
    };
    let (stopwatch, data, counter) = (flags.stopwatch(name)?, Data::new(), counter.as_ref());
    let mut session = Generated { bench: &bench, stopwatch, data, profile: &profile, counter };
    for case in &generated {
        match session.measure(case, peak)? {
            Ok(measurement) => save(measurement)?,
            Err(error) => warn(format_args!("left out {}: {error:#}", case.kernel.name())),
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

fn profile_with_ncu(
    ncu: &ChipProfiler,
    device: &str,
    size: f64,
    kernel: &str,
    rest: impl IntoIterator<Item = String>,
) -> Result<Features> {
    let mut command = vec![std::env::current_exe()?.into_os_string()];
    command
        .extend(["interference", "launch", device, &size.to_string(), kernel].map(OsString::from));
    command.extend(rest.into_iter().map(OsString::from));
    ncu.features(&ncu.profile(&command)?, Some(kernel))
}

pub fn launch(arguments: LaunchArguments) -> Result<()> {
    if let Some(case) = arguments.generated.and_then(|at| GeneratedCase::all(1.0).nth(at.into())) {
        return case.launch(&mut Stopwatch::cuda(arguments.device)?, arguments.size);
    }
    let kernel = match arguments.parameters[..] {
        [p0, p1] => Kernel::parkernel(p0, p1)?,
        _ => Kernel::named(&arguments.kernel)?,
    };
    kernel.run(&Cuda::open(arguments.device)?, arguments.size).map(drop)
}
