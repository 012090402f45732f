//! Looks for source that is compiled otherwise for the device, of which the host's IR has no trace.

use crate::command_line::command_line;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// These directives choose code by the device, and macros that start so differ between the halves.
const MARKS: [&str; 17] = [
    "declare variant",
    "metadirective",
    "device_type(",
    "__NVPTX",
    "__PTX__",
    "__CUDA_ARCH",
    "__AMDGCN",
    "__amdgcn",
    "__AMDGPU",
    "__gfx",
    "__GFX",
    "__SPIR",
    "__OPENMP_",
    "__AVX",
    "__SSE4",
    "__FMA",
    "__ARM_FEATURE",
];

const FOLDER_FLAGS: [&str; 6] =
    ["-I", "-iquote", "-isystem", "-idirafter", "--include-directory=", "--include-directory"];
const FILE_FLAGS: [&str; 4] = ["-include", "-imacros", "--include=", "--include"];
const FOLDER_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// What a command line adds to the source.
#[derive(Debug, Default, PartialEq)]
struct Includes {
    folders: Vec<PathBuf>,
    files: Vec<String>,
}

/// Reads `file` and its headers, but for those in the compiler's own folders.
pub(crate) fn check(file: &str) -> Result<(), String> {
    let words = command_line();
    // Under `opt`, or in a link, the flags of the compile are gone.
    let has_flags = words.iter().any(|word| word == file);
    let Includes { mut folders, files } = includes(&words)?;
    for list in FOLDER_VARIABLES.into_iter().filter_map(std::env::var_os) {
        folders.extend(std::env::split_paths(&list));
    }
    let find = |header: &str, beside: &Path| {
        let places = [beside].into_iter().chain(folders.iter().map(PathBuf::as_path));
        let found = places.filter_map(|folder| folder.join(header).canonicalize().ok());
        // The host's IR shows the one variant in OpenMP's own header.
        Vec::from_iter(found.filter(|it| it.is_file() && !it.ends_with("omp.h")))
    };
    let mut pending = vec![PathBuf::from(file)];
    pending.extend(files.iter().flat_map(|it| find(it, Path::new(""))));
    let mut seen = HashSet::new();
    while let Some(path) = pending.pop() {
        let shown = path.display();
        let unknown = |why: &str| {
            format!("{shown} {why}, so devmap cannot tell that the device's code is the same")
        };
        let bytes = path.is_file().then(|| std::fs::read(&path).ok()).flatten();
        let text =
            String::from_utf8_lossy(&bytes.ok_or_else(|| unknown("cannot be read"))?).into_owned();
        if let Some(mark) = mark_in(&text) {
            return Err(format!("{shown} has '{mark}', so the device's code may differ"));
        }
        for spelled in text.lines().filter_map(included) {
            let header =
                spelled.strip_prefix(['"', '<']).and_then(|it| it.split(['"', '>']).next());
            let header = header.ok_or_else(|| unknown("names a header by a macro"))?;
            let found = find(header, path.parent().unwrap_or(Path::new("")));
            if found.is_empty() && !has_flags && spelled.starts_with('"') && header != "omp.h" {
                return Err(unknown(&format!("includes {header}, which was not found")));
            }
            pending.extend(found.into_iter().filter(|it| seen.insert(it.clone())));
        }
    }
    Ok(())
}

fn mark_in(text: &str) -> Option<&'static str> {
    let words = text.split(|c: char| c.is_whitespace() || c == '\\').filter(|it| !it.is_empty());
    let text = Vec::from_iter(words).join(" ").replace(" (", "(");
    MARKS.into_iter().find(|mark| text.contains(mark))
}

/// Gives what follows `#include`.
fn included(line: &str) -> Option<&str> {
    let directive =
        line.trim_start_matches('\u{feff}').trim_start().strip_prefix('#')?.trim_start();
    let rest =
        ["include_next", "include", "import"].iter().find_map(|it| directive.strip_prefix(it))?;
    Some(rest.trim_start())
}

fn includes(words: &[String]) -> Result<Includes, String> {
    let is_for_one_half =
        |flag: &str| flag.starts_with("-Xarch_") || flag.starts_with("-Xopenmp-target");
    let changes_source =
        |flag: &str| ["-D", "-U", "-I", "-i"].iter().any(|it| flag.starts_with(it));
    if let Some(pair) =
        words.windows(2).find(|it| is_for_one_half(&it[0]) && changes_source(&it[1]))
    {
        return Err(format!("the compile has '{}', so the device's code may differ", pair[0]));
    }
    let mut words = words.iter().flat_map(|word| match word.strip_prefix("-Wp,") {
        Some(list) => list.split(',').collect(),
        None if word == "-Xclang" || word == "-Xpreprocessor" => Vec::new(),
        None => vec![word.as_str()],
    });
    let mut found = Includes::default();
    while let Some(word) = words.next() {
        if let Some(mark) = mark_in(word) {
            return Err(format!("the compile has '{mark}', so the device's code may differ"));
        }
        let mut value = |flags: &[&str]| match flags.iter().find_map(|it| word.strip_prefix(it))? {
            "" => words.next(),
            joined => Some(joined),
        };
        match value(&FOLDER_FLAGS) {
            Some(folder) => found.folders.push(folder.into()),
            None => found.files.extend(value(&FILE_FLAGS).map(str::to_owned)),
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_are_found_however_they_are_spaced() {
        assert_eq!(mark_in("#pragma omp declare \\\r\n\t variant(f)"), Some("declare variant"));
        assert_eq!(mark_in("std::variant<int> declare;"), None);
        let lines = [" # include <a/b.h>", "#include\"c.h\"", "#include_next D", "include <e>"];
        assert_eq!(lines.map(included), [Some("<a/b.h>"), Some("\"c.h\""), Some("D"), None]);
    }

    #[test]
    fn each_spelling_of_a_flag_is_read() {
        let read = |line: &str| includes(&Vec::from_iter(line.split(' ').map(str::to_owned)));
        let found =
            read("clang -I a -Ib -isystem c -Wp,-Id -Xclang -include -Xclang e.h -imacros f.h g.c");
        let folders = ["a", "b", "c", "d"].map(PathBuf::from).into();
        assert_eq!(found, Ok(Includes { folders, files: vec!["e.h".into(), "f.h".into()] }));
        assert!(read("clang -Xarch_device -DFAST g.c").is_err());
        assert!(read("clang -DFAST=__NVPTX__ g.c").is_err());
        assert!(read("clang -Xopenmp-target -march=sm_80 -DFAST g.c").is_ok());
    }
}
