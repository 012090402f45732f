//! Writes the plugin's report, but never over an input of the compile.

use devmap_files::{Result, refuse_overwrite};
use devmap_ir::Module;
use devmap_judge::Report;
use devmap_model::report::KernelFormula;
use std::path::{Path, PathBuf};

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
    report.write(formulas, to, Path::new(file), &module.triple())
}
