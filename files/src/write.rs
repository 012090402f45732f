//! Replaces one file in one step.

use crate::{Error, Result};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Replaces `path` whole or not at all, and makes its folder if need be. A file keeps its mode.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, 0o666, |_| Ok(()))
}

/// Works like [`write_atomic`], but also holds across a power cut. It waits for the disk, so it is
/// for what a build cannot make again.
pub fn write_durable(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, 0o666, fs::File::sync_all)
}

/// As [`write_durable`], but only its owner can read a new file.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, 0o600, fs::File::sync_all)
}

/// True for a device or a pipe, which is added to, as renaming a file over it would replace it.
pub fn is_stream(path: &Path) -> bool {
    standard_stream(path).is_some()
        || fs::metadata(path).is_ok_and(|kind| !kind.is_file() && !kind.is_dir())
}

/// Opening such a path anew would give a redirected file a second position, and what is printed
/// later would overwrite what was written there.
fn standard_stream(path: &Path) -> Option<Box<dyn Write>> {
    let is_any = |names: [&str; 3]| names.iter().any(|name| path == Path::new(name));
    if is_any(["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]) {
        return Some(Box::new(io::stdout()));
    }
    is_any(["/dev/stderr", "/dev/fd/2", "/proc/self/fd/2"]).then(|| Box::new(io::stderr()) as _)
}

fn replace(
    path: &Path,
    bytes: &[u8],
    mode: u32,
    flush: fn(&fs::File) -> io::Result<()>,
) -> Result<()> {
    let write = || {
        if let Some(mut stream) = standard_stream(path) {
            return stream.write_all(bytes).and_then(|()| stream.flush());
        } else if is_stream(path) {
            return fs::File::options().append(true).open(path)?.write_all(bytes);
        }
        let (file, target) = stage(path, bytes, mode)?;
        flush(file.as_file())?;
        file.persist(target).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::unwritable(path))
}

fn stage(path: &Path, bytes: &[u8], mode: u32) -> io::Result<(NamedTempFile, PathBuf)> {
    // A symbolic link keeps pointing at its file.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .prefix(".devmap-")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)?;
    if let Ok(replaced) = fs::metadata(&target) {
        file.as_file().set_permissions(replaced.permissions())?;
    }
    file.write_all(bytes)?;
    Ok((file, target))
}
