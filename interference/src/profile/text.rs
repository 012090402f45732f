//! The plain text that ncu prints: a line for the kernel, then tables under rules of dashes.

use super::raw::{RawLaunch, Tally};
use devmap_files::{Error, Result};
use std::path::Path;

pub fn parse(path: &Path, text: &str, tally: &mut Tally) -> Result<Vec<RawLaunch>> {
    let mut launches: Vec<RawLaunch> = Vec::new();
    let mut section = "";
    // The table being read: where each column ends, and whether it has had a row.
    let mut table: Option<(Vec<usize>, bool)> = None;
    for (index, whole_line) in text.split_inclusive('\n').enumerate() {
        let line = whole_line.trim_end();
        let trimmed = line.trim_start();
        if let Some(kernel) = kernel_name(trimmed) {
            launches.push(RawLaunch::new(kernel, false, tally));
            (section, table) = ("", None);
        } else if let Some(name) = trimmed.strip_prefix("Section:") {
            (section, table) = (name.trim(), None);
        } else if let Some(ends) = column_ends(line) {
            let closes = table.is_some_and(|(_, has_rows)| has_rows);
            table = (!closes && matches!(ends.len(), 3 | 5)).then_some((ends, false));
        } else if trimmed.is_empty() {
            table = None;
        } else if let (Some((ends, has_rows)), Some(launch)) = (&mut table, launches.last_mut())
            && !trimmed.starts_with("Metric Name")
            && !trimmed.starts_with("==")
        {
            *has_rows = true;
            if !whole_line.ends_with('\n') && is_cut_short(whole_line, ends) {
                return Err(Error::at_line(path, index + 1, "the file is cut short"));
            }
            if let Some([name, unit, value]) = by_position(line, ends).or_else(|| by_gaps(line)) {
                launch.add(index + 1, [section, name, unit, value], tally);
            }
        }
        tally.check(path, index + 1)?;
    }
    Ok(launches)
}

/// Reads the name from `k(int) (8, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 8.6`, or the
/// older `k(int), 2021-Mar-04 10:00:00, Context 1, Stream 7` and `k(int), Block Size 32, ...,
/// Device 0`.
fn kernel_name(line: &str) -> Option<&str> {
    let numbered = |word: &str| {
        let (head, rest) = line.rsplit_once(word)?;
        rest.starts_with(|c: char| c.is_ascii_digit()).then_some(head)
    };
    let head = numbered(", Context ").or_else(|| numbered(", Device "))?;
    if let Some((name_and_grid, _block)) = head.rsplit_once(")x(") {
        return Some(name_and_grid.rsplit_once(" (")?.0);
    }
    let dated = || head.rsplit_once(", ").filter(|(_, date)| date.contains(':'));
    Some(head.split_once(", Block Size ").or_else(dated)?.0)
}

fn column_ends(line: &str) -> Option<Vec<usize>> {
    let is_rule = line.ends_with('-') && line.bytes().all(|byte| matches!(byte, b'-' | b' '));
    let ends = || line.match_indices("- ").map(|(at, _)| at + 1).chain([line.len()]).collect();
    is_rule.then(ends)
}

/// A value ends where its column does. A summary's need not, but all three have as many decimals.
fn is_cut_short(line: &str, ends: &[usize]) -> bool {
    let length = line.chars().count();
    let mut decimals =
        line.split_whitespace().rev().map(|x| x.rfind(['.', ',']).map(|at| x.len() - at));
    let is_whole_summary =
        ends.len() == 5 && length > ends[3] + 1 && decimals.next() == decimals.next();
    length < ends[ends.len() - 1] && !is_whole_summary
}

/// Cuts out the name, the unit, and the last column, which is the value or a summary's average.
fn by_position<'a>(line: &'a str, ends: &[usize]) -> Option<[&'a str; 3]> {
    let cut = |column: usize| {
        line.char_indices().nth(ends[column]).filter(|&(_, c)| c == ' ').map(|(at, _)| at)
    };
    let (name_end, unit_end, value_start) = (cut(0)?, cut(1)?, cut(ends.len() - 2)?);
    Some([&line[..name_end], &line[name_end..unit_end], &line[value_start..]].map(str::trim))
}

/// Splits at wide gaps, for a row that an editor or a long value has pushed out of line.
fn by_gaps(line: &str) -> Option<[&str; 3]> {
    let parts = line.split("  ").flat_map(|part| part.split('\t')).map(str::trim);
    match parts.filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] {
        [name, value] | [name, _, _, value] => Some([name, "", value]),
        [name, unit, value] | [name, unit, _, _, value] => Some([name, unit, value]),
        _ => None,
    }
}
