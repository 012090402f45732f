//! Tests of `devmap interference`. The numbers in their fixtures are invented.

mod cuda;
mod import;
mod learning;
mod measure;
mod stress;
mod unchanged;

use serde_json::Value;
use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const DEVMAP: &str = env!("CARGO_BIN_EXE_devmap");

/// A scratch folder to run the command in.
struct Folder(tempfile::TempDir);

/// What a successful command printed.
struct Printed {
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With copies of files from the repository.
    fn with(files: &[&str]) -> Self {
        let folder = Self::new();
        files
            .iter()
            .for_each(|file| folder.copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join(file)));
        folder
    }

    fn copy(&self, file: &Path) {
        fs::copy(file, self.0.path().join(file.file_name().unwrap())).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn rows(&self, name: &str) -> Vec<HashMap<String, String>> {
        let table = devmap_files::Table::read(&self.path(name), &["kernel"]).unwrap();
        let cells = |record: devmap_files::Record| {
            table
                .columns()
                .map(|(column, name)| (name.into(), record.text(column).into()))
                .collect()
        };
        table.records().map(cells).collect()
    }

    /// `words` are split at spaces.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(DEVMAP);
        command.arg("interference").args(words.split(' ')).current_dir(self.0.path());
        command.env("LD_LIBRARY_PATH", self.0.path());
        command
    }

    #[track_caller]
    fn run(&self, words: &str) -> Printed {
        finish(&mut self.command(words), 0)
    }

    /// The message of a command that ends with `status`.
    #[track_caller]
    fn fail(&self, words: &str, status: i32) -> String {
        finish(&mut self.command(words), status).err
    }

    #[track_caller]
    fn json(&self, words: &str) -> Value {
        let value: Value = serde_json::from_str(&self.run(words).out).unwrap();
        assert_eq!(value["format"], 1);
        value
    }
}

#[track_caller]
fn finish(command: &mut Command, status: i32) -> Printed {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}: {err}");
    Printed { out, err }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no '{part}' in:\n{text}");
}

/// The limit only turns a hang into a failure.
#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Without the public data, the test says that it is skipped.
fn public_data() -> Option<PathBuf> {
    let folder = std::env::var_os("DEVMAP_DATA").map(PathBuf::from);
    if folder.is_none() {
        let test = std::thread::current().name().unwrap().to_owned();
        // The harness would hide a `println!`.
        let message = format!("skipped: {test} (DEVMAP_DATA is not set)\n");
        std::io::stderr().write_all(message.as_bytes()).unwrap();
    }
    folder
}
