//! Describes this computer, for `machine=host`.
//!
//! The system's files are read anew each time, and the drivers' answer is cached.

mod cpu;
mod drivers;
mod gpu;
mod pci;
#[cfg(test)]
mod tests;

use crate::{Kind, Sheet};
use std::path::{Path, PathBuf};

/// The name of this computer, as a machine or as one of a pair.
pub const HOST: &str = "host";

/// A device's figures, and a sentence for each thing in them that is a guess.
pub(crate) struct Found {
    pub sheet: Sheet,
    pub notes: Vec<String>,
}

pub(crate) fn device(kind: Kind) -> Result<Found, String> {
    let system = System("/".into());
    match kind {
        Kind::Cpu => cpu::describe(&system),
        Kind::Gpu => gpu::describe(&system, drivers::ask(&system)),
    }
}

/// The folder that holds `proc` and `sys`.
struct System(PathBuf);

impl System {
    fn path(&self, path: &str) -> PathBuf {
        self.0.join(path)
    }

    /// The value of `key: value` in one of the kernel's files.
    fn field(&self, path: &str, key: &str) -> Option<String> {
        field(&text(&self.path(path))?, key).map(str::to_owned)
    }
}

/// A small file's text, without the space around it.
fn text(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).trim().to_owned())
}

fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

/// The number that a text starts with, if it is above zero.
fn leading_number(text: &str) -> Option<f64> {
    let digits = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    digits.parse().ok().filter(|&number| number > 0.0)
}

fn number(path: &Path) -> Option<f64> {
    leading_number(&text(path)?)
}

/// A folder's entries in order, or none where it can't be read.
fn listing(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.sort();
    paths
}
