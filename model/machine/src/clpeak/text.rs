//! What clpeak prints, in its first release's form and in today's.

use super::run::{Quantity, Reading, Run};
use devmap_files::printable;

/// An error has its line.
pub(super) fn runs(text: &str) -> Result<Vec<Run>, (usize, String)> {
    let mut runs: Vec<Run> = Vec::new();
    let (mut backend, mut test, mut test_unit) =
        ("opencl".to_owned(), String::new(), String::new());
    for (line, text) in (1..).zip(text.lines()) {
        // This also turns no-break spaces into plain ones.
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        let lower = text.to_lowercase();
        let mut add = |quantity, value: &str, unit: &str| {
            let reading = Reading { line, quantity, value: value.into(), unit: unit.into() };
            runs.last_mut().into_iter().zip([reading]).for_each(|(run, it)| run.readings.push(it));
        };
        let Some((key, value)) = lower.split_once(':').map(|it| (it.0.trim(), it.1.trim())) else {
            let is_double_test = test.starts_with("double precision compute");
            let number_at = lower.match_indices(' ').map(|it| it.0).find(|&at| {
                lower[at..].trim_start_matches([' ', '=']).starts_with(|c: char| c.is_ascii_digit())
            });
            if lower.starts_with("no double precision")
                || is_double_test && lower.starts_with("[unsupported")
            {
                add(Quantity::Double, "[unsupported]", "");
            } else if number_at.and_then(|at| Quantity::of(&test, &lower[..at])).is_some() {
                return Err((
                    line,
                    format!("'{}' lacks the ':' before its figure", printable(&text)),
                ));
            } else if let Some((title, unit)) =
                lower.strip_suffix(')').and_then(|it| it.rsplit_once('('))
            {
                (test, test_unit) = (title.replace('-', " "), unit.into());
            }
            continue;
        };
        if key == "backend" {
            backend = value.into();
        } else if key.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ') == "device" {
            let name = text.split_once(':').unwrap_or_default().1.trim().to_owned();
            runs.push(Run { backend: backend.clone(), name, ..Run::default() });
            (test, test_unit) = Default::default();
        } else if let Some(quantity) = Quantity::of(&test, key) {
            // A comparison with an earlier run may follow the figure.
            let value = value.split(" (was ").next().unwrap_or_default();
            let is_unit = |word: &str| word.chars().all(char::is_alphabetic);
            match value.rsplit_once(' ').filter(|(_, unit)| is_unit(unit)) {
                Some((figure, unit)) => add(quantity, figure, unit),
                None if key == "kernel launch latency" => add(quantity, value, ""),
                None => add(quantity, value, &test_unit),
            }
        }
    }
    Ok(runs)
}
