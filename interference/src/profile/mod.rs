//! Reads the output of Nsight Compute and nvprof as people save it.

mod delimited;
mod features;
mod launch;
mod number;
mod raw;
mod text;
mod units;

pub use features::{Derived, FeatureSet, SYSTEM_READ_RATE, derive, ncu_arguments};
pub use launch::ProfiledLaunch;

use devmap_files::{Decimal, DecimalMark, Error, Result, read_text};
use raw::{RawLaunch, Reading, Tally};
use std::path::Path;

#[derive(Debug, Clone, PartialEq)]
pub struct Profile {
    pub launches: Vec<ProfiledLaunch>,
    /// The errors that the profiler itself printed.
    pub errors: Vec<String>,
}

impl Profile {
    pub fn read(path: &Path, mark: Option<DecimalMark>) -> Result<Self> {
        Self::parse(path, &read_text(path)?, mark)
    }

    /// Without `mark`, the file's own numbers must settle what `129.977` means.
    pub fn parse(path: &Path, text: &str, mark: Option<DecimalMark>) -> Result<Self> {
        let mut tally = Tally::default();
        let mut raw = delimited::parse(path, text, &mut tally)?;
        raw.extend(text::parse(path, text, &mut tally)?);
        raw.retain(|launch| launch.is_kernel() && !launch.readings.is_empty());
        let errors = complaints(text, &["==ERROR==", "== Error:"]);
        if raw.is_empty() {
            return Err(Error::in_file(path, why_empty(text, errors)));
        }
        let localised = raw.iter().filter(|launch| !launch.from_nvprof);
        let values = localised.flat_map(|launch| &launch.readings).map(|x| x.value.as_str());
        let mark = mark.or_else(|| number::proven_mark(values));
        let launches = raw.into_iter().map(|launch| convert(path, launch, mark));
        Ok(Self { launches: launches.collect::<Result<_>>()?, errors })
    }
}

fn convert(path: &Path, raw: RawLaunch, mark: Option<DecimalMark>) -> Result<ProfiledLaunch> {
    let mut launch = ProfiledLaunch { kernel: raw.kernel, ..ProfiledLaunch::default() };
    // nvprof ignores the locale.
    let mark = if raw.from_nvprof { mark.or(Some(DecimalMark::Point)) } else { mark };
    for Reading { line, section, mut name, unit, value: written } in raw.readings {
        let fail = |cause: String| Error::at_line(path, line, format!("{name}: {cause}"));
        let (number, suffix) = match number::read(&written, mark) {
            (Decimal::Number(number), suffix) => (number, suffix),
            (Decimal::NotANumber, _) => {
                launch.not_numbers.entry(name).or_insert(written);
                continue;
            }
            (Decimal::Ambiguous { point, comma }, _) => {
                return Err(fail(format!(
                    "'{written}' is ambiguous, and no other number in the file settles it; \
                     pass --decimal-mark point to read {point}, or comma to read {comma}"
                )));
            }
        };
        let unit = if suffix.is_empty() { &unit } else { suffix };
        let (value, unit) = units::to_base(number, unit, raw.from_nvprof);
        if !value.is_finite() {
            return Err(fail(format!("'{written}' is too large")));
        }
        // Two sections have a "Memory Throughput": one in percent, one in bytes per second.
        let differs = |name: &str| launch.metrics.get(name).is_some_and(|&known| known != value);
        let qualified = format!("{section}/{name}");
        if differs(&name) {
            if section.is_empty() || differs(&qualified) {
                return Err(fail("one launch has several values for this metric".into()));
            }
            name = qualified;
        }
        launch.units.insert(name.clone(), unit);
        launch.metrics.insert(name, value);
    }
    Ok(launch)
}

fn complaints(text: &str, markers: &[&str]) -> Vec<String> {
    let lines = text.lines().filter_map(|line| markers.iter().find_map(|x| line.split_once(x)));
    lines.take(5).map(|(_, message)| message.trim().chars().take(400).collect()).collect()
}

fn why_empty(text: &str, mut messages: Vec<String>) -> String {
    messages.extend(complaints(text, &["==WARNING==", "== Warning:", "== No kernels"]));
    if text.starts_with("NVR\0") {
        "a binary report; export it with: ncu --import FILE --csv --page raw".into()
    } else if messages.is_empty() {
        "no table of metrics; expected the CSV or text that ncu prints, or nvprof's CSV".into()
    } else {
        format!("no table of metrics; the profiler said: {}", messages.join(" "))
    }
}
