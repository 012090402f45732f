//! The `devmap` command: arguments and printing.

mod advise;
mod annotate;
mod calibrate;
mod decide;
mod devices;
mod doctor;
mod eval;
mod explain;
mod features;
mod flags;
mod formulas;
mod generate;
mod guard;
mod header;
mod inspect;
mod interference;
mod machines;
mod options;
mod output;
mod predict;
mod record;
mod train;
mod work;

use clap::builder::{PathBufValueParser, TypedValueParser, ValueParser};
use clap::{CommandFactory, FromArgMatches, Parser};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  devmap predict matmul.cl --machine ryzen-7-3700x+rtx-2080 --global 1024x1024 --arg n=1024
  devmap advise --machine ryzen-7-3700x+rtx-2080 -- ./my-app input.dat
  devmap work matmul.cl
  devmap header kernels.cl -o kernels.devmap.h
  devmap train runs/dataset.csv -o my-model

`devmap COMMAND --help` has more. Exit status: 0, 1 for bad input, 2 for bad usage.";

#[derive(Parser)]
#[command(version = env!("DEVMAP_VERSION"), about, after_help = EXAMPLES)]
enum Command {
    Predict(predict::Arguments),
    Advise(advise::Arguments),
    Annotate(annotate::Arguments),
    Explain(explain::Arguments),
    Header(header::Arguments),
    Inspect(inspect::Arguments),
    Work(work::Arguments),
    Formulas(formulas::Arguments),
    Features(features::Arguments),
    Flags(flags::Arguments),
    Train(train::Arguments),
    Eval(eval::Arguments),
    Record(record::Arguments),
    Calibrate(calibrate::Arguments),
    Machines(machines::Arguments),
    Devices(devices::Arguments),
    Interference(interference::Arguments),
    Doctor(doctor::Arguments),
    #[command(hide = true)]
    Generate(generate::Arguments),
}

fn main() -> ExitCode {
    // A parent that ignores SIGCHLD hands that down, and then no child's status could be read.
    // SAFETY: the default action is no handler, and no other thread runs yet.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    devmap_ir::exit_on_fatal_errors();
    let matches = with_home_expanded(Command::command()).get_matches();
    run(Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())).unwrap_or_else(
        |error| {
            let kind = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
            // The reader has all that it wants, as in `devmap ... | head`.
            if kind == Some(std::io::ErrorKind::BrokenPipe) {
                return ExitCode::SUCCESS;
            }
            output::log(format!("error: {error:#}"));
            ExitCode::FAILURE
        },
    )
}

/// Makes `--output=~/x` mean the home folder, for every path of every command.
fn with_home_expanded(command: clap::Command) -> clap::Command {
    let expand = |argument: clap::Arg| {
        let is_path = argument.get_value_parser().type_id() == ValueParser::path_buf().type_id();
        let parser = PathBufValueParser::new().try_map(devmap_files::expand_home);
        if is_path { argument.value_parser(parser) } else { argument }
    };
    command.mut_args(expand).mut_subcommands(with_home_expanded)
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Predict(arguments) => predict::run(arguments)?,
        Command::Advise(arguments) => return advise::run(arguments),
        Command::Annotate(arguments) => annotate::run(arguments)?,
        Command::Explain(arguments) => explain::run(arguments)?,
        Command::Header(arguments) => header::run(arguments)?,
        Command::Inspect(arguments) => inspect::run(arguments)?,
        Command::Work(arguments) => work::run(arguments)?,
        Command::Formulas(arguments) => formulas::run(arguments)?,
        Command::Features(arguments) => features::run(arguments)?,
        Command::Flags(arguments) => flags::run(arguments)?,
        Command::Train(arguments) => train::run(arguments)?,
        Command::Eval(arguments) => eval::run(arguments)?,
        Command::Record(arguments) => return record::run(arguments),
        Command::Calibrate(arguments) => calibrate::run(arguments)?,
        Command::Machines(arguments) => machines::run(arguments)?,
        Command::Devices(arguments) => devices::run(arguments)?,
        Command::Interference(arguments) => interference::run(arguments)?,
        Command::Doctor(arguments) => return doctor::run(arguments),
        Command::Generate(arguments) => generate::run(arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}
