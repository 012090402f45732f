mod analyse;
mod bundled;
mod program;

pub use bundled::{LaunchArguments, launch};

use super::flags::{LoadFlags, feature_set};
use super::{note, warn};
use anyhow::Result;
use bundled::BundledFlags;
use clap::{ArgGroup, Args, value_parser};
use devmap_files::parse_size;
use devmap_interference::measure::{
    Class, MEMORY_SHARE, Measurement, Ncu, Plan, Results, WorkProfiler,
};
use devmap_interference::profile::FeatureSet;
use devmap_measure::device::Description;
use program::ProgramFlags;
use std::path::{Path, PathBuf};

/// A spread above this is worth a warning.
const NOISY: f64 = 0.25;
const HOST_CLOCK: &str =
    "the device's clock disagrees with the host's, so the times are the host's";

/// Time kernels alone and under 1 to cores-1 interferers, and write a table
///
/// The table is saved after each kernel. Run the same command again to resume.
#[derive(Args)]
#[command(
    group(ArgGroup::new("what").required(true).multiple(true)
        .args(["suite", "kernels", "parkernel", "generated", "command"])),
    after_help = "\
An OpenCL program needs no change: the recorder times its kernels. Any other program is timed as a
whole, unless it prints lines of the form
  devmap-time KERNEL NANOSECONDS [BYTES]

Examples:
  devmap interference measure --generated 200 -o generated.csv
  devmap interference measure --suite --scale 0.25,1 -o suite.csv
  devmap interference measure --parkernel --cuda -o parkernel.csv
  devmap interference measure -o mine.csv -- ./blur photo.png
  devmap interference measure --profile --max-interferers 0 -o mine.csv -- ./cuda-app"
)]
pub struct Arguments {
    /// The table to write or continue
    #[arg(short, long, value_name = "TABLE")]
    output: PathBuf,
    /// An index or part of a name from `devmap devices`; with --cuda, CUDA's device number [default: 0]
    #[arg(long)]
    device: Option<String>,
    #[command(flatten, next_help_heading = "Bundled kernels")]
    bundled: BundledFlags,
    #[command(flatten, next_help_heading = "Your own program")]
    program: ProgramFlags,
    #[command(flatten, next_help_heading = "Timing")]
    timing: TimingFlags,
    /// The features for ncu to collect, as far as the chip has their metrics
    #[arg(long, default_value = "table2", value_parser = feature_set(), help_heading = "Profiling")]
    features: FeatureSet,
    /// Nsight Compute's command
    #[arg(long, value_name = "PATH", default_value = "ncu", help_heading = "Profiling")]
    ncu: PathBuf,
    /// The memory's peak in bytes per second, such as 137GB [default: a vector addition's best]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Profiling")]
    peak_bandwidth: Option<u64>,
}

#[derive(Args)]
struct TimingFlags {
    /// The submitting thread's core, then the interferers' [default: all]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    cores: Vec<usize>,
    /// Use fewer interferers than there are cores for; 0 collects only the features
    #[arg(long, value_name = "N")]
    max_interferers: Option<usize>,
    #[command(flatten)]
    load: LoadFlags,
    /// Timed runs at each level
    #[arg(long, value_name = "N", default_value_t = 11, value_parser = value_parser!(u32).range(1..))]
    repeats: u32,
    /// Untimed runs before them, beside the one that is checked
    #[arg(long, value_name = "N", default_value_t = 1)]
    warm_ups: u32,
}

impl TimingFlags {
    fn plan(&self) -> Result<Plan> {
        let cores = Plan::choose_cores(&self.cores, self.max_interferers)?;
        Ok(Plan { cores, load: self.load.load(), warm_ups: self.warm_ups, repeats: self.repeats })
    }
}

/// What every kind of measurement takes.
struct Setup<'a> {
    output: &'a Path,
    plan: Plan,
    device: Option<&'a str>,
    ncu: Ncu,
    peak_bandwidth: Option<f64>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let setup = Setup {
        output: &arguments.output,
        plan: arguments.timing.plan()?,
        device: arguments.device.as_deref(),
        ncu: Ncu { path: arguments.ncu.clone(), features: arguments.features },
        peak_bandwidth: arguments.peak_bandwidth.filter(|&peak| peak > 0).map(|peak| peak as f64),
    };
    match arguments.program.command.is_empty() {
        true => bundled::measure(&arguments.bundled, setup),
        false => program::measure(&arguments.program, setup),
    }
}

/// None for a table that was begun without the work formula's features.
fn work_profiler(device: &Description, results: &Results) -> Option<WorkProfiler> {
    (!results.lacks_column(MEMORY_SHARE)).then(|| WorkProfiler::new(device))
}

fn report(prefix: &str, measurement: &Measurement) {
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
