//! The contents of generated kernels' buffers, made once for all of them.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};

/// Each buffer starts this many words after the one before, so that no two are equal.
const SHIFT: usize = 1028;
/// An index that is near lies at most this far from its own position. The value is tuned by
/// judgement.
const NEAR: usize = 256;

/// Random words that serve as every type: floats from 1 to 2, or doubles from 1/128 to 2.
pub struct Data {
    words: Vec<u32>,
    random: Xoshiro256PlusPlus,
}

impl Default for Data {
    fn default() -> Self {
        Self { words: Vec::new(), random: Xoshiro256PlusPlus::seed_from_u64(1) }
    }
}

impl Data {
    pub(super) fn reserve(&mut self, argument: usize, words: usize) {
        let length = self.words.len().max(argument * SHIFT + words);
        self.words.resize_with(length, || 1f32.to_bits() | self.random.next_u32() >> 9);
    }

    pub(super) fn buffer(&self, argument: usize, words: usize) -> &[u32] {
        &self.words[argument * SHIFT..][..words]
    }
}

pub(super) fn indices(count: usize, below: usize, are_near: bool) -> Vec<u32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let step = below as f64 / count as f64;
    let index = |at: usize| match are_near {
        true => ((at as f64 * step) as usize + random.random_range(..NEAR)).min(below - 1),
        false => random.random_range(..below),
    };
    (0..count).map(index).map(|index| index as u32).collect()
}
