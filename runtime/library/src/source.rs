//! Formulas from OpenCL C. The command makes them, as that needs LLVM, and a cache keeps them.

use crate::{ErrorKind, Result};
use devmap_files::{read_bytes, write_atomic};
use devmap_model::report::KernelFormula;
use devmap_model::{cache_folders, digest, find_command, keep_newest};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

const EXTENSION: &str = "formulas";
/// Clang looks for headers in the folders of these variables too.
const FOLDER_VARIABLES: [&str; 2] = ["CPATH", "C_INCLUDE_PATH"];
const MAX_ENTRIES: usize = 1024;

/// It is named for the command's own file, so no other release reads it.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// Each path at which clang may have looked for a header, with the digest of the file there, if
    /// there is one. A relative path is checked in the reader's working folder.
    headers: Vec<(PathBuf, Option<String>)>,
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
    let Counted { formulas, includes, folders } = run(&command, source, options)?;
    // Clang does not tell which files such a test asked for.
    let asks = |text: &[u8]| String::from_utf8_lossy(text).contains("__has_include");
    if asks(source) || includes.iter().any(|path| read_bytes(path).is_ok_and(|text| asks(&text))) {
        return Ok(formulas);
    }
    // A file that changed meanwhile may not be what clang read.
    let with_digest = |path: PathBuf| {
        let contents = digest_of(&path);
        let is_settled = match contents {
            Some(_) => path.metadata().ok()?.modified().ok()? < start,
            None => !includes.contains(&path),
        };
        is_settled.then_some((path, contents))
    };
    let Some(headers) = candidates(&includes, folders).into_iter().map(with_digest).collect()
    else {
        return Ok(formulas);
    };
    let entry = Entry { headers, formulas };
    cache_folders().find_map(|folder| entry.write(&folder, &name));
    Ok(entry.formulas)
}

/// Gives the included files, and every path at which a new file could take the place of one.
fn candidates(includes: &[PathBuf], folders: Vec<PathBuf>) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::from_iter(folders);
    let lists = FOLDER_VARIABLES.into_iter().filter_map(std::env::var_os);
    lists.for_each(|list| folders.extend(std::env::split_paths(&list)));
    folders.extend(includes.iter().filter_map(|path| Some(path.parent()?.to_owned())));
    let names =
        includes.iter().flat_map(|path| folders.iter().flat_map(|it| path.strip_prefix(it)));
    names.flat_map(|name| folders.iter().map(move |folder| folder.join(name))).collect()
}

fn entry_name(command: &Path, source: &[u8], options: &OsStr) -> Result<String> {
    let file = command.metadata().map_err(|cause| cannot_run(command, &cause))?;
    let build = (file.ino(), file.size(), file.ctime(), file.ctime_nsec());
    let clang = (std::env::var_os("DEVMAP_CLANG"), FOLDER_VARIABLES.map(std::env::var_os));
    let setting = format!("{:?}", (build, clang, options));
    Ok(format!("{}{}.{EXTENSION}", digest([setting.as_bytes()]), digest([source])))
}

struct Counted {
    formulas: Vec<KernelFormula>,
    includes: Vec<PathBuf>,
    /// The folders that the options name for headers.
    folders: Vec<PathBuf>,
}

fn run(command: &Path, source: &[u8], options: &OsStr) -> Result<Counted> {
    let failed = |cause| ErrorKind::Source.because(cause);
    let no_scratch =
        |cause| ErrorKind::Source.because(format!("cannot make a temporary folder: {cause}"));
    let scratch = (tempfile::Builder::new().prefix("devmap-source-"))
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .map_err(no_scratch)?;
    let [input, output, includes, folders, messages] =
        ["source.cl", "formulas.json", "includes", "folders", "messages"]
            .map(|name| scratch.path().join(name));
    write_atomic(&input, source).map_err(failed)?;
    let mut child = Command::new(command)
        .args([OsStr::new("formulas"), input.as_ref(), "-o".as_ref(), output.as_ref()])
        .args([OsStr::new("--includes"), includes.as_ref(), "--build-options".as_ref(), options])
        .args([OsStr::new("--include-folders"), folders.as_ref()])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        // A pipe would stay open for as long as any child that the host forks meanwhile.
        .stderr(File::create(&messages).map_err(no_scratch)?)
        .spawn()
        .map_err(|cause| cannot_run(command, &cause))?;
    // A host that reaps its own children leaves no status, so the output tells of success.
    let status = child.wait().map_or_else(|cause| cause.to_string(), |status| status.to_string());
    let Ok(json) = read_bytes(&output) else {
        let messages = read_bytes(&messages).map_err(failed)?;
        let messages = String::from_utf8_lossy(&messages);
        let first = messages.lines().find(|line| line.contains("error:"));
        return Err(ErrorKind::Source.because(first.map_or_else(
            || format!("{} wrote no formulas ({status})", command.display()),
            |line| line.replace(&*input.to_string_lossy(), "source"),
        )));
    };
    let paths = |list: &Path| {
        let list = read_bytes(list).map_err(failed)?;
        let paths = list.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        Ok(paths.map(|path| OsStr::from_bytes(path).into()).collect())
    };
    let formulas = KernelFormula::find(command, &json).map_err(failed)?;
    Ok(Counted { formulas, includes: paths(&includes)?, folders: paths(&folders)? })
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
        let is_current = |(path, known): &(PathBuf, Option<String>)| digest_of(path) == *known;
        serde_json::from_str(json).ok().filter(|entry: &Self| entry.headers.iter().all(is_current))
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
