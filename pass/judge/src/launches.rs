//! The `launches` table: launch values for each kernel.

use crate::options::{check_launch_count, parse_switch};
use devmap_files::{Column, Record, Result, Table, printable};
use devmap_work::{Launch, LaunchColumns};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A warning names this many launch rows at most.
const ROWS_NAMED: usize = 8;
/// A table may have these besides the [`LaunchColumns`].
const COLUMNS: [&str; 7] =
    ["kernel", "file", "transfer", "wgsize", "resident", "pinned", "launch-count"];

#[derive(Default)]
pub(crate) struct Launches {
    path: PathBuf,
    rows: Vec<LaunchRow>,
    by_kernel: FxHashMap<String, Vec<usize>>,
}

struct LaunchRow {
    line: usize,
    kernel: String,
    file: Option<PathBuf>,
    /// An empty cell leaves its value to the options.
    launch: Launch,
    /// This is set once the row has met its kernel.
    met: OnceLock<()>,
}

impl Launches {
    pub fn read(path: &Path) -> Result<Self> {
        let table = Table::read(path, &["kernel", "transfer", "wgsize", "global"])?
            .checked(&[&COLUMNS, LaunchColumns::NAMES].concat())?;
        let (kernel, file) = (table.column("kernel")?, table.optional("file")?);
        let launch = LaunchColumns::find(&table, "")?;
        let needed = |name| {
            if launch.has_global() { table.optional(name) } else { table.column(name).map(Some) }
        };
        let (transfer, wgsize) = (needed("transfer")?, needed("wgsize")?);
        let (resident, launch_count) =
            (table.optional("resident")?, table.optional("launch-count")?);
        let pinned = table.optional("pinned")?;
        let row = |record: Record| {
            let filled =
                |column: Option<Column>| column.filter(|_| record.filled(column).is_some());
            let switch = |column| {
                parse_switch(record.text(column)).map_err(|cause| record.cell_error(column, cause))
            };
            let times = |column| {
                check_launch_count(record.count(column)?)
                    .map_err(|cause| record.cell_error(column, cause))
            };
            Ok(LaunchRow {
                line: record.line,
                kernel: record.required(kernel)?.to_owned(),
                file: record.filled(file).map(|file| file.replace('\\', "/").into()),
                launch: Launch {
                    transfer: filled(transfer).map(|column| record.size(column)).transpose()?,
                    wgsize: filled(wgsize).map(|column| record.count(column)).transpose()?,
                    resident: filled(resident).map(switch).transpose()?,
                    pinned: filled(pinned).map(switch).transpose()?,
                    launch_count: filled(launch_count).map(times).transpose()?,
                    ..launch.read(&record)?
                },
                met: OnceLock::new(),
            })
        };
        let rows = table.records().map(row).collect::<Result<Vec<_>>>()?;
        let mut by_kernel: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (index, row) in rows.iter().enumerate() {
            by_kernel.entry(row.kernel.clone()).or_default().push(index);
        }
        Ok(Self { path: path.to_owned(), rows, by_kernel })
    }

    /// Gives the number and the launch of each row for a kernel that goes by any of `names`, in a
    /// module from `files`.
    pub fn matching(&self, names: &[String], files: &[&Path]) -> Vec<(usize, &Launch)> {
        let named = names.iter().filter_map(|name| self.by_kernel.get(name)).flatten().copied();
        let mut rows: Vec<usize> = named.filter(|&row| self.is_for(row, files)).collect();
        rows.sort_unstable();
        rows.iter().for_each(|&at| *self.rows[at].met.get_or_init(|| ()));
        rows.into_iter().map(|at| (at, &self.rows[at].launch)).collect()
    }

    pub fn launch(&self, row: usize) -> &Launch {
        &self.rows[row].launch
    }

    /// Gives a row's file and line.
    pub fn place(&self, row: usize) -> String {
        format!("{}:{}", self.path.display(), self.rows[row].line)
    }

    pub fn have_offset(&self) -> bool {
        self.rows.iter().any(|row| row.launch.has_offset())
    }

    /// Warns of the rows that met no kernel. Given a module's files, rows for other files are left
    /// to the compiles of those.
    pub fn warnings(&self, files: Option<&[&Path]>) -> Vec<String> {
        let is_unused = |&at: &usize| {
            self.rows[at].met.get().is_none() && files.is_none_or(|files| self.is_for(at, files))
        };
        let (unused, path) =
            (Vec::from_iter((0..self.rows.len()).filter(is_unused)), self.path.display());
        let named = unused.iter().take(ROWS_NAMED).map(|&at| {
            let (line, kernel) = (self.rows[at].line, printable(&self.rows[at].kernel));
            format!("{path}:{line}: the launch row for '{kernel}' matches no kernel")
        });
        let more = unused.len().checked_sub(ROWS_NAMED).filter(|&more| more > 0);
        named
            .chain(more.map(|more| format!("{path}: {more} more launch rows match no kernel")))
            .collect()
    }

    /// A row's file is relative to the table, or else is the last part of the module's path.
    fn is_for(&self, row: usize, files: &[&Path]) -> bool {
        let Some(named) = &self.rows[row].file else { return true };
        let from_table = self.path.with_file_name("").join(named);
        let same = |file: &&Path| match (
            std::fs::canonicalize(&from_table),
            std::fs::canonicalize(file),
        ) {
            (Ok(ours), Ok(theirs)) if ours == theirs => true,
            // `a/k.cl` is not the `k.cl` beside the table, though it ends so.
            (Ok(_), Ok(_)) => false,
            _ => {
                let tail = named.strip_prefix(".").unwrap_or(named);
                std::path::absolute(file).is_ok_and(|file| file.ends_with(tail))
            }
        };
        files.iter().filter(|file| file.file_name() == named.file_name()).any(same)
    }
}
