//! Splits CSV text into rows, one at a time and strictly enough that none is lost.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// A spreadsheet has no more columns than this.
pub(crate) const MAX_COLUMNS: usize = 16_384;

/// A row keeps its cells without surrounding space, in one allocation.
#[derive(Debug, Default)]
pub(crate) struct Row {
    /// The line of the file on which the row starts.
    pub line: usize,
    text: String,
    ends: Vec<usize>,
}

impl Row {
    /// A cell past the row's end is empty.
    pub fn cell(&self, at: usize) -> &str {
        let start = || at.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.ends.get(at).map_or("", |&end| &self.text[start()..end])
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len()).map(|at| self.cell(at))
    }

    /// The CSV reader leaves the quotes on a cell that a space precedes.
    fn push(&mut self, cell: &str) {
        let text = cell.trim();
        let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        self.text += inner.filter(|_| cell.starts_with(' ')).unwrap_or(text);
        self.ends.push(self.text.len());
    }
}

/// A line's number, and what is wrong on that line.
pub(crate) type Fault = (usize, String);

pub(crate) struct Rows<'a> {
    rest: &'a [u8],
    line: usize,
    delimiter: u8,
    reader: Reader,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, delimiter: u8, first_line: usize) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            rest: text.trim_start_matches('\u{FEFF}').as_bytes(),
            line: first_line,
            delimiter,
            reader,
        }
    }

    /// Reads the next row into `row`.
    fn read(&mut self, row: &mut Row) -> Result<(), Fault> {
        self.advance(self.rest.iter().take_while(|byte| b"\r\n".contains(byte)).count());
        row.line = self.line;
        let (mut cell, mut piece) = (Vec::new(), [0; 256]);
        let mut used = 0;
        loop {
            let (result, read, written) = self.reader.read_field(&self.rest[used..], &mut piece);
            used += read;
            cell.extend(&piece[..written]);
            let ends_row = match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
                ReadFieldResult::End => return Ok(()),
                ReadFieldResult::Field { record_end } => record_end,
            };
            if is_left_open(&self.rest[..used], self.delimiter) {
                let cause = "a quote is never closed; close it, or remove it";
                return Err((self.line, cause.into()));
            }
            if row.ends.len() == MAX_COLUMNS {
                return Err((row.line, format!("more than the limit of {MAX_COLUMNS} columns")));
            }
            self.advance(std::mem::take(&mut used));
            row.push(&String::from_utf8_lossy(&cell));
            cell.clear();
            if ends_row {
                return Ok(());
            }
        }
    }

    fn advance(&mut self, bytes: usize) {
        let (passed, rest) = self.rest.split_at(bytes);
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count();
        self.rest = rest;
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut row = Row::default();
        self.read(&mut row).map(|()| (!row.ends.is_empty()).then_some(row)).transpose()
    }
}

/// True if a cell, as written, opens a quote that nothing closes, or that ends only at a quote in
/// the middle of a later line's cell.
fn is_left_open(written: &[u8], delimiter: u8) -> bool {
    let Some(quoted) = written.strip_prefix(b"\"") else { return false };
    let mut at = 0;
    loop {
        match &quoted[at..] {
            [] => return true,
            [b'"', b'"', ..] => at += 2,
            [b'"', after @ ..] => {
                let ends_cell = after.iter().all(|x| x.is_ascii_whitespace() || *x == delimiter);
                return !ends_cell && quoted[..at].contains(&b'\n');
            }
            _ => at += 1,
        }
    }
}
