//! CSV profiles: long (a row per metric) and wide (a column per metric).
//!
//! The program's own output may stand before, between and after the rows, and its quotes need
//! not balance. So each line is read by itself.

use super::raw::{RawLaunch, Tally};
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

/// A program's own output is unlikely to match a header of this many cells. The value is tuned by
/// judgement.
const UNMISTAKABLE_CELLS: usize = 8;
/// This is far more than the few thousand metrics that ncu has.
const MAX_CELLS: usize = 100_000;
const OPEN_QUOTE: &str = "the row is cut short inside a quoted cell, or a quote is never closed";

pub fn parse(path: &Path, text: &str, tally: &mut Tally) -> Result<Vec<RawLaunch>> {
    let mut launches = Vec::new();
    let mut table: Option<Table> = None;
    for (index, line) in text.lines().enumerate() {
        if let Some(next) = Table::from_header(line) {
            table = Some(next);
        } else if is_header_with_open_quote(line) {
            return Err(Error::at_line(path, index + 1, OPEN_QUOTE));
        } else if let Some(table) = &mut table {
            let row = table.add_row(index + 1, line, &mut launches, tally);
            row.map_err(|cause| Error::at_line(path, index + 1, cause))?;
            tally.check(path, index + 1)?;
        }
    }
    Ok(launches)
}

fn is_header_with_open_quote(line: &str) -> bool {
    line.matches('"').count() % 2 == 1 && Table::from_header(&line.replace('"', "")).is_some()
}

struct Table {
    delimiter: char,
    header: Vec<String>,
    kernel: usize,
    /// A column that holds a whole number in every true row.
    counter: Option<usize>,
    /// The positions of the [`IDENTITY`] columns, in rising order.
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
        let (header, None) = split(line, delimiter) else { return None };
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
        tally: &mut Tally,
    ) -> std::result::Result<(), String> {
        let (cells, open_quote) = split(line, self.delimiter);
        let cell = |at: usize| cells.get(at).map_or("", String::as_str);
        if open_quote.is_some_and(|at| self.needs(at)) && self.is_row_but_for_quotes(line) {
            return Err(OPEN_QUOTE.into());
        }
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
        let fills_header = cells.len() == self.header.len() && cells.len() >= UNMISTAKABLE_CELLS;
        let is_row = fills_header || self.counter.is_none_or(|at| is_count(cell(at)));
        if !is_row || line.starts_with("==") {
            return Ok(());
        }
        if cells.len() > MAX_CELLS {
            return Err(format!("more than the limit of {MAX_CELLS} columns"));
        }
        if open_quote.is_some_and(|at| self.needs(at)) {
            return Err(OPEN_QUOTE.into());
        }
        if cells.iter().skip(self.header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!("{} cells, but the header has {}", cells.len(), self.header.len()));
        }
        match &mut self.layout {
            Layout::Long { columns, launch_at } => {
                let present = self.identity.iter().take_while(|&&at| at < cells.len());
                let key = present.map(|&at| cells[at].clone()).collect();
                let at = *launch_at.entry(key).or_insert_with(|| {
                    launches.push(RawLaunch::new(cell(self.kernel), self.from_nvprof, tally));
                    launches.len() - 1
                });
                launches[at].add(number, columns.map(|column| column.map_or("", cell)), tally);
            }
            Layout::Wide { units, has_rows } => {
                *has_rows = true;
                let units = units.get_or_insert_default();
                let mut launch = RawLaunch::new(cell(self.kernel), self.from_nvprof, tally);
                for (at, (name, value)) in self.header.iter().zip(&cells).enumerate() {
                    if self.identity.binary_search(&at).is_err() {
                        launch.add(
                            number,
                            ["", name, units.get(at).map_or("", |x| x), value],
                            tally,
                        );
                    }
                }
                launches.push(launch);
            }
        }
        Ok(())
    }

    /// A rule's description, which comes after the value, may run over several lines.
    fn needs(&self, column: usize) -> bool {
        match &self.layout {
            Layout::Long { columns, .. } => Some(column) <= columns[3],
            Layout::Wide { .. } => true,
        }
    }

    /// An open quote shifts the cells, so that a row would pass for the program's own output.
    fn is_row_but_for_quotes(&self, line: &str) -> bool {
        let cells = || line.split(self.delimiter).map(|cell| cell.trim().trim_matches('"'));
        let is_units = matches!(self.layout, Layout::Wide { units: None, .. });
        let is_counted = |at| cells().nth(at).is_some_and(is_count);
        let is_long_enough = !self.needs(cells().count()) || cells().count() >= self.header.len();
        is_long_enough && (is_units || self.counter.is_none_or(is_counted))
    }
}

fn is_count(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || ".,".contains(c))
}

/// Splits a line into cells. If it ends inside a quote, this also gives the first cell whose quotes
/// are amiss.
fn split(line: &str, delimiter: char) -> (Vec<String>, Option<usize>) {
    let (mut cells, mut cell, mut quoted, mut amiss) = (Vec::new(), String::new(), false, None);
    let mut characters = line.trim_start_matches('\u{FEFF}').chars().peekable();
    while let Some(character) = characters.next().filter(|_| cells.len() < MAX_CELLS) {
        match character {
            '"' if quoted && characters.next_if_eq(&'"').is_some() => cell.push('"'),
            '"' => {
                let ends_cell = characters.peek().is_none_or(|&x| x == delimiter || x == ' ');
                if quoted && !ends_cell {
                    amiss.get_or_insert(cells.len());
                }
                quoted = !quoted;
            }
            _ if character == delimiter && !quoted => {
                cells.push(cell.trim().to_owned());
                cell.clear();
            }
            _ => cell.push(character),
        }
    }
    let open_quote = quoted.then(|| amiss.unwrap_or(cells.len()));
    cells.push(cell.trim().to_owned());
    (cells, open_quote)
}
