//! The sizes of a launch.

use serde::{Deserialize, Serialize};

/// An NDRange, with 1 in unused dimensions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Range {
    pub global: [u64; 3],
    /// Without it, the driver chooses.
    pub local: Option<[u64; 3]>,
}

impl Range {
    /// How many dimensions are in use, which is at least one.
    pub fn dimensions(&self) -> usize {
        let is_used = |&at: &usize| self.global[at] > 1 || self.local.is_some_and(|it| it[at] > 1);
        (0..3).rfind(is_used).unwrap_or(0) + 1
    }

    pub fn work_items(&self) -> u64 {
        product(self.global)
    }

    /// 0 where the program leaves the choice to the driver.
    pub fn work_group_size(&self) -> u64 {
        self.local.map_or(0, product)
    }
}

fn product(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}
