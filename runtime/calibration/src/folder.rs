//! The output folder, and what earlier runs left in it.

use anyhow::Result;
use devmap_files::{Table, read_text, write_atomic, write_durable};
use devmap_measure::device::Description;
use devmap_measure::recording::{self, LaunchRow};
use devmap_measure::timing::TimedKernel;
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Names the kernel that is being timed, so it outlasts only a run that was killed or crashed.
const MARKER: &str = ".timing";

/// What resuming and the coverage need to know of a row.
pub struct StoredRow {
    /// They are spelled as in the table: `n=64 m=3`.
    pub arguments: String,
    pub transfer: u64,
    /// The launch's time on the slower device.
    pub milliseconds: f64,
}

pub struct Folder {
    path: PathBuf,
    writer: recording::Folder,
    by_file: HashMap<String, Vec<StoredRow>>,
    pub rows: usize,
}

impl Folder {
    pub fn open(path: &Path, devices: [&Description; 2]) -> Result<Self> {
        let writer = recording::Folder::open(path, devices)?;
        // An old table gets the newer columns here.
        let (rows, mut by_file) = (writer.add(&[])?, HashMap::<_, Vec<_>>::new());
        let table = Table::read(&writer.table(), &["file", "kernel"])?;
        let [file, arguments, transfer, cpu, gpu] =
            ["file", "args", "transfer", "kernel_cpu", "kernel_gpu"].map(|name| table.column(name));
        let (file, arguments, transfer, cpu, gpu) = (file?, arguments?, transfer?, cpu?, gpu?);
        for record in table.records().filter(|record| !record.text(cpu).is_empty()) {
            by_file.entry(record.text(file).into()).or_default().push(StoredRow {
                arguments: record.text(arguments).into(),
                transfer: record.size(transfer)?,
                milliseconds: record.number(cpu)?.max(record.number(gpu)?),
            });
        }
        Ok(Self { path: path.into(), writer, by_file, rows })
    }

    pub fn rows_of(&self, kernel: &TimedKernel) -> &[StoredRow] {
        self.by_file.get(&file(kernel)).map_or(&[], Vec::as_slice)
    }

    /// Leaves out the launches that the table has.
    pub fn add(&mut self, kernel: &TimedKernel, mut rows: Vec<LaunchRow>) -> Result<()> {
        let known = self.by_file.entry(file(kernel)).or_default();
        rows.retain(|LaunchRow { cpu, gpu, .. }| {
            let arguments = cpu.arguments.iter().map(|(name, value)| format!("{name}={value}"));
            let (arguments, transfer) = (Vec::from_iter(arguments).join(" "), cpu.transfer);
            let is_new =
                !known.iter().any(|it| it.arguments == arguments && it.transfer == transfer);
            let milliseconds = cpu.kernel_time.max(gpu.kernel_time);
            known.extend(is_new.then_some(StoredRow { arguments, transfer, milliseconds }));
            is_new
        });
        write_durable(&self.path.join(file(kernel)), kernel.source().as_bytes())?;
        self.rows = self.writer.add(&rows)?;
        Ok(())
    }

    /// The name of the kernel in which an earlier run ended.
    pub fn unfinished(&self) -> Option<String> {
        read_text(&self.path.join(MARKER)).ok()
    }

    pub fn begin(&self, kernel: &TimedKernel) -> Result<()> {
        Ok(write_atomic(&self.path.join(MARKER), kernel.name().as_bytes())?)
    }

    pub fn end(&self) {
        std::fs::remove_file(self.path.join(MARKER)).ok();
    }
}

/// Gives the kernel's path, relative to the table. The hash keeps apart the kernels of other seeds
/// and releases.
pub fn file(kernel: &TimedKernel) -> String {
    let digest = Sha256::digest(kernel.source());
    let hash: String = digest[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("kernels/{}-{hash}.cl", kernel.name())
}
