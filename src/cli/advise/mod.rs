//! `devmap advise`

mod page;
mod words;

use crate::output::{log, print, print_json, warn_all};
use crate::record::{ProgramFlags, log_progress, log_stop};
use anyhow::bail;
use devmap::advice::{Advice, Request, advise};
use devmap_files::find_program;
use devmap_files::{align_columns, parse_count, printable, refuse_overwrite, write_atomic};
use devmap_machine::DEFAULT_MACHINE;
use devmap_measure::opencl::Kind;
use devmap_measure::recording::{Claims, Run, Side, stand_in};
use devmap_runtime::{Device, Machine, open_machine};
use std::path::PathBuf;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  devmap advise --machine ryzen-7-3700x+rtx-2080 -- ./my-app input.dat
  devmap advise --machine my-machine --device pthread --html advice.html -- python3 simulate.py";

/// Run an OpenCL program, and say how long it takes on each device of any machine
///
/// The program needs no change, and may run on any one device, which stands in for the machine's
/// two. It runs once, unless --rerun allows more. What it prints goes to standard error. Where it
/// fails, the exit status is its own.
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
    /// Run the program again if it asks about its device, or loads binaries in place of source
    #[arg(long)]
    rerun: bool,
    /// Show the program the device as it is, and judge both devices by that run's launches
    #[arg(long, conflicts_with = "rerun")]
    once: bool,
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
    let own = if device.kind == Kind::Cpu { Side::Cpu } else { Side::Gpu };
    let first =
        if program.device_type.unwrap_or(own) == Side::Cpu { Device::Cpu } else { Device::Gpu };
    let claims = match arguments.once {
        true => vec![Claims { side: program.device_type, ..Claims::default() }],
        false => vec![claims(&machine, first), claims(&machine, first.other())],
    };
    let runs = stand_in(&program, &device, &claims, arguments.rerun, &mut |progress| {
        log_progress(progress, |_, side| {
            format!("the program asks about its device; running it again as for the {side}")
        });
    })?;
    if let Some(stop) = runs.stop {
        log_stop(stop, |_| device.name.clone());
        return Ok(runs.exit_code.into());
    }
    let (run, other) = (&runs.runs[0], runs.runs.get(1).map(|run| (first.other(), run)));
    let request = Request { run, other, measured_on: &device.name, trips: arguments.trips };
    let mut advice = advise(&machine, &request)?;
    if !arguments.rerun && !arguments.once {
        doubt_one_run(&mut advice, run, first);
    } else if run.trace.has_asked_about_device && other.is_none() {
        let (second, first) = (first.other().name(), first.name());
        advice.warnings.push(match runs.has_failed_rerun {
            true => format!(
                "the program fails as for the {second}, so both devices get the {first}'s launches"
            ),
            false => "the program asks about its device, but both get the launches of this one run"
                .into(),
        });
    }
    warn_all(&words::warnings(&advice));
    if advice.kernels.is_empty() {
        bail!("none of the program's kernels can be timed");
    }

    // The page comes first, as a reader that closes the pipe ends the command. It names only the
    // program, whose arguments may be secret.
    let page = |path| write_atomic(path, page::write(&advice, &program.name()).as_bytes());
    let written = arguments.html.as_deref().map_or(Ok(()), page);
    let printed = if arguments.json { print_json(&advice) } else { print(table(&advice)) };
    written?;
    printed?;
    Ok(runs.exit_code.into())
}

/// A program may have side effects, so only its user can allow a second run. This says what the one
/// run, as for `first`, leaves open, and takes back the verdict if a second could reverse it.
fn doubt_one_run(advice: &mut Advice, run: &Run, first: Device) {
    let (own, other) = (first.name(), first.other().name());
    if run.trace.has_unknown_binary && !advice.skipped.is_empty() {
        advice.warnings.push(
            "the program loads binaries; --rerun runs it again with them refused, to get their source".into(),
        );
    }
    if !run.trace.has_asked_about_device {
        return;
    }
    advice.device = advice.device.filter(|&device| device != first);
    advice.warnings.push(match advice.device {
        Some(_) => format!(
            "the program asks about its device, and the {other} wins even with the {own}'s \
             launches; --rerun runs it again to time the {other}'s own"
        ),
        None => format!(
            "there is no verdict, as the program asks about its device, and may give the {other} \
             launches that suit it better; --rerun runs it again to find out, and --once judges \
             both devices by what one run shows"
        ),
    });
}

/// What a program would learn of this device of the machine.
fn claims(machine: &Machine, device: Device) -> Claims {
    let processor = &machine.devices[device];
    Claims {
        side: Some(if device == Device::Cpu { Side::Cpu } else { Side::Gpu }),
        compute_units: Some(processor.compute_units as u32),
        work_group_size: processor.limits.work_group_size.map(|size| size as usize),
        local_bytes: processor.limits.local_bytes,
    }
}

fn table(advice: &Advice) -> String {
    let heading = words::HEADINGS.map(String::from);
    let rows = Vec::from_iter([heading].into_iter().chain(words::rows(advice)));
    let lines = |lines: Vec<String>| String::from_iter(lines.iter().map(|it| printable(it) + "\n"));
    let [answer, notes] = [words::answer(advice), words::notes(advice)].map(lines);
    format!("{}\n{answer}\n{notes}", align_columns("", &rows, 1))
}
