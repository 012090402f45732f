//! Numbers as people and spreadsheets spell them.

const BINARY_UNITS: [(&str, u64); 4] =
    [("TiB", 1 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

/// A number of bytes: `4096`, `64MiB`, `1.5 GB`, `1,048,576`, `1e6`.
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

/// A whole number that is not negative.
pub fn parse_count(text: &str) -> Result<u64, String> {
    whole(text.trim(), 1)
        .ok_or_else(|| format!("'{text}' is not a whole number; write one such as 256"))
}

/// A size in the largest binary unit that it fills, to three digits.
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
    // `1.024` bytes is 1024 in German, and no whole number in English: refuse rather than guess.
    let ambiguous = text.matches('.').count() == 1 && is_grouped(text, '.');
    if ambiguous && unit == 1 {
        return None;
    }
    let plain = match GROUPERS.iter().find(|&&mark| is_grouped(text, mark)) {
        Some(',') if unit != 1 && text.matches(',').count() == 1 => return None,
        Some(&mark) if !ambiguous => text.replace(mark, ""),
        _ => text.replace(',', "."),
    };
    if let Ok(number) = plain.parse::<u64>() {
        return number.checked_mul(unit);
    }
    let value = plain.parse::<f64>().ok()? * unit as f64;
    let is_whole = unit != 1 || value.fract() == 0.0;
    (is_whole && (0.0..u64::MAX as f64).contains(&value)).then_some(value.round() as u64)
}

const GROUPERS: [char; 8] = [',', '.', ' ', '\u{A0}', '\u{202F}', '\'', '\u{2019}', '_'];

fn is_grouped(text: &str, mark: char) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once(mark).is_some_and(|(head, tail)| {
        (1..=3).contains(&head.len())
            && digits(head)
            && !head.starts_with('0')
            && tail.split(mark).all(|part| part.len() == 3 && digits(part))
    })
}

/// The decimal mark that `text` proves its file to use, if it proves one.
pub(crate) fn decimal_mark(text: &str) -> Option<char> {
    let numeric = |c: char| c.is_ascii_digit() || "+-eE".contains(c) || GROUPERS.contains(&c);
    let mark = text.chars().rev().find(|c| matches!(c, '.' | ','))?;
    let proves = text.chars().all(numeric)
        && text.matches(mark).count() == 1
        && !is_grouped(text.trim_start_matches(['-', '+']), mark);
    proves.then_some(mark)
}

/// A finite number in a file whose decimal mark is `mark`, if that is known.
pub(crate) fn parse_decimal(text: &str, mark: Option<char>) -> Result<f64, String> {
    let invalid = || format!("'{text}' is not a number");
    let repeated = [('.', ','), (',', '.')]
        .into_iter()
        .find(|(grouper, _)| text.matches(*grouper).count() > 1);
    let mark = match decimal_mark(text).or(repeated.map(|pair| pair.1)).or(mark) {
        Some(mark) => mark,
        None if text.contains(['.', ',']) => {
            return Err(format!(
                "'{text}' is ambiguous, as its mark may group thousands; \
                 write it with another number of decimals, or with no mark"
            ));
        }
        None => '.',
    };
    let signed = text.replace('\u{2212}', "-");
    let (integer, fraction) = signed.split_once(mark).unwrap_or((&signed, ""));
    let unsigned = integer.trim_start_matches(['-', '+']);
    let mut plain = match GROUPERS.iter().find(|&&c| is_grouped(unsigned, c)) {
        Some(&grouper) => integer.replace(grouper, ""),
        None => integer.to_owned(),
    };
    if !fraction.is_empty() {
        plain = format!("{plain}.{fraction}");
    }
    plain.parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(invalid)
}
