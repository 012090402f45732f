//! `devmap advise`

mod page;
mod words;

use crate::output::{log, print, print_json, warn_all};
use crate::record::{PRELOADING, ProgramFlags, log_stop};
use anyhow::{bail, ensure};
use devmap::advice::{Advice, Run, advise};
use devmap_files::find_program;
use devmap_files::{align_columns, parse_count, printable, refuse_overwrite, write_atomic};
use devmap_machine::DEFAULT_MACHINE;
use devmap_measure::recording::Reason;
use devmap_measure::recording::trace::trace;
use devmap_runtime::{Machine, Program, open_machine};
use rayon::prelude::*;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

const EXAMPLES: &str = "\
Examples:
  devmap advise --machine ryzen-7-3700x+rtx-2080 -- ./my-app input.dat
  devmap advise --machine my-machine --device pthread --html advice.html -- python3 simulate.py";

/// Run an OpenCL program once, and say how long it takes on each device of any machine
///
/// The program needs no change, and may run on any one device. What it prints goes to standard
/// error. Where it fails, the exit status is its own.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A folder from `devmap calibrate`, a machine file, or CPU+GPU from `devmap machines`
    #[arg(long, value_name = "MACHINE")]
    machine: Option<String>,
    /// Where it runs: an index from `devmap devices`, or part of a name
    #[arg(long, value_name = "DEVICE", default_value = "0")]
    device: String,
    /// The trips to assume for loops that depend on data
    #[arg(long, value_name = "N", value_parser = parse_count)]
    trips: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write one self-contained page
    #[arg(long, value_name = "OUT.html")]
    html: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramFlags,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let machine = open_machine(Some(arguments.machine.as_deref().unwrap_or(DEFAULT_MACHINE)))?;
    let command = arguments.program.command.clone();
    // Any of the program's arguments may name a file that it reads.
    let on_path = command[0].to_str().and_then(find_program);
    let inputs = command.iter().map(PathBuf::from).chain(on_path).chain(machine.files.clone());
    refuse_overwrite(&arguments.html, inputs)?;
    devmap_measure::recording::note_ignored_signals();
    let device = devmap_measure::opencl::select(&arguments.device)?;
    let program = arguments.program.program()?;

    log(format!("running on {}", device.name));
    let trace = trace(&program, &device, &mut |_| log(PRELOADING))?;
    if let Some(stop) = trace.stop {
        log_stop(stop, |_| device.name.clone());
        return Ok(trace.exit_code.into());
    }
    ensure!(!trace.launches.is_empty(), "the program launched no kernel");
    let programs: Vec<_> = trace.programs.par_iter().map(|ir| load(&machine, ir)).collect();
    let trips = arguments.trips.unwrap_or(0);
    let advice =
        advise(&machine, &Run { trace: &trace, programs: &programs, device: &device.name, trips });
    warn_all(&words::warnings(&advice));
    if advice.kernels.is_empty() {
        bail!("none of the program's kernels can be timed");
    }

    if arguments.json { print_json(&advice) } else { print(table(&advice)) }?;
    if let Some(path) = &arguments.html {
        let command = Vec::from_iter(command.iter().map(|word| word.to_string_lossy()));
        write_atomic(path, page::write(&advice, &command.join(" ")).as_bytes())?;
    }
    Ok(trace.exit_code.into())
}

fn load(machine: &Arc<Machine>, ir: &Result<String, Reason>) -> Result<Program, String> {
    let ir = ir.as_ref().map_err(|reason| match reason {
        Reason::DoesNotCompile(error) => format!("clang cannot compile its source: {error}"),
        _ => "its program was built from a binary, so it has no source".to_owned(),
    })?;
    let formulas = devmap_ir::with_module("clang's output".as_ref(), ir.as_bytes(), |loaded| {
        devmap_judge::formulas(loaded.module(), loaded.module().kernels())
    });
    Ok(Program::new(machine, formulas.map_err(|error| error.to_string())?))
}

fn table(advice: &Advice) -> String {
    let heading = words::HEADINGS.map(String::from);
    let rows = Vec::from_iter([heading].into_iter().chain(words::rows(advice)));
    let lines = |lines: Vec<String>| String::from_iter(lines.iter().map(|it| printable(it) + "\n"));
    let [answer, notes] = [words::answer(advice), words::notes(advice)].map(lines);
    format!("{}\n{answer}\n{notes}", align_columns("", &rows, 1))
}
