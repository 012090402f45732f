//! `devmap interference`: slowdown under CPU memory traffic.

mod eval;
mod flags;
mod import;
mod measure;
mod predict;
mod rank;
mod stress;
mod train;

use anyhow::Result;
use clap::{Args, Subcommand};
use devmap_interference::measure::{ChipProfiler, Ncu};
use std::fmt::Display;
use std::io::Write;

/// Measure and predict how much a kernel slows down while CPU cores use the same memory
#[derive(Args)]
#[command(after_help = "\
Examples:
  devmap interference measure --suite -o suite.csv
  devmap interference eval suite.csv --coverage 0.9
  devmap interference train suite.csv -o board.json
  devmap interference predict board.json kernels.csv --coverage 0.9 --json")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Import(import::Arguments),
    Stress(stress::Arguments),
    Measure(Box<measure::Arguments>),
    Train(train::Arguments),
    Eval(eval::Arguments),
    Predict(predict::Arguments),
    Rank(rank::Arguments),
    #[command(hide = true)]
    Launch(measure::LaunchArguments),
}

pub fn run(arguments: Arguments) -> Result<()> {
    match arguments.command {
        Command::Import(arguments) => import::run(arguments),
        Command::Stress(arguments) => stress::run(arguments),
        Command::Measure(arguments) => measure::run(*arguments),
        Command::Train(arguments) => train::run(arguments),
        Command::Eval(arguments) => eval::run(arguments),
        Command::Predict(arguments) => predict::run(arguments),
        Command::Rank(arguments) => rank::run(arguments),
        Command::Launch(arguments) => measure::launch(arguments),
    }
}

/// A message on standard error. A closed pipe there is no reason to give up a measurement.
fn note(message: impl Display) {
    writeln!(std::io::stderr(), "{}", devmap_files::printable(&message.to_string())).ok();
}

fn warn(message: impl Display) {
    note(format_args!("devmap: warning: {message}"));
}

/// Says which features the chip lacks.
fn chip_profiler(ncu: &Ncu) -> ChipProfiler {
    let profiler = ncu.for_this_chip();
    if !profiler.absent.is_empty() {
        note(format_args!("this GPU lacks the features {}", profiler.absent.join(", ")));
    }
    profiler
}

fn print_json(value: &serde_json::Value) -> Result<()> {
    Ok(crate::output::print_json(value)?)
}

/// Prints aligned columns: the first `text_columns` to the left, the others to the right.
fn print_table(rows: &[Vec<String>], text_columns: usize) -> Result<()> {
    Ok(crate::output::print(devmap_files::align_columns("", rows, text_columns))?)
}

fn header(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}
