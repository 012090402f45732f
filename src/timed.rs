//! Timed launches, each with what its work formula says that it asks of a device.

use crate::Frontend;
use devmap_files::{Result, printable};
use devmap_judge::{count_work, summarise};
use devmap_machine::Demand;
use devmap_model::Tokeniser;
use devmap_trainer::timing::{TimedEntry, TimedRow, read_timed};
use devmap_trainer::{DataTable, Dataset, Progress, Row};
use devmap_work::{Formula, LaunchValues};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Each file's kernels by name, with their formulas or why they have none.
type Formulas = BTreeMap<PathBuf, BTreeMap<String, std::result::Result<Arc<Formula>, String>>>;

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
    let read = |file: &Path| {
        frontend.with_module(file, |loaded| {
            let counted = count_work(loaded.module(), None, &LaunchValues::default()).into_iter();
            let counted = counted
                .map(|it| {
                    it.map_or_else(
                        |it| (it.name, Err(it.reason)),
                        |it| (it.name, Ok(Arc::new(it.formula))),
                    )
                })
                .collect();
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
    let demand = |file: &PathBuf, launch: &LaunchValues| {
        let formula =
            formulas[file].get(&row.entry.kernel).ok_or("its file has no such kernel")?.as_ref()?;
        let work = formula.evaluate(launch).map_err(|error| error.to_string())?;
        Ok::<_, String>((Demand::new(formula, launch, &work), Arc::clone(formula)))
    };
    let gpu_file = entry.gpu_file.as_ref().unwrap_or(&row.entry.file);
    let (cpu, formula) = demand(&row.entry.file, &entry.launches[0])?;
    let demands = [cpu, demand(gpu_file, &entry.launches[1])?.0];
    Ok(TimedRow { row: row.clone(), formula, demands, seconds: entry.seconds })
}
