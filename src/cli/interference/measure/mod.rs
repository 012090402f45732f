mod analyse;
mod own;
mod program;
mod setup;

pub use own::{LaunchArguments, launch};

use super::flags::{LoadFlags, feature_set};
use anyhow::Result;
use clap::{ArgGroup, Args, value_parser};
use devmap_files::parse_size;
use devmap_interference::measure::{Ncu, Plan};
use devmap_interference::profile::FeatureSet;
use own::BundledFlags;
use program::ProgramFlags;
use setup::Setup;
use std::path::PathBuf;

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

pub fn run(arguments: Arguments) -> Result<()> {
    let setup = Setup {
        output: &arguments.output,
        plan: arguments.timing.plan()?,
        device: arguments.device.as_deref(),
        ncu: Ncu { path: arguments.ncu.clone(), features: arguments.features },
        peak_bandwidth: arguments.peak_bandwidth.filter(|&peak| peak > 0).map(|peak| peak as f64),
    };
    match arguments.program.command.is_empty() {
        true => own::measure(&arguments.bundled, setup),
        false => program::measure(&arguments.program, setup),
    }
}
