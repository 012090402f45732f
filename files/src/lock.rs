//! Lets processes take turns to read, change and replace one file.

use crate::overwrite::resolve;
use crate::{Error, Result};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The lock is held until it is dropped, or the process ends. It is on a file beside the one that
/// it guards, as that one gets replaced.
#[derive(Debug)]
pub struct FileLock {
    path: PathBuf,
    _file: File,
}

impl FileLock {
    /// Waits for any other holder, by whichever symbolic link that one names `path`.
    pub fn acquire(path: &Path) -> Result<Self> {
        Self::beside(&resolve(path).unwrap_or_else(|| path.to_owned()))
            .map_err(Error::unwritable(path))
    }

    pub(crate) fn beside(guarded: &Path) -> io::Result<Self> {
        fs::create_dir_all(guarded.with_file_name(""))?;
        let name = guarded.file_name().unwrap_or_default().display();
        let path = guarded.with_file_name(format!(".{name}.lock"));
        loop {
            let file = File::options().append(true).create(true).open(&path)?;
            // Some file systems have no locks.
            let _ = file.lock();
            // The holder before us removes the file that we waited on.
            if path.metadata().map(|now| now.ino()).ok() == Some(file.metadata()?.ino()) {
                return Ok(Self { path, _file: file });
            }
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
