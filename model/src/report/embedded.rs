//! Rules in an object file: a marker, JSON and a NUL. The marker finds them in any container.

use super::{REPORT_FORMAT, Rules};
use crate::digest;
use devmap_files::{Result, parse_versioned};
use serde::{Serialize, de::DeserializeOwned};
use std::path::Path;

const MARKER: &str = "devmap rules\n";

/// Gives the name of the variable that holds the rules and formulas, and its text without the NUL.
pub fn encode(rules: &Rules, formulas: &[impl Serialize]) -> (String, String) {
    #[derive(Serialize)]
    struct Both<'a, F> {
        #[serde(flatten)]
        rules: &'a Rules,
        formulas: &'a [F],
    }
    let json = serde_json::to_string(&Both { rules, formulas });
    let json = json.expect("devmap's types have string keys");
    (format!("__devmap_rules_{}", digest([json.as_bytes()])), [MARKER, &json].concat())
}

/// Every set of rules in an object, an archive, a program or PTX.
pub fn find(path: &Path, bytes: &[u8]) -> Result<Vec<Rules>> {
    find_as(path, bytes)
}

pub(super) fn find_as<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<Vec<T>> {
    // A program holds its PTX as a C string.
    let strings = bytes.split(|&byte| byte == 0).filter(|piece| piece.len() > MARKER.len());
    let spelled_out: Vec<u8> = strings.clone().flat_map(ptx_arrays).collect();
    let start = [MARKER, "{"].concat();
    let pieces = strings.chain(spelled_out.split(|&byte| byte == 0));
    let json = |piece: &[u8]| {
        let at = piece.windows(start.len()).position(|window| window == start.as_bytes())?;
        Some(String::from_utf8_lossy(&piece[at + MARKER.len()..]).into_owned())
    };
    pieces.filter_map(json).map(|json| parse_versioned(path, &json, REPORT_FORMAT)).collect()
}

/// PTX has no sections, and spells the variable as `__devmap_rules_X[N] = {100, 101, ...};`.
fn ptx_arrays(bytes: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(bytes);
    let lists = text.split("__devmap_rules_").skip(1).filter_map(|rest| {
        let declaration = rest.split(';').next()?;
        declaration.split_once("= {")?.1.strip_suffix('}')
    });
    lists
        .flat_map(|list| list.split(',').filter_map(|byte| byte.trim().parse().ok()).chain([0]))
        .collect()
}
