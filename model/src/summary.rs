//! A summary is what a model reads of a kernel: its tokens and its features.

use crate::features::Features;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    pub tokens: Tokens,
    pub features: Features,
    /// Some calls were not followed, because of the inlining budget.
    pub over_budget: bool,
}

/// A tokeniser turns IR into tokens. One that has been released never changes: it gets a successor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tokeniser {
    /// Spells each instruction in the paper's normalised form.
    #[serde(rename = "paper-1")]
    Paper,
    /// Gives one token for each operation that does work, whichever compiler spelled it.
    #[serde(rename = "semantic-1")]
    Semantic,
}

impl Tokeniser {
    pub fn name(self) -> &'static str {
        match self {
            Self::Paper => "paper-1",
            Self::Semantic => "semantic-1",
        }
    }
}

/// Tokens are a sequence of words, in lines of one instruction each.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Tokens {
    spellings: Vec<String>,
    sequence: Vec<u32>,
    line_starts: Vec<usize>,
}

impl Tokens {
    pub fn len(&self) -> usize {
        self.sequence.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sequence.is_empty()
    }

    /// Lists the distinct words.
    pub fn spellings(&self) -> &[String] {
        &self.spellings
    }

    /// Gives each word as an index into `spellings`.
    pub fn sequence(&self) -> &[u32] {
        &self.sequence
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// Joins a line's words with spaces.
    pub fn line(&self, index: usize) -> String {
        let end = self.line_starts.get(index + 1).copied().unwrap_or(self.len());
        let words = self.sequence[self.line_starts[index]..end].iter();
        words.map(|&word| self.spellings[word as usize].as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn line_of(&self, position: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= position).saturating_sub(1)
    }
}

impl<'a> FromIterator<&'a str> for Tokens {
    /// Puts each word on a line of its own.
    fn from_iter<I: IntoIterator<Item = &'a str>>(words: I) -> Self {
        let mut builder = TokensBuilder::default();
        for word in words {
            builder.start_line();
            builder.push(word);
        }
        builder.finish()
    }
}

#[derive(Default)]
pub struct TokensBuilder {
    tokens: Tokens,
    indices: FxHashMap<String, u32>,
}

impl TokensBuilder {
    pub fn start_line(&mut self) {
        self.tokens.line_starts.push(self.tokens.len());
    }

    pub fn push(&mut self, word: &str) {
        let index = self.indices.get(word).copied().unwrap_or_else(|| {
            let index = self.tokens.spellings.len() as u32;
            self.tokens.spellings.push(word.to_owned());
            self.indices.insert(word.to_owned(), index);
            index
        });
        self.tokens.sequence.push(index);
    }

    pub fn finish(self) -> Tokens {
        self.tokens
    }
}
