//! The profilers' numbers, whose separators follow the locale.

use devmap_files::{Decimal, DecimalMark};

const SUFFIXES: [&str; 10] = ["%", "B/s", "KB/s", "MB/s", "GB/s", "TB/s", "ns", "us", "ms", "s"];

/// Also gives the unit that nvprof writes straight after the number, if any.
pub fn read(text: &str, mark: Option<DecimalMark>) -> (Decimal, &str) {
    let (digits, suffix) = split(text);
    (Decimal::parse(digits, mark), suffix)
}

/// Finds the mark that some of `values` need, unless others need the other one.
pub fn proven_mark<'a>(values: impl Iterator<Item = &'a str>) -> Option<DecimalMark> {
    let mut proofs = values.filter_map(|text| DecimalMark::proven_by(split(text).0));
    let first = proofs.next()?;
    proofs.all(|mark| mark == first).then_some(first)
}

/// Finds the number and unit in `4.5GB/s`, in nvprof's `Low (1)`, or in ncu's `12 (5; 7)`, which
/// lists the instances after their total.
fn split(text: &str) -> (&str, &str) {
    let text = match text.split_once(" (") {
        Some(("Idle" | "Low" | "Mid" | "High" | "Max", level)) => level.trim_end_matches(')'),
        Some((total, _)) => total,
        None => text,
    };
    let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    match text[digits.len()..].trim() {
        suffix if SUFFIXES.contains(&suffix) => (digits, suffix),
        _ => (text, ""),
    }
}
