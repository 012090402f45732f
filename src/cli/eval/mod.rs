//! `devmap eval`

mod text;

use crate::options::ClangFlags;
use crate::output::{log, print, print_json, progress_bar, warn_all};
use crate::train::{TrainingFlags, load, recompile, require_times, timing_recipe};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use devmap::Frontend;
use devmap_machine::Machine;
use devmap_model::Tokeniser;
use devmap_trainer::eval::{Evaluation, FoldRequest, Protocol, Report};
use devmap_trainer::recipes::{LEAST_ROWS, Part};
use devmap_trainer::timing::TimingEvaluation;
use serde_json::json;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  devmap eval runs/dataset.csv --machine my-machine
  devmap eval runs/dataset.csv
  devmap eval cgo17-amd.csv --folds folds.csv --protocol programs --json
  devmap eval cgo17-amd.csv --recipe paper --protocol rows --classifiers
  devmap eval runs/dataset.csv --model nvidia-gtx970";

/// Cross-validate a recipe, or score a model or a machine, beside baselines
///
/// With --machine and no --protocol, that machine is scored as it is. With both, it is refined in each fold.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// file,kernel,transfer,wgsize,runtime_cpu,runtime_gpu; or the public cgo17-*.csv
    #[arg(value_name = "DATA.csv")]
    data: PathBuf,
    /// Fold numbers for each row, in columns such as rows_0 [default: ten folds from the seed]
    #[arg(long, value_name = "FILE")]
    folds: Option<PathBuf>,
    /// What of a test row is absent from training [default: each in turn]
    #[arg(long, value_delimiter = ',', value_parser = choice(&Protocol::ALL, Protocol::name))]
    protocol: Vec<Protocol>,
    /// Repeats of each protocol [default: 3, or all in --folds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    repeats: Option<u16>,
    /// Score this model folder, or this platform's shipped model of --recipe, and train nothing
    #[arg(long, value_name = "DIR", conflicts_with_all = [
        "folds", "protocol", "repeats", "classifiers", "recompile", "without", "from", "machine", "times",
    ])]
    model: Option<String>,
    /// Cross-validate only the predicted times, and no classifier
    #[arg(long)]
    times: bool,
    /// Also score the paper's seven classifiers on the same inputs
    #[arg(long)]
    classifiers: bool,
    /// Also judge each held-out row as clang compiles its `src` column today
    #[arg(long)]
    recompile: bool,
    /// Leave out a part of the tuned recipe, to see what it is worth
    #[arg(long, value_name = "PART", value_delimiter = ',', value_parser = choice(&Part::ALL, Part::name))]
    without: Vec<Part>,
    /// Print each row's prediction too
    #[arg(long)]
    predictions: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    clang: ClangFlags,
}

fn choice<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find = move |text: String| {
        all.iter().copied().find(|&item| name(item) == text).ok_or("no such value")
    };
    PossibleValuesParser::new(all.iter().map(|&item| name(item))).try_map(find)
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { data, training, .. } = &arguments;
    let frontend = Frontend::from(arguments.clang.clone());
    let mut report = match (&arguments.model, &training.machine) {
        (Some(name), _) => {
            let model = training.named_model(name).load()?;
            let dataset = load(data, model.manifest.tokeniser, &frontend, 1)?.dataset;
            Report::of_model(&model, &dataset.all(), training.seed())?
        }
        (None, Some(name)) if arguments.protocol.is_empty() => {
            let machine = Machine::named(name)?;
            warn_all(&machine.notes);
            let timed = load(data, Tokeniser::Semantic, &frontend, 1)?;
            require_times("--machine", data, &timed)?;
            Report::of_machine(&machine, &timed.rows)?
        }
        (None, _) => cross_validate(&arguments, &frontend)?,
    };
    if !arguments.predictions {
        report.forget_predictions();
    }
    if !arguments.json {
        return Ok(print(text::report(&report))?);
    }
    let Report { kind, name, rows, results, times } = report;
    let (data, seed) = (data.to_string_lossy(), training.seed().0);
    let mut all = json!({"format": 1, "data": data, "rows": rows, kind: name, "seed": seed, "results": results});
    if !times.is_empty() {
        all["times"] = json!(times);
    }
    Ok(print_json(&all)?)
}

fn cross_validate(arguments: &Arguments, frontend: &Frontend) -> anyhow::Result<Report> {
    let Arguments { data, training, protocol: protocols, classifiers, .. } = arguments;
    let (source, seed) = (training.source()?, training.seed());
    let recipe = &training.recipe(source.as_ref(), arguments.without.clone());
    let timed = load(data, recipe.tokeniser(), frontend, LEAST_ROWS)?;
    let rows = &timed.dataset.all();
    let folds = if arguments.times {
        require_times("--times", data, &timed).map(|()| Vec::new())?
    } else {
        let (file, repeats) = (arguments.folds.as_deref(), arguments.repeats.map(usize::from));
        let request = FoldRequest { data, file, protocols, repeats, seed };
        request.folds(rows, |lack| log(format!("note: {lack}")))?
    };
    let mut times = Vec::new();
    if let Some(recipe) = timing_recipe(data, &timed, training.machine.as_deref(), seed)? {
        let evaluation = TimingEvaluation::new(&recipe, protocols);
        let bar = progress_bar(evaluation.steps(), "fitting times");
        times = evaluation.run(&timed.rows, &|| bar.inc(1))?;
    }
    let recompiled =
        arguments.recompile.then(|| recompile(data, &timed.dataset, frontend)).transpose()?;
    let (classifiers, recompiled) = (*classifiers, recompiled.as_deref());
    let evaluation = Evaluation { rows, recipe, seed, classifiers, recompiled };
    let bar = progress_bar(folds.iter().map(Evaluation::steps).sum(), "training folds");
    Ok(Report { times, ..Report::of_recipe(&evaluation, &folds, &|| bar.inc(1)) })
}
