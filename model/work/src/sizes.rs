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

/// A global offset, which is written as sizes are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Offset(pub [u64; 3]);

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

    pub fn divides(self, global: Self) -> bool {
        (0..3).all(|at| global.0[at].is_multiple_of(self.0[at]))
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

/// Reads up to three numbers. Those that are left out are `least`, which none is below.
fn parse(text: &str, least: u64) -> Option<[u64; 3]> {
    let mut sizes = [least; 3];
    for (at, part) in text.split(['x', 'X', '×']).map(str::trim).enumerate() {
        // `512,512` is two sizes to some, and one number to others.
        let is_grouped = part.contains(|c: char| c == ',' || c.is_whitespace());
        let size = parse_count(part).ok().filter(|size| (least..=MAX_SIZE).contains(size));
        *sizes.get_mut(at)? = size.filter(|_| !is_grouped)?;
    }
    Some(sizes)
}

impl FromStr for Sizes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text, 1).map(Self).ok_or_else(|| {
            format!(
                "'{}' is not a launch size; write one to three numbers from 1 to 2^53, \
                 without commas or spaces, such as 1048576 or 1024x1024",
                text.trim()
            )
        })
    }
}

impl FromStr for Offset {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text, 0).map(Self).ok_or_else(|| {
            format!(
                "'{}' is not an offset; write one to three numbers, such as 4096 or 0x64",
                text.trim()
            )
        })
    }
}

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.map(|offset| offset.to_string()).join("x"))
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
