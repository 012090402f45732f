//! Finds the distinct windows of a padded sequence. Max pooling gains nothing from a repeat.

use crate::vocabulary::PADDING;

/// A narrower window is quicker to compute than to look up. The width is tuned by judgement.
const LEAST_WIDTH_HASHED: usize = 5;

#[derive(Debug, Clone)]
pub struct Windows {
    /// The sequence has only as much padding as fills one window.
    pub(crate) ids: Vec<u32>,
    pub(crate) starts: Vec<u32>,
}

impl Windows {
    /// `ids` is cut or padded to `length`, which is at least `width`.
    pub fn new(ids: &[u32], length: usize, width: usize) -> Self {
        let size = (ids.len() + width).min(length);
        let mut padded = Vec::with_capacity(size);
        padded.extend_from_slice(&ids[..ids.len().min(length)]);
        padded.resize(size, PADDING);
        let every = || (0..=(size - width) as u32).collect();
        Self {
            starts: if width < LEAST_WIDTH_HASHED { every() } else { distinct(&padded, width) },
            ids: padded,
        }
    }

    pub fn window(&self, start: u32, width: usize) -> &[u32] {
        &self.ids[start as usize..][..width]
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }
}

/// A rolling hash proposes an earlier twin and a comparison confirms it. A twin that is
/// missed only costs time.
fn distinct(ids: &[u32], width: usize) -> Vec<u32> {
    const FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;
    let bits = (ids.len() * 2).next_power_of_two().ilog2();
    let mut last_with_hash = vec![u32::MAX; 1 << bits];
    let leaving = FACTOR.wrapping_pow(width as u32);
    let roll = |hash: u64, id: u32| hash.wrapping_add(id.into()).wrapping_mul(FACTOR);
    let mut hash = ids[..width - 1].iter().copied().fold(0, roll);
    let mut starts = Vec::with_capacity(ids.len());
    for (start, window) in ids.windows(width).enumerate() {
        hash = roll(hash, window[width - 1]);
        let twin =
            std::mem::replace(&mut last_with_hash[(hash >> (64 - bits)) as usize], start as u32);
        if twin == u32::MAX || ids[twin as usize..][..width] != *window {
            starts.push(start as u32);
        }
        hash = hash.wrapping_sub(leaving.wrapping_mul(window[0].into()));
    }
    starts
}
