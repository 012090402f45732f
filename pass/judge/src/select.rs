//! The option `select`, which guards the launches of OpenMP regions by their predicted times.

use crate::guard::guarded;
use crate::{Judged, Options, Sentence, device_source};
use devmap_files::{printable, to_json_line};
use devmap_ir::{Budget, Guardable, Kernel};
use devmap_model::report::KernelFormula;
use std::cell::LazyCell;
use std::path::Path;

/// What became of one `target` region.
pub struct Selection<'m> {
    pub region: Kernel<'m>,
    /// This is why it has no guard.
    pub obstacle: Option<String>,
}

/// Does nothing without the option.
pub fn select<'m>(judged: &Judged<'m>, options: &Options) -> Vec<Selection<'m>> {
    let Some(machine) = options.timing_machine().filter(|_| options.select) else {
        return Vec::new();
    };
    // The program may run in another folder.
    let path = Path::new(machine).canonicalize();
    let machine = path.map_or(machine.into(), |path| path.display().to_string());
    let budget = Budget::of(judged.module);
    let source = LazyCell::new(|| device_source::check(&judged.module.source_file()));
    let guard = |region: Kernel<'m>, stored: &KernelFormula| {
        stored.formula().map_err(|reason| format!("it has no formula, as {reason}"))?;
        guarded(|| {
            let launch = Guardable::new(region, &budget)?;
            source.clone()?;
            launch.guard(&to_json_line(stored), &machine);
            Ok(())
        })
    };
    let kernels = judged.kernels.iter().map(|it| it.0).zip(judged.formulas());
    let regions = kernels.filter(|(kernel, _)| kernel.is_target_region());
    regions
        .map(|(region, stored)| Selection { region, obstacle: guard(region, stored).err() })
        .collect()
}

impl Sentence {
    pub fn of_selection(region: &str, obstacle: Option<&str>) -> Self {
        let mut sentence = Self(vec![("Kernel", printable(region))]);
        match obstacle {
            Some(obstacle) => sentence.add(": not guarded: ", "Reason", printable(obstacle)),
            None => sentence.add(
                ": guarded: ",
                "Guard",
                "it runs on the host where that is surely faster",
            ),
        }
        sentence
    }
}
