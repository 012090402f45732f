//! The command's input files, among which `-` is standard input.

use devmap_files::{Error, Result, read_bytes, read_stream};
use std::borrow::Cow;
use std::path::Path;
use std::sync::OnceLock;

const STANDARD_INPUT: &str = "/dev/stdin";

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Gives the real file behind an input's name, so that no output replaces it.
pub fn file(path: &Path) -> &Path {
    if is_standard(path) { STANDARD_INPUT.as_ref() } else { path }
}

/// Standard input gives the same bytes however often it is named.
pub fn read(path: &Path) -> Result<Cow<'static, [u8]>> {
    static BYTES: OnceLock<Result<Vec<u8>>> = OnceLock::new();
    if !is_standard(path) {
        return read_bytes(path).map(Cow::Owned);
    }
    // Not by its name, which a socket cannot be opened by, and which would rewind a file.
    let bytes = BYTES.get_or_init(|| read_stream(path, std::io::stdin()));
    bytes.as_deref().map(Cow::Borrowed).map_err(Error::clone)
}

/// Gives the extension in lower case, or an empty text if there is none.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
