//! Timed launches, each with what its work formula says that it asks of a device.

use crate::Frontend;
use devmap_files::{Result, printable};
use devmap_ir::Purpose;
use devmap_judge::summarise;
use devmap_model::report::KernelFormula;
use devmap_model::{PerDevice, Tokeniser};
use devmap_trainer::timing::{TimedEntry, TimedRow, read_timed};
use devmap_trainer::{DataTable, Dataset, Progress, Row};
use devmap_work::Launch;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The formulas of each file's kernels.
type Formulas = BTreeMap<PathBuf, Vec<KernelFormula>>;

pub struct TimedData {
    pub dataset: Dataset,
    /// Those of its rows that have launch sizes and kernel times.
    pub rows: Vec<TimedRow>,
    /// For each such row that cannot be used, its place and the reason.
    pub left_out: Vec<String>,
}

/// `progress` is told of each file.
pub fn load(
    table: DataTable,
    tokeniser: Tokeniser,
    frontend: &Frontend,
    progress: Progress,
) -> Result<TimedData> {
    let (path, entries) = (table.path.clone(), read_timed(&table.path)?);
    if entries.is_empty() {
        let dataset = crate::data::load(table, tokeniser, frontend, progress)?;
        return Ok(TimedData { dataset, rows: Vec::new(), left_out: Vec::new() });
    }
    let (frontend, formulas) = (frontend.clone().with_source_names(), Mutex::new(Formulas::new()));
    let has_offset = entries.iter().any(|it| it.launches.iter().any(|(_, it)| it.has_offset()));
    let purpose = if has_offset { Purpose::Offsets } else { Purpose::Storage };
    let read = |file: &Path| {
        frontend.with_module(file, |loaded| {
            let counted =
                devmap_judge::formulas(loaded.module(), loaded.module().kernels(), purpose);
            formulas.lock().expect("no holder panics").insert(file.to_owned(), counted);
            progress();
            summarise(loaded.module(), tokeniser)
        })
    };
    let dataset = Dataset::new(table, tokeniser, read)?;
    let mut gpu_files: Vec<&PathBuf> =
        entries.iter().filter_map(|entry| entry.gpu_file.as_ref()).collect();
    gpu_files.sort();
    gpu_files.dedup();
    gpu_files.into_iter().try_for_each(|file| read(file).map(drop))?;
    let formulas = formulas.into_inner().expect("no holder panics");
    let by_line: BTreeMap<usize, &Row> =
        dataset.rows.iter().map(|row| (row.entry.line, row)).collect();
    let (mut rows, mut left_out) = (Vec::new(), Vec::new());
    for (entry, row) in entries.iter().filter_map(|entry| Some((entry, *by_line.get(&entry.line)?)))
    {
        match timed_row(entry, row, &formulas) {
            Ok(row) => rows.push(row),
            Err(cause) => left_out.push(format!(
                "{}:{}: kernel '{}': {cause}",
                path.display(),
                entry.line,
                printable(&row.entry.kernel)
            )),
        }
    }
    Ok(TimedData { dataset, rows, left_out })
}

fn timed_row(
    entry: &TimedEntry,
    row: &Row,
    formulas: &Formulas,
) -> std::result::Result<TimedRow, String> {
    let count = |file: &PathBuf, launch: &Launch| {
        let kernel = formulas[file].iter().find(|it| it.name == row.entry.kernel);
        let formula = kernel.ok_or("its file has no such kernel")?.formula()?;
        Ok::<_, String>((formula.evaluate(launch).map_err(|it| it.to_string())?, formula.clone()))
    };
    let (cpu, formula) = count(&row.entry.file, &entry.launches.cpu)?;
    let (gpu, _) = count(entry.gpu_file.as_ref().unwrap_or(&row.entry.file), &entry.launches.gpu)?;
    Ok(TimedRow { row: row.clone(), formula, work: PerDevice { cpu, gpu }, seconds: entry.seconds })
}
