//! SPIR-V as input, through the SPIRV-LLVM translator.

use devmap_files::find_program;
use devmap_files::{Error, Result};
use devmap_ir::{LLVM_BINDIR, LLVM_MAJOR, is_bitcode};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

const MAGIC: u32 = 0x0723_0203;
const OLDEST_TRANSLATOR: u32 = 14;

pub(crate) fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes())
}

/// Finds the translator that `DEVMAP_LLVM_SPIRV` names, or else the newest whose bitcode this LLVM
/// can read.
pub(crate) fn translator() -> std::result::Result<PathBuf, String> {
    let beside_llvm = Path::new(LLVM_BINDIR).join("llvm-spirv");
    let versions = (OLDEST_TRANSLATOR..=LLVM_MAJOR).rev();
    let mut names =
        versions.map(|major| format!("llvm-spirv-{major}")).chain(["llvm-spirv".into()]);
    std::env::var_os("DEVMAP_LLVM_SPIRV")
        .map(PathBuf::from)
        .or_else(|| beside_llvm.is_file().then_some(beside_llvm))
        .or_else(|| names.find_map(|name| find_program(&name)))
        .ok_or_else(|| {
            format!(
                "SPIR-V needs LLVM's translator; install the package llvm-spirv-{LLVM_MAJOR} \
                 (llvm-spirv-15 on Debian 12), or name the program in DEVMAP_LLVM_SPIRV"
            )
        })
}

/// Translates SPIR-V to bitcode. `path` only names the module in errors.
pub(crate) fn translate(path: &Path, module: &[u8]) -> Result<Vec<u8>> {
    let translator = translator().map_err(|cause| Error::in_file(path, cause))?;
    let run = || {
        let mut input = tempfile::tempfile()?;
        input.write_all(module)?;
        input.rewind()?;
        Command::new(&translator).args(["-r", "/dev/stdin", "-o", "-"]).stdin(input).output()
    };
    let shown = translator.display();
    let output =
        run().map_err(|cause| Error::in_file(path, format!("cannot run {shown}: {cause}")))?;
    if output.status.success() && is_bitcode(&output.stdout) {
        return Ok(output.stdout);
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    // A crash starts with a plea to report it to LLVM.
    let first = messages.lines().next().filter(|line| !line.starts_with("PLEASE"));
    let cause = first.map_or_else(|| output.status.to_string(), str::to_owned);
    Err(Error::in_file(path, format!("{shown} cannot translate it: {cause}")))
}
