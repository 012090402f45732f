//! Adds rows to a table, and leaves all else in it as its owner wrote it.

use super::row::{COLUMNS, LaunchRow, OFFSET_COLUMNS, REQUIRED};
use devmap_files::{Error, Result, Table, csv_text, decode, read_bytes};
use std::path::{Path, PathBuf};

/// The highest number that the optional column `format` may hold.
const FORMAT: u64 = 1;

pub struct StoredTable {
    path: PathBuf,
    text: String,
    table: Table,
    /// Each row's `transfer`, `wgsize` and two times.
    numbers: Vec<[f64; 4]>,
    /// A spreadsheet takes a file for UTF-8 only if it has a byte-order mark.
    needs_byte_order_mark: bool,
    has_carriage_returns: bool,
}

impl StoredTable {
    /// A file that is missing or blank is an empty table.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = if path.exists() { read_bytes(path)? } else { Vec::new() };
        let mut text = decode(&bytes);
        if text.trim().is_empty() {
            text = COLUMNS.join(",");
        }
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let table = Table::parse(path, &text, &COLUMNS[..REQUIRED])?;
        COLUMNS.iter().try_for_each(|name| table.optional(name).map(drop))?;
        Ok(Self {
            path: path.to_owned(),
            numbers: numbers(&table)?,
            text,
            table,
            needs_byte_order_mark: str::from_utf8(&bytes)
                .map_or(true, |text| text.starts_with('\u{FEFF}')),
            has_carriage_returns: bytes.contains(&b'\r'),
        })
    }

    pub fn rows(&self) -> usize {
        self.numbers.len()
    }

    pub fn add(&self, rows: &[LaunchRow], write: fn(&Path, &[u8]) -> Result<()>) -> Result<()> {
        let mut text = self.with(rows)?;
        if self.has_carriage_returns {
            text = text.replace('\n', "\r\n");
        }
        let mark = if self.needs_byte_order_mark { "\u{FEFF}" } else { "" };
        write(&self.path, format!("{mark}{text}").as_bytes())
    }

    /// Gives the text with the new rows at its end, and with any missing columns at the header's
    /// end.
    fn with(&self, rows: &[LaunchRow]) -> Result<String> {
        let unfit = || Error::in_file(&self.path, "cannot add rows to it; save it as plain CSV");
        let (header, delimiter, mut names) = self.header().ok_or_else(unfit)?;
        let (mut extended, mut positions) = (header.to_owned(), Vec::new());
        let mut launches = rows.iter().flat_map(|row| [&row.cpu, &row.gpu]);
        let has_offset = launches.any(|launch| launch.values.offset != [0; 3]);
        for name in COLUMNS.into_iter().chain(OFFSET_COLUMNS.into_iter().filter(|_| has_offset)) {
            positions.push(self.position(name, &names).unwrap_or_else(|| {
                extended.extend([delimiter.into()].into_iter().chain(name.chars()));
                names.push(name.into());
                names.len() - 1
            }));
        }
        // Tables that were put end to end repeat their header.
        let lines = self.text.lines().map(|line| if line == header { &extended } else { line });
        let earlier: String = lines.flat_map(|line| [line, "\n"]).collect();

        let mut blank = vec![String::new(); names.len()];
        self.position("format", &names).into_iter().for_each(|at| blank[at] = FORMAT.to_string());
        for decimal_mark in if self.has_decimal_commas() { [",", "."] } else { [".", ","] } {
            let mut csv = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
            for row in rows {
                let mut cells = blank.clone();
                for (&at, cell) in positions.iter().zip(row.cells(decimal_mark)) {
                    cells[at] = csv_text(&cell).into();
                }
                csv.write_record(cells).map_err(Error::new)?;
            }
            let added = csv.into_inner().map_err(Error::new)?;
            let text = earlier.clone() + &String::from_utf8_lossy(&added);
            // The wrong mark would change what an earlier `1.024` means.
            let read = Table::parse(&self.path, &text, &COLUMNS[..REQUIRED]);
            let read = read.and_then(|table| numbers(&table)).unwrap_or_default();
            if read.starts_with(&self.numbers) && read.len() == self.rows() + rows.len() {
                return Ok(text);
            }
        }
        Err(unfit())
    }

    /// Finds the header's line, its delimiter and its cells, including those that have no name.
    fn header(&self) -> Option<(&str, u8, Vec<String>)> {
        let mut readings = self.text.lines().flat_map(|line| b",;\t|".map(|mark| (line, mark)));
        readings.find_map(|(line, delimiter)| {
            let mut reader = csv::ReaderBuilder::new();
            let mut reader = reader.delimiter(delimiter).from_reader(line.as_bytes());
            let cells = reader.headers().ok()?.iter().map(|cell| bare(cell).to_owned());
            let cells: Vec<_> = cells.collect();
            let named = cells.iter().filter(|cell| !cell.is_empty());
            named
                .eq(self.table.columns().map(|(_, name)| bare(name)))
                .then_some((line, delimiter, cells))
        })
    }

    fn position(&self, name: &str, header: &[String]) -> Option<usize> {
        let wanted = self.table.optional(name).ok()??;
        let (_, written) = self.table.columns().find(|&(column, _)| column == wanted)?;
        header.iter().position(|cell| cell == bare(written))
    }

    fn has_decimal_commas(&self) -> bool {
        let column = self.table.column("runtime_cpu").ok();
        let mut times = self.table.records().filter_map(|record| record.filled(column));
        times.any(|time| time.rfind(',') > time.rfind('.'))
    }
}

fn bare(cell: &str) -> &str {
    cell.trim().trim_matches('"')
}

/// Refuses a table that `devmap train` could not read, or that a later devmap wrote.
fn numbers(table: &Table) -> Result<Vec<[f64; 4]>> {
    table.refuse_newer_format(FORMAT)?;
    let columns = COLUMNS[..REQUIRED].iter().map(|name| table.column(name));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let row = |record: devmap_files::Record| {
        record.required(columns[0]).and(record.required(columns[1]))?;
        let (transfer, wgsize) = (record.size(columns[2])?, record.count(columns[3])?);
        Ok([transfer as f64, wgsize as f64, record.number(columns[4])?, record.number(columns[5])?])
    };
    table.records().map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Range;
    use crate::recording::row::DeviceLaunch;

    const FIRST: &str = "file,kernel,transfer,wgsize,runtime_cpu,runtime_gpu";

    fn row() -> LaunchRow {
        let cpu = DeviceLaunch {
            file: "k.ll".into(),
            transfer: 8,
            range: Range { global: [64, 1, 2], local: None },
            arguments: vec![("n".into(), 64), ("2".into(), -3)],
            values: Default::default(),
            launches: 5,
            kernel_time: 1.0,
            runtime: 1.234,
            spread: Some(0.25),
        };
        LaunchRow { kernel: "k".into(), program: "p".into(), gpu: cpu.clone(), cpu }
    }

    fn added(before: &[u8], row: LaunchRow) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, before).unwrap();
        StoredTable::read(file.path())?.add(&[row], devmap_files::write_atomic)?;
        Ok(std::fs::read_to_string(&file).unwrap())
    }

    fn further_columns(delimiter: &str) -> String {
        COLUMNS[REQUIRED..].iter().flat_map(|name| [delimiter, name]).collect()
    }

    const CELLS: &str = "p,64x1x2,,n=64 2=-3,1.000000,1.000000,5,0.2500,0.2500,,,,,,";

    #[test]
    fn titles_comments_and_unnamed_columns_stay() {
        let rest = "a.ll,k,1 KiB,64,0.5,2,cold,-see log\n\n# after the update\n";
        let before = format!("Rig 3, fixed clocks\n{FIRST},,note\n{rest}");
        let (more, new) = (further_columns(","), "k.ll,k,8,0,1.234000,1.234000");
        let after = format!("Rig 3, fixed clocks\n{FIRST},,note{more}\n{rest}{new},,,{CELLS}\n");
        assert_eq!(added(before.as_bytes(), row()).unwrap(), after);
    }

    #[test]
    fn a_spreadsheets_characters_order_and_marks_stay() {
        let header = "Who;Kernel;File;Transfer;WGSize;Runtime CPU;Runtime GPU";
        let before = [header.as_bytes(), b"\r\nJos\xE9 \x96 \x80;k;a.ll;1.024;64;0,25;1,500"];
        let new = format!(",k,k.ll,8,0,1.234000,1.234000,{CELLS}").replace(',', ";");
        let new = new.replace('.', ",").replace(",ll", ".ll");
        let more = further_columns(";");
        let after =
            format!("\u{FEFF}{header}{more}\r\nJosé – €;k;a.ll;1.024;64;0,25;1,500\r\n{new}\r\n");
        assert_eq!(added(&before.concat(), row()).unwrap(), after);
    }

    #[test]
    fn a_mark_that_only_another_column_shows_is_kept() {
        let before = format!("{FIRST},watts\na.ll,k,1.024,64,1,2,").replace(',', ";") + "12,5\n";
        assert!(added(before.as_bytes(), row()).unwrap().contains(";1,234000;"));
    }

    #[test]
    fn the_format_is_filled_in_and_a_newer_one_is_refused() {
        let table = |format| format!("format,{FIRST}\n{format},a.ll,k,1,1,1,1\n");
        assert!(added(table(1).as_bytes(), row()).unwrap().contains("\n1,k.ll,"));
        let error = added(table(2).as_bytes(), row()).unwrap_err().to_string();
        assert!(error.contains(":2: column 'format': newer than"), "{error}");
    }

    #[test]
    fn the_gpu_has_cells_of_its_own_where_it_differs() {
        let mut row = row();
        row.gpu.range = Range { global: [128, 1, 1], local: Some([32, 1, 1]) };
        (row.gpu.transfer, row.gpu.file) = (9, "g.ll".into());
        assert!(added(b"", row).unwrap().ends_with(",128,32,n=64 2=-3,,9,g.ll\n"));
    }
}
