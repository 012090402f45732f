//! Finds clang and runs it on a file or on text. Callers choose the flags.

use devmap_files::{Error, Result, find_program};
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clang(PathBuf);

impl Clang {
    /// Takes the clang that `DEVMAP_CLANG` names, or else the first of `candidates` that exists. A
    /// candidate is an absolute path, or a name to look for on `PATH`.
    pub fn find(candidates: impl IntoIterator<Item: AsRef<Path>>) -> Option<Self> {
        let locate = |candidate: &Path| match candidate.is_absolute() {
            true => candidate.is_file().then(|| candidate.to_owned()),
            false => find_program(candidate.to_str()?),
        };
        let chosen = std::env::var_os("DEVMAP_CLANG").map(PathBuf::from);
        chosen.or_else(|| candidates.into_iter().find_map(|path| locate(path.as_ref()))).map(Self)
    }

    /// Names a clang that was found before, by its path or its name on `PATH`.
    pub fn at(program: impl Into<PathBuf>) -> Self {
        Self(program.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn invocation(&self) -> Invocation<'_> {
        // In another working directory, a relative path would mean something else.
        let is_path = self.0.components().count() > 1;
        let absolute = is_path.then(|| std::path::absolute(&self.0).ok()).flatten();
        Invocation { clang: self, command: Command::new(absolute.as_ref().unwrap_or(&self.0)) }
    }
}

/// One run of clang. Its error is for a clang that cannot be started, not for faulty source.
#[derive(Debug)]
pub struct Invocation<'a> {
    clang: &'a Clang,
    command: Command,
}

impl Invocation<'_> {
    pub fn flags(mut self, flags: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(flags);
        self
    }

    pub fn in_directory(mut self, directory: &Path) -> Self {
        self.command.current_dir(directory);
        self
    }

    pub fn without_variable(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn on_file(self, path: &Path) -> Result<Output> {
        // clang has no way to end its options.
        let is_optionlike = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
        let input = if is_optionlike { Path::new(".").join(path) } else { path.to_owned() };
        self.flags([input]).run(None)
    }

    /// The text goes to standard input, so the flags must name its language with `-x`.
    pub fn on_text(self, source: &str) -> Result<Output> {
        self.flags(["-"]).run(Some(source))
    }

    fn run(mut self, source: Option<&str>) -> Result<Output> {
        let cannot_run = |cause: io::Error| {
            Error::new(format!("cannot run {}: {cause}", self.clang.path().display()))
        };
        self.command.stdin(if source.is_some() { Stdio::piped() } else { Stdio::null() });
        self.command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(cannot_run)?;
        let output = std::thread::scope(|scope| {
            if let Some((mut input, source)) = child.stdin.take().zip(source) {
                // A clang that stops reading has failed, which its status tells.
                scope.spawn(move || input.write_all(source.as_bytes()).ok());
            }
            child.wait_with_output().map_err(cannot_run)
        })?;
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(Output { status: output.status, stdout: output.stdout, messages })
    }
}

#[derive(Debug, Clone)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// What clang wrote to standard error.
    pub messages: String,
}

impl Output {
    /// Gives clang's output, or its first error. A clang that failed without one gives its status.
    pub fn or_first_error(self) -> std::result::Result<Vec<u8>, String> {
        if self.status.success() {
            return Ok(self.stdout);
        }
        let first = self.messages.lines().find(|line| line.contains("error:"));
        Err(first.map_or_else(|| self.status.to_string(), str::to_owned))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A shell stands in for clang, and gets the input's name as `$0`.
    fn run(script: &str, input: impl FnOnce(Invocation) -> Result<Output>) -> Output {
        input(Clang::at("sh").invocation().flags(["-c", script])).unwrap()
    }

    #[test]
    fn text_larger_than_a_pipe_passes_through() {
        let source = "kernel void k() {}\n".repeat(50_000);
        assert_eq!(run("cat", |clang| clang.on_text(&source)).stdout, source.as_bytes());
    }

    #[test]
    fn a_file_is_never_taken_for_an_option() {
        for (name, given) in [("-o.cl", "./-o.cl"), ("@k.cl", "./@k.cl"), ("k.cl", "k.cl")] {
            let output = run("printf %s $0", |clang| clang.on_file(name.as_ref()));
            assert_eq!(output.stdout, given.as_bytes());
        }
    }

    #[test]
    fn it_runs_in_the_given_directory() {
        assert_eq!(run("pwd", |clang| clang.in_directory("/".as_ref()).on_text("")).stdout, b"/\n");
    }

    #[test]
    fn a_failure_gives_the_first_error_or_the_status() {
        let error = |script| run(script, |clang| clang.on_text("")).or_first_error().unwrap_err();
        let messages = "printf 'warning: unused error\\n1: error: a\\n2: error: b\\n' >&2; exit 1";
        assert_eq!(error(messages), "1: error: a");
        assert_eq!(error("exit 3"), "exit status: 3");
    }

    #[test]
    fn a_missing_clang_is_named() {
        let error = Clang::at("no-such-clang").invocation().on_text("").unwrap_err().to_string();
        assert!(error.starts_with("cannot run no-such-clang: "), "{error}");
    }
}
