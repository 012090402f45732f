//! Scaled units to base units.

const COUNTS: [&str; 9] =
    ["byte", "hz", "cycle", "inst", "sector", "request", "warp", "thread", "block"];

/// Times become nanoseconds, and rates become per second. An unknown unit stays as it is.
pub fn to_base(value: f64, unit: &str, from_nvprof: bool) -> (f64, String) {
    let (top, bottom) = unit.split_once('/').map_or((unit, None), |(a, b)| (a, Some(b)));
    let (mut value, mut exponent, mut base) = (value, 0, top.to_owned());
    if let Some(power) = seconds(top) {
        (exponent, base) = (power + 9, "nsecond".into());
    } else if let Some((steps, name)) = count(top) {
        // nvprof alone counts in 1024s: it prints a million bytes as 976.5625KB.
        match from_nvprof {
            true => value *= 1024f64.powi(steps),
            false => exponent = 3 * steps,
        }
        base = name.into();
    }
    if let Some(bottom) = bottom {
        let per_time = seconds(bottom).map(|power| (power, "second"));
        let per_count = || count(bottom).map(|(steps, name)| (3 * steps, name));
        let (power, name) = per_time.or_else(per_count).unwrap_or((0, bottom));
        exponent -= power;
        base = format!("{base}/{name}");
    }
    // Moving the decimal point is exact, where 3.23 * 1e6 is not.
    (format!("{value}e{exponent}").parse().unwrap_or(f64::INFINITY), base)
}

/// Gives the power of ten that converts `unit` to seconds.
fn seconds(unit: &str) -> Option<i32> {
    match unit.strip_suffix("second").or_else(|| unit.strip_suffix('s'))? {
        "" => Some(0),
        "m" => Some(-3),
        "u" | "µ" | "μ" => Some(-6),
        "n" => Some(-9),
        _ => None,
    }
}

/// Gives the prefix's place among K, M, G, T and P, and what it counts.
fn count(unit: &str) -> Option<(i32, &'static str)> {
    let named = |name: &str| match name {
        "B" | "bytes" => Some("byte"),
        _ => COUNTS.into_iter().find(|count| count.eq_ignore_ascii_case(name)),
    };
    let prefixes = [("", 0), ("k", 1), ("K", 1), ("M", 2), ("G", 3), ("T", 4), ("P", 5)];
    prefixes
        .into_iter()
        .find_map(|(prefix, steps)| Some((steps, named(unit.strip_prefix(prefix)?)?)))
}
