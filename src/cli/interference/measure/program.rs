//! `measure` on the user's program.

use super::analyse::{recorded, static_features};
use super::setup::{HOST_CLOCK, Setup, report, work_profiler};
use crate::interference::output::{note, warn};
use anyhow::{Result, bail};
use clap::Args;
use devmap::Frontend;
use devmap_files::{find_program, parse_size, read_bytes, read_text, refuse_overwrite};
use devmap_interference::measure::{
    Bench, Measurement, Program, ProgramSource, Recorded, Results, Source,
};
use devmap_measure::device::Description;
use devmap_measure::opencl::Device;
use devmap_measure::recording::{HostProgram, Observer};
use devmap_model::digest;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct ProgramFlags {
    /// Time the program as a whole under this name, unless it prints its own times
    #[arg(long)]
    name: Option<String>,
    /// What tells this run from others of the same kernels [default: a hash of the program's arguments]
    #[arg(long, value_name = "TEXT")]
    variant: Option<String>,
    /// The bytes that a launch reads and writes, which gives its bandwidth
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    bytes: Option<u64>,
    /// The kernels' OpenCL source, which gives their static features
    #[arg(long, value_name = "FILE.cl")]
    source: Option<PathBuf>,
    /// A macro for --source
    #[arg(short = 'D', value_name = "NAME=VALUE", requires = "source")]
    define: Vec<String>,
    /// Profile the program with ncu
    #[arg(long)]
    profile: bool,
    /// Time its OpenCL kernels through the recorder, even if it prints its own times
    #[arg(long, conflicts_with_all = ["name", "bytes", "source", "profile"])]
    record: bool,
    /// The program to measure, and its arguments
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

pub fn measure(flags: &ProgramFlags, setup: Setup) -> Result<()> {
    refuse_overwrite(
        [setup.output],
        flags.source.iter().chain([&flags.command[0].clone().into()]),
    )?;
    let source = flags.source.as_deref().map(read_text).transpose()?;
    let mut clang_flags: Vec<String> = flags.define.iter().map(|x| format!("-D{x}")).collect();
    if let Some(path) = &flags.source {
        let folder = std::path::absolute(path)?.with_file_name("");
        clang_flags.push(format!("-I{}", folder.display()));
    }
    let file_name = Path::new(&flags.command[0]).file_name().unwrap_or_default().to_string_lossy();
    let file_name = one_line(&file_name);
    let variant = flags
        .variant
        .as_deref()
        .map_or_else(|| run_name(&file_name, &flags.command[1..]), one_line);
    let executable = executable(&flags.command[0]);
    let texts = source.iter().chain(&flags.define).map(String::as_bytes);
    let identity = Source::new(&file_name, texts.chain([&executable[..]]));
    let features = &static_features;
    let mut program = Program {
        command: &flags.command,
        name: flags.name.as_deref().unwrap_or(&file_name).trim(),
        variant: &variant,
        identity: &identity,
        bytes: flags.bytes.map(|bytes| bytes as f64),
        peak_bandwidth: setup.peak_bandwidth,
        ncu: flags.profile.then_some(&setup.ncu),
        source: source.as_deref().map(|text| ProgramSource { text, flags: &clang_flags, features }),
    };
    // A program's own times are from no device that devmap knows of.
    let own_table = Results::open(setup.output, &setup.plan, "");
    let is_done =
        own_table.as_ref().is_ok_and(|table| table.has(program.name, &variant, &identity));
    let bench = Bench::start(setup.plan.clone())?;
    let is_for_whole = flags.name.is_some() || flags.bytes.is_some() || flags.profile || is_done;
    if flags.record || !(is_for_whole || program.prints_times()?) {
        match record(&program, &setup, &bench)? {
            Ok(()) => return Ok(()),
            Err(cause) if flags.record || setup.device.is_some() => return Err(cause),
            Err(cause) => note(format_args!(
                "the program prints no devmap-time line, and is timed as a whole: {cause:#}"
            )),
        }
    }
    let results = own_table?;
    program.peak_bandwidth = program.peak_bandwidth.or(results.peak_bandwidth());
    save(program.measure(&bench, &results)?, results)
}

/// Tells a run from others without its arguments, which may hold a secret.
fn run_name(program: &str, arguments: &[OsString]) -> String {
    match arguments {
        [] => String::new(),
        _ => format!("{program} {}", digest([arguments.join("\0".as_ref()).as_encoded_bytes()])),
    }
}

/// Gives the bytes of the file that a command runs. One that cannot be read may still run.
fn executable(command: &OsString) -> Vec<u8> {
    let name = command.to_str().filter(|name| !name.contains('/'));
    read_bytes(&name.and_then(find_program).unwrap_or(command.into())).unwrap_or_default()
}

/// The inner error says why the recorder has nothing to offer for this program.
fn record(program: &Program, setup: &Setup, bench: &Bench) -> Result<Result<()>> {
    let (host, device) = match prepare(program.command, setup.device.unwrap_or("0")) {
        Ok(prepared) => prepared,
        Err(cause) => return Ok(Err(cause)),
    };
    let first_run = || {
        let mut observer = Observer::new(&host, &device)?;
        match observer.run()? {
            launches if launches.is_empty() => bail!("the recorder saw it launch no OpenCL kernel"),
            launches => Ok((observer, launches)),
        }
    };
    let (mut observer, first) = match first_run() {
        Ok(run) => run,
        Err(cause) if Observer::was_interrupted() => return Err(cause),
        Err(cause) => return Ok(Err(cause)),
    };
    let description = Description::of_opencl(&device, observer.uses_host_clock)?;
    note(format_args!("timing the program's kernels on {}", description.name));
    if description.host_clock {
        warn(HOST_CLOCK);
    }
    let open = |device| Results::open(setup.output, &setup.plan, device);
    let results = open(&description.name).or_else(|refusal| open("").map_err(|_| refusal))?;
    let recorded = Recorded {
        variant: program.variant,
        identity: program.identity,
        peak_bandwidth: setup.peak_bandwidth.or(results.peak_bandwidth()),
        analyse: &recorded,
        profiler: work_profiler(&description, &results),
    };
    save(recorded.measure(&mut observer, first, bench, &results, warn)?, results).map(Ok)
}

fn prepare(command: &[OsString], device: &str) -> Result<(HostProgram, Device)> {
    devmap_measure::recording::note_ignored_signals();
    let device = devmap_measure::opencl::select(device)?;
    let (path, arguments, clang) =
        (command[0].clone().into(), command[1..].into(), Frontend::clang()?);
    Ok((HostProgram { path, arguments, clang, silent: true, ..HostProgram::default() }, device))
}

fn save(measurements: Vec<Measurement>, mut results: Results) -> Result<()> {
    if measurements.is_empty() {
        note("the table has this run already; --variant tells another from it");
    }
    measurements
        .iter()
        .try_for_each(|measurement| results.add(measurement).map(|()| report("", measurement)))
}

/// Collapses white space, so that the text reads back from a table's cell unchanged.
fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
