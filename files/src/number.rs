//! Sizes and counts as people and spreadsheets spell them.

use crate::DecimalMark;

const BINARY_UNITS: [(&str, u64); 4] =
    [("TiB", 1 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

/// Reads a number of bytes: `4096`, `64MiB`, `1.5 GB`, `1,048,576`, `1e6`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = match text[digits.len()..].to_ascii_lowercase().as_str() {
        "" | "b" | "byte" | "bytes" => Some(1),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        "tb" => Some(1_000_000_000_000),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "t" | "tib" => Some(1 << 40),
        _ => None,
    };
    unit.and_then(|unit| whole(digits.trim_end(), unit)).ok_or_else(|| {
        format!("'{text}' is not a size; write a whole number of bytes, such as 4096 or 64MiB")
    })
}

/// Reads a whole number that is not negative.
pub fn parse_count(text: &str) -> Result<u64, String> {
    whole(text.trim(), 1)
        .ok_or_else(|| format!("'{text}' is not a whole number; write one such as 256"))
}

/// Writes a time to three digits, in the largest unit that it fills.
pub fn show_seconds(seconds: f64) -> String {
    let units = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)];
    let (name, unit) =
        units.into_iter().find(|(_, unit)| seconds >= 0.9995 * unit).unwrap_or(("ns", 1e-9));
    match seconds / unit {
        0.0 => "0 s".into(),
        value @ 1e6.. => format!("{value:.2e} {name}"),
        value => format!(
            "{value:.*} {name}",
            [9.995, 99.95].iter().filter(|&&edge| value < edge).count()
        ),
    }
}

/// Writes a size in the largest binary unit that it fills, to three digits.
pub fn show_size(bytes: u64) -> String {
    match BINARY_UNITS.iter().find(|(_, unit)| bytes >= *unit) {
        None => format!("{bytes} B"),
        Some((name, unit)) if bytes.is_multiple_of(*unit) => format!("{} {name}", bytes / unit),
        Some((name, unit)) => {
            let value = bytes as f64 / *unit as f64;
            let decimals = 2usize.saturating_sub(value.log10() as usize);
            format!("{value:.decimals$} {name}")
        }
    }
}

fn whole(text: &str, unit: u64) -> Option<u64> {
    let plain = match [DecimalMark::Point, DecimalMark::Comma].map(|mark| mark.normalise(text)) {
        // `1,024` and `1.024 KiB` are read as English. But `1.024` bytes is a whole number only in
        // German, and `1,024 KiB` is as likely in either: refuse rather than guess.
        [Some(point), Some(comma)] if point != comma => {
            (text.contains(',') == (unit == 1)).then_some(point)?
        }
        [point, comma] => point.or(comma)?,
    };
    if let Ok(number) = plain.parse::<u64>() {
        return number.checked_mul(unit);
    }
    let value = plain.parse::<f64>().ok()? * unit as f64;
    let is_whole = unit != 1 || value.fract() == 0.0;
    (is_whole && (0.0..u64::MAX as f64).contains(&value)).then_some(value.round() as u64)
}
