//! Reads what the layer wrote during a run.

use super::protocol::{BROKEN_EXTENSION, Event, PROTOCOL};
use devmap_files::{Error, Result};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

/// Lists each process's log, in the order in which they started.
pub fn log_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|files| files.map(|file| Ok(file?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(Error::unreadable(folder))?;
    paths.sort();
    if paths.iter().any(|path| path.extension() == Some(BROKEN_EXTENSION.as_ref())) {
        let cause = "the recorder could not write its log; free some space, or set TMPDIR";
        return Err(Error::in_file(folder, cause));
    }
    Ok(paths)
}

/// `device` names the device that the process was to use.
pub fn read_log(path: &Path, device: &str, mut note: impl FnMut(Event)) -> Result<()> {
    let mut log = BufReader::new(File::open(path).map_err(Error::unreadable(path))?);
    let mut line = Vec::new();
    // A process that was killed may leave half a line.
    while log.read_until(b'\n', &mut line).map_err(Error::unreadable(path))? > 0
        && line.ends_with(b"\n")
    {
        match serde_json::from_slice(&line) {
            Ok(Event::Start { protocol: PROTOCOL }) => {}
            Ok(Event::Start { .. }) | Err(_) => {
                let cause = "the recorder library is of another release; run scripts/install";
                return Err(Error::new(cause));
            }
            Ok(Event::NoDevice) => {
                return Err(Error::new(format!(
                    "the program's OpenCL loader does not offer the device '{device}'"
                )));
            }
            Ok(event) => note(event),
        }
        line.clear();
    }
    Ok(())
}
