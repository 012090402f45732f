//! Remembers the answers for a region's latest launches, as a prediction costs more than a guard may.

use std::sync::Mutex;

/// A region keeps this many answers, which is tuned by judgement.
const PLACES: usize = 256;

type Place<T> = Option<Box<(Vec<u64>, Option<T>)>>;

pub(super) struct Memory<T>([Mutex<Place<T>>; PLACES]);

impl<T> Default for Memory<T> {
    fn default() -> Self {
        Self([const { Mutex::new(None) }; PLACES])
    }
}

impl<T: Copy> Memory<T> {
    /// It never waits for another thread, which the child of a fork could do for ever.
    pub(super) fn recall(&self, key: Vec<u64>, compute: impl FnOnce() -> Option<T>) -> Option<T> {
        // Multiplying by 2^64 over the golden ratio spreads neighbouring sizes over the places.
        let hash = key.iter().fold(0u64, |hash, word| {
            (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        let Ok(mut place) = self.0[(hash >> 32) as usize % PLACES].try_lock() else {
            return compute();
        };
        match &*place {
            Some(kept) if kept.0 == key => kept.1,
            _ => place.insert(Box::new((key, compute()))).1,
        }
    }
}

#[test]
fn an_answer_is_recalled_only_for_its_own_key() {
    let memory = Memory::default();
    for size in 0..4 * PLACES as u64 {
        assert_eq!(memory.recall(vec![size, 8], || Some(size)), Some(size));
        assert_eq!(memory.recall(vec![size, 8], || None), Some(size));
    }
}
