//! Predictions for the kernels of a table or a profile.

use crate::dataset::read_level;
use crate::model::SlowdownModel;
use crate::profile::{Profile, derive};
use devmap_files::{DecimalMark, Error, Record, Result, Table};
use serde::Serialize;
use std::collections::HashSet;
use std::path::Path;

/// A kernel to predict for.
#[derive(Debug, Clone)]
pub struct Subject {
    pub kernel: String,
    pub variant: String,
    pub features: Vec<f64>,
    /// The level that its row names.
    pub level: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct PredictedSlowdown<'a> {
    pub kernel: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub variant: &'a str,
    pub level: f64,
    pub slowdown: f64,
    pub upper_bound: f64,
    pub svr: f64,
    pub forest: f64,
    pub network: f64,
    pub out_of_range: Vec<&'a str>,
}

/// Without `reads_levels`, the table's levels are passed over, as the caller has others.
pub fn read_table(
    model: &SlowdownModel,
    path: &Path,
    kernel: &str,
    reads_levels: bool,
) -> Result<Vec<Subject>> {
    let names = model.features();
    let table = Table::read(path, &[kernel, names[0]])?;
    let is_present = |name: &&str| matches!(table.optional(name), Ok(Some(_)));
    let present = names.iter().copied().filter(is_present);
    let known = Vec::from_iter(present.chain([kernel, "variant", model.level_name()]));
    let table = table.checked(&known)?;
    let (kernel, variant) = (table.column(kernel)?, table.optional("variant")?);
    table.refuse_totals(kernel)?;
    let level = table.optional(model.level_name())?.filter(|_| reads_levels);
    let absent = |name: &&str| matches!(table.optional(name), Ok(None));
    let missing: Vec<&str> = names.iter().copied().filter(absent).collect();
    if !missing.is_empty() {
        let cause = format!("the model needs the columns {}", missing.join(", "));
        return Err(Error::in_file(path, cause));
    }
    let features: Vec<_> = names.iter().map(|name| table.column(name)).collect::<Result<_>>()?;
    let subject = |record: Record| {
        let own_level = |column| {
            let level = read_level(&record, column)?;
            model.check_level(level).map_err(|cause| record.cell_error(column, cause))
        };
        Ok(Subject {
            kernel: record.required(kernel)?.to_owned(),
            variant: record.filled(variant).unwrap_or_default().to_owned(),
            features: features.iter().map(|&x| record.number(x)).collect::<Result<_>>()?,
            level: level.map(own_level).transpose()?,
        })
    };
    table.records().map(subject).collect()
}

pub fn read_profile(
    model: &SlowdownModel,
    path: &Path,
    mark: Option<DecimalMark>,
) -> Result<Vec<Subject>> {
    let names = model.features();
    let subject = |launch| {
        let features = derive(launch, &names).complete(launch);
        let features = features.map_err(|cause| Error::in_file(path, cause))?;
        let features = features.into_iter().map(|(_, value)| value).collect();
        Ok(Subject {
            kernel: launch.function().into(),
            variant: String::new(),
            features,
            level: None,
        })
    };
    Profile::read(path, mark)?.launches.iter().map(subject).collect()
}

/// Predicts at `levels`. Without any it takes each row's own level, or the model's levels if no row
/// has interference.
pub fn predict<'a>(
    model: &'a SlowdownModel,
    subjects: &'a [Subject],
    levels: &[f64],
    coverage: f64,
) -> Vec<PredictedSlowdown<'a>> {
    let factor = model.calibration.factor(coverage);
    let rows_have_levels = subjects.iter().any(|x| x.level.is_some_and(|level| level > 0.0));
    let mut seen = HashSet::new();
    let mut predictions = Vec::new();
    for Subject { kernel, variant, features, level } in subjects {
        let identity = (kernel, variant, Vec::from_iter(features.iter().map(|x| x.to_bits())));
        let levels = match levels {
            [] if rows_have_levels => level.as_slice(),
            _ if !seen.insert(identity) => continue,
            [] => &model.levels,
            levels => levels,
        };
        predictions.extend(levels.iter().map(|&level| {
            let slowdown = model.slowdown(features, level);
            let upper_bound = SlowdownModel::upper_bound(slowdown, level, factor);
            let [svr, forest, network] = model.each(features, level);
            let out_of_range = model.out_of_range(features, level);
            PredictedSlowdown {
                kernel,
                variant,
                level,
                slowdown,
                upper_bound,
                svr,
                forest,
                network,
                out_of_range,
            }
        }));
    }
    predictions
}
