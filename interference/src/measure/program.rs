//! Measures the user's own program.

use super::{Bench, Features, Measurement, Ncu, Results, Source, StaticFeatures};
use anyhow::{Context, Result, bail, ensure};
use devmap_files::median;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Instant;

const MARKER: &str = "devmap-time ";

/// A program is timed as a whole, unless it prints `devmap-time KERNEL NANOSECONDS [BYTES]`.
pub struct Program<'a> {
    pub command: &'a [OsString],
    /// The kernel's name in the table, where the program is timed as a whole.
    pub name: &'a str,
    pub variant: &'a str,
    /// Tells whether the program, or its kernels' source, has changed.
    pub identity: &'a Source,
    /// The bytes that a launch moves, where the program does not say.
    pub bytes: Option<f64>,
    pub peak_bandwidth: Option<f64>,
    pub ncu: Option<&'a Ncu>,
    pub source: Option<ProgramSource<'a>>,
}

/// The OpenCL source of the program's kernels.
pub struct ProgramSource<'a> {
    pub text: &'a str,
    pub flags: &'a [String],
    pub features: StaticFeatures<'a>,
}

#[derive(Default)]
struct Report {
    nanoseconds: BTreeMap<String, f64>,
    bytes: BTreeMap<String, f64>,
    is_whole_program: bool,
}

impl Program<'_> {
    /// Measures the program's kernels, unless `done` has them all.
    pub fn measure(&self, bench: &Bench, done: &Results) -> Result<Vec<Measurement>> {
        if done.has(self.name, self.variant, self.identity) {
            return Ok(Vec::new());
        }
        let first = self.run()?;
        let kernels = first
            .nanoseconds
            .keys()
            .filter(|kernel| !done.has(kernel, self.variant, self.identity));
        let kernels: Vec<&String> = kernels.collect();
        if kernels.is_empty() {
            return Ok(Vec::new());
        }
        // Profiling fails more often than timing, so it goes first.
        let features = self.profile(&kernels, first.is_whole_program)?;
        let mut timings = bench.time(|| Ok(self.run()?.nanoseconds))?;
        let measurement = |(kernel, features): (&String, Features)| {
            let timings = timings.remove(kernel);
            Ok(Measurement {
                kernel: kernel.clone(),
                variant: self.variant.to_owned(),
                source: self.identity.clone(),
                timings: timings
                    .with_context(|| format!("'{kernel}' was not timed in every run"))?,
                bytes: first.bytes.get(kernel).copied().or(self.bytes),
                peak_bandwidth: self.peak_bandwidth,
                features,
            })
        };
        kernels.into_iter().zip(features).map(measurement).collect()
    }

    /// Runs it once, to see whether it prints its own times.
    pub fn prints_times(&self) -> Result<bool> {
        Ok(!self.run()?.is_whole_program)
    }

    fn profile(&self, kernels: &[&String], is_whole_program: bool) -> Result<Vec<Features>> {
        let ncu = self.ncu.map(Ncu::for_this_chip);
        let profile = ncu.as_ref().map(|ncu| ncu.profile(self.command)).transpose()?;
        let features = |kernel: &&String| {
            let mut features = Vec::new();
            if let Some((ncu, profile)) = ncu.as_ref().zip(profile.as_ref()) {
                features = ncu.features(profile, (!is_whole_program).then_some(kernel))?;
            }
            if let Some(source) = &self.source {
                let found = (source.features)(source.text, kernel, source.flags);
                let unreported = || {
                    format!(
                        "the program printed no '{MARKER}KERNEL NANOSECONDS' line, so it is timed \
                         as a whole, and --name must be its kernel"
                    )
                };
                features.extend(if is_whole_program {
                    found.with_context(unreported)?
                } else {
                    found?
                });
            }
            Ok(features)
        };
        kernels.iter().map(features).collect()
    }

    fn run(&self) -> Result<Report> {
        let (program, arguments) = self.command.split_first().context("no program to run")?;
        let start = Instant::now();
        let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
        let elapsed = start.elapsed().as_nanos() as f64;
        let output = output.with_context(|| format!("cannot run {}", program.display()))?;
        let [results, messages] = [&output.stdout, &output.stderr].map(|x| devmap_files::decode(x));
        let (status, last_words) = (output.status, messages.trim().lines().last().unwrap_or(""));
        ensure!(status.success(), "{} failed ({status}) {last_words}", program.display());
        let mut report = read_report(results.lines().chain(messages.lines()))?;
        if report.nanoseconds.is_empty() {
            report.nanoseconds.insert(self.name.to_owned(), elapsed);
            report.is_whole_program = true;
        }
        Ok(report)
    }
}

/// A kernel that is reported several times counts with its median.
fn read_report<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Report> {
    let (mut report, mut times) = (Report::default(), BTreeMap::<String, Vec<f64>>::new());
    for line in lines.filter_map(|line| line.trim_start().strip_prefix(MARKER)) {
        let mut words = line.split_whitespace();
        let kernel = words.next().unwrap_or_default();
        let amount = |word: &str| word.parse().ok().filter(|x| (0.0..1e18).contains(x));
        let amounts: Option<Vec<f64>> = words.map(amount).collect();
        let Some([time, bytes @ ..]) = amounts.as_deref().filter(|x| x.len() <= 2) else {
            bail!("the program printed '{MARKER}{line}', not '{MARKER}KERNEL NANOSECONDS [BYTES]'");
        };
        times.entry(kernel.to_owned()).or_default().push(*time);
        report.bytes.extend(bytes.iter().map(|&bytes| (kernel.to_owned(), bytes)));
    }
    report.nanoseconds = times.into_iter().map(|(kernel, x)| (kernel, median(&x))).collect();
    Ok(report)
}
