use super::flags::{SplitFlags, TableFlags, TrainFlags};
use super::output::{header, print_json, print_table, warn};
use anyhow::{Context, Result};
use clap::Args;
use devmap::plot;
use devmap_files::{refuse_overwrite, write_folder_atomic};
use devmap_interference::evaluate::{Evaluation, Scores, evaluate};
use devmap_interference::method::Method;
use devmap_interference::recipe::Recipe;
use serde_json::json;
use std::io::{Write, stdout};
use std::path::PathBuf;

/// Train and test on held-out kernels, beside the baselines "no slowdown" and "bandwidth fit"
#[derive(Args)]
#[command(after_help = "\
Examples:
  devmap interference eval suite.csv --coverage 0.9
  devmap interference eval suite.csv --test parkernel.csv --recipe paper --plots plots")]
pub struct Arguments {
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    split: SplitFlags,
    #[command(flatten)]
    training: TrainFlags,
    /// Write SVG plots to this folder
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments { table, split, training, .. } = &arguments;
    let (data, options) = (table.read()?, training.options());
    let splits = split.splits(table, &data, options.seed)?;
    let evaluation = evaluate(&splits.pairs, &options);
    let evaluation = evaluation.with_context(|| table.table.display().to_string())?;
    evaluation.warnings.iter().for_each(warn);
    if let Some(folder) = &arguments.plots {
        let figures = plot::interference::figures(&data.rows, &evaluation)?;
        let files: Vec<_> = figures.iter().map(|(name, svg)| (*name, svg.as_bytes())).collect();
        refuse_overwrite(files.iter().map(|(name, _)| folder.join(name)), split.tables(table))?;
        write_folder_atomic(folder, &files)?;
    }
    if !arguments.json {
        print_evaluation(&splits.protocol, &evaluation)?;
        return if options.recipe == Recipe::Paper {
            Ok(())
        } else {
            print_choices(evaluation.chosen)
        };
    }
    let mut report = serde_json::to_value(&evaluation)?;
    report["format"] = json!(1);
    report["protocol"] = json!(splits.protocol);
    report["recipe"] = json!(options.recipe);
    report["chosen"] = json!(evaluation.chosen);
    report["features"] = json!(data.features);
    print_json(&report)
}

pub fn print_evaluation(protocol: &str, evaluation: &Evaluation) -> Result<()> {
    let (loaded, all) = (&evaluation.under_interference, &evaluation.all_rows);
    writeln!(stdout(), "Error in percent, on {protocol}\n")?;
    print_scores("under interference", loaded)?;
    if all.rows > loaded.rows {
        writeln!(stdout())?;
        print_scores("with level 0", all)?;
    }
    if let Some(coverage) = &evaluation.coverage {
        writeln!(
            stdout(),
            "\nThe {} upper bound ({:.2} times the prediction) held for {:.1}% of the rows under \
             interference,\nand for {:.1}% with every kernel weighted alike.",
            coverage.wanted,
            coverage.mean_factor,
            100.0 * coverage.of_rows,
            100.0 * coverage.of_kernels
        )?;
    }
    Ok(())
}

fn print_choices(mut chosen: Vec<Method>) -> Result<()> {
    chosen.sort();
    let count = |same: &[Method]| match chosen.len() {
        1 => same[0].name().to_owned(),
        folds => format!("{} in {} of {folds} folds", same[0].name(), same.len()),
    };
    let counts = Vec::from_iter(chosen.chunk_by(|a, b| a == b).map(count));
    Ok(writeln!(stdout(), "\nTraining chose {}.", counts.join(", "))?)
}

fn print_scores(title: &str, scores: &Scores) -> Result<()> {
    let title = format!("{} rows {title}", scores.rows);
    let names = ["mean", "absolute", "worst under", "worst over", "under", "over", "within 20%"];
    let mut rows = vec![header(&[&[title.as_str()], &names[..]].concat())];
    rows.extend(scores.methods.iter().map(|score| {
        vec![
            score.method.to_owned(),
            format!("{:+.1}", score.mean_error_pct),
            format!("{:.1}", score.absolute_error_pct),
            format!("{:+.1}", score.worst_under_pct),
            format!("{:+.1}", score.worst_over_pct),
            score.under.to_string(),
            score.over.to_string(),
            format!("{:.1}", score.in_range_pct),
        ]
    }));
    print_table(&rows, 1)
}
