//! What each source line does.

use crate::gpu::{GpuCode, Mix};
use crate::program::{Effort, Program, Sampler, Slot};
use crate::{Count, Counts, Formula, Launch, Number};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Its steps are apart from the formula's, so that a prediction does not pay for them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// A source line names its file by an index into these.
    pub files: Vec<String>,
    pub lines: Vec<LineWork>,
    pub instructions: Vec<LineInstructions>,
    /// The line of each site of the GPU code.
    pub sites: Vec<Option<SourceLine>>,
    pub steps: Program,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: u32,
    pub line: u32,
}

/// A line has an entry for each condition under which some of it runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineWork {
    /// This is known under -g.
    pub source: Option<SourceLine>,
    /// It runs this often over the whole launch.
    pub times: Slot,
    /// Each run adds this much to the counts of these names.
    pub amounts: BTreeMap<String, u64>,
}

/// Each run of a passage of the GPU code has these instructions from one line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LineInstructions {
    pub source: Option<SourceLine>,
    pub passage: u32,
    pub mix: Mix,
}

impl Profile {
    /// True if it names only what it has, and what `code` has.
    pub(crate) fn is_whole(&self, code: &GpuCode) -> bool {
        let sources = self.lines.iter().map(|it| it.source);
        let sources = sources.chain(self.instructions.iter().map(|it| it.source));
        sources.chain(self.sites.clone()).flatten().all(|it| (it.file as usize) < self.files.len())
            && self.lines.iter().all(|line| line.times.index() < self.steps.steps().len())
            && self.instructions.iter().all(|it| (it.passage as usize) < code.passages.len())
    }
}

impl Formula {
    /// Gives the counts of each source line at a launch. There are none without a profile.
    pub fn line_counts(&self, launch: &Launch) -> BTreeMap<Option<SourceLine>, Counts<f64>> {
        let mut lines = BTreeMap::<_, Counts<f64>>::new();
        let (Some(profile), Ok((values, _))) = (&self.profile, self.values(launch)) else {
            return lines;
        };
        let times =
            profile.steps.run(&mut Sampler::new(Effort::Quick, |parameter| values.of(parameter)));
        for line in &profile.lines {
            let counts = lines.entry(line.source).or_default();
            for &count in Count::ALL {
                let amount = line.amounts.get(count.name()).map_or(0.0, |&it| it as f64);
                counts[count] += amount * times[line.times.index()].to_count();
            }
        }
        lines
    }
}
