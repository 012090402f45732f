//! Finds the rows in which a spreadsheet sums up the others.
//!
//! A kernel may well be named `sum` or `Average`, so the word alone seldom decides.

use crate::{Column, Record, Result, Table, median};

/// Checking a row reads the whole table, so only this many are checked, from the end. The value is
/// tuned by judgement.
const MAX_SUSPECTS: usize = 32;

type Statistic = fn(&[f64]) -> f64;

const SUM: Statistic = |values| values.iter().sum();

/// Each statistic takes sorted values.
const WORDS: [(&[&str], Statistic); 8] = [
    (&["total", "totals", "subtotal", "sum", "result", "overall", "all", "σ"], SUM),
    (
        &[
            "summe",
            "gesamt",
            "gesamtergebnis",
            "ergebnis",
            "somme",
            "suma",
            "totale",
            "合計",
            "合计",
            "总计",
            "итого",
        ],
        SUM,
    ),
    (
        &[
            "average",
            "averages",
            "avg",
            "mean",
            "overall",
            "mittelwert",
            "moyenne",
            "promedio",
            "media",
        ],
        |values| SUM(values) / values.len() as f64,
    ),
    (&["geomean"], |values| {
        (values.iter().map(|x| x.ln()).sum::<f64>() / values.len() as f64).exp()
    }),
    (&["median"], median),
    (&["min", "minimum"], |values| values[0]),
    (&["max", "maximum"], |values| values[values.len() - 1]),
    (&["count"], |values| values.len() as f64),
];

impl Table {
    /// Fails at a row such as "Total" or "Average". `names` is the column that names the rows.
    pub fn refuse_totals(&self, names: Column) -> Result<()> {
        let rows: Vec<Record> = self.records().collect();
        let labels: Vec<&str> = rows.iter().map(|row| self.label(row, names)).collect();
        let suspects = (0..rows.len()).rev().filter(|&at| statistics(labels[at]).next().is_some());
        // A kernel's own rows stand together.
        let repeats = |at: usize| at > 0 && labels[at - 1] == labels[at];
        let suspects = suspects.filter(|&at| !repeats(at)).take(MAX_SUSPECTS);
        let is_total = |&at: &usize| {
            let (row, label) = (&rows[at], labels[at]);
            let is_lone = labels.iter().filter(|&&other| other == label).count() == 1;
            let group = labels[..at].iter().rev().take_while(|&&x| x == labels[at - 1]).count();
            let others = rows.iter().zip(&labels).filter(|(_, x)| statistics(x).next().is_none());
            let others: Vec<Record> = others.map(|(row, _)| *row).collect();
            let above = others.partition_point(|other| other.line < row.line);
            let blocks = [&others[..], &others[..above], &rows[at - group..at]];
            (is_lone && (is_spreadsheets_own(label) || self.has_gap(row, &others)))
                || blocks.iter().any(|block| statistics(label).any(|x| self.sums_up(row, block, x)))
        };
        match suspects.filter(is_total).last() {
            None => Ok(()),
            Some(at) => Err(rows[at].error(format!(
                "the row '{}' sums up other rows; delete it, or rename it if it is a measurement",
                labels[at]
            ))),
        }
    }

    fn label<'a>(&self, row: &Record<'a>, names: Column) -> &'a str {
        let first = || self.columns().find_map(|(column, _)| row.filled(Some(column)));
        row.filled(Some(names)).or_else(first).unwrap_or_default()
    }

    /// True if `row` leaves empty a column of numbers that all the others fill.
    fn has_gap(&self, row: &Record, others: &[Record]) -> bool {
        let mut empty = self.columns().filter(|&(column, _)| row.text(column).is_empty());
        others.len() > 1 && empty.any(|(column, _)| others.iter().all(|x| x.number(column).is_ok()))
    }

    /// True if most of `row`'s numbers are the statistic of `block`'s, where those vary.
    fn sums_up(&self, row: &Record, block: &[Record], statistic: Statistic) -> bool {
        let agrees = |(column, _)| {
            let stated = row.number(column).ok()?;
            let mut values: Vec<f64> = block.iter().filter_map(|x| x.number(column).ok()).collect();
            values.sort_by(f64::total_cmp);
            (values.first() != values.last()).then(|| is_rounded(statistic(&values), stated))
        };
        let votes: Vec<bool> = self.columns().filter_map(agrees).collect();
        let agreeing = votes.iter().filter(|&&vote| vote).count();
        agreeing >= 2 && 4 * agreeing >= 3 * votes.len()
    }
}

/// Gives the statistics that a label's first or last word names, as in `Total (ms)`, `Grand Total`
/// and `vadd Average`.
fn statistics(label: &str) -> impl Iterator<Item = Statistic> {
    let words = words(label);
    let is_named = move |names: &[&str]| {
        [words.first(), words.last()].into_iter().flatten().any(|x| names.contains(&x.as_str()))
    };
    WORDS.into_iter().filter(move |(names, _)| is_named(names)).map(|(_, statistic)| statistic)
}

/// A total row may mix statistics, or be out of date, so these labels need no proof.
fn is_spreadsheets_own(label: &str) -> bool {
    let is_total = |word: &String| ["total", "totals", "subtotal"].contains(&word.as_str());
    label.contains(char::is_uppercase) && words(label).iter().any(is_total)
}

fn words(label: &str) -> Vec<String> {
    label.split_whitespace().map(|word| word.trim_matches([':', '*']).to_lowercase()).collect()
}

/// True if `shown` equals `exact`, allowing for its own rounding and that of the cells.
fn is_rounded(exact: f64, shown: f64) -> bool {
    let decimals = shown.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
    (exact - shown).abs() <= (0.5 * 0.1f64.powi(decimals as i32)).max(1e-3 * exact.abs())
}
