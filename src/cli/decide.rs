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
    if judge.machine().is_some() { frontend.with_source_names() } else { frontend }
}

/// In the command, a value that a launch lacks is an error. A kernel that a `launches` table does
/// not name was not asked about.
pub fn require_values(judge: &Judge, judged: &Judged, file: &Path) -> anyhow::Result<()> {
    let has_table = judge.options.launches.is_some();
    if let Some(first) = judged.unasked.iter().find(|unasked| unasked.has_row || !has_table) {
        let hint =
            if judged.kernels.len() > 1 && !has_table { "; --kernel picks one kernel" } else { "" };
        let name = printable(&first.kernel.name());
        bail!("{}: kernel '{name}': {}{hint}", file.display(), first.reason);
    }
    Ok(())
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
    require_values(judge, &judged, file)?;
    if let Some(name) = &judge.options.kernel {
        let (file, name) = (file.display(), printable(name));
        ensure!(!judged.kernels.is_empty(), "{file}: there is no kernel '{name}'");
    }
    judge.warn_of_unused_options(&mut judged.report, &kernel_names(module));
    warn_all(&judged.report.warnings);
    if let Some(to) = &judge.options.report {
        judged.report.write(judged.formulas(), to, file, &module.triple())?;
    }
    Ok(judged)
}
