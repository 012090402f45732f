use super::eval::print_evaluation;
use super::flags::{SplitFlags, TableFlags, TrainFlags};
use super::output::{header, print_json, print_table, warn};
use super::train::write_model;
use anyhow::{Context, Result};
use clap::{Args, value_parser};
use devmap_files::{printable, refuse_overwrite};
use devmap_interference::evaluate::{Evaluation, evaluate};
use devmap_interference::rank::Ranking;
use devmap_interference::recipe::Options;
use serde_json::{Value, json};
use std::io::{Write, stdout};
use std::path::PathBuf;

/// Rank the features by PCA, forest importance and Spearman's correlation
#[derive(Args)]
#[command(after_help = "\
Examples:
  devmap interference rank suite.csv
  devmap interference rank suite.csv --retrain --test parkernel.csv -o small.json")]
pub struct Arguments {
    #[command(flatten)]
    table: TableFlags,
    /// How many features each method chooses
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u16).range(1..))]
    top: u16,
    /// Evaluate with all features and with the union, which each fold chooses for itself
    #[arg(long)]
    retrain: bool,
    /// Write a model that is trained on the union
    #[arg(short, long, value_name = "MODEL.json")]
    output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Retraining")]
    split: SplitFlags,
    #[command(flatten)]
    training: TrainFlags,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments { table, split, training, .. } = &arguments;
    refuse_overwrite(&arguments.output, split.tables(table))?;
    let (data, on_all) = (table.read()?, training.options());
    let on_union = Options { top: Some(arguments.top.into()), ..on_all };
    let ranking = Ranking::of(&data, arguments.top.into(), on_all.seed);
    let mut retrained: Vec<(&str, String, Evaluation)> = Vec::new();
    if arguments.retrain || split.has_test_table() {
        let splits = split.splits(table, &data, on_all.seed)?;
        for (name, options) in [("all", on_all), ("union", on_union)] {
            let evaluation = evaluate(&splits.pairs, &options);
            let evaluation = evaluation.with_context(|| table.table.display().to_string())?;
            evaluation.warnings.iter().for_each(|warning| warn(format_args!("{name}: {warning}")));
            retrained.push((name, format!("{} (features: {name})", splits.protocol), evaluation));
        }
    }
    if let Some(output) = &arguments.output {
        write_model(table, &data, &on_union, output)?;
    }
    if arguments.json {
        let mut report = to_json(&ranking);
        for (name, _, evaluation) in &retrained {
            report["retrained"][name] = json!(evaluation);
        }
        return print_json(&report);
    }
    print_ranking(&ranking)?;
    retrained.iter().try_for_each(|(_, protocol, evaluation)| {
        writeln!(stdout())?;
        print_evaluation(protocol, evaluation)
    })
}

fn names<'a>(ranking: &'a Ranking, positions: &[usize]) -> Vec<&'a str> {
    positions.iter().map(|&at| ranking.names[at].as_str()).collect()
}

fn to_json(ranking: &Ranking) -> Value {
    let mut report = json!({
        "format": 1,
        "intersection": names(ranking, &ranking.intersection()),
        "union": names(ranking, &ranking.union()),
    });
    for (name, method) in ranking.methods() {
        let scores = Value::from_iter(ranking.names.iter().zip(method.scores.iter().copied()));
        report[name] = json!({"top": names(ranking, &method.top), "scores": scores});
    }
    report
}

/// Prints the union as the paper's Table III does, with a score and a place where a method chose
/// it.
fn print_ranking(ranking: &Ranking) -> Result<()> {
    let mut union = ranking.union();
    union.sort_by(|&a, &b| ranking.forest.scores[b].total_cmp(&ranking.forest.scores[a]));
    let mut rows = vec![header(&["union", "PCA (%)", "forest", "Spearman"])];
    for at in union {
        let cells = ranking.methods().map(|(_, method)| {
            let place = method.top.iter().position(|&chosen| chosen == at);
            place.map_or("-".into(), |place| format!("{:.3} #{:<2}", method.scores[at], place + 1))
        });
        rows.push([ranking.names[at].clone()].into_iter().chain(cells).collect());
    }
    print_table(&rows, 1)?;
    let common = printable(&names(ranking, &ranking.intersection()).join(", "));
    Ok(writeln!(stdout(), "\nintersection: {}", if common.is_empty() { "none" } else { &common })?)
}
