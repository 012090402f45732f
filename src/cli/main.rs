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
mod html;
mod inspect;
mod interference;
mod machines;
mod options;
mod output;
mod predict;
mod record;
mod time;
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

`devmap COMMAND --help` has more. Exit status: 0, 1 for bad input, 2 for bad usage,
3 for a kernel that is worse than in --baseline.";

/// The help starts a section at each of these commands.
const SECTIONS: [(&str, &str); 3] = [
    ("predict", "Everyday commands"),
    ("flags", "In a build"),
    ("calibrate", "Measuring and training"),
];

#[derive(Parser)]
#[command(version = env!("DEVMAP_VERSION"), about, after_help = EXAMPLES)]
enum Command {
    Predict(predict::Arguments),
    Explain(explain::Arguments),
    Time(time::Arguments),
    Advise(advise::Arguments),
    Work(work::Arguments),
    Machines(machines::Arguments),
    Devices(devices::Arguments),
    Doctor(doctor::Arguments),
    Flags(flags::Arguments),
    Annotate(annotate::Arguments),
    Header(header::Arguments),
    Formulas(formulas::Arguments),
    Inspect(inspect::Arguments),
    Calibrate(calibrate::Arguments),
    Record(record::Arguments),
    Train(train::Arguments),
    Eval(eval::Arguments),
    Features(features::Arguments),
    Interference(interference::Arguments),
    #[command(hide = true, name = devmap::trial::WORKER_COMMAND)]
    TimeWorker {
        folder: std::path::PathBuf,
    },
    #[command(hide = true)]
    Generate(generate::Arguments),
}

fn main() -> ExitCode {
    // A parent that ignores SIGCHLD hands that down, and then no child's status could be read.
    // SAFETY: the default action is no handler, and no other thread runs yet.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    devmap_ir::exit_on_fatal_errors();
    let matches = with_sections(with_home_expanded(Command::command())).get_matches();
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

/// Clap lists all commands under one heading, so this lists them itself.
fn with_sections(command: clap::Command) -> clap::Command {
    let (styles, mut list) = (command.get_styles(), String::new());
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    for shown in command.get_subcommands().filter(|it| !it.is_hide_set()) {
        let (name, about) = (shown.get_name(), shown.get_about().cloned().unwrap_or_default());
        if let Some((_, title)) = SECTIONS.iter().find(|it| it.0 == name) {
            list += &format!("\n{heading}{title}:{heading:#}\n");
        }
        list += &format!("  {literal}{name:13}{literal:#} {about}\n");
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n{list}\n{options}"))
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
        Command::Predict(arguments) => return predict::run(arguments),
        Command::Time(arguments) => time::run(arguments)?,
        Command::TimeWorker { folder } => devmap::trial::serve(&folder)?,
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
