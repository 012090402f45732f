//! Which file a report goes to, and what it may replace.

use crate::command_line::command_line;
use devmap_files::{Error, Result, is_stream, read_text, write_atomic};
use devmap_model::digest;
use serde::{Deserialize, de::IgnoredAny};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The flags that decide which macros a source sees, and whether each one's value is a path.
const MACRO_FLAGS: [(&str, bool); 7] = [
    ("-D", false),
    ("-U", false),
    ("-I", true),
    ("-include", true),
    ("-imacros", true),
    ("-iquote", true),
    ("-isystem", true),
];

/// The fields that every release has written in a report, and in nothing else.
#[derive(Deserialize)]
#[expect(dead_code, reason = "only their presence counts")]
struct ReportFields {
    format: IgnoredAny,
    platform: IgnoredAny,
    kernels: IgnoredAny,
    skipped: IgnoredAny,
}

/// Writes a report's JSON over an earlier report or an empty file, and over nothing else.
pub fn write_report(file: &Path, json: &str) -> Result<()> {
    if file.is_file() && !is_stream(file) {
        let text = read_text(file)?;
        if !text.trim().is_empty() && serde_json::from_str::<ReportFields>(&text).is_err() {
            let cause = "this would overwrite a file that is no report; write to another file";
            return Err(Error::in_file(file, cause));
        }
    }
    write_atomic(file, json.as_bytes())
}

/// In a folder, each build of a source has a file of its own, which only its rebuild replaces.
pub(crate) fn report_file(to: &Path, source: &Path, triple: &str) -> PathBuf {
    if !is_folder(to) {
        return to.to_owned();
    }
    let absolute = std::fs::canonicalize(source).unwrap_or_else(|_| source.to_owned());
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let name: String =
        name.chars().take(48).map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    // A module does not tell its macros. The output's name would not serve, as it is a new temporary
    // file in each CUDA or HIP compile.
    let macros = macro_flags(command_line().into_iter());
    let tag =
        digest([absolute.as_os_str().as_bytes(), b"\0", triple.as_bytes(), macros.as_bytes()]);
    to.join(format!("{name}-{tag}.json"))
}

fn macro_flags(mut words: impl Iterator<Item = String>) -> String {
    let mut flags = String::new();
    while let Some(word) = words.next() {
        let Some(&(flag, is_path)) = MACRO_FLAGS.iter().find(|it| word.starts_with(it.0)) else {
            continue;
        };
        let value = match &word[flag.len()..] {
            "" => words.find(|next| next != "-Xclang").unwrap_or_default(),
            joined => joined.to_owned(),
        };
        // `-I.` finds another config.h in each build folder.
        let path = is_path.then(|| std::fs::canonicalize(&value).ok()).flatten();
        flags += &format!("\0{flag}{}", path.unwrap_or(value.into()).display());
    }
    flags
}

pub(crate) fn is_folder(path: &Path) -> bool {
    path.as_os_str().as_bytes().ends_with(b"/") || path.is_dir()
}
