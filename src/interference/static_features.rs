//! Where `measure` gets a kernel's static features.

use anyhow::{Context, Result, anyhow};
use devmap_judge::summarise;
use devmap_model::{Feature, Tokeniser};
use devmap_tools::Frontend;

pub fn of(source: &str, kernel: &str, flags: &[String]) -> Result<Vec<(String, f64)>> {
    let frontend = Frontend { flags: flags.iter().map(Into::into).collect() };
    let kernels =
        frontend.with_source(source, |loaded| summarise(loaded.module(), Tokeniser::Semantic))?;
    let kernels = kernels.map_err(|cause| anyhow!("clang cannot compile '{kernel}': {cause}"))?;
    let found = kernels.into_iter().find(|(name, _)| name == kernel);
    let summary = found.with_context(|| format!("the source has no kernel '{kernel}'"))?.1;
    let features =
        summary.map_err(|cause| anyhow!("cannot read kernel '{kernel}': {cause}"))?.features;
    let mut named: Vec<_> = Feature::ALL
        .iter()
        .map(|&feature| (feature.name().to_owned(), features[feature]))
        .collect();
    named.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(named)
}
