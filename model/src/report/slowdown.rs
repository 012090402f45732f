//! What the pass takes from `devmap interference predict`.

use super::cpp_name::comparable;
use devmap_files::{Error, Result, parse_versioned, read_text};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::Path;

const PREDICTIONS_FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slowdown {
    /// The greatest of the levels' slowdowns.
    pub worst: f64,
    pub levels: Vec<Level>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub level: f64,
    pub slowdown: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upper_bound: Option<f64>,
}

#[derive(Default)]
pub struct Slowdowns(FxHashMap<String, Vec<PredictedSlowdown>>);

#[derive(Deserialize)]
struct PredictedSlowdown {
    kernel: String,
    #[serde(flatten)]
    level: Level,
}

impl Slowdowns {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &read_text(path)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            predictions: Vec<PredictedSlowdown>,
        }
        let mut all = Self::default();
        for prediction in parse_versioned::<Stored>(path, text, PREDICTIONS_FORMAT)?.predictions {
            let PredictedSlowdown { kernel, level } = &prediction;
            if level.slowdown <= 0.0 {
                let cause = format!("the slowdown of '{kernel}' must be above zero");
                return Err(Error::in_file(path, cause));
            }
            all.0.entry(comparable(kernel)).or_default().push(prediction);
        }
        Ok(all)
    }

    /// Where a level was predicted more than once, the worst slowdown and the worst bound stand.
    pub fn of(&self, names: &[String]) -> Option<Slowdown> {
        if self.0.is_empty() {
            return None;
        }
        let found = names.iter().filter_map(|name| self.0.get(&comparable(name)));
        let mut all: Vec<Level> = found.flatten().map(|prediction| prediction.level).collect();
        all.sort_by(|a, b| a.level.total_cmp(&b.level));
        let levels: Vec<Level> = all.chunk_by(|a, b| a.level == b.level).map(worst_of).collect();
        let worst = levels.iter().map(|level| level.slowdown).reduce(f64::max)?;
        Some(Slowdown { worst, levels })
    }

    /// The kernels, as the file spells them, that go by none of `names`.
    pub fn unmatched(&self, names: &[String]) -> BTreeSet<&str> {
        let known: BTreeSet<String> = names.iter().map(|name| comparable(name)).collect();
        let unknown = self.0.iter().filter(|(name, _)| !known.contains(*name));
        unknown.flat_map(|(_, all)| all).map(|prediction| prediction.kernel.as_str()).collect()
    }
}

fn worst_of(variants: &[Level]) -> Level {
    let slowdown = variants.iter().map(|variant| variant.slowdown).fold(0.0, f64::max);
    let bound = variants.iter().filter_map(|variant| variant.upper_bound).reduce(f64::max);
    // A variant without a bound may be slower than another's bound.
    Level { level: variants[0].level, slowdown, upper_bound: bound.map(|x| x.max(slowdown)) }
}
