//! The errors that the library gives.

use devmap_files::printable;
use std::fmt::Display;

/// What was at fault. The numbers are those of `devmap_status` in C.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// A value that the function does not take.
    Usage = 1,
    Machine = 2,
    /// Formulas that are missing or damaged.
    File = 3,
    /// Source that does not compile, or a command that does not run.
    Source = 4,
    /// A kernel that is unknown, ambiguous or cannot be counted.
    Kernel = 5,
    /// A launch that lacks a value, or has a wrong one.
    Launch = 6,
    /// A fault in devmap.
    Internal = 7,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The message is one printable line.
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl ErrorKind {
    pub fn because(self, cause: impl Display) -> Error {
        Error { kind: self, message: printable(&cause.to_string()) }
    }
}
