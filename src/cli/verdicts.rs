//! What the commands that decide have in common.

use crate::options::ClangFlags;
use crate::output::warn_all;
use anyhow::{bail, ensure};
use devmap::Frontend;
use devmap_files::printable;
use devmap_ir::Module;
use devmap_judge::{Decided, Decider, Judged, Report, Verdict};
use std::path::Path;

/// A machine needs the arguments' names, and the lines for its assumptions.
pub fn frontend(decider: &Decider, flags: ClangFlags) -> Frontend {
    let frontend = Frontend::from(flags);
    if decider.machine().is_some() { frontend.with_source_names() } else { frontend }
}

/// In the command, a value that a launch lacks is an error. A kernel that a `launches` table does
/// not name was not asked about.
pub fn require_values<'m>(
    decider: &Decider,
    Decided { judged, unasked }: Decided<'m>,
    file: &Path,
) -> anyhow::Result<Judged<'m, Verdict>> {
    let has_table = decider.settings.options.launches.is_some();
    if let Some(first) = unasked.iter().find(|unasked| unasked.has_row || !has_table) {
        let hint =
            if judged.kernels.len() > 1 && !has_table { "; --kernel picks one kernel" } else { "" };
        bail!(
            "{}: kernel '{}': {}{hint}",
            file.display(),
            printable(&first.kernel.name()),
            first.reason
        );
    }
    Ok(judged)
}

/// Every name that one of the module's kernels goes by.
pub fn kernel_names(module: Module) -> Vec<String> {
    module.kernels().into_iter().flat_map(|kernel| kernel.names()).collect()
}

/// `names` are all that the kernels go by.
pub fn warn(decider: &Decider, report: &mut Report<Verdict>, names: &[String]) {
    decider.warn_of_unused_options(report);
    decider.warn_of_unmatched_slowdowns(report, names);
    warn_all(&report.warnings);
}

/// For a command with one input: decides, warns, and writes the report that is asked for.
pub fn decide_one<'m>(
    decider: &Decider,
    module: Module<'m>,
    file: &Path,
) -> anyhow::Result<Judged<'m, Verdict>> {
    let mut judged =
        require_values(decider, decider.decide_alone(module, &file.to_string_lossy()), file)?;
    if let Some(name) = &decider.settings.kernel {
        ensure!(
            !judged.kernels.is_empty(),
            "{}: there is no kernel '{}'",
            file.display(),
            printable(name)
        );
    }
    warn(decider, &mut judged.report, &kernel_names(module));
    if let Some(to) = &decider.settings.options.report {
        judged.report.write_with_formulas(&judged.formulas(module), to, file, &module.triple())?;
    }
    Ok(judged)
}
