//! Launches as a profiler wrote them, before their numbers are read.

use devmap_files::{Error, Result};
use std::path::Path;

/// A longer metric, section or unit is taken for the program's own output.
const MAX_NAME_BYTES: usize = 512;
/// The limit is for all launches together. It fits ncu's full set of metrics for about a thousand.
const MAX_READINGS: usize = 2_000_000;

/// A launch as it was written.
pub struct RawLaunch {
    pub kernel: String,
    pub from_nvprof: bool,
    pub readings: Vec<Reading>,
}

pub struct Reading {
    pub line: usize,
    pub section: String,
    pub name: String,
    pub unit: String,
    pub value: String,
}

impl RawLaunch {
    pub fn new(kernel: &str, from_nvprof: bool, tally: &mut Tally) -> Self {
        tally.count();
        // nvprof's trace puts each launch's number after the name: `k(float*) [101]`.
        let numbered = kernel.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
        let numbered = numbered.filter(|(_, id)| from_nvprof && id.parse::<u64>().is_ok());
        let kernel = numbered.map_or(kernel, |(name, _)| name).to_owned();
        Self { kernel, from_nvprof, readings: Vec::new() }
    }

    /// nvprof lists copies among the launches, as `[CUDA memcpy HtoD]`.
    pub fn is_kernel(&self) -> bool {
        !(self.from_nvprof && self.kernel.starts_with('[') && self.kernel.ends_with(']'))
    }

    pub fn add(&mut self, line: usize, [section, name, unit, value]: [&str; 4], tally: &mut Tally) {
        if tally.count()
            && !name.is_empty()
            && [section, name, unit].iter().all(|x| x.len() <= MAX_NAME_BYTES)
        {
            let [section, name, unit, value] = [section, name, unit, value].map(str::to_owned);
            self.readings.push(Reading { line, section, name, unit, value });
        }
    }
}

/// Counts readings and launches, as each takes far more memory than it does in the file.
#[derive(Default)]
pub struct Tally(usize);

impl Tally {
    /// Counts one more, and says whether it is within the limit.
    fn count(&mut self) -> bool {
        self.0 += 1;
        self.0 <= MAX_READINGS
    }

    pub fn check(&self, path: &Path, line: usize) -> Result<()> {
        let cause = || {
            format!(
                "more than the limit of {MAX_READINGS} readings and launches; profile fewer, with \
                 ncu's --launch-count or --metrics"
            )
        };
        if self.0 <= MAX_READINGS { Ok(()) } else { Err(Error::at_line(path, line, cause())) }
    }
}
