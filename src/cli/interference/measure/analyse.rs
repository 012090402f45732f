//! What LLVM tells `measure` of a kernel.

use anyhow::{Context, Result, anyhow};
use devmap::{Frontend, data};
use devmap_interference::measure::Features;
use devmap_ir::Module;
use devmap_judge::count_work;
use devmap_work::{Formula, Launch};

pub fn static_features(source: &str, kernel: &str, flags: &[String]) -> Result<Features> {
    Ok(data::static_features(source, kernel, flags)?)
}

pub fn formula(source: &str, kernel: &str) -> Result<Formula> {
    let frontend = Frontend::default().with_source_names();
    let counted = frontend.with_source(source, |loaded| count(loaded.module(), kernel))?;
    counted.map_err(|cause| anyhow!("clang cannot compile '{kernel}': {cause}"))?
}

pub fn recorded(ir: &str, kernel: &str) -> Result<(Features, Formula)> {
    devmap_ir::with_module("the recorded program".as_ref(), ir.as_bytes(), |loaded| {
        Ok((data::features_in(loaded.module(), kernel)?, count(loaded.module(), kernel)?))
    })?
}

fn count(module: Module, kernel: &str) -> Result<Formula> {
    let counted = count_work(module, Some(kernel), &Launch::default()).pop();
    let counted = counted.with_context(|| format!("the source has no kernel '{kernel}'"))?;
    Ok(counted.map_err(|uncounted| anyhow!("{uncounted}"))?.formula)
}
