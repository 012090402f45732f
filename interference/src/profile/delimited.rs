//! CSV profiles: long (a row per metric) and wide (a column per metric).
//!
//! The program's own output may stand before, between and after the rows, and its quotes need
//! not balance. So each line is read by itself.

use super::RawLaunch;
use devmap_files::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

/// The columns that say which launch a row belongs to.
const IDENTITY: [&str; 17] = [
    "id",
    "process id",
    "process name",
    "host name",
    "kernel name",
    "kernel",
    "name",
    "kernel time",
    "type",
    "context",
    "stream",
    "block size",
    "grid size",
    "device",
    "cc",
    "invocations",
    "correlation_id",
];

/// A program's own output is unlikely to match a header of this many cells.
const UNMISTAKABLE_CELLS: usize = 8;

pub fn parse(path: &Path, text: &str) -> Result<Vec<RawLaunch>> {
    let mut launches = Vec::new();
    let mut table: Option<Table> = None;
    for (index, line) in text.lines().enumerate() {
        if let Some(next) = Table::from_header(line) {
            table = Some(next);
        } else if let Some(table) = &mut table {
            let row = table.add_row(index + 1, line, &mut launches);
            row.map_err(|cause| Error::at_line(path, index + 1, cause))?;
        }
    }
    Ok(launches)
}

struct Table {
    delimiter: char,
    header: Vec<String>,
    kernel: usize,
    /// A column that holds a whole number in every true row.
    counter: Option<usize>,
    /// Ascending.
    identity: Vec<usize>,
    from_nvprof: bool,
    layout: Layout,
}

enum Layout {
    Long { columns: [Option<usize>; 4], launch_at: HashMap<Vec<String>, usize> },
    Wide { units: Option<Vec<String>>, has_rows: bool },
}

impl Table {
    fn from_header(line: &str) -> Option<Self> {
        let folded = line.to_ascii_lowercase();
        if !folded.contains("kernel") && !folded.contains("name") {
            return None;
        }
        [',', ';', '\t', '|']
            .into_iter()
            .find_map(|delimiter| Self::with_delimiter(line, delimiter))
    }

    fn with_delimiter(line: &str, delimiter: char) -> Option<Self> {
        let header = split(line, delimiter).0;
        let folded: Vec<String> = header.iter().map(|name| name.to_ascii_lowercase()).collect();
        let find = |names: &[&str]| {
            names.iter().find_map(|name| folded.iter().position(|cell| cell == name))
        };
        let kernel = find(&["kernel name", "kernel", "name"])?;
        let from_nvprof = folded[kernel] != "kernel name";
        let name = find(&["metric name", "event name"]);
        let value = find(&["metric value", "average", "avg"]);
        let layout = if name.is_some() && value.is_some() {
            let columns = [find(&["section name"]), name, find(&["metric unit"]), value];
            Layout::Long { columns, launch_at: HashMap::new() }
        } else if find(&["stream", "time(%)"]).is_some()
            || (!from_nvprof && folded.iter().any(|cell| cell.contains("__")))
        {
            Layout::Wide { units: None, has_rows: false }
        } else {
            return None;
        };
        let counter = find(&["id", "invocations", "calls"]);
        let identity = (0..header.len()).filter(|&at| IDENTITY.contains(&&*folded[at])).collect();
        Some(Self { delimiter, header, kernel, counter, identity, from_nvprof, layout })
    }

    fn add_row(
        &mut self,
        number: usize,
        line: &str,
        launches: &mut Vec<RawLaunch>,
    ) -> std::result::Result<(), String> {
        let (cells, open_quote) = split(line, self.delimiter);
        let cell = |at: usize| cells.get(at).map_or("", String::as_str);
        if cell(self.kernel).is_empty() {
            let has_units = cells.len() > self.kernel && cells.iter().any(|x| !x.is_empty());
            if let Layout::Wide { units, has_rows: false } = &mut self.layout
                && has_units
                && units.replace(cells).is_some()
            {
                return Err("a second row of units".into());
            }
            return Ok(());
        }
        let is_count = |text: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || ".,".contains(c))
        };
        let fills_header = cells.len() == self.header.len() && cells.len() >= UNMISTAKABLE_CELLS;
        let is_row = fills_header || self.counter.is_none_or(|at| is_count(cell(at)));
        if !is_row || line.starts_with("==") {
            return Ok(());
        }
        if cells.iter().skip(self.header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!("{} cells, but the header has {}", cells.len(), self.header.len()));
        }
        let cut_short = || Err("the row is cut short inside a quoted cell".into());
        match &mut self.layout {
            // A rule's description, which comes after the value, may run over several lines.
            Layout::Long { columns, .. } if open_quote && Some(cells.len() - 1) <= columns[3] => {
                return cut_short();
            }
            Layout::Long { columns, launch_at } => {
                let present = self.identity.iter().take_while(|&&at| at < cells.len());
                let key = present.map(|&at| cells[at].clone()).collect();
                let at = *launch_at.entry(key).or_insert_with(|| {
                    launches.push(RawLaunch::new(cell(self.kernel), self.from_nvprof));
                    launches.len() - 1
                });
                launches[at].add(number, columns.map(|column| column.map_or("", cell)));
            }
            Layout::Wide { .. } if open_quote => return cut_short(),
            Layout::Wide { units, has_rows } => {
                *has_rows = true;
                let units = units.get_or_insert_default();
                let mut launch = RawLaunch::new(cell(self.kernel), self.from_nvprof);
                for (at, (name, value)) in self.header.iter().zip(&cells).enumerate() {
                    if self.identity.binary_search(&at).is_err() {
                        launch.add(number, ["", name, units.get(at).map_or("", |x| x), value]);
                    }
                }
                launches.push(launch);
            }
        }
        Ok(())
    }
}

/// The cells, and whether the line ends inside a quote.
fn split(line: &str, delimiter: char) -> (Vec<String>, bool) {
    let (mut cells, mut cell, mut quoted) = (Vec::new(), String::new(), false);
    let mut characters = line.trim_start_matches('\u{FEFF}').chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if quoted && characters.next_if_eq(&'"').is_some() => cell.push('"'),
            '"' => quoted = !quoted,
            _ if character == delimiter && !quoted => {
                cells.push(cell.trim().to_owned());
                cell.clear();
            }
            _ => cell.push(character),
        }
    }
    cells.push(cell.trim().to_owned());
    (cells, quoted)
}
