use crate::printable;
use std::fmt::Display;
use std::io;
use std::path::Path;

/// A fault in the user's input, worded for them: file, place and cause. It is one printable line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(cause: impl Display) -> Self {
        Self(printable(&cause.to_string()))
    }

    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::new(format!("{}: {cause}", path.display()))
    }

    pub fn at_line(path: &Path, line: usize, cause: impl Display) -> Self {
        Self::new(format!("{}:{line}: {cause}", path.display()))
    }

    pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| Self::in_file(path, format!("cannot read: {cause}"))
    }

    pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| Self::in_file(path, format!("cannot write: {cause}"))
    }
}
