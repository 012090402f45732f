//! Keeps what was parsed from large files, so that a build parses them once and not in every
//! compile. An entry is named for the files' contents and for this very build of devmap, so it
//! can't be stale. Whatever goes wrong here costs only the time to parse.

use crate::library::this_library;
use devmap_files::{Result, read_bytes, write_atomic};
use serde::{Serialize, de::DeserializeOwned};
use std::cmp::Reverse;
use std::env;
use std::fs::{self, DirBuilder};
use std::hash::Hash;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

// These two limits are tuned by judgement.
/// Fewer bytes than this are parsed in about the time that a look-up takes.
const LEAST_BYTES: usize = 32 << 10;
/// The oldest entries beyond these are removed.
const MAX_ENTRIES: usize = 64;
const EXTENSION: &str = "parsed";

/// Gives `parse`'s result, which must depend on nothing but `sources` and the type `T`. postcard
/// stores it, so `T` may not skip or flatten fields. An `Ensemble` in it loads with one copy.
pub fn cached<T: Serialize + DeserializeOwned>(
    sources: &[&[u8]],
    parse: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let is_large = sources.iter().map(|source| source.len()).sum::<usize>() >= LEAST_BYTES;
    if is_large { kept(sources, parse) } else { parse() }
}

/// As [`cached`], however small the sources are. An error is never kept.
pub fn kept<T: Serialize + DeserializeOwned, E>(
    sources: &[&[u8]],
    parse: impl FnOnce() -> std::result::Result<T, E>,
) -> std::result::Result<T, E> {
    let Some(name) = entry_name::<T>(sources) else { return parse() };
    let entries = || cache_folders().map(|folder| folder.join(&name));
    if let Some(value) = entries().find_map(|entry| read(&entry)) {
        return Ok(value);
    }
    let value = parse()?;
    entries().find_map(|entry| write(&entry, &value));
    Ok(value)
}

fn entry_name<T>(sources: &[&[u8]]) -> Option<String> {
    let mut hash = Xxh3::new();
    for program in this_library().into_iter().chain([env::current_exe().ok()?]) {
        let file = program.metadata().ok()?;
        (file.ino(), file.size(), file.ctime(), file.ctime_nsec()).hash(&mut hash);
    }
    (std::any::type_name::<T>(), sources).hash(&mut hash);
    Some(format!("{:032x}.{EXTENSION}", hash.digest128()))
}

/// Lists the folder that the user names, if any. Otherwise it lists the user's own cache and then a
/// temporary one, as a build's sandbox may have no home to write to.
pub fn cache_folders() -> impl Iterator<Item = PathBuf> {
    // SAFETY: it has no preconditions.
    let user = unsafe { libc::geteuid() };
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = variable("XDG_CACHE_HOME")
        .or_else(|| Some(variable("HOME").filter(|home| home.is_dir())?.join(".cache")));
    let folders = match env::var_os("DEVMAP_CACHE_DIR") {
        Some(named) => [(!named.is_empty()).then(|| named.into()), None],
        None => [
            home.map(|home| home.join("devmap")),
            Some(env::temp_dir().join(format!("devmap-{user}"))),
        ],
    };
    // An entry is trusted unchecked, so no one else may be able to put one there.
    let is_ours = move |folder: fs::Metadata| folder.uid() == user && folder.mode() & 0o022 == 0;
    folders.into_iter().flatten().filter(move |folder| {
        let _ = DirBuilder::new().recursive(true).mode(0o700).create(folder);
        folder.symlink_metadata().is_ok_and(|link| link.uid() == user)
            && folder.metadata().is_ok_and(is_ours)
    })
}

/// A checksum ends each entry, as a power cut can leave part of one.
fn read<T: DeserializeOwned>(entry: &Path) -> Option<T> {
    let bytes = read_bytes(entry).ok()?;
    let (value, &checksum) = bytes.split_last_chunk()?;
    (xxh3_64(value).to_le_bytes() == checksum).then(|| postcard::from_bytes(value).ok())?
}

fn write(entry: &Path, value: &impl Serialize) -> Option<()> {
    let mut bytes = postcard::to_allocvec(value).ok()?;
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    write_atomic(entry, &bytes).ok()?;
    keep_newest(entry.parent()?, EXTENSION, MAX_ENTRIES);
    Some(())
}

/// Removes all but `count` of a cache folder's entries of one kind.
pub fn keep_newest(folder: &Path, extension: &str, count: usize) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let mut entries: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|found| found == extension)).collect();
    entries.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|it| it.modified()).ok()));
    entries.iter().skip(count).for_each(|old| drop(fs::remove_file(old)));
}
