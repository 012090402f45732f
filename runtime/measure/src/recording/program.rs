//! The user's program, and how to run it under the recorder.

use super::{Side, SourceCache};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Default)]
pub struct HostProgram {
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    /// The clang that compiles its kernels to IR.
    pub clang: PathBuf,
    /// The default is a layer, and then preloading if that does not reach the program.
    pub attach: Option<Attach>,
    /// The type that every device is to claim.
    pub device_type: Option<Side>,
    /// Goes on after an exit status other than 0. A signal still stops the recording.
    pub ignore_failure: bool,
    pub source_cache: Option<SourceCache>,
    /// Gives the program no input, and drops its standard output.
    pub silent: bool,
}

/// How the layer gets into the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attach {
    Layer,
    Preload,
}

impl HostProgram {
    /// The name of the program, or of its script if it is an interpreter.
    pub fn name(&self) -> String {
        const LAUNCHERS: [&str; 9] =
            ["python", "sh", "bash", "env", "perl", "ruby", "julia", "node", "java"];
        let stem =
            |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let own = stem(&self.path);
        let is_launcher = LAUNCHERS.contains(&own.trim_end_matches(|c: char| c.is_ascii_digit()));
        let script =
            self.arguments.iter().map(Path::new).find(|path| is_launcher && path.is_file());
        script.map_or(own, stem)
    }
}
