//! Formulas from OpenCL C. The command makes them, as that needs LLVM, and a cache keeps them.

use crate::{ErrorKind, Result};
use devmap_files::{read_bytes, write_atomic};
use devmap_model::report::KernelFormula;
use devmap_model::{cache_folders, digest, find_command, keep_newest};
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

const EXTENSION: &str = "formulas";
const MAX_ENTRIES: usize = 1024;

/// It is named for the command's own file, so no other release reads it.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// Each included file, with the digest of its contents.
    includes: Vec<(PathBuf, String)>,
    formulas: Vec<KernelFormula>,
}

pub(crate) fn formulas(source: &[u8], options: &OsStr) -> Result<Vec<KernelFormula>> {
    let command = find_command()
        .map_err(|cause| ErrorKind::Source.because(format!("for kernels from source, {cause}")))?;
    let name = entry_name(&command, source, options)?;
    if let Some(entry) = cache_folders().find_map(|folder| Entry::read(&folder.join(&name))) {
        return Ok(entry.formulas);
    }
    let start = SystemTime::now();
    let (formulas, includes) = run(&command, source, options)?;
    // A file that changed meanwhile may not be what clang read.
    let with_digest = |path: PathBuf| {
        let contents = digest_of(&path)?;
        (path.metadata().ok()?.modified().ok()? < start).then_some((path, contents))
    };
    let Some(includes) = includes.into_iter().map(with_digest).collect() else {
        return Ok(formulas);
    };
    let entry = Entry { includes, formulas };
    cache_folders().find_map(|folder| entry.write(&folder, &name));
    Ok(entry.formulas)
}

fn entry_name(command: &Path, source: &[u8], options: &OsStr) -> Result<String> {
    let file = command.metadata().map_err(|cause| cannot_run(command, &cause))?;
    let build = (file.ino(), file.size(), file.ctime(), file.ctime_nsec());
    let clang = ["DEVMAP_CLANG", "CPATH"].map(std::env::var_os);
    let setting = format!("{:?}", (build, clang, options));
    Ok(format!("{}{}.{EXTENSION}", digest([setting.as_bytes()]), digest([source])))
}

/// Also gives the files that the source includes.
fn run(
    command: &Path,
    source: &[u8],
    options: &OsStr,
) -> Result<(Vec<KernelFormula>, Vec<PathBuf>)> {
    let failed = |cause| ErrorKind::Source.because(cause);
    let scratch = tempfile::Builder::new().prefix("devmap-source-").tempdir().map_err(|cause| {
        ErrorKind::Source.because(format!("cannot make a temporary folder: {cause}"))
    })?;
    let [input, output, includes] =
        ["source.cl", "formulas.json", "includes"].map(|name| scratch.path().join(name));
    write_atomic(&input, source).map_err(failed)?;
    let mut child = Command::new(command)
        .args([OsStr::new("formulas"), input.as_ref(), "-o".as_ref(), output.as_ref()])
        .args([OsStr::new("--includes"), includes.as_ref(), "--build-options".as_ref(), options])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|cause| cannot_run(command, &cause))?;
    let mut messages = Vec::new();
    child.stderr.take().and_then(|mut pipe| pipe.read_to_end(&mut messages).ok());
    // A host that reaps its own children leaves no status, so the output tells of success.
    let status = child.wait().map_or_else(|cause| cause.to_string(), |status| status.to_string());
    let Ok(json) = read_bytes(&output) else {
        let messages = String::from_utf8_lossy(&messages);
        let first = messages.lines().find(|line| line.contains("error:"));
        return Err(ErrorKind::Source.because(first.map_or_else(
            || format!("{} wrote no formulas ({status})", command.display()),
            |line| line.replace(&*input.to_string_lossy(), "source"),
        )));
    };
    let list = read_bytes(&includes).map_err(failed)?;
    let paths = list.split(|&byte| byte == 0).filter(|path| !path.is_empty());
    let formulas = KernelFormula::find(command, &json).map_err(failed)?;
    Ok((formulas, paths.map(|path| OsStr::from_bytes(path).into()).collect()))
}

fn cannot_run(command: &Path, cause: &std::io::Error) -> crate::Error {
    ErrorKind::Source.because(format!("cannot run {}: {cause}", command.display()))
}

fn digest_of(path: &Path) -> Option<String> {
    Some(digest([&read_bytes(path).ok()?[..]]))
}

/// Whatever goes wrong here costs only the time to run the command. A line with a digest comes
/// before the JSON, as a damaged number may still parse.
impl Entry {
    fn read(path: &Path) -> Option<Self> {
        let text = String::from_utf8(read_bytes(path).ok()?).ok()?;
        let (_, json) = text.split_once('\n').filter(|(sum, json)| *sum == checksum(json))?;
        let is_current =
            |(path, known): &(PathBuf, String)| digest_of(path).as_ref() == Some(known);
        serde_json::from_str(json).ok().filter(|entry: &Self| entry.includes.iter().all(is_current))
    }

    fn write(&self, folder: &Path, name: &str) -> Option<()> {
        let json = serde_json::to_string(self).ok()?;
        write_atomic(&folder.join(name), format!("{}\n{json}", checksum(&json)).as_bytes()).ok()?;
        keep_newest(folder, EXTENSION, MAX_ENTRIES);
        Some(())
    }
}

fn checksum(json: &str) -> String {
    digest([json.as_bytes()])
}
