//! Turns tokens into the integers that a network takes.

use crate::Tokens;
use serde::{Deserialize, Serialize};

pub const PADDING: u32 = 0;
pub const UNKNOWN: u32 = 1;
const RESERVED: usize = 2;

/// Word `i` has id `i + 2`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Vocabulary(pub Vec<String>);

#[derive(Debug, Clone, PartialEq)]
pub struct Encoded {
    pub ids: Vec<u32>,
    /// This many of the ids are `UNKNOWN`.
    pub unknown: usize,
    pub unknown_words: Vec<String>,
}

impl Vocabulary {
    /// The number of ids, the reserved ones included.
    pub fn ids(&self) -> usize {
        self.0.len() + RESERVED
    }

    pub fn encode(&self, tokens: &Tokens) -> Encoded {
        let id = |word| {
            self.0
                .iter()
                .position(|known| known == word)
                .map_or(UNKNOWN, |at| (at + RESERVED) as u32)
        };
        let by_spelling: Vec<u32> = tokens.spellings().iter().map(id).collect();
        let ids: Vec<u32> =
            tokens.sequence().iter().map(|&word| by_spelling[word as usize]).collect();
        let unknown_words =
            tokens.spellings().iter().zip(by_spelling).filter(|(_, id)| *id == UNKNOWN);
        Encoded {
            unknown: ids.iter().filter(|&&id| id == UNKNOWN).count(),
            unknown_words: unknown_words.map(|(word, _)| word.clone()).collect(),
            ids,
        }
    }
}
