//! Reads the public data set as published, and devmap's own table.

use devmap_files::{Column, Error, Record, Result, Table};
use devmap_model::{Device, LaunchFeatures, PerDevice};
use devmap_work::LaunchColumns;
use std::path::{Path, PathBuf};

const OWN_COLUMNS: [&str; 6] =
    ["file", "kernel", "transfer", "wgsize", "runtime_cpu", "runtime_gpu"];
/// A table may also have these, and each device's [`LaunchColumns`].
const OPTIONAL_COLUMNS: [&str; 6] =
    ["program", "suite", "format", "kernel_cpu", "kernel_gpu", "file_gpu"];
const TABLE_FORMAT: u64 = 1;

#[derive(Debug, Clone)]
pub struct DataTable {
    pub path: PathBuf,
    pub entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub line: usize,
    pub file: PathBuf,
    /// The kernel's function name. In the public data this is a hint, and a lone kernel matches
    /// any.
    pub kernel: String,
    /// The name that all rows of one kernel share, whatever their size.
    pub name: String,
    /// The public data's problem size, such as `A` or `default`.
    pub size: Option<String>,
    /// The public data's rewritten source.
    pub source: Option<String>,
    pub program: String,
    pub suite: String,
    pub launch: LaunchFeatures,
    /// The run times in milliseconds.
    pub times: PerDevice<f64>,
}

pub(crate) fn read_table(path: &Path) -> Result<Table> {
    let of_gpu = Vec::from_iter(LaunchColumns::NAMES.iter().map(|name| format!("{name}_gpu")));
    let mut known = [&OWN_COLUMNS, &OPTIONAL_COLUMNS, LaunchColumns::NAMES].concat();
    known.extend(of_gpu.iter().map(String::as_str));
    Table::read(path, &OWN_COLUMNS)?.checked(&known)
}

impl DataTable {
    pub fn read(path: &Path) -> Result<Self> {
        let table = read_table(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let is_public = table.optional("file")?.is_none() && table.optional("benchmark")?.is_some();
        let named = |own, public| table.column(if is_public { public } else { own });
        let (first, second) = (named("file", "benchmark")?, named("kernel", "dataset")?);
        table.refuse_totals(first)?;
        let (transfer, wgsize) = (table.column("transfer")?, table.column("wgsize")?);
        let (cpu, gpu) = (table.column("runtime_cpu")?, table.column("runtime_gpu")?);
        let (program, suite) = (table.optional("program")?, table.optional("suite")?);
        let source = table.optional("src")?;
        table.refuse_newer_format(TABLE_FORMAT)?;

        let entry = |record: Record| {
            let (first, second) = (record.required(first)?, record.required(second)?);
            let file = first.replace('\\', "/");
            let program = record.filled(program).unwrap_or(&file);
            let entry = Entry {
                line: record.line,
                file: folder.join(&file),
                kernel: second.to_owned(),
                name: format!("{program}:{second}"),
                size: None,
                source: record.filled(source).map(str::to_owned),
                program: program.to_owned(),
                suite: record.filled(suite).unwrap_or(program).to_owned(),
                launch: LaunchFeatures {
                    transfer: record.size(transfer)?,
                    wgsize: record.count(wgsize)?,
                },
                times: PerDevice { cpu: time(&record, cpu)?, gpu: time(&record, gpu)? },
            };
            Ok(if is_public { public(entry, folder, first, second) } else { entry })
        };
        let entries = table.records().map(entry).collect::<Result<Vec<_>>>()?;
        Ok(Self { path: path.to_owned(), entries })
    }

    /// Fails if the table has fewer than `least` rows.
    pub fn read_at_least(path: &Path, least: usize) -> Result<Self> {
        let table = Self::read(path)?;
        let rows = table.entries.len();
        let cause = format!(
            "too few rows: training needs {least}, and there are {rows}; record more kernels or sizes"
        );
        if rows >= least { Ok(table) } else { Err(Error::in_file(path, cause)) }
    }

    /// Names the hardware that a table was measured on. Only the public data's is known.
    pub fn platform(path: &Path) -> &'static str {
        match path.file_stem().and_then(|stem| stem.to_str()) {
            Some("cgo17-amd") => "amd-tahiti",
            Some("cgo17-nvidia") => "nvidia-gtx970",
            _ => "custom",
        }
    }
}

impl Entry {
    /// Finds which of a file's kernels this row timed.
    pub fn find_kernel<'a>(
        &self,
        mut names: impl ExactSizeIterator<Item = &'a str>,
    ) -> Option<usize> {
        let is_lone = self.size.is_some() && names.len() == 1;
        names.position(|name| is_lone || name == self.kernel)
    }

    pub fn gpu_wins(&self) -> bool {
        self.times.faster() == Device::Gpu
    }

    /// It is positive if the GPU wins.
    pub fn log_speedup(&self) -> f64 {
        (self.times.cpu / self.times.gpu).log2()
    }
}

/// A benchmark is named `SUITE-VERSION-PROGRAM-KERNEL`.
fn public(entry: Entry, folder: &Path, benchmark: &str, size: &str) -> Entry {
    let (program, kernel) = benchmark.rsplit_once('-').unwrap_or((benchmark, benchmark));
    let is_default = size.eq_ignore_ascii_case("default");
    let file =
        if is_default { format!("{benchmark}.ll") } else { format!("{benchmark}_{size}.ll") };
    Entry {
        file: folder.join("kernels_ir").join(file),
        kernel: kernel.to_owned(),
        name: benchmark.to_owned(),
        size: Some(size.to_owned()),
        program: program.to_owned(),
        suite: program.split('-').next().unwrap_or(program).to_owned(),
        ..entry
    }
}

fn time(record: &Record, column: Column) -> Result<f64> {
    let time = record.number(column)?;
    (time > 0.0)
        .then_some(time)
        .ok_or_else(|| record.cell_error(column, "a run time must be above zero"))
}
