//! The arguments of clang or of the command, which tell how the source was preprocessed.

use devmap_files::read_text;
use std::os::unix::process::parent_id;
use std::path::Path;

/// A later step of a compile is given none of the preprocessor's flags, so it takes its driver's.
pub(crate) fn command_line() -> Vec<String> {
    let of_driver = || {
        let bytes = std::fs::read(format!("/proc/{}/cmdline", parent_id())).ok()?;
        Some(expanded(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned)))
    };
    is_later_step().then(of_driver).flatten().unwrap_or_else(own_words)
}

/// True if clang's driver has started this process on the IR that an earlier one made. That is how
/// it compiles the host's half of an OpenMP program that offloads.
pub fn is_later_step() -> bool {
    let words = own_words();
    words.get(1).is_some_and(|it| it == "-cc1") && words.windows(2).any(|it| it == ["-x", "ir"])
}

fn own_words() -> Vec<String> {
    expanded(std::env::args_os().map(|word| word.to_string_lossy().into_owned()))
}

fn expanded(words: impl Iterator<Item = String>) -> Vec<String> {
    let expand = |word: String| {
        let response = word.strip_prefix('@').map(Path::new).filter(|file| file.is_file());
        response.and_then(|file| shlex::split(&read_text(file).ok()?)).unwrap_or(vec![word])
    };
    words.flat_map(expand).collect()
}
