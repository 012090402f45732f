//! Keeps a command that compiles source from writing over its inputs, included files too.

use devmap::{Frontend, input};
use devmap_files::{read_bytes, refuse_overwrite};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

#[must_use = "call `check_includes` before writing"]
pub struct Guard {
    outputs: Vec<PathBuf>,
    /// Where clang lists what it includes, which leaves a user's own -MD and -MF alone.
    includes: Option<NamedTempFile>,
}

impl Guard {
    /// Refuses outputs that are among `inputs`, and has `frontend` list its includes.
    pub fn new(
        outputs: impl IntoIterator<Item: AsRef<Path>>,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
        frontend: &mut Frontend,
    ) -> anyhow::Result<Self> {
        let outputs: Vec<PathBuf> = outputs.into_iter().map(|path| path.as_ref().into()).collect();
        refuse_overwrite(
            &outputs,
            inputs.into_iter().map(|it| input::file(it.as_ref()).to_owned()),
        )?;
        let includes = (!outputs.is_empty()).then(NamedTempFile::new).and_then(Result::ok);
        if let Some(list) = &includes {
            let flags =
                ["-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang"]
                    .map(OsString::from);
            frontend.flags.splice(..0, flags.into_iter().chain([list.path().into()]));
        }
        Ok(Self { outputs, includes })
    }

    /// For after the compiles, and before the first write.
    pub fn check_includes(&self) -> devmap_files::Result<()> {
        refuse_overwrite(&self.outputs, self.includes()?)
    }

    /// What the compiles so far have included. They are listed only where there is an output.
    pub fn includes(&self) -> devmap_files::Result<Vec<PathBuf>> {
        let Some(list) = &self.includes else { return Ok(Vec::new()) };
        let list = read_bytes(list.path())?;
        let lines = list.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        Ok(lines.map(unescape).collect())
    }
}

/// The file that an output's name stands for, where `-` is standard output.
pub fn file(output: &PathBuf) -> Option<&PathBuf> {
    Some(output).filter(|output| output.as_os_str() != "-")
}

/// clang spells a name as in a C string.
fn unescape(line: &[u8]) -> PathBuf {
    let mut bytes = line.iter().copied();
    let next = || match bytes.next()? {
        b'\\' => bytes.next().map(|byte| if byte == b'n' { b'\n' } else { byte }),
        byte => Some(byte),
    };
    OsString::from_vec(std::iter::from_fn(next).collect()).into()
}
