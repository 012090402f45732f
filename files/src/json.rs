use crate::{Error, Result, read_text};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeSet;
use std::path::Path;

/// Reads a JSON object whose `format` field is between 1 and `newest`.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T> {
    parse_versioned(path, &read_text(path)?, newest)
}

/// The version is checked first, so that a newer file is not called malformed.
pub fn parse_versioned<T: DeserializeOwned>(path: &Path, text: &str, newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    #[serde(expecting = "a JSON object with a \"format\" number")]
    struct Version {
        format: u32,
    }
    let malformed = |cause: serde_json::Error| match cause.is_eof() {
        true => Error::in_file(path, format!("the file is cut short: {cause}")),
        false => Error::in_file(path, cause),
    };
    // devmap's large files start with their version, which saves reading them twice.
    let stated =
        text.strip_prefix("{\"format\":").and_then(|rest| rest.split_once(',')?.0.parse().ok());
    let read = || serde_json::from_str::<Version>(text).map(|version| version.format);
    match stated.map_or_else(read, Ok).map_err(malformed)? {
        0 => Err(Error::in_file(path, "there is no format 0")),
        format if format > newest => Err(Error::in_file(
            path,
            format!("format {format} is newer than this devmap reads ({newest}); upgrade devmap"),
        )),
        _ => serde_json::from_str(text).map_err(malformed),
    }
}

/// Gives indented JSON with a final newline.
pub fn to_json(value: &impl Serialize) -> String {
    escaped(serde_json::to_string_pretty(value).expect("devmap's types have string keys") + "\n")
}

/// Gives JSON on one line, without a newline.
pub fn to_json_line(value: &impl Serialize) -> String {
    escaped(serde_json::to_string(value).expect("devmap's types have string keys"))
}

/// JSON allows some control characters as they are, but a terminal obeys them.
fn escaped(json: String) -> String {
    let controls: BTreeSet<char> =
        json.chars().filter(|c| ('\x7F'..='\u{9F}').contains(c)).collect();
    controls.into_iter().fold(json, |json, c| json.replace(c, &format!("\\u{:04x}", c as u32)))
}
