//! Several files of a folder, replaced and read as one.
//!
//! Only one name can change at a time. So for a moment each file is a link through
//! `.devmap-swap/current`, which is then turned from the old files to the new:
//!
//! ```text
//! NAME -> .devmap-swap/current/NAME        current -> old, and then -> new
//! ```
//!
//! Wherever that is cut short, any program finds all the old contents or all the new. The next
//! writer tidies up.

use crate::{Error, FileLock, Result};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

const SWAP: &str = ".devmap-swap";
/// Linux follows no more symbolic links than this.
const MAX_LINKS: usize = 40;
/// A reader gives up after this many attempts. The value is tuned by judgement.
const MAX_READS: usize = 100;

/// Replaces all the files or none, even after a kill or a power cut. Writers take turns, and
/// other files in the folder stay.
pub fn write_folder_atomic(folder: &Path, files: &[(&str, &[u8])]) -> Result<()> {
    let write = || {
        fs::create_dir_all(Path::new(".").join(folder))?;
        let swap = Swap { folder: Path::new(".").join(folder).canonicalize()? };
        // The lock is not on the folder itself, which `record` and users' scripts lock.
        let _lock = FileLock::beside(&swap.folder.join("devmap-swap"))?;
        swap.settle()?;
        swap.replace(files).and(swap.settle())
    };
    write().map_err(Error::unwritable(folder))
}

/// Makes the folder, and fails unless a file can be written in it. It is for before long work.
pub fn require_writable(folder: &Path) -> Result<()> {
    let place = Path::new(".").join(folder);
    let probe = fs::create_dir_all(&place).and_then(|()| tempfile::tempfile_in(&place));
    probe.map(drop).map_err(Error::unwritable(folder))
}

/// Calls `read` until the named files stay the same throughout. It takes no lock, so it needs
/// no right to write, and never waits for a writer.
pub fn read_together<T>(folder: &Path, names: &[&str], read: impl Fn() -> Result<T>) -> Result<T> {
    let version = |file: fs::Metadata| (file.ino(), file.ctime(), file.ctime_nsec());
    let versions = || -> Vec<_> {
        let paths = names.iter().map(|name| folder.join(name));
        let both = paths.flat_map(|path| [path.symlink_metadata(), path.metadata()]);
        both.map(|file| file.map(version).ok()).collect()
    };
    let attempt = |_| {
        let (before, result) = (versions(), read());
        (before == versions()).then_some(result)
    };
    let restless = || Err(Error::in_file(folder, "its files keep changing"));
    (0..MAX_READS).find_map(attempt).unwrap_or_else(restless)
}

struct Swap {
    folder: PathBuf,
}

impl Swap {
    fn replace(&self, files: &[(&str, &[u8])]) -> io::Result<()> {
        let [old, new] = ["old", "new"].map(|side| self.path(side));
        [&old, &new].into_iter().try_for_each(fs::create_dir_all)?;
        for (name, bytes) in files {
            let (present, mut file) = (self.folder.join(name), File::create(new.join(name))?);
            file.write_all(bytes)?;
            if present.exists() {
                duplicate(&self.place(name), &old.join(name))?;
                file.set_permissions(present.metadata()?.permissions())?;
            }
            file.sync_all()?;
        }
        [&old, &new].into_iter().try_for_each(|side| sync(side))?;
        if link(Path::new("old"), &self.path("current")).is_err() {
            // FAT has no links. There, each file is still whole.
            return files.iter().try_for_each(|(name, _)| put(&new.join(name), &self.place(name)));
        }
        for (name, _) in files {
            let (place, through) = (self.place(name), through_swap(name));
            // A relative link survives a move of the folder.
            let is_here = place.parent() == Some(&self.folder);
            link(&if is_here { through } else { self.folder.join(through) }, &place)?;
        }
        link(Path::new("new"), &self.path("current"))
    }

    /// Turns the links back into files, with the contents that they show now.
    fn settle(&self) -> io::Result<()> {
        for entry in fs::read_dir(self.path("new")).into_iter().flatten().collect::<Vec<_>>() {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let (place, shown) = (self.place(&name), self.path("current").join(&name));
            match (place.is_symlink(), shown.exists()) {
                (true, true) => put(&shown, &place)?,
                (true, false) => fs::remove_file(&place)?,
                (false, _) => {}
            }
        }
        tolerating(ErrorKind::NotFound, fs::remove_dir_all(self.folder.join(SWAP)))
    }

    /// Follows links to where the file really is, so that a user's own link keeps pointing at its
    /// file.
    fn place(&self, name: &str) -> PathBuf {
        let follow = |path: &PathBuf| {
            let to = path.read_link().ok().filter(|to| !to.ends_with(through_swap(name)))?;
            Some(path.with_file_name(to))
        };
        let chain = std::iter::successors(Some(self.folder.join(name)), follow);
        chain.take(MAX_LINKS).last().unwrap_or_default()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(SWAP).join(name)
    }
}

fn through_swap(name: &str) -> PathBuf {
    [SWAP, "current", name].iter().collect()
}

fn link(to: &Path, at: &Path) -> io::Result<()> {
    replace_with(at, |spare| symlink(to, spare))
}

fn put(file: &Path, at: &Path) -> io::Result<()> {
    replace_with(at, |spare| duplicate(file, spare))
}

/// Replaces `path` in one step, which is on the disk before the next begins.
fn replace_with(path: &Path, make: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let spare = path.with_file_name(".devmap-spare");
    tolerating(ErrorKind::NotFound, fs::remove_file(&spare))?;
    make(&spare)?;
    fs::rename(&spare, path)?;
    sync(&path.with_file_name(""))
}

fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| fs::copy(from, to).and_then(|_| sync(to)))
}

fn sync(path: &Path) -> io::Result<()> {
    // Some file systems cannot flush a folder.
    tolerating(ErrorKind::InvalidInput, File::open(path)?.sync_all())
}

fn tolerating(kind: ErrorKind, result: io::Result<()>) -> io::Result<()> {
    result.or_else(|cause| if cause.kind() == kind { Ok(()) } else { Err(cause) })
}
