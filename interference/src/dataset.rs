//! Tables of features, a level of interference and a slowdown.

use crate::measure::OUTCOME_COLUMNS;
use crate::profile::{FeatureSet, SYSTEM_READ_RATE};
use devmap_files::{Column, Error, Record, Result, Table};
use rand::seq::SliceRandom;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

const MAX_ROWS: usize = 5000;
/// This is twice the size of the largest allowed table, written at full precision.
const MAX_BYTES: u64 = 64 << 20;
pub const MAX_FEATURES: usize = 256;
pub const MAX_LEVEL: f64 = 1e6;

const BANDWIDTH_COLUMNS: [&str; 4] =
    ["bandwidth", "dram__bytes.sum.per_second", "DRAM throughput", SYSTEM_READ_RATE];

/// Says which column of a table plays which part.
#[derive(Debug, Clone)]
pub struct Columns {
    pub kernel: String,
    pub level: String,
    /// This names a column, or the ratio `loaded/alone` of two.
    pub slowdown: String,
    /// `table2` and `table3` stand for the paper's sets. An empty list takes every other numeric
    /// column.
    pub features: Vec<String>,
    pub ignore: Vec<String>,
    /// The column that the bandwidth baseline reads, if it does not have one of the usual names.
    pub bandwidth: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SlowdownRow {
    pub kernel: String,
    pub variant: String,
    pub features: Vec<f64>,
    pub level: f64,
    pub slowdown: f64,
    /// It is 0 if the table has no such column.
    pub bandwidth: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    pub features: Vec<String>,
    pub level: String,
    pub bandwidth: Option<String>,
    pub rows: Vec<SlowdownRow>,
}

impl Dataset {
    pub fn read(path: &Path, columns: &Columns) -> Result<Self> {
        let expected = [&*columns.kernel, &columns.level];
        let named = columns.features.iter().chain(&columns.ignore).chain(&columns.bandwidth);
        let known = expected.into_iter().chain(["variant"]).chain(columns.slowdown.split('/'));
        let known = Vec::from_iter(known.chain(named.flat_map(|name| expand(name))));
        let table = Table::read_within(path, &expected, MAX_ROWS, MAX_BYTES)?.checked(&known)?;
        let (kernel, level) = (table.column(&columns.kernel)?, table.column(&columns.level)?);
        table.refuse_totals(kernel)?;
        let (loaded, alone) = match columns.slowdown.split_once('/') {
            Some((loaded, alone)) if table.optional(&columns.slowdown)?.is_none() => {
                (table.column(loaded)?, Some(table.column(alone)?))
            }
            _ => (table.column(&columns.slowdown)?, None),
        };
        let features = choose_features(&table, columns, [kernel, level, loaded], alone)?;
        let bandwidth = match &columns.bandwidth {
            Some(name) => Some((table.column(name)?, name.as_str())),
            None => BANDWIDTH_COLUMNS.iter().find_map(|x| Some((table.optional(x).ok()??, *x))),
        };
        let variant = table.optional("variant")?;
        let row = |record: Record| {
            let divisor = alone.map_or(Ok(1.0), |column| record.number(column))?;
            let slowdown = record.number(loaded)? / divisor;
            if !(1e-3..=1e6).contains(&slowdown) {
                let cause = format!("a slowdown of {slowdown} is no ratio of two times");
                return Err(record.cell_error(loaded, cause));
            }
            Ok(SlowdownRow {
                kernel: record.required(kernel)?.to_owned(),
                variant: record.filled(variant).unwrap_or_default().to_owned(),
                features: features.iter().map(|x| record.number(x.0)).collect::<Result<_>>()?,
                level: read_level(&record, level)?,
                slowdown,
                bandwidth: bandwidth.map_or(Ok(0.0), |(column, _)| record.number(column))?,
            })
        };
        Ok(Self {
            rows: table.records().map(row).collect::<Result<_>>()?,
            features: features.into_iter().map(|(_, name)| name).collect(),
            level: columns.level.clone(),
            bandwidth: bandwidth.map(|(_, name)| name.to_owned()),
        })
    }

    /// Reads another table, with this one's features in the same order.
    pub fn read_alike(&self, path: &Path, columns: &Columns) -> Result<Self> {
        let (features, bandwidth) = (self.features.clone(), self.bandwidth.clone());
        Self::read(path, &Columns { features, bandwidth, ignore: Vec::new(), ..columns.clone() })
    }

    pub fn with_rows(&self, rows: Vec<SlowdownRow>) -> Self {
        let (features, level) = (self.features.clone(), self.level.clone());
        Self { features, level, bandwidth: self.bandwidth.clone(), rows }
    }

    /// Splits the rows into those that pass `test` and the others. `test` also gets each row's
    /// index.
    pub fn partition(&self, test: impl Fn(usize, &SlowdownRow) -> bool) -> (Self, Self) {
        let part = |wanted: bool| {
            let rows = self.rows.iter().enumerate().filter(|(at, row)| test(*at, row) == wanted);
            self.with_rows(rows.map(|(_, row)| row.clone()).collect())
        };
        (part(true), part(false))
    }

    /// Keeps only the features at these positions.
    pub fn with_features(&self, kept: &[usize]) -> Self {
        let mut narrowed = self.clone();
        narrowed.features = kept.iter().map(|&at| self.features[at].clone()).collect();
        for row in &mut narrowed.rows {
            row.features = kept.iter().map(|&at| row.features[at]).collect();
        }
        narrowed
    }

    pub fn under_interference(&self) -> Self {
        self.partition(|_, row| row.level > 0.0).0
    }

    /// The position of the bandwidth among the features, if it is one.
    pub(crate) fn bandwidth_feature(&self) -> Option<usize> {
        let name = self.bandwidth.as_deref()?;
        self.features.iter().position(|feature| feature.eq_ignore_ascii_case(name))
    }

    /// Keeps at most `most` rows, drawn from each kernel in turn.
    pub(crate) fn thinned(&self, most: usize, seed: u64) -> Self {
        let mut rows = Vec::from_iter(self.rows.iter().enumerate());
        rows.shuffle(&mut crate::random(seed));
        let mut drawn: BTreeMap<&str, usize> = BTreeMap::new();
        let turns = rows
            .iter()
            .map(|(_, row)| *drawn.entry(&row.kernel).and_modify(|x| *x += 1).or_default());
        let mut turns = Vec::from_iter(turns.zip(&rows));
        turns.sort_by_key(|&(turn, _)| turn);
        turns.truncate(most);
        turns.sort_by_key(|&(_, &(at, _))| at);
        self.with_rows(turns.into_iter().map(|(_, &(_, row))| row.clone()).collect())
    }

    /// Counts each kernel's rows.
    pub fn kernels(&self) -> BTreeMap<&str, usize> {
        let mut kernels = BTreeMap::new();
        self.rows.iter().for_each(|row| *kernels.entry(row.kernel.as_str()).or_default() += 1);
        kernels
    }

    /// Makes up to `count` pairs of training and held-out rows. No kernel is on both sides of a
    /// pair.
    pub fn kernel_folds(&self, count: usize, seed: u64) -> Vec<(Self, Self)> {
        let mut kernels = Vec::from_iter(self.kernels());
        kernels.shuffle(&mut crate::random(seed));
        // Dealt out in rounds, largest first and to the emptiest fold. Those that can be trained
        // on go first, so that every fold leaves enough of them.
        let loaded = self.under_interference();
        let loaded = loaded.kernels();
        kernels.sort_by_key(|&(kernel, rows)| Reverse((loaded.contains_key(kernel), rows)));
        let mut sizes = vec![(0, 0); count.min(kernels.len())];
        let mut fold_of = BTreeMap::new();
        for (kernel, rows) in kernels {
            let emptiest = (0..sizes.len()).min_by_key(|&fold| sizes[fold]).unwrap_or_default();
            sizes[emptiest] = (sizes[emptiest].0 + 1, sizes[emptiest].1 + rows);
            fold_of.insert(kernel, emptiest);
        }
        (0..sizes.len()).map(|fold| self.partition(|_, x| fold_of[&*x.kernel] != fold)).collect()
    }

    /// Makes up to `count` pairs of training and held-out rows. Rows are dealt at random, so that
    /// kernels are on both sides.
    pub fn row_folds(&self, count: usize, seed: u64) -> Vec<(Self, Self)> {
        let mut fold_of: Vec<usize> = (0..self.rows.len()).map(|at| at % count).collect();
        fold_of.shuffle(&mut crate::random(seed));
        let folds = 0..count.min(fold_of.len());
        folds.map(|fold| self.partition(|at, _| fold_of[at] != fold)).collect()
    }
}

pub(crate) fn read_level(record: &Record, column: Column) -> Result<f64> {
    match record.number(column)? {
        // `abs` makes -0 plain 0.
        level if (0.0..=MAX_LEVEL).contains(&level) => Ok(level.abs()),
        _ => Err(record.cell_error(column, format!("a level must be between 0 and {MAX_LEVEL}"))),
    }
}

fn choose_features(
    table: &Table,
    columns: &Columns,
    roles: [Column; 3],
    alone: Option<Column>,
) -> Result<Vec<(Column, String)>> {
    let mut excluded = Vec::from(roles);
    for name in &columns.ignore {
        excluded.push(table.column(name)?);
    }
    let mut chosen: Vec<(Column, String)> = Vec::new();
    for name in columns.features.iter().flat_map(|name| expand(name)) {
        let column = table.column(name)?;
        if roles.contains(&column) {
            let cause = format!("'{name}' is the kernel, the level or the slowdown, not a feature");
            return Err(Error::in_file(table.path(), cause));
        }
        if !excluded.contains(&column) {
            excluded.push(column);
            chosen.push((column, name.to_owned()));
        }
    }
    if columns.features.is_empty() {
        let mut bookkeeping: Vec<Column> = alone.into_iter().collect();
        for name in OUTCOME_COLUMNS {
            bookkeeping.extend(table.optional(name)?);
        }
        for (column, name) in table.columns().take(10 * MAX_FEATURES) {
            let is_spoken_for = excluded.contains(&column) || bookkeeping.contains(&column);
            if !is_spoken_for && !name.eq_ignore_ascii_case("id") && looks_numeric(table, column) {
                chosen.push((table.column(name)?, name.to_owned()));
            }
        }
    }
    if !(1..=MAX_FEATURES).contains(&chosen.len()) {
        let cause = format!("{} features; name 1 to {MAX_FEATURES} with --features", chosen.len());
        return Err(Error::in_file(table.path(), cause));
    }
    Ok(chosen)
}

fn expand(name: &str) -> Vec<&str> {
    match name {
        "table2" => FeatureSet::Table2.names(),
        "table3" => FeatureSet::Table3.names(),
        _ => vec![name],
    }
}

/// One number is enough, so that a column with gaps is reported rather than passed over.
fn looks_numeric(table: &Table, column: Column) -> bool {
    table.records().map(|record| record.text(column)).any(|text| {
        text.contains(|c: char| c.is_ascii_digit())
            && text
                .chars()
                .all(|c| c.is_ascii_digit() || c.is_whitespace() || "+-.,eE'−".contains(c))
    })
}
