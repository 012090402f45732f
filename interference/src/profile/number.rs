//! The profilers' numbers, whose separators follow the locale.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq)]
pub enum Value<'a> {
    /// With the unit that nvprof writes straight after it, if any.
    Number(f64, &'a str),
    /// What it means with a decimal point, and with a decimal comma.
    Ambiguous(f64, f64),
    Text,
}

const SUFFIXES: [&str; 10] = ["%", "B/s", "KB/s", "MB/s", "GB/s", "TB/s", "ns", "us", "ms", "s"];

pub fn read(text: &str, mark: Option<DecimalMark>) -> Value<'_> {
    let (digits, suffix) = split(text);
    match (with_mark(digits, '.'), with_mark(digits, ','), mark) {
        (Some(point), Some(comma), None) if point != comma => Value::Ambiguous(point, comma),
        (_, Some(value), Some(DecimalMark::Comma)) | (Some(value), ..) | (_, Some(value), _) => {
            Value::Number(value, suffix)
        }
        (None, None, _) => Value::Text,
    }
}

/// The mark that some of `values` need, unless others need the other one.
pub fn proven_mark<'a>(values: impl Iterator<Item = &'a str>) -> Option<DecimalMark> {
    let mut proofs = values.map(|text| split(text).0).filter_map(|digits| {
        match (with_mark(digits, '.'), with_mark(digits, ',')) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        }
    });
    let first = proofs.next()?;
    proofs.all(|mark| mark == first).then_some(first)
}

/// The number and unit in `4.5GB/s`, in nvprof's `Low (1)`, or in ncu's `12 (5; 7)`, which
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

fn with_mark(text: &str, mark: char) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['-', '\u{2212}', '+']).unwrap_or(mantissa);
    let sign = if mantissa.starts_with(['-', '\u{2212}']) { "-" } else { "" };
    let (whole, fraction) = unsigned.split_once(mark).unwrap_or((unsigned, "0"));
    let groups: Vec<&str> = match whole.chars().find(|c| !c.is_ascii_digit()) {
        None => vec![whole],
        // A number with an exponent is never grouped.
        Some(grouper @ ('.' | ',' | ' ' | '\u{A0}' | '\u{202F}' | '\'' | '\u{2019}'))
            if mantissa == text =>
        {
            whole.split(grouper).collect()
        }
        Some(_) => return None,
    };
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|c| c.is_ascii_digit());
    let well_grouped = match groups[..] {
        // Indian locales put two digits in the middle groups.
        [first, ref middle @ .., last] => {
            let middle_fits = middle.iter().all(|group| matches!(group.len(), 2 | 3));
            first.len() <= 3 && !first.starts_with('0') && middle_fits && last.len() == 3
        }
        _ => true,
    };
    let valid = well_grouped && is_digits(fraction) && groups.iter().all(|x| is_digits(x));
    valid.then(|| format!("{sign}{}.{fraction}e{exponent}", groups.concat()).parse().ok())?
}
