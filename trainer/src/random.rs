//! Every random choice comes from a stream named by the seed and its purpose, so the order
//! in which threads run changes nothing.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

#[derive(Debug, Clone, Copy)]
pub struct Seed(pub u64);

impl Seed {
    pub fn stream(self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(self.0)
    }

    /// Derives an independent seed for the `index`th part of the work.
    pub fn part(self, index: usize) -> Self {
        let mut stream = self.stream();
        stream.set_stream(index as u64 + 1);
        Self(stream.next_u64())
    }
}
