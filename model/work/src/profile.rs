//! What each source line does, and how each address moves.

use crate::program::{Program, Slot};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Its steps are apart from the formula's, so that a prediction does not pay for them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// A source line names its file by an index into these.
    pub files: Vec<String>,
    pub lines: Vec<LineWork>,
    pub accesses: Vec<AccessSite>,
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccessSite {
    pub source: Option<SourceLine>,
    /// An index into the formula's buffers; `None` for other memory.
    pub buffer: Option<u32>,
    pub is_local: bool,
    pub direction: Direction,
    /// This is `None` where the length varies.
    pub bytes: Option<u64>,
    pub times: Slot,
    /// The constant part of the offset, which tells neighbouring fields.
    pub displacement: i64,
    /// The bytes by which the address moves with each local id, with each group id, and with each
    /// loop's counter from the outermost. A stride is `None` where data or an id changes it.
    pub item_strides: [Option<Slot>; 3],
    pub group_strides: [Option<Slot>; 3],
    pub loop_strides: Vec<Option<Slot>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Load,
    Store,
    Atomic,
}

impl Profile {
    /// True if it has every step that it names.
    pub(crate) fn is_whole(&self) -> bool {
        let of_accesses = self.accesses.iter().flat_map(|it| {
            let strides = it.item_strides.iter().chain(&it.group_strides).chain(&it.loop_strides);
            strides.flatten().copied().chain([it.times])
        });
        let mut slots = self.lines.iter().map(|line| line.times).chain(of_accesses);
        slots.all(|slot| slot.index() < self.steps.steps().len())
    }
}
