//! Warnings about a recording's rows.

use super::Side;
use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    /// This device's clock does not work.
    HostClock(Side),
    FineGrainedMemory,
    /// The program called this function, whose work the recorder cannot follow.
    Unfollowed(String),
    /// Only some of the kernel's different launches have a row.
    Sampled {
        kernel: String,
        rows: usize,
        of: usize,
    },
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HostClock(side) => write!(
                f,
                "the {side}'s clock disagrees with the host's, so its times are the host's, \
                 which may include compiling where a launch is made only once"
            ),
            Self::FineGrainedMemory => write!(
                f,
                "the program has fine-grained shared virtual memory; \
                 `transfer` misses what it reads and writes there directly"
            ),
            Self::Unfollowed(function) => {
                write!(f, "the rows miss what the program does through {function}")
            }
            Self::Sampled { kernel, rows, of } => {
                write!(f, "{kernel}: keeping {rows} of its {of} different launches, evenly spaced")
            }
        }
    }
}
