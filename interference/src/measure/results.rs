//! The table of measurements, which is also the record of what is left to do.

use super::{Class, Features, Plan, Timing};
use anyhow::{Result, bail};
use devmap_files::{FileLock, Table, csv_text, write_durable};
use devmap_model::digest;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const FORMAT: u64 = 1;
/// A column without a name is keyed by this and its number. No header can hold such a key, as cells
/// are trimmed.
const UNNAMED: &str = " unnamed";

/// The columns that come before the features. They say what was measured and how it went, so
/// a model that read them would be reading the answer.
pub const OUTCOME_COLUMNS: [&str; 15] = [
    "kernel",
    "variant",
    "interferers",
    "slowdown",
    "time_ns",
    "spread",
    "repeats",
    "interferer_bandwidth",
    "class",
    "demand_pct",
    "peak_bandwidth",
    "device",
    "pattern",
    "buffer_bytes",
    "format",
];

const SOURCE_COLUMN: &str = "source_hash";

/// The program that a kernel is part of, and a hash of what it was built from.
#[derive(Debug, Clone)]
pub struct Source {
    pub program: String,
    hash: String,
}

impl Source {
    pub fn new<'a>(program: &str, parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let hash = digest(parts.into_iter().flat_map(|part| [part, b"\0"]));
        Self { program: program.to_owned(), hash }
    }

    /// True if the row is of this program before a change. A row without a hash may be current, and
    /// another program's kernel of the same name is no earlier form of this one, so both stay.
    fn outdates(&self, row: &Cells) -> bool {
        let stored = row.get(SOURCE_COLUMN).and_then(|cell| cell.rsplit_once('@'));
        stored.is_some_and(|(program, hash)| program == self.program && hash != self.hash)
    }
}

/// One kernel's timings at every level of interference.
#[derive(Debug, Clone)]
pub struct Measurement {
    pub kernel: String,
    pub variant: String,
    pub source: Source,
    pub timings: Vec<Timing>,
    /// The bytes that a launch reads and writes, where that is known.
    pub bytes: Option<f64>,
    pub peak_bandwidth: Option<f64>,
    pub features: Features,
}

impl Measurement {
    /// Gives the bytes per second that the kernel moves without interference.
    pub fn bandwidth(&self) -> Option<f64> {
        Some(self.bytes? * 1e9 / self.timings[0].median_ns)
    }

    pub fn demand_percent(&self) -> Option<f64> {
        Some(100.0 * self.bandwidth()? / self.peak_bandwidth?)
    }
}

type Cells = HashMap<String, String>;

pub struct Results {
    path: PathBuf,
    columns: Vec<String>,
    rows: Vec<Cells>,
    /// What the table's owner wrote above it. Each of their comments has the number of rows before
    /// it.
    title: String,
    comments: Vec<(usize, Vec<String>)>,
    plan: Plan,
    /// The cells that every row shares.
    setting: [(&'static str, String); 4],
}

impl Results {
    /// Starts a table, or continues one that was measured in the same setting.
    pub fn open(path: &Path, plan: &Plan, device: &str) -> Result<Self> {
        let setting = [
            ("device", device.to_owned()),
            ("pattern", plan.load.pattern.name().to_owned()),
            ("buffer_bytes", plan.load.bytes.to_string()),
            ("format", FORMAT.to_string()),
        ];
        let columns = OUTCOME_COLUMNS.map(String::from).into();
        let (rows, title, comments) = Default::default();
        let mut results =
            Self { path: path.into(), columns, rows, title, comments, plan: plan.clone(), setting };
        results.load()?;
        Ok(results)
    }

    /// Takes the file's rows, if there is one, in place of those that were known.
    fn load(&mut self) -> Result<()> {
        if !self.path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
            return Ok(());
        }
        let table = Table::read(&self.path, &OUTCOME_COLUMNS)?;
        let format = table.column("format")?;
        if let Some(newer) = table.records().find(|x| x.count(format).is_ok_and(|x| x > FORMAT)) {
            bail!(newer.error("the format is newer than this devmap writes; upgrade devmap"));
        }
        let own: Vec<_> =
            OUTCOME_COLUMNS.iter().map(|x| table.column(x)).collect::<Result<_, _>>()?;
        let others = table.columns().filter(|(column, _)| !own.contains(column));
        self.rows.clear();
        self.columns.truncate(OUTCOME_COLUMNS.len());
        self.columns.extend(others.map(|(_, name)| name.to_owned()));
        let mut columns: Vec<_> =
            self.columns.iter().map(|x| table.column(x)).collect::<Result<_, _>>()?;
        columns.extend(table.unnamed_columns());
        self.columns.extend((self.columns.len()..columns.len()).map(|at| format!("{UNNAMED}{at}")));
        // The table is saved with commas, whatever a spreadsheet's `sep=` said.
        self.title =
            table.title().split_inclusive('\n').filter(|x| !x.starts_with("sep=")).collect();
        self.comments = table.comments().collect();
        for record in table.records() {
            // A spreadsheet may have saved the numbers with decimal commas.
            let cell = |column| match record.number(column) {
                Ok(number)
                    if !own[..2].contains(&column) && record.text(column).parse() != Ok(number) =>
                {
                    number.to_string()
                }
                _ => record.text(column).to_owned(),
            };
            let row: Cells =
                self.columns.iter().cloned().zip(columns.iter().map(|&x| cell(x))).collect();
            for (column, now) in &self.setting {
                let before = &row[*column];
                if before != now {
                    table.refuse_totals(own[0])?;
                    bail!(record.error(format!(
                        "measured with {column} '{before}', not '{now}'; write to another file"
                    )));
                }
            }
            self.rows.push(row);
        }
        Ok(())
    }

    /// True if the table has this kernel, as it is now, at every level of the plan.
    pub fn has(&self, kernel: &str, variant: &str, source: &Source) -> bool {
        let rows = self.rows.iter().filter(|x| x["kernel"] == kernel && x["variant"] == variant);
        let rows = rows.filter(|row| !source.outdates(row));
        let levels: Vec<usize> = rows.filter_map(|row| row["interferers"].parse().ok()).collect();
        (0..self.plan.cores.len()).all(|level| levels.contains(&level))
    }

    /// True if the table has rows, but no such column. Adding one would leave gaps, which training
    /// refuses.
    pub fn lacks_column(&self, name: &str) -> bool {
        !self.rows.is_empty() && self.columns.iter().all(|column| column != name)
    }

    /// The peak that earlier rows were classed by.
    pub fn peak_bandwidth(&self) -> Option<f64> {
        self.rows.iter().find_map(|row| row["peak_bandwidth"].parse().ok())
    }

    /// Adds the rows that the table lacks, drops those of the kernel's earlier source, and saves it
    /// whole. Rows that another run has added meanwhile stay.
    pub fn add(&mut self, measurement: &Measurement) -> Result<()> {
        let is_stream = self.path.metadata().is_ok_and(|file| !file.is_file());
        let _lock = (!is_stream).then(|| FileLock::acquire(&self.path)).transpose()?;
        self.load()?;
        let Measurement { kernel, variant, source, .. } = measurement;
        let is_stale = |row: &Cells| {
            row["kernel"] == *kernel && row["variant"] == *variant && source.outdates(row)
        };
        for (before, _) in &mut self.comments {
            *before -= self.rows[..*before].iter().filter(|row| is_stale(row)).count();
        }
        self.rows.retain(|row| !is_stale(row));
        for level in 0..measurement.timings.len() {
            let key =
                [("kernel", kernel), ("variant", variant), ("interferers", &level.to_string())];
            if self.rows.iter().any(|row| key.iter().all(|(column, x)| row[*column] == **x)) {
                continue;
            }
            let cells = self.cells(measurement, level);
            for (name, _) in &cells {
                if !self.columns.contains(name) {
                    self.columns.push(name.clone());
                }
            }
            self.rows.push(cells.into_iter().collect());
        }
        self.save()
    }

    fn save(&self) -> Result<()> {
        let guarded = |text: &str| match text.parse::<f64>() {
            Ok(_) => text.to_owned(),
            Err(_) => csv_text(text).into_owned(),
        };
        let line = |row: &Cells| {
            self.columns.iter().map(|name| guarded(row.get(name).map_or("", |x| x))).collect()
        };
        let name =
            |key: &String| if key.starts_with(UNNAMED) { String::new() } else { key.clone() };
        let mut lines: Vec<Vec<String>> = vec![self.columns.iter().map(name).collect()];
        lines.extend(self.rows.iter().map(line));
        for (before, cells) in self.comments.iter().rev() {
            lines.insert(1 + before, cells.clone());
        }
        Ok(write_durable(&self.path, (self.title.clone() + &crate::to_csv(lines)?).as_bytes())?)
    }

    fn cells(&self, measurement: &Measurement, level: usize) -> Vec<(String, String)> {
        let (timing, demand) = (measurement.timings[level], measurement.demand_percent());
        let Source { program, hash } = &measurement.source;
        let whole = |value: f64| format!("{value:.0}");
        let outcome = [
            ("kernel", Some(measurement.kernel.clone())),
            ("variant", Some(measurement.variant.clone())),
            ("interferers", Some(level.to_string())),
            ("slowdown", Some(format!("{:.4}", timing.slowdown))),
            ("time_ns", Some(whole(timing.median_ns))),
            ("spread", Some(format!("{:.4}", timing.spread))),
            ("repeats", Some(self.plan.repeats.to_string())),
            ("interferer_bandwidth", Some(whole(timing.interferer_bandwidth))),
            ("class", demand.map(|percent| Class::of(percent).name().to_owned())),
            ("demand_pct", demand.map(|percent| format!("{percent:.2}"))),
            ("peak_bandwidth", measurement.peak_bandwidth.map(whole)),
            (SOURCE_COLUMN, Some(format!("{program}@{hash}"))),
            ("baseline_ns", Some(whole(measurement.timings[0].median_ns))),
        ];
        let outcome = outcome.into_iter().map(|(name, cell)| (name, cell.unwrap_or_default()));
        let bandwidth = measurement.bandwidth().map(|rate| ("bandwidth", whole(rate)));
        let own = outcome.chain(self.setting.clone()).chain(bandwidth);
        let features = measurement.features.iter().map(|(name, x)| (name.clone(), x.to_string()));
        own.map(|(name, cell)| (name.to_owned(), cell)).chain(features).collect()
    }
}
