use super::flags::{coverage, decimal_mark, number_within};
use super::output::{header, print_json, print_table, warn};
use anyhow::{Result, anyhow};
use clap::Args;
use devmap_files::DecimalMark;
use devmap_interference::dataset::MAX_LEVEL;
use devmap_interference::model::SlowdownModel;
use devmap_interference::predict::{PredictedSlowdown, predict, read_profile, read_table};
use devmap_interference::train::USUAL_COVERAGE;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Write, stdout};
use std::path::PathBuf;

/// Predict each kernel's slowdown from its features
#[derive(Args)]
#[command(after_help = "\
Examples:
  devmap interference predict board.json kernels.csv --levels 1,3,7
  devmap interference predict board.json --profile profile.csv --coverage 0.9 --json > slowdown.json
  devmap annotate kernel.cl --slowdown slowdown.json -o kernel.ll")]
pub struct Arguments {
    /// A model from `train`
    model: PathBuf,
    /// A table with the model's features, such as `measure` and `import -o` write
    #[arg(required_unless_present = "profile")]
    table: Option<PathBuf>,
    /// Take the features from ncu's output in place of a table
    #[arg(long, value_name = "FILE", conflicts_with = "table")]
    profile: Option<PathBuf>,
    /// The decimal mark of --profile, where its own numbers do not settle it
    #[arg(long, conflicts_with = "table", value_parser = decimal_mark())]
    decimal_mark: Option<DecimalMark>,
    /// The column that names the kernel
    #[arg(long, value_name = "COLUMN", default_value = "kernel")]
    kernel: String,
    /// The levels to predict at [default: the table's if any is above 0, or else the model's]
    #[arg(long, value_name = "LEVEL,...", value_delimiter = ',',
          value_parser = number_within(0.0..=MAX_LEVEL))]
    levels: Vec<f64>,
    /// The share of unseen kernels that the upper bound should hold for [default: train's, or 0.95]
    #[arg(long, value_name = "SHARE", value_parser = coverage())]
    coverage: Option<f64>,
    /// Print the JSON that the pass's `slowdown` option reads
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let model = SlowdownModel::read(&arguments.model)?;
    for &level in &arguments.levels {
        model.check_level(level).map_err(|cause| anyhow!("--levels: {cause}"))?;
    }
    let (table, reads_levels) = (arguments.table.unwrap_or_default(), arguments.levels.is_empty());
    let subjects = match &arguments.profile {
        Some(profile) => read_profile(&model, profile, arguments.decimal_mark)?,
        None => read_table(&model, &table, &arguments.kernel, reads_levels)?,
    };
    let coverage = arguments.coverage.or(model.coverage).unwrap_or(USUAL_COVERAGE);
    if let Some(shortfall) = model.calibration.shortfall(coverage) {
        warn(shortfall);
    }
    let predictions = predict(&model, &subjects, &arguments.levels, coverage);
    warn_of_range(&predictions);
    if arguments.json {
        let method = model.method();
        return print_json(
            &json!({"format": 1, "method": method, "coverage": coverage, "predictions": predictions}),
        );
    }
    let mut rows = vec![header(&["kernel", "level", "slowdown"])];
    rows[0].push(format!("{coverage} bound"));
    for PredictedSlowdown { kernel, variant, level, slowdown, upper_bound, .. } in predictions {
        let name = format!("{kernel} {variant}").trim_end().to_owned();
        let figures = [slowdown, upper_bound].map(|x| format!("{x:.2}"));
        rows.push([name, level.to_string()].into_iter().chain(figures).collect());
    }
    print_table(&rows, 1)?;
    Ok(writeln!(stdout(), "\nThe method is '{}'.", model.method().name())?)
}

fn warn_of_range(predictions: &[PredictedSlowdown]) {
    let mut outside: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for prediction in predictions.iter().filter(|x| !x.out_of_range.is_empty()) {
        outside.entry(prediction.kernel).or_default().extend(&prediction.out_of_range);
    }
    for (kernel, names) in outside {
        let names = Vec::from_iter(names).join(", ");
        warn(format_args!("'{kernel}' lies outside the training range in {names}"));
    }
}
