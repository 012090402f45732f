//! The columns of a table that tell each launch's sizes and its kernel's own times.

use crate::table::read_table;
use devmap_files::{Column, Record, Result};
use devmap_model::PerDevice;
use devmap_work::{Launch, LaunchColumns};
use std::path::{Path, PathBuf};

/// No clock can measure fewer seconds than this.
const SHORTEST: f64 = 1e-8;

#[derive(Debug, Clone, PartialEq)]
pub struct TimedEntry {
    pub line: usize,
    pub launches: PerDevice<Launch>,
    /// The GPU's code, where it is not the CPU's.
    pub gpu_file: Option<PathBuf>,
    pub seconds: PerDevice<f64>,
}

/// Reads the rows that have a global size and both kernel times. An older table has none.
pub fn read_timed(path: &Path) -> Result<Vec<TimedEntry>> {
    let table = read_table(path)?;
    let (Some(cpu), Some(gpu)) = (table.optional("kernel_cpu")?, table.optional("kernel_gpu")?)
    else {
        return Ok(Vec::new());
    };
    let (shared, of_gpu) = (LaunchColumns::find(&table, "")?, LaunchColumns::find(&table, "_gpu")?);
    let gpu_file = table.optional("file_gpu")?;
    let entry = |record: Record| {
        let (launch, own) = (shared.read(&record)?, of_gpu.read(&record)?);
        if launch.global.is_none()
            || record.filled(Some(cpu)).and(record.filled(Some(gpu))).is_none()
        {
            return Ok(None);
        }
        let on_gpu = if own.global.is_some() {
            Launch { trips: own.trips.or(launch.trips), ..own }
        } else {
            launch.clone()
        };
        Ok(Some(TimedEntry {
            line: record.line,
            launches: PerDevice { cpu: launch, gpu: on_gpu },
            gpu_file: record
                .filled(gpu_file)
                .map(|file| path.with_file_name("").join(file.replace('\\', "/"))),
            seconds: PerDevice { cpu: seconds(&record, cpu)?, gpu: seconds(&record, gpu)? },
        }))
    };
    table.records().map(entry).filter_map(Result::transpose).collect()
}

fn seconds(record: &Record, column: Column) -> Result<f64> {
    let milliseconds = record.number(column)?;
    let seconds = (0.0..1e12).contains(&milliseconds).then(|| (milliseconds / 1e3).max(SHORTEST));
    seconds
        .ok_or_else(|| record.cell_error(column, "a kernel's time must be 0 to 1e12 milliseconds"))
}
