//! What the table covers of the plan, and what it does not.

use crate::folder::Folder;
use crate::ladder::FEWEST_SIZES;
use crate::plan::Task;
use devmap_files::show_size;
use std::collections::BTreeSet;

/// Longer lists of names are cut.
const MOST_NAMES: usize = 8;

/// The start of a program's name, and what its kernels are called.
const GROUPS: [(&str, &str); 3] = [
    ("micro", "micro-benchmarks"),
    ("bundled", "bundled kernels"),
    ("generated", "generated kernels"),
];

/// Gives lines for the user. `is_unfinished` says that the budget ended the run.
pub fn describe(folder: &Folder, tasks: &[Task], added: usize, is_unfinished: bool) -> Vec<String> {
    let kernels = Vec::from_iter(tasks.iter().map(|it| (&it.kernel, folder.rows_of(&it.kernel))));
    let rows = kernels.iter().flat_map(|(_, rows)| *rows);
    let largest = show_size(rows.clone().map(|row| row.transfer).max().unwrap_or(0));
    let (longest, rows) = (rows.map(|row| row.milliseconds).fold(0.0, f64::max), folder.rows);
    let mut lines = vec![format!(
        "{rows} rows ({added} new), up to {largest} of transfer and {longest:.1} ms a launch"
    )];
    for (prefix, title) in GROUPS {
        let members = kernels.iter().filter(|(kernel, _)| kernel.program().starts_with(prefix));
        // Generated kernels are named by their family.
        let names = |is_timed: bool| {
            let chosen = members.clone().filter(move |(_, rows)| rows.is_empty() != is_timed);
            chosen.map(|(it, _)| it.program().strip_prefix("generated/").unwrap_or(it.name()))
        };
        let (timed, planned) = (names(true).count(), members.clone().count());
        let missing = &BTreeSet::from_iter(names(false)) - &BTreeSet::from_iter(names(true));
        let named = Vec::from_iter(missing.iter().copied().take(MOST_NAMES)).join(", ");
        let gap = match missing.len() {
            _ if planned == 0 => continue,
            _ if timed == 0 || missing.is_empty() => String::new(),
            ..=MOST_NAMES => format!("; not covered: {named}"),
            count => format!("; not covered: {named} and {} more", count - MOST_NAMES),
        };
        lines.push(format!("timed {timed} of {planned} {title}{gap}"));
    }
    let cut_short = kernels.iter().filter(|it| (1..FEWEST_SIZES).contains(&it.1.len())).count();
    if cut_short > 0 {
        lines.push(format!("kernels without their larger sizes: {cut_short}"));
    }
    if is_unfinished {
        lines.push("the budget is spent; run the same command again to add more".into());
    }
    lines
}
