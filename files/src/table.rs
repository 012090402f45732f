//! CSV tables, with any usual delimiter, title lines, blank rows and letter case.

use crate::column_name::{fold, meant, spelled};
use crate::escape::looks_like_formula;
use crate::read::read_text_within;
use crate::rows::{MAX_COLUMNS, Row, Rows};
use crate::{Decimal, DecimalMark, Error, MAX_FILE_BYTES, Result, parse_count, parse_size};
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The header must be among this many first lines. The value is tuned by judgement.
const MAX_TITLE_LINES: usize = 50;
/// A spreadsheet has no more rows than this.
const MAX_ROWS: usize = 1 << 20;

#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    header: Vec<String>,
    folded_header: Vec<String>,
    header_line: usize,
    rows: Vec<Row>,
    title: String,
    comments: Vec<Row>,
    decimal_mark: Option<DecimalMark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Column(usize);

#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    table: &'a Table,
    row: &'a Row,
    pub line: usize,
}

impl Table {
    /// The header is the first line that names the most of `expected`.
    pub fn read(path: &Path, expected: &[&str]) -> Result<Self> {
        Self::read_within(path, expected, MAX_ROWS, MAX_FILE_BYTES)
    }

    /// Stops at the first row or byte past a limit.
    pub fn read_within(path: &Path, expected: &[&str], rows: usize, bytes: u64) -> Result<Self> {
        Self::parse_within(path, &read_text_within(path, bytes)?, expected, rows)
    }

    pub fn parse(path: &Path, text: &str, expected: &[&str]) -> Result<Self> {
        Self::parse_within(path, text, expected, MAX_ROWS)
    }

    fn parse_within(path: &Path, text: &str, expected: &[&str], max_rows: usize) -> Result<Self> {
        let Some((header_line, offset, delimiter)) = find_header(text, expected) else {
            let cause = format!("no header line; expected the columns {}", expected.join(","));
            return Err(Error::in_file(path, cause));
        };
        let mut all = Rows::new(&text[offset..], delimiter, header_line)
            .map(|row| row.map_err(|(line, cause)| Error::at_line(path, line, cause)));
        let header = all.next().transpose()?.unwrap_or_default();
        let header: Vec<String> = header.cells().map(str::to_owned).collect();
        let (mut rows, mut comments) = (Vec::new(), Vec::new());
        for row in all {
            let row = row?;
            let filled = row.cells().filter(|cell| !cell.is_empty()).count();
            let is_comment = row.cell(0).starts_with('#') && filled < header.len().min(3);
            if filled == 0 || row.cells().eq(&header) {
                continue;
            }
            if !is_comment && row.cells().skip(header.len()).any(|cell| !cell.is_empty()) {
                let (cells, columns) = (row.cells().len(), header.len());
                let cause = format!("{cells} cells, but the header has {columns}");
                return Err(Error::at_line(path, row.line, cause));
            }
            let kept = if is_comment { &mut comments } else { &mut rows };
            if kept.len() == max_rows {
                let cause = format!("more than the limit of {max_rows} rows");
                return Err(Error::at_line(path, row.line, cause));
            }
            kept.push(row);
        }
        // A cell without the mark proves nothing: `10.20.300` may be a version.
        let proves = |mark: DecimalMark| {
            let mut cells = rows.iter().flat_map(Row::cells);
            cells.any(|x| x.contains(mark.symbol()) && DecimalMark::proven_by(x) == Some(mark))
        };
        let decimal_mark = match (proves(DecimalMark::Point), proves(DecimalMark::Comma)) {
            (false, true) => Some(DecimalMark::Comma),
            (true, false) => Some(DecimalMark::Point),
            (false, false) if delimiter == b',' => Some(DecimalMark::Point),
            _ => None,
        };
        let folded_header = header.iter().map(|name| fold(name)).collect();
        let (path, title) = (path.to_owned(), text[..offset].to_owned());
        Ok(Self { path, title, comments, header, folded_header, header_line, rows, decimal_mark })
    }

    /// Takes devmap's other spellings of the `known` columns. Refuses a table without rows, and a
    /// name that is nearly that of a missing column, as its values would be dropped in silence.
    pub fn checked(mut self, known: &[&str]) -> Result<Self> {
        let folded = Vec::from_iter(known.iter().map(|name| fold(name)));
        // A recording's `launches` are those that it timed, each with a transfer of its own.
        let is_recording = self.folded_header.contains(&fold("runtime_cpu"));
        let is_settled =
            |name: &String| folded.contains(name) || is_recording && name == "launches";
        for name in self.folded_header.iter_mut().filter(|name| !is_settled(name)) {
            if let Some(own) = spelled(name, known) {
                *name = fold(own);
            }
        }
        for (name, written) in self.folded_header.iter().zip(&self.header) {
            if !is_settled(name)
                && let Some(own) = meant(name, known)
                && !self.folded_header.contains(&fold(own))
            {
                return Err(self.header_error(format!(
                    "column '{written}' is unknown; write '{own}', or a name less like it if it is \
                     something else"
                )));
            }
        }
        if self.rows.is_empty() {
            return Err(Error::in_file(&self.path, "the table has no rows"));
        }
        Ok(self)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives every column that has a name, with the name as written.
    pub fn columns(&self) -> impl Iterator<Item = (Column, &str)> {
        let all = self.header.iter().enumerate();
        all.filter(|(_, name)| !name.is_empty()).map(|(at, name)| (Column(at), name.as_str()))
    }

    pub fn unnamed_columns(&self) -> impl Iterator<Item = Column> {
        (0..self.header.len()).filter(|&at| self.header[at].is_empty()).map(Column)
    }

    /// The lines above the header, as written.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Gives the cells of each comment below the header, with the number of records before it.
    pub fn comments(&self) -> impl Iterator<Item = (usize, Vec<String>)> {
        self.comments.iter().map(|comment| {
            let before = self.rows.partition_point(|row| row.line < comment.line);
            (before, comment.cells().map(str::to_owned).collect())
        })
    }

    /// Matches without regard to case, spaces, `-` and `_`.
    pub fn optional(&self, name: &str) -> Result<Option<Column>> {
        let wanted = fold(name);
        let mut found = self.columns().filter(|(column, _)| self.folded_header[column.0] == wanted);
        match (found.next(), found.next()) {
            (_, Some(_)) => Err(self.header_error(format!("two columns are named '{name}'"))),
            (first, None) => Ok(first.map(|(column, _)| column)),
        }
    }

    pub fn column(&self, name: &str) -> Result<Column> {
        self.optional(name)?.ok_or_else(|| {
            self.header_error(format!("no column '{name}' among {}", self.header.join(",")))
        })
    }

    pub fn records(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.rows.iter().map(|row| Record { table: self, row, line: row.line })
    }

    /// Fails at a row whose optional column `format` is above `newest`.
    pub fn refuse_newer_format(&self, newest: u64) -> Result<()> {
        let Some(format) = self.optional("format")? else { return Ok(()) };
        for record in self.records().filter(|record| !record.text(format).is_empty()) {
            if record.count(format)? > newest {
                return Err(
                    record.cell_error(format, "newer than this devmap reads; upgrade devmap")
                );
            }
        }
        Ok(())
    }

    fn header_error(&self, cause: String) -> Error {
        Error::at_line(&self.path, self.header_line, cause)
    }
}

impl<'a> Record<'a> {
    /// Gives the cell without surrounding space. A cell past the row's end is empty.
    pub fn text(&self, column: Column) -> &'a str {
        let cell = self.row.cell(column.0);
        cell.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(cell)
    }

    /// Gives the cell of an optional column, unless it is empty.
    pub fn filled(&self, column: Option<Column>) -> Option<&'a str> {
        column.map(|column| self.text(column)).filter(|text| !text.is_empty())
    }

    pub fn required(&self, column: Column) -> Result<&'a str> {
        self.filled(Some(column)).ok_or_else(|| self.cell_error(column, "the cell is empty"))
    }

    pub fn number(&self, column: Column) -> Result<f64> {
        self.parsed(column, |text| parse_decimal(text, self.table.decimal_mark))
    }

    pub fn size(&self, column: Column) -> Result<u64> {
        self.whole(column, parse_size)
    }

    pub fn count(&self, column: Column) -> Result<u64> {
        self.whole(column, parse_count)
    }

    /// Spells a number that is part of a cell with a point for its decimal mark, and no grouping.
    pub fn respelled(&self, number: &str) -> std::result::Result<String, String> {
        match self.table.decimal_mark {
            mark if mark == Some(DecimalMark::Point) || !number.contains(['.', ',']) => {
                Ok(number.into())
            }
            mark => parse_decimal(number.trim_end_matches('f'), mark).map(|it| it.to_string()),
        }
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::at_line(&self.table.path, self.line, cause)
    }

    pub fn cell_error(&self, column: Column, cause: impl Display) -> Error {
        self.error(format!("column '{}': {cause}", self.table.header[column.0]))
    }

    /// The file's decimal mark settles what a value alone leaves open.
    fn whole(
        &self,
        column: Column,
        parse: fn(&str) -> std::result::Result<u64, String>,
    ) -> Result<u64> {
        self.parsed(column, |text| match parse_decimal(text, self.table.decimal_mark) {
            Ok(value) if text.contains(['.', ',']) => parse(&value.to_string()),
            _ => parse(text),
        })
    }

    fn parsed<T>(
        &self,
        column: Column,
        parse: impl Fn(&str) -> std::result::Result<T, String>,
    ) -> Result<T> {
        parse(self.required(column)?).map_err(|cause| self.cell_error(column, cause))
    }
}

fn parse_decimal(text: &str, mark: Option<DecimalMark>) -> std::result::Result<f64, String> {
    match Decimal::parse(text, mark) {
        Decimal::Number(value) if value.is_finite() => Ok(value),
        Decimal::Ambiguous { .. } => Err(format!(
            "'{text}' is ambiguous, as its mark may group thousands; \
             write it with another number of decimals, or with no mark"
        )),
        _ => Err(format!("'{text}' is not a number")),
    }
}

/// Finds the header's line number, byte offset and delimiter.
fn find_header(text: &str, expected: &[&str]) -> Option<(usize, usize, u8)> {
    let expected: Vec<String> = expected.iter().map(|name| fold(name)).collect();
    let (mut best, mut most, mut offset) = (None, 0, 0);
    for (index, line) in text.split_inclusive('\n').take(MAX_TITLE_LINES).enumerate() {
        for delimiter in *b",;\t|" {
            let names = names_in(line, delimiter);
            let named = expected.iter().filter(|name| names.contains(name)).count();
            if named > most {
                (best, most) = (Some((index + 1, offset, delimiter)), named);
            }
        }
        if most == expected.len() {
            break;
        }
        offset += line.len();
    }
    best
}

/// A line with a fault may still be the header, and then the fault is reported.
fn names_in(line: &str, delimiter: u8) -> Vec<String> {
    match Rows::new(line, delimiter, 0).next().transpose() {
        Ok(row) => row.unwrap_or_default().cells().map(fold).collect(),
        Err(_) => {
            let cells = line.split(char::from(delimiter)).take(MAX_COLUMNS);
            cells.map(|cell| fold(cell.trim().trim_matches('"'))).collect()
        }
    }
}
