//! The folder that training writes.

use crate::timing::TrainedMachine;
use devmap_files::{Result, write_folder_atomic};
use devmap_machine::{CorrectionFiles, MACHINE_FILE};
use devmap_model::{MODEL_FILES, ModelFiles};
use std::path::{Path, PathBuf};

/// Lists every file that [`write`] may replace.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let of_machine = [MACHINE_FILE, CorrectionFiles::NETWORK, CorrectionFiles::TREES];
    MODEL_FILES.iter().chain(&of_machine).map(|name| folder.join(name)).collect()
}

/// Replaces the model and the machine as one.
pub fn write(folder: &Path, model: &ModelFiles, machine: Option<&TrainedMachine>) -> Result<()> {
    let of_machine = machine.map(TrainedMachine::files).unwrap_or_default();
    let of_machine = of_machine.iter().map(|(name, bytes)| (*name, bytes));
    let files = MODEL_FILES.into_iter().zip(&model.0).chain(of_machine);
    write_folder_atomic(folder, &Vec::from_iter(files.map(|(name, bytes)| (name, &bytes[..]))))
}
