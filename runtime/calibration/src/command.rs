//! The flags and messages that `devmap calibrate` and `devmap-time` share.

use crate::{Coverage, Progress, Settings, time_kernels};
use anyhow::{Context, Result, ensure};
use devmap_measure::timing::Stopwatch;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Where no bar can be drawn, a line is logged this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Flags {
    /// The CPU: an index from `devmap devices`, or part of an OpenCL device's name
    #[arg(long, value_name = "DEVICE")]
    cpu: String,
    /// The GPU, likewise; or cuda:N for a CUDA device
    #[arg(long, value_name = "DEVICE")]
    gpu: String,
    /// The folder for dataset.csv with the times. A second run adds what is missing
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Seconds for timing. The smallest size of ten kernels always runs
    #[arg(long, value_name = "SECONDS", default_value_t = 180)]
    budget: u32,
    /// Timed launches of each size, and more of short ones; the table gets their median
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Chooses the generated kernels
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Time only these programs or kernels, such as micro,generated/stencil,saxpy
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    only: Vec<String>,
}

impl Flags {
    /// Times the kernels, and tells of its progress and coverage under the name `program`.
    pub fn run(&self, program: &str) -> Result<Coverage> {
        let settings = Settings {
            output: self.output.clone(),
            start: Instant::now(),
            budget: Duration::from_secs(self.budget.into()),
            repeat: self.repeat as usize,
            seed: self.seed,
            only: self.only.clone(),
        };
        let stopwatches = self.open(program)?;
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} s, {wide_msg}")?;
        let bar = ProgressBar::new(self.budget.into()).with_style(style);
        let (bar, mut next_line) = (bar.with_finish(ProgressFinish::AndClear), LOG_INTERVAL);
        let coverage = time_kernels(&settings, stopwatches, &mut |progress| match progress {
            Progress::Warning(text) => bar.suspend(|| log(program, format!("warning: {text}"))),
            Progress::Timing { kernel, rows, elapsed } => {
                let state = format!("{rows} rows, timing {kernel}");
                if bar.is_hidden() && elapsed >= next_line {
                    log(program, format!("{}/{} s, {state}", elapsed.as_secs(), self.budget));
                    next_line = elapsed + LOG_INTERVAL;
                }
                bar.set_position(elapsed.as_secs());
                bar.set_message(state);
            }
        })?;
        drop(bar);
        coverage.to_string().lines().for_each(|line| log(program, line));
        Ok(coverage)
    }

    fn open(&self, program: &str) -> Result<[Stopwatch; 2]> {
        let cpu = devmap_measure::opencl::select(&self.cpu)?;
        let gpu = match self.gpu.trim().to_lowercase().as_str() {
            "cuda" => Stopwatch::cuda(0)?,
            name if name.starts_with("cuda:") => {
                let ordinal = name["cuda:".len()..].parse().ok();
                let ordinal = ordinal.with_context(|| format!("--gpu {name}: write it as cuda:0"));
                Stopwatch::cuda(ordinal?)?
            }
            _ => {
                let gpu = devmap_measure::opencl::select(&self.gpu)?;
                let name = &gpu.name;
                ensure!(
                    cpu.index != gpu.index,
                    "--cpu and --gpu are both '{name}'; choose two devices"
                );
                Stopwatch::opencl(&gpu)?
            }
        };
        let stopwatches = [Stopwatch::opencl(&cpu)?, gpu];
        for (flag, stopwatch) in ["cpu", "gpu"].into_iter().zip(&stopwatches) {
            let device = stopwatch.description();
            if !device.kind.eq_ignore_ascii_case(flag) {
                log(
                    program,
                    format!("note: --{flag} '{}' is of type {}", device.name, device.kind),
                );
            }
        }
        Ok(stopwatches)
    }
}

/// A closed standard error must not end the work.
pub fn log(program: &str, message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{program}: {message}");
}
