//! Writes the plugin's report, but never over an input of the compile.

use devmap_files::{Error, Result, refuse_overwrite};
use devmap_ir::Module;
use devmap_judge::Report;
use devmap_model::report::KernelFormula;
use std::path::{Path, PathBuf};

/// A pass is not told what was included, so any file of these kinds may be an input.
const SOURCE_EXTENSIONS: [&str; 20] = [
    "h", "hh", "hpp", "hxx", "cuh", "clh", "inc", "inl", "def", "c", "cc", "cpp", "cxx", "cl",
    "clcpp", "cu", "hip", "ll", "bc", "pch",
];

/// `file` is the module's name, and `inputs` are the files that the options name.
pub fn write(
    report: &Report,
    formulas: &[KernelFormula],
    to: &Path,
    module: Module,
    file: &str,
    inputs: Vec<PathBuf>,
) -> Result<()> {
    let compiled = [file, &module.source_file(), "/dev/stdin"].map(PathBuf::from);
    refuse_overwrite([to], compiled.into_iter().chain(inputs))?;
    let existing = to.canonicalize().unwrap_or_default();
    let extension = existing.extension().unwrap_or_default().to_ascii_lowercase();
    if existing.is_file() && SOURCE_EXTENSIONS.iter().any(|source| extension == *source) {
        let cause = "the report would overwrite what may be an input; write to another file";
        return Err(Error::in_file(to, cause));
    }
    report.write(formulas, to, Path::new(file), &module.triple())
}
