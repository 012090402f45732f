use super::flags;
use super::output::{chip_profiler, header, note, print_json, print_table, warn};
use anyhow::Result;
use clap::Args;
use devmap_files::{DecimalMark, Error, csv_text, printable, refuse_overwrite, write_durable};
use devmap_interference::measure::Ncu;
use devmap_interference::profile::{FeatureSet, Profile, ProfiledLaunch, derive, ncu_arguments};
use serde_json::{Value, json};
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

/// Read Nsight Compute's or nvprof's output, and derive the paper's features
#[derive(Args)]
#[command(after_help = "\
Examples:
  devmap interference import --print-command --features table3 -- ./app
  devmap interference import profile.csv --json
  devmap interference import profile.csv --features table3 -o kernels.csv")]
pub struct Arguments {
    /// What ncu printed, as CSV or text, or nvprof's CSV
    #[arg(required_unless_present = "print_command")]
    profile: Option<PathBuf>,
    /// Fail unless every launch has these features: the paper's 45, or the 17 that Orin has
    #[arg(long, value_parser = flags::feature_set())]
    features: Option<FeatureSet>,
    /// Write a table of the features, with a row for each launch
    #[arg(short, long, value_name = "TABLE")]
    output: Option<PathBuf>,
    /// Print JSON, in base units and with time in nanoseconds
    #[arg(long)]
    json: bool,
    /// For a file whose own numbers do not settle whether 129.977 means 129977
    #[arg(long, value_parser = flags::decimal_mark())]
    decimal_mark: Option<DecimalMark>,
    /// Print the ncu command that collects the features
    #[arg(long, conflicts_with_all = ["profile", "output", "json"])]
    print_command: bool,
    /// Nsight Compute's command, which --print-command asks for this GPU's metrics
    #[arg(long, value_name = "PATH", default_value = "ncu", conflicts_with = "profile")]
    ncu: PathBuf,
    /// The program for --print-command
    #[arg(last = true, conflicts_with = "profile")]
    program: Vec<String>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let set = arguments.features.unwrap_or(FeatureSet::Table2);
    let Some(path) = &arguments.profile else {
        return print_command(&Ncu { path: arguments.ncu, features: set }, &arguments.program);
    };
    refuse_overwrite(&arguments.output, [path])?;
    let profile = Profile::read(path, arguments.decimal_mark)?;
    for error in &profile.errors {
        warn(format_args!("{}: the profiler said: {error}", path.display()));
    }
    if arguments.features.is_some() || arguments.output.is_some() {
        let names = if arguments.features.is_some() {
            set.names()
        } else {
            set.names_in(&profile.launches)
        };
        let table = feature_table(path, &profile, &names)?;
        if names.len() < set.names().len() {
            note(format_args!(
                "the profile has {} of the paper's features; not every GPU has the rest",
                names.len()
            ));
        }
        if let Some(output) = &arguments.output {
            write_durable(output, table.as_bytes())?;
        }
    }
    if arguments.json {
        let launches: Vec<Value> = profile.launches.iter().map(|x| to_json(x, set)).collect();
        print_json(&json!({"format": 1, "launches": launches}))?;
    } else if arguments.output.is_none() {
        profile.launches.iter().try_for_each(|launch| print_launch(launch, set))?;
    }
    Ok(())
}

fn print_command(ncu: &Ncu, program: &[String]) -> Result<()> {
    let mut words = ncu_arguments(&chip_profiler(ncu).features);
    words.extend(["--log-file".into(), "profile.csv".into()]);
    words.extend(program.iter().map(|word| shell_word(word)));
    let placeholder = if program.is_empty() { " PROGRAM" } else { "" };
    let ncu = shell_word(&ncu.path.to_string_lossy());
    Ok(writeln!(stdout(), "{ncu} {}{placeholder}", words.join(" "))?)
}

fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./,:=+".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

fn feature_table(path: &Path, profile: &Profile, names: &[&str]) -> Result<String> {
    let mut rows = vec![header(&[&["kernel"], names].concat())];
    for launch in &profile.launches {
        let features = derive(launch, names).complete(launch).map_err(|cause| {
            let has_subset = derive(launch, &FeatureSet::Table3.names()).missing.is_empty();
            let advice = match has_subset {
                true => "it has all that --features table3 takes",
                false => "--print-command shows how to collect them",
            };
            Error::in_file(path, format!("{cause}; {advice}"))
        })?;
        let values = features.into_iter().map(|(_, value)| value.to_string());
        rows.push([csv_text(launch.function()).into_owned()].into_iter().chain(values).collect());
    }
    devmap_interference::to_csv(rows)
}

fn to_json(launch: &ProfiledLaunch, set: FeatureSet) -> Value {
    let derived = derive(launch, &set.names());
    json!({
        "kernel": launch.kernel,
        "function": launch.function(),
        "metrics": launch.metrics,
        "units": launch.units,
        "not_numbers": launch.not_numbers,
        "features": Value::from_iter(derived.values),
        "missing": derived.missing,
    })
}

fn print_launch(launch: &ProfiledLaunch, set: FeatureSet) -> Result<()> {
    writeln!(stdout(), "{}", printable(&launch.kernel))?;
    let numbers = launch.metrics.iter().map(|(x, value)| (x, &*launch.units[x], value.to_string()));
    let others = launch.not_numbers.iter().map(|(name, text)| (name, "", text.clone()));
    let row = |(name, unit, value): (_, &str, _)| vec![format!("  {name}"), unit.into(), value];
    print_table(&Vec::from_iter(numbers.chain(others).map(row)), 2)?;
    let names = set.names();
    let derived = derive(launch, &names);
    write!(stdout(), "  {} of the paper's {} features", derived.values.len(), names.len())?;
    if !derived.missing.is_empty() {
        write!(stdout(), "; missing: {}", printable(&Vec::from_iter(derived.missing).join(", ")))?;
    }
    Ok(writeln!(stdout(), "\n")?)
}
