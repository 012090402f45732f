//! What the commands that decide have in common.

use crate::options::ClangFlags;
use crate::output::warn_all;
use anyhow::{bail, ensure};
use devmap::Frontend;
use devmap_files::printable;
use devmap_ir::Module;
use devmap_judge::{Judge, Judged};
use std::path::Path;

/// A machine needs the arguments' names, and the lines for its assumptions.
pub fn frontend(judge: &Judge, flags: ClangFlags) -> Frontend {
    let frontend = Frontend::from(flags);
    match judge.machine() {
        Some(machine) => frontend.for_machine(machine),
        None => frontend,
    }
}

/// A launch with a wrong value is an error, as is a machine that lacks a figure.
pub fn check_refusals(judged: &Judged, file: &Path) -> anyhow::Result<()> {
    judged.refused.first().map_or(Ok(()), |refused| bail!("{}: {refused}", file.display()))
}

/// Every name that one of the module's kernels goes by.
pub fn kernel_names(module: Module) -> Vec<String> {
    module.kernels().into_iter().flat_map(|kernel| kernel.names()).collect()
}

/// Decides a command's one input, warns, and writes the report that is asked for.
pub fn decide_one<'m>(
    judge: &Judge,
    module: Module<'m>,
    file: &Path,
) -> anyhow::Result<Judged<'m>> {
    let mut judged = judge.judge_single(module, &file.to_string_lossy());
    check_refusals(&judged, file)?;
    if let Some(name) = &judge.options.kernel {
        let (file, name) = (file.display(), printable(name));
        ensure!(!judged.kernels.is_empty(), "{file}: there is no kernel '{name}'");
    }
    judge.check_use_of_options(&mut judged.report, &kernel_names(judged.module))?;
    warn_all(&judged.report.warnings);
    if let Some(to) = &judge.options.report {
        judged.report.write(judged.formulas(), to, file, &module.triple())?;
    }
    Ok(judged)
}
