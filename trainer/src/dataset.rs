//! Timed launches with their kernels' summaries.

use crate::{DataTable, Entry};
use devmap_files::{Error, Result, printable};
use devmap_model::{Summary, Tokeniser, Tokens};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;

/// A file's kernels by name, each with its summary or the reason that it has none.
pub type Kernels = Vec<(String, std::result::Result<Summary, String>)>;

pub struct Dataset {
    pub tokeniser: Tokeniser,
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub struct Row {
    pub entry: Entry,
    pub summary: Arc<Summary>,
    /// Rows with the same tokens share this number.
    pub sequence: usize,
}

impl Dataset {
    /// `summarise` is called once for each file, in parallel.
    pub fn new(
        table: DataTable,
        tokeniser: Tokeniser,
        summarise: impl Fn(&Path) -> Result<Kernels> + Sync,
    ) -> Result<Self> {
        let mut files: Vec<&Path> =
            table.entries.iter().map(|entry| entry.file.as_path()).collect();
        files.sort();
        files.dedup();
        let share = |kernels: Kernels| -> Vec<_> {
            kernels.into_iter().map(|(name, summary)| (name, summary.map(Arc::new))).collect()
        };
        let read: Vec<_> = files.par_iter().map(|file| summarise(file).map(share)).collect();

        let mut sequences: FxHashMap<&Tokens, usize> = FxHashMap::default();
        let mut rows = Vec::new();
        for entry in &table.entries {
            let fault = |cause: String| Error::at_line(&table.path, entry.line, cause);
            let at = files.partition_point(|&file| file < entry.file.as_path());
            let kernels = read[at].as_ref().map_err(|cause| fault(cause.to_string()))?;
            let (file, kernel) = (entry.file.display(), printable(&entry.kernel));
            let found = entry.find_kernel(kernels.iter().map(|(name, _)| name.as_str()));
            let found = found.ok_or_else(|| fault(format!("{file} has no kernel '{kernel}'")))?;
            let summary = kernels[found].1.as_ref();
            let summary =
                summary.map_err(|cause| fault(format!("cannot judge '{kernel}': {cause}")))?;
            let next = sequences.len();
            let sequence = *sequences.entry(&summary.tokens).or_insert(next);
            rows.push(Row { entry: entry.clone(), summary: Arc::clone(summary), sequence });
        }
        Ok(Self { tokeniser, rows })
    }

    pub fn all(&self) -> Vec<&Row> {
        self.rows.iter().collect()
    }
}
