use crate::{Error, Result, show_size};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// No input may be larger.
pub const MAX_FILE_BYTES: u64 = 512 << 20;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    read_bytes_within(path, MAX_FILE_BYTES)
}

/// `name` is only for errors.
pub fn read_stream(name: &Path, stream: impl Read) -> Result<Vec<u8>> {
    read_sized(name, stream, 0, MAX_FILE_BYTES)
}

fn read_bytes_within(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(Error::unreadable(path))?;
    let size = file.metadata().map_err(Error::unreadable(path))?.len();
    read_sized(path, file, size, limit)
}

/// `size` is what the file system states, which is 0 for pipes and devices.
fn read_sized(path: &Path, stream: impl Read, size: u64, limit: u64) -> Result<Vec<u8>> {
    let too_large =
        || Error::in_file(path, format!("larger than the limit of {}", show_size(limit)));
    if size > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    stream
        .take(limit.saturating_add(1))
        .read_to_end(&mut bytes)
        .map_err(Error::unreadable(path))?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String> {
    read_text_within(path, MAX_FILE_BYTES)
}

pub fn read_text_within(path: &Path, limit: u64) -> Result<String> {
    read_bytes_within(path, limit).map(|bytes| decode(&bytes))
}

/// Decodes UTF-8, UTF-16 or Windows-1252, drops a byte-order mark and makes every line end `\n`.
pub fn decode(bytes: &[u8]) -> String {
    // For a file without a mark. Statistical detectors take the `µs` of a table for Big5.
    let unmarked = match bytes {
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (text, ..) = unmarked.decode(bytes);
    let text = text.trim_start_matches('\u{FEFF}');
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() }
}
