//! `devmap eval`

mod times;

use crate::options::ClangFlags;
use crate::output::{columns, log, print, print_json, progress_bar, warn_all};
use crate::train::{TrainingFlags, load, recompile, timing_recipe};
use anyhow::{anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use devmap::Frontend;
use devmap_machine::Machine;
use devmap_model::Tokeniser;
use devmap_trainer::Row;
use devmap_trainer::eval::{
    Evaluation, Folds, Outcome, Protocol, Scores, Seen, Subset, score_model,
};
use devmap_trainer::recipes::{LEAST_ROWS, Part};
use devmap_trainer::timing::{TimingOutcome, score_machine};
use serde::Serialize;
use serde_json::json;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  devmap eval runs/dataset.csv --machine my-machine
  devmap eval runs/dataset.csv
  devmap eval cgo17-amd.csv --folds folds.csv --protocol programs --json
  devmap eval cgo17-amd.csv --recipe paper --protocol rows --classifiers
  devmap eval runs/dataset.csv --model nvidia-gtx970";

const DEFAULT_REPEATS: usize = 3;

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

/// A protocol's result, and what a given model had seen of its test rows.
#[derive(Serialize)]
struct Section {
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(flatten)]
    seen: Option<Seen>,
}

struct Results {
    /// What kind of thing was scored, and its name.
    key: &'static str,
    subject: String,
    rows: usize,
    sections: Vec<Section>,
    times: Vec<TimingOutcome>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let (frontend, path, seed) =
        (Frontend::from(arguments.clang.clone()), &arguments.data, arguments.training.seed());
    let Results { key, subject, rows, mut sections, mut times } =
        match (&arguments.model, &arguments.training.machine) {
            (Some(name), _) => {
                let model = arguments.training.named_model(name).load()?;
                let dataset = load(path, model.manifest.tokeniser, &frontend, 1)?.dataset;
                let outcome =
                    score_model(&model, &dataset.all(), seed).map_err(|cause| anyhow!(cause))?;
                let seen = Some(Seen::new(&model.manifest.known, &dataset.all(), &outcome));
                let sections = vec![Section { outcome, seen }];
                Results {
                    key: "model",
                    subject: model.identity(),
                    rows: dataset.rows.len(),
                    sections,
                    times: Vec::new(),
                }
            }
            (None, Some(name)) if arguments.protocol.is_empty() => {
                let machine = Machine::named(name)?;
                warn_all(&machine.notes);
                let rows = load(path, Tokeniser::Semantic, &frontend, 1)?.rows;
                ensure!(
                    !rows.is_empty(),
                    "{}: --machine needs rows with global,local,args,kernel_cpu,kernel_gpu",
                    path.display()
                );
                let times = vec![score_machine(&machine, &rows.iter().collect::<Vec<_>>())?];
                Results {
                    key: "machine",
                    subject: machine.identity(),
                    rows: rows.len(),
                    sections: Vec::new(),
                    times,
                }
            }
            (None, _) => cross_validate(&arguments, &frontend)?,
        };
    if !arguments.predictions {
        sections.iter_mut().for_each(|section| section.outcome.predictions.clear());
        times.iter_mut().for_each(|outcome| outcome.predictions.clear());
    }
    if arguments.json {
        let mut all = json!({"format": 1, "data": path.to_string_lossy(), "rows": rows, key: subject, "seed": seed.0, "results": sections});
        if !times.is_empty() {
            all["times"] = json!(times);
        }
        return Ok(print_json(&all)?);
    }
    let texts = times
        .iter()
        .map(times::text)
        .chain(sections.iter().map(|section| text(section, &subject, rows)));
    Ok(print(texts.collect::<Vec<_>>().join("\n"))?)
}

fn cross_validate(arguments: &Arguments, frontend: &Frontend) -> anyhow::Result<Results> {
    let (source, source_model) = arguments.training.source()?.unzip();
    let (path, seed) = (&arguments.data, arguments.training.seed());
    let recipe = arguments.training.recipe(source.as_ref(), arguments.without.clone());
    let timed = load(path, recipe.tokeniser(), frontend, LEAST_ROWS)?;
    ensure!(
        !(arguments.times && timed.rows.is_empty()),
        "{}: --times needs rows with global,local,args,kernel_cpu,kernel_gpu",
        path.display()
    );
    let rows = timed.dataset.all();
    let all_folds = if arguments.times { Vec::new() } else { choose_folds(arguments, &rows)? };
    let times = timing_recipe(path, &timed, arguments.training.machine.as_deref(), seed)?;
    let times = times
        .map(|recipe| times::cross_validate(&recipe, &timed.rows, &arguments.protocol))
        .transpose()?;
    let recompiled =
        arguments.recompile.then(|| recompile(path, &timed.dataset, frontend)).transpose()?;
    let evaluation = Evaluation {
        rows: &rows,
        recipe: &recipe,
        seed,
        classifiers: arguments.classifiers,
        recompiled: recompiled.as_deref(),
    };
    let bar = progress_bar(all_folds.iter().map(Evaluation::steps).sum(), "training folds");
    let section = |folds| {
        let outcome = evaluation.run(folds, &|| bar.inc(1));
        let seen =
            source_model.as_ref().map(|model| Seen::new(&model.manifest.known, &rows, &outcome));
        Section { outcome, seen }
    };
    let sections = all_folds.iter().map(section).collect();
    Ok(Results {
        key: "recipe",
        subject: recipe.name().to_owned(),
        rows: rows.len(),
        sections,
        times: times.unwrap_or_default(),
    })
}

fn choose_folds(arguments: &Arguments, rows: &[&Row]) -> anyhow::Result<Vec<Folds>> {
    let repeats = arguments.repeats.map(usize::from);
    let from_seed = |protocol| {
        Folds::from_seed(
            rows,
            protocol,
            repeats.unwrap_or(DEFAULT_REPEATS),
            arguments.training.seed(),
        )
    };
    let mut all = match &arguments.folds {
        Some(path) => Folds::read(path, rows)?,
        None => Protocol::ALL.into_iter().filter_map(from_seed).collect(),
    };
    let origin = arguments.folds.as_ref().unwrap_or(&arguments.data).display();
    let cause = if arguments.folds.is_some() {
        "it has no such column"
    } else {
        "all rows are in one group"
    };
    for protocol in Protocol::ALL
        .into_iter()
        .filter(|&protocol| all.iter().all(|folds| folds.protocol != protocol))
    {
        let message = format!("{origin}: no protocol '{}', as {cause}", protocol.name());
        ensure!(!arguments.protocol.contains(&protocol), message);
        if arguments.protocol.is_empty() {
            log(format!("note: {message}"));
        }
    }
    all.retain(|folds| {
        arguments.protocol.is_empty() || arguments.protocol.contains(&folds.protocol)
    });
    all.iter_mut().for_each(|folds| folds.repeats.truncate(repeats.unwrap_or(usize::MAX)));
    Ok(all)
}

fn text(Section { outcome, seen }: &Section, subject: &str, rows: usize) -> String {
    let mut text = match outcome.protocol {
        Some(protocol) => {
            format!("{}: {rows} rows, repeats: {}\n", protocol.name(), outcome.repeats)
        }
        None => format!("{rows} rows\n"),
    };
    let mut scores = vec![Scores { name: subject.to_owned(), ..outcome.model.clone() }];
    if let Some(Seen { seen_rows, unseen }) = seen {
        let who = if outcome.protocol.is_some() { "the --from model" } else { "the model" };
        text += &format!("  {who} has seen {seen_rows} of the {rows} rows in training");
        text += match (seen_rows, unseen) {
            (0, _) => "\n",
            (_, None) => ", so nothing here is a fair test\n",
            (_, Some(_)) => ", so only the others are a fair test\n",
        };
        if *seen_rows > 0 {
            scores[0].name += ", seen rows included";
            let name = format!("{subject}, on the {} unseen rows", rows - seen_rows);
            scores.splice(..0, unseen.clone().map(|unseen| Scores { name, ..unseen }));
        }
    }
    text += &table(scores.iter().chain(&outcome.baselines).chain(&outcome.classifiers));
    let confusion = outcome.model.confusion;
    text += &format!(
        "  where the CPU is faster: chose CPU {}, GPU {}; where the GPU is: chose CPU {}, GPU {}\n",
        confusion.cpu_as_cpu, confusion.cpu_as_gpu, confusion.gpu_as_cpu, confusion.gpu_as_gpu
    );
    text += &format!(
        "  familiar: {}; unfamiliar: {}\n",
        subset(outcome.familiar),
        subset(outcome.unfamiliar)
    );
    if let Some(again) = outcome.recompiled {
        let [before, after, same] =
            [again.accuracy_as_published, again.accuracy, again.same_decision].map(percent);
        text += &format!(
            "  {} rows recompiled: accuracy {before} before, {after} after; same decision {same}\n",
            again.rows
        );
    }
    let predictions = outcome.predictions.iter().map(|row| {
        let place = format!("repeat {} fold {} row {}", row.repeat, row.fold, row.row);
        [
            place,
            row.name.clone(),
            format!("faster {}", row.oracle.name()),
            format!("chose {}", row.device.name()),
            format!("p_gpu {:.3}", row.p_gpu),
        ]
    });
    text + &columns("  ", &predictions.collect::<Vec<_>>())
}

fn table<'a>(scores: impl Iterator<Item = &'a Scores>) -> String {
    let heading = ["", "accuracy", "spread", "F1", "speed-up", "of oracle", "calibration error"]
        .map(String::from);
    let line = |scores: &Scores| {
        [
            scores.name.clone(),
            percent(scores.accuracy),
            format!("{:.1}", 100.0 * scores.accuracy_spread),
            format!("{:.3}", scores.f1),
            format!("{:.2}x", scores.speedup),
            percent(scores.share_of_oracle),
            format!("{:.3}", scores.calibration_error),
        ]
    };
    columns("  ", &[heading].into_iter().chain(scores.map(line)).collect::<Vec<_>>())
}

fn subset(subset: Subset) -> String {
    subset.accuracy.map_or("no rows".to_owned(), |accuracy| {
        format!("{} of rows, accuracy {}", percent(subset.share), percent(accuracy))
    })
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
