//! Keeps a command from writing over what it reads.

use crate::{Error, Result, is_stream};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

/// Fails if an output is one of the inputs or another output, by any name or link.
pub fn refuse_overwrite(
    outputs: impl IntoIterator<Item: AsRef<Path>>,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<()> {
    let mut written: Vec<(Identity, PathBuf)> = Vec::new();
    let refuse = |written: &[(Identity, PathBuf)], other: &Path, role: &str| {
        let identity = identify(other);
        match written.iter().find(|(known, _)| Some(known) == identity.as_ref()) {
            None => Ok(identity),
            Some((_, output)) => Err(Error::in_file(
                output,
                format!(
                    "this would overwrite the {role} {}; write to another file",
                    other.display()
                ),
            )),
        }
    };
    for output in outputs {
        let output = output.as_ref();
        let identity = refuse(&written, output, "other output")?;
        written.extend(identity.map(|identity| (identity, output.to_owned())));
    }
    inputs.into_iter().try_for_each(|input| refuse(&written, input.as_ref(), "input").map(drop))
}

#[derive(PartialEq)]
enum Identity {
    Inode(u64, u64),
    Absent(PathBuf),
}

/// A folder has no identity here. Nor has a stream, which is added to and never replaced.
fn identify(path: &Path) -> Option<Identity> {
    if is_stream(path) {
        return None;
    }
    let place = resolve(path)?;
    match path.metadata().or_else(|_| place.metadata()) {
        Ok(file) => file.is_file().then(|| Identity::Inode(file.dev(), file.ino())),
        Err(_) => Some(Identity::Absent(place)),
    }
}

/// Finds where a path leads once its folders are made: `new/../a` is `a`.
pub(crate) fn resolve(path: &Path) -> Option<PathBuf> {
    let step = |mut place: PathBuf, part: Component| {
        match part {
            Component::ParentDir => drop(place.pop()),
            _ => place.push(part),
        }
        place.canonicalize().unwrap_or(place)
    };
    Some(std::path::absolute(path).ok()?.components().fold(PathBuf::new(), step))
}
