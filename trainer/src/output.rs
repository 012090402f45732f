//! The folder that training writes.

use crate::timing::TrainedMachine;
use devmap_files::{Error, Result, read_text, write_folder_atomic};
use devmap_machine::{CorrectionFiles, MACHINE_FILE};
use devmap_model::{MODEL_FILES, ModelFiles, digest};
use std::path::{Path, PathBuf};

/// A trained machine's description starts with this, and then a hash of its other lines.
const MARK: &str = "# Written by training, which replaces it as long as it is unedited: ";

/// Lists every file that [`write`] may replace.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let of_machine = [MACHINE_FILE, CorrectionFiles::NETWORK, CorrectionFiles::TREES];
    MODEL_FILES.iter().chain(&of_machine).map(|name| folder.join(name)).collect()
}

/// Refuses a folder where training would replace a description that a person wrote or edited, or
/// would leave the machine of an earlier model.
pub fn check(folder: &Path, trains_machine: bool) -> Result<()> {
    let path = folder.join(MACHINE_FILE);
    if !path.is_file() {
        return Ok(());
    }
    let text = read_text(&path)?;
    let (is_trained, is_edited) = match text.split_once(MARK) {
        Some((above, marked)) => {
            let (hash, rest) = marked.split_once('\n').unwrap_or_default();
            (true, !above.is_empty() || hash != digest([rest.as_bytes()]))
        }
        // Before there was a mark, only training named a correction by its id.
        None => {
            let mut named = text.lines().filter_map(|line| line.strip_prefix("correction = \""));
            (named.any(|id| id.starts_with(|c: char| c.is_ascii_hexdigit())), false)
        }
    };
    let cause = match trains_machine {
        true if is_edited || !is_trained => {
            "this would overwrite a machine that was written or edited by hand; \
             write to another folder, or move it away and give it as --machine"
        }
        false if is_trained => {
            "this machine was trained with the earlier model, and the table has no launch sizes \
             to train another; write to another folder, or delete it"
        }
        _ => return Ok(()),
    };
    Err(Error::in_file(&path, cause))
}

/// Gives a description the mark that [`check`] looks for.
pub(crate) fn marked(description: &str) -> String {
    format!("{MARK}{}\n{description}", digest([description.as_bytes()]))
}

/// Replaces the model and the machine as one.
pub fn write(folder: &Path, model: &ModelFiles, machine: Option<&TrainedMachine>) -> Result<()> {
    let of_machine = machine.map(TrainedMachine::files).unwrap_or_default();
    let of_machine = of_machine.iter().map(|(name, bytes)| (*name, bytes));
    let files = MODEL_FILES.into_iter().zip(&model.0).chain(of_machine);
    write_folder_atomic(folder, &Vec::from_iter(files.map(|(name, bytes)| (name, &bytes[..]))))
}
