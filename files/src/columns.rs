//! Tables for a terminal.

use crate::printable;

/// A longer cell is printed whole, but does not widen its column. The value is tuned by judgement.
const MAX_WIDTH: usize = 120;

/// Gives a line for each row, with control characters spelled out. The first `left_aligned` columns
/// are aligned to the left, and the others to the right. Rows may differ in length.
pub fn align_columns(indent: &str, rows: &[impl AsRef<[String]>], left_aligned: usize) -> String {
    let escape = |row: &[String]| row.iter().map(|cell| printable(cell)).collect();
    let rows: Vec<Vec<String>> = rows.iter().map(|row| escape(row.as_ref())).collect();
    let width = |at: usize| {
        let cells = rows.iter().filter_map(|row| row.get(at));
        cells.map(|cell| cell.chars().count().min(MAX_WIDTH)).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let pad = |(at, cell): (usize, &String)| match at < left_aligned {
        true => format!("{cell:<0$}  ", widths[at]),
        false => format!("{cell:>0$}  ", widths[at]),
    };
    let line = |row: &Vec<String>| {
        format!("{indent}{}\n", row.iter().enumerate().map(pad).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
