//! Results go to standard output; messages and progress to standard error.

use devmap_files::{align_columns, printable, show_size, to_json};
use devmap_model::{Band, Rule};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::{self, Write};

pub fn print(text: impl Display) -> io::Result<()> {
    write!(io::stdout().lock(), "{text}")
}

pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    print(to_json(value))
}

/// Prints one line, with control characters spelled out. Only a compiler's log, after a colon and a line
/// break, keeps its lines. A closed standard error must not end the work.
pub fn log(message: impl Display) {
    let message = message.to_string();
    let text = match message.split_once(":\n") {
        Some((head, log)) => {
            log.lines().fold(printable(head) + ":", |all, line| all + "\n  " + &printable(line))
        }
        None => printable(&message),
    };
    let _ = writeln!(io::stderr(), "devmap: {text}");
}

pub fn warn_all(warnings: &[String]) {
    // Several inputs can raise the same warning.
    let mut seen = std::collections::HashSet::new();
    warnings
        .iter()
        .filter(|warning| seen.insert(*warning))
        .for_each(|warning| log(format!("warning: {warning}")));
}

/// The bar is drawn only on a terminal.
pub fn progress_bar(steps: usize, what: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:18} {bar:40} {pos}/{len}, {eta} left");
    ProgressBar::new(steps as u64)
        .with_style(style.expect("the template is valid"))
        .with_message(what.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// Every column is aligned to the left.
pub fn columns(indent: &str, rows: &[impl AsRef<[String]>]) -> String {
    align_columns(indent, rows, usize::MAX)
}

/// A line for each band of work-group sizes.
pub fn rule(indent: &str, rule: &Rule) -> String {
    let line = |(index, band): (usize, &Band)| {
        let sizes = match (
            band.wgsize_from,
            rule.bands().get(index + 1).map(|next| next.wgsize_from - 1),
        ) {
            (0, None) => "any wgsize".to_owned(),
            (from, None) => format!("wgsize {from} and up"),
            (0, Some(0)) => "wgsize 0 (unknown)".to_owned(),
            (from, Some(to)) if from == to => format!("wgsize {from}"),
            (0, Some(to)) => format!("wgsize up to {to}"),
            (from, Some(to)) => format!("wgsize {from} to {to}"),
        };
        [sizes, switches(band)]
    };
    columns(indent, &rule.bands().iter().enumerate().map(line).collect::<Vec<_>>())
}

/// Gives text such as `CPU, then GPU from 4 MiB`
fn switches(band: &Band) -> String {
    let switch =
        |&from: &u64| format!(", then {} from {}", band.device_at(from).name(), show_size(from));
    let all: String = band.switches.iter().map(switch).collect();
    format!("{}{}", band.device.name(), if all.is_empty() { " at any transfer" } else { &all })
}
