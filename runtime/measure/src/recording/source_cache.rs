//! Remembers the source of each binary that a program asks its driver for. A program that keeps
//! such binaries loads them in its later runs, and these still need the source.

use super::protocol::Unit;
use devmap_files::{read_bytes, write_private};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::path::PathBuf;

/// A folder of the user's own. Whatever goes wrong here only leaves a binary unknown.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SourceCache(pub PathBuf);

impl SourceCache {
    pub const EXTENSION: &str = "units";

    pub fn store(&self, binary: &[u8], units: &[Unit]) -> Option<()> {
        write_private(&self.entry(binary), &serde_json::to_vec(units).ok()?).ok()
    }

    pub fn find(&self, binary: &[u8]) -> Option<Vec<Unit>> {
        serde_json::from_slice(&read_bytes(&self.entry(binary)).ok()?).ok()
    }

    fn entry(&self, binary: &[u8]) -> PathBuf {
        let name = String::from_iter(Sha256::digest(binary).iter().map(|it| format!("{it:02x}")));
        self.0.join(name).with_extension(Self::EXTENSION)
    }
}
