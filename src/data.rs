//! Training data, tokenised by the pass's own code.

use crate::Frontend;
use devmap_files::{Error, Result};
use devmap_ir::Module;
use devmap_judge::summarise;
use devmap_model::{Feature, Summary, Tokeniser};
use devmap_trainer::{DataTable, Dataset, Progress};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// `progress` is told of each file.
pub fn load(
    table: DataTable,
    tokeniser: Tokeniser,
    frontend: &Frontend,
    progress: Progress,
) -> Result<Dataset> {
    Dataset::new(table, tokeniser, |file| {
        let kernels = frontend.with_module(file, |loaded| summarise(loaded.module(), tokeniser));
        progress();
        kernels
    })
}

/// Gives each row's kernel as clang makes it from the table's `src` column, where that compiles.
pub fn recompile(data: &Dataset, frontend: &Frontend) -> Result<Vec<Option<Summary>>> {
    let sources: BTreeSet<&String> =
        data.rows.iter().filter_map(|row| row.entry.source.as_ref()).collect();
    let compile = |source| {
        let kernels =
            frontend.with_source(source, |loaded| summarise(loaded.module(), data.tokeniser))?;
        Ok((source, kernels.ok().and_then(|mut kernels| kernels.pop()?.1.ok())))
    };
    let compiled: BTreeMap<&str, _> =
        sources.into_par_iter().map(String::as_str).map(compile).collect::<Result<_>>()?;
    Ok(data.rows.iter().map(|row| compiled[row.entry.source.as_deref()?].clone()).collect())
}

/// Gives the static features of one kernel in OpenCL `source`, in the order of their names.
pub fn static_features(source: &str, kernel: &str, flags: &[String]) -> Result<Vec<(String, f64)>> {
    let frontend = Frontend::new(flags);
    frontend
        .with_source(source, |loaded| features_in(loaded.module(), kernel))?
        .map_err(|cause| Error::new(format!("clang cannot compile '{kernel}': {cause}")))?
}

/// Gives the static features of one kernel of a module, in the order of their names.
pub fn features_in(module: Module, kernel: &str) -> Result<Vec<(String, f64)>> {
    let found = summarise(module, Tokeniser::Semantic).into_iter().find(|(name, _)| name == kernel);
    let summary = found
        .ok_or_else(|| Error::new(format!("the source has no kernel '{kernel}'")))?
        .1
        .map_err(|cause| Error::new(format!("cannot read kernel '{kernel}': {cause}")))?;
    let named = |&feature: &Feature| (feature.name().to_owned(), summary.features[feature]);
    let mut features: Vec<_> = Feature::ALL.iter().map(named).collect();
    features.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(features)
}
