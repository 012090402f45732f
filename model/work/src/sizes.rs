//! The sizes of a launch or of a work-group.

use devmap_files::parse_count;
use serde::{Serialize, Serializer};
use std::fmt;
use std::str::FromStr;

/// No dimension has more work-items, and no loop more trips. Doubles count exactly up to here.
pub const MAX_SIZE: u64 = 1 << 53;

/// One to three sizes, written as `1048576` or `1024x1024`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sizes([u64; 3]);

impl Sizes {
    /// Gives `None` if a size is 0 or above `MAX_SIZE`.
    pub fn new(sizes: [u64; 3]) -> Option<Self> {
        sizes.iter().all(|size| (1..=MAX_SIZE).contains(size)).then_some(Self(sizes))
    }

    /// A dimension that was left out has size 1.
    pub fn get(self) -> [u64; 3] {
        self.0
    }

    pub fn product(self) -> u64 {
        self.0.into_iter().fold(1, u64::saturating_mul)
    }

    /// A likely work-group for this global size: up to 256 work-items, which divide it.
    pub fn usual_local(self) -> Self {
        let mut room = 256;
        Self(self.0.map(|size| {
            let local = (1..=room.min(size)).rev().find(|&local| size.is_multiple_of(local));
            room /= local.unwrap_or(1);
            local.unwrap_or(1)
        }))
    }
}

impl FromStr for Sizes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.split(['x', 'X', '×']).collect();
        let mut sizes = [1; 3];
        for (size, part) in sizes.iter_mut().zip(&parts) {
            *size = parse_count(part).unwrap_or(0);
        }
        Self::new(sizes).filter(|_| parts.len() <= 3).ok_or_else(|| {
            format!(
                "'{}' is not a launch size; write one to three numbers from 1 to 2^53, \
                 such as 1048576 or 1024x1024",
                text.trim()
            )
        })
    }
}

impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let used = self.0.iter().rposition(|&size| size != 1).unwrap_or(0);
        let sizes: Vec<String> = self.0[..=used].iter().map(u64::to_string).collect();
        f.write_str(&sizes.join("x"))
    }
}

impl Serialize for Sizes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}
