//! `devmap interference`: slowdown under CPU memory traffic.

mod eval;
mod flags;
mod import;
mod measure;
mod output;
mod predict;
mod rank;
mod stress;
mod train;

use anyhow::Result;
use clap::{Args, Subcommand};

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
