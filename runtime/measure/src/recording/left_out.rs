//! Launches that get no row, and why.

use super::Side;
use crate::Range;
use devmap_files::show_size;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Binary,
    /// It holds clang's first error.
    DoesNotCompile(String),
    /// Clang's IR has no such kernel, as when it depends on a vendor's macro.
    NotInSource,
    Untimed(Side),
    OnlyOn(Side),
}

/// The launches of one kernel that have no row, for one reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftOut {
    pub kernel: String,
    pub reason: Reason,
    /// The different sizes that it was launched at, in words.
    pub sizes: Vec<String>,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binary => write!(f, "its program was built from a binary, so it has no source"),
            Self::DoesNotCompile(error) => write!(f, "clang cannot compile its source: {error}"),
            Self::NotInSource => write!(f, "clang finds no such kernel in its source"),
            Self::Untimed(side) => write!(
                f,
                "it has no time on the {side}: it failed, or the program did not wait for it, \
                 or replayed it from a command buffer"
            ),
            Self::OnlyOn(side) => write!(f, "launched on the {side} only"),
        }
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kernel, self.reason)?;
        match (&self.reason, &self.sizes[..]) {
            (Reason::OnlyOn(_), [only]) => write!(f, ", with {only}"),
            (Reason::OnlyOn(_), [first, others @ ..]) => {
                write!(f, ", with {first} (and at {} more)", others.len())
            }
            _ => Ok(()),
        }
    }
}

#[derive(Default)]
pub struct Omissions(BTreeMap<(String, Reason), BTreeSet<String>>);

impl Omissions {
    pub fn add(&mut self, kernel: &str, transfer: u64, range: Range, reason: Reason) {
        let (items, group) = (range.work_items(), range.work_group_size());
        let size = format!("{items} work-items, wgsize {group}, transfer {}", show_size(transfer));
        self.0.entry((kernel.to_owned(), reason)).or_default().insert(size);
    }

    pub fn into_list(self) -> Vec<LeftOut> {
        let entry =
            |((kernel, reason), sizes)| LeftOut { kernel, reason, sizes: Vec::from_iter(sizes) };
        self.0.into_iter().map(entry).collect()
    }
}
