//! The messages that `devmap calibrate` and `devmap-time` share.

use crate::Flags;
use crate::session::{Progress, time_kernels};
use anyhow::{Result, ensure};
use devmap_measure::device::Target;
use devmap_measure::timing::Stopwatch;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

/// If no bar can be drawn, a line is logged this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

impl Flags {
    /// Times the kernels, and tells of its progress and coverage under the name `program`.
    pub fn run(&self, program: &str) -> Result<()> {
        // The budget includes opening the devices.
        let start = Instant::now();
        let stopwatches = self.open(program)?;
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} s, {wide_msg}")?;
        let bar = ProgressBar::new(self.budget.into()).with_style(style);
        let (bar, mut next_line) = (bar.with_finish(ProgressFinish::AndClear), LOG_INTERVAL);
        let coverage = time_kernels(self, start, stopwatches, &mut |progress| match progress {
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
        coverage.iter().for_each(|line| log(program, line));
        Ok(())
    }

    fn open(&self, program: &str) -> Result<[Stopwatch; 2]> {
        let cpu = devmap_measure::opencl::select(&self.cpu)?;
        let gpu = match Target::select(&self.gpu)? {
            Target::Cuda(ordinal) => Stopwatch::cuda(ordinal)?,
            Target::OpenCl(gpu) => {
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
            let device = &stopwatch.description;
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
