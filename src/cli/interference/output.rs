//! Messages and tables that the subcommands share.

use anyhow::Result;
use devmap_interference::measure::{ChipProfiler, Ncu};
use std::fmt::Display;
use std::io::Write;

/// Writes a line to standard error. A closed pipe there is no reason to give up a measurement.
pub fn note(message: impl Display) {
    writeln!(std::io::stderr(), "{}", devmap_files::printable(&message.to_string())).ok();
}

pub fn warn(message: impl Display) {
    note(format_args!("devmap: warning: {message}"));
}

/// Sets ncu up for this chip, and tells the user which features the chip lacks.
pub fn chip_profiler(ncu: &Ncu) -> ChipProfiler {
    let profiler = ncu.for_this_chip();
    if !profiler.absent.is_empty() {
        note(format_args!("this GPU lacks the features {}", profiler.absent.join(", ")));
    }
    profiler
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    Ok(crate::output::print_json(value)?)
}

/// Prints aligned columns: the first `text_columns` to the left, the others to the right.
pub fn print_table(rows: &[Vec<String>], text_columns: usize) -> Result<()> {
    Ok(crate::output::print(devmap_files::align_columns("", rows, text_columns))?)
}

pub fn header(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}
