//! Reads and writes a model's three files.

use crate::network::external;
use crate::trees::{ENSEMBLE_FORMAT, StoredEnsemble};
use crate::{Known, Tokeniser, Vocabulary};
use devmap_files::{
    Error, Result, decode, parse_versioned, read_bytes, read_together, write_folder_atomic,
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

pub const MODEL_FORMAT: u32 = 1;
pub const NETWORK_FILE: &str = "cnn.onnx";
pub const ENSEMBLE_FILE: &str = "ensemble.json";
pub const MANIFEST_FILE: &str = "model.json";
pub const MODEL_FILES: [&str; 3] = [NETWORK_FILE, ENSEMBLE_FILE, MANIFEST_FILE];

/// The manifest is what `model.json` holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// This names the training run, which the other two files must share.
    pub id: String,
    pub platform: String,
    pub recipe: String,
    pub seed: u64,
    pub rows: usize,
    pub tokeniser: Tokeniser,
    /// Sequences are cut or padded to this many tokens.
    pub length: usize,
    pub vocabulary: Vocabulary,
    pub known: Known,
}

/// These are the bytes of `MODEL_FILES`, in that order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModelFiles(pub [Vec<u8>; 3]);

impl ModelFiles {
    pub fn new(onnx: Vec<u8>, ensemble: &StoredEnsemble, manifest: &Manifest) -> Self {
        // With a line for each tree and each kernel, the files are small and still suit `head` and
        // `diff`.
        let lines = |json: serde_json::Result<String>| {
            let json = json.expect("devmap's types have string keys");
            (json.replace("{\"input\":", "\n{\"input\":").replace("{\"name\":", "\n{\"name\":")
                + "\n")
                .into_bytes()
        };
        Self([onnx, lines(serde_json::to_string(ensemble)), lines(serde_json::to_string(manifest))])
    }

    /// Weights that lie beside `cnn.onnx` come inside its bytes.
    pub fn read(folder: &Path) -> Result<Self> {
        require_folder(folder)?;
        read_together(folder, &MODEL_FILES, || {
            let [onnx, ensemble, manifest] = MODEL_FILES.map(|name| read_bytes(&folder.join(name)));
            let (onnx, _) = external::inline(&folder.join(NETWORK_FILE), onnx?)?;
            Ok(Self([onnx, ensemble?, manifest?]))
        })
    }

    /// Lists every file that `read` opens, as far as it can.
    pub fn paths(folder: &Path) -> Vec<PathBuf> {
        let network = folder.join(NETWORK_FILE);
        let inlined = read_bytes(&network).and_then(|onnx| external::inline(&network, onnx));
        let weights = inlined.map(|(_, files)| files).unwrap_or_default();
        MODEL_FILES.iter().map(|name| folder.join(name)).chain(weights).collect()
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let files: Vec<(&str, &[u8])> =
            MODEL_FILES.into_iter().zip(self.0.iter().map(Vec::as_slice)).collect();
        write_folder_atomic(folder, &files)
    }

    pub(crate) fn parse(&self, folder: &Path) -> Result<(Manifest, StoredEnsemble)> {
        let [_, ensemble, manifest] = &self.0;
        Ok((
            parse_versioned(&folder.join(MANIFEST_FILE), &decode(manifest), MODEL_FORMAT)?,
            parse_versioned(&folder.join(ENSEMBLE_FILE), &decode(ensemble), ENSEMBLE_FORMAT)?,
        ))
    }

    pub fn digest(&self) -> String {
        digest(self.0.iter().map(Vec::as_slice))
    }
}

pub fn require_folder(folder: &Path) -> Result<()> {
    let cause = "no such model folder; `devmap train -o DIR` writes one";
    folder.is_dir().then_some(()).ok_or_else(|| Error::in_file(folder, cause))
}

/// Gives the first 12 hexadecimal digits of the SHA-256 of the parts, joined.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let hash = parts.into_iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    hash[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}
