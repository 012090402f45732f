//! The work formulas of a module's kernels.

use crate::guard::guarded;
use crate::region_launch::with_global;
use devmap_files::printable;
use devmap_ir::{Budget, Kernel, Module, Purpose};
use devmap_model::report::KernelFormula;
use devmap_work::{KernelWork, Launch};

/// The kernels share the module's budget, so a module always gets the same formulas.
pub fn formulas<'m>(
    module: Module<'m>,
    kernels: impl IntoIterator<Item = Kernel<'m>>,
    purpose: Purpose,
) -> Vec<KernelFormula> {
    let budget = Budget::of(module);
    let count = |kernel: Kernel| {
        let formula = guarded(|| kernel.work(&budget, purpose)).map(Into::into);
        KernelFormula::new(kernel.name().into_owned(), kernel.names().into_iter().nth(1), formula)
    };
    kernels.into_iter().map(count).collect()
}

/// Counts the kernel that goes by the name `only`, or else all, for `devmap work` and
/// `print<devmap-work>`. A launch with any value in it is evaluated.
pub fn count_work(
    module: Module,
    only: Option<&str>,
    launch: &Launch,
) -> Vec<Result<KernelWork, Uncounted>> {
    let budget = Budget::of(module);
    let purpose = if launch.has_offset() { Purpose::Offsets } else { Purpose::Storage };
    let is_wanted =
        |names: Vec<String>| only.is_none_or(|only| names.iter().any(|name| name == only));
    let kernels = module.kernels().into_iter().filter(|kernel| is_wanted(kernel.names()));
    let count = |kernel: Kernel| {
        let name = kernel.name().into_owned();
        let failure = |reason, is_launch_at_fault| Uncounted {
            name: name.clone(),
            reason,
            is_launch_at_fault,
        };
        let formula =
            guarded(|| kernel.work(&budget, purpose)).map_err(|reason| failure(reason, false))?;
        let (has_values, launch) =
            (launch.has_work_values(), &with_global(kernel, &formula, launch));
        let work = has_values.then(|| formula.evaluate(launch)).transpose();
        let work = work.map_err(|error| failure(error.to_string(), true))?;
        let ranges = work.as_ref().map(|work| formula.ranges(launch, work));
        Ok(KernelWork { name, oddities: formula.oddities(launch), formula, work, ranges })
    };
    kernels.map(count).collect()
}

#[derive(Debug, Clone)]
pub struct Uncounted {
    pub name: String,
    pub reason: String,
    /// True if the kernel has a formula, but the launch lacks a value or has a wrong one.
    pub is_launch_at_fault: bool,
}

impl std::fmt::Display for Uncounted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "kernel '{}' cannot be counted: {}", printable(&self.name), self.reason)
    }
}
