//! `devmap record`. Standard output belongs to the program, so all that devmap says goes to
//! standard error.

use crate::output::log;
use devmap::Frontend;
use devmap::passed::ValueReader;
use devmap_measure::opencl::{Device, Kind, select_among};
use devmap_measure::recording::{
    Attach, HostProgram, Progress, Reason, Recording, Request, Side, SourceCache, Stop, record,
};
use devmap_model::{cache_folders, keep_newest};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  devmap record --cpu 0 --gpu 1 -o runs -- ./my-app input.dat
  devmap record --cpu xeon --gpu a100 --repeat 5 -o runs -- python3 simulate.py
  devmap train runs/dataset.csv -o my-model";

/// The cache keeps the source of this many binaries, as it does for the library. It is a judgement.
const MAX_SOURCES: usize = 1024;

/// Time an OpenCL program's kernels on two devices, and add them to a table for training
///
/// The program needs no change. It runs on each device in turn, and sees only that device. Its
/// output is its own, and so is the exit status where it fails.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    devices: DeviceFlags,
    /// The folder whose dataset.csv gets the rows
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Runs on each device; the table gets their median
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// The table's `program` [default: the name of the program, or of its script]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    program: ProgramFlags,
}

/// A program, and how to run it under the recorder.
#[derive(clap::Args)]
pub struct ProgramFlags {
    /// Make the device claim this type, for a program that checks it
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    device_type: Option<DeviceType>,
    /// Record a program that exits with a status other than 0
    #[arg(long)]
    ignore_failure: bool,
    /// How the recorder gets into the program
    #[arg(long, value_name = "HOW", default_value = "auto")]
    attach: How,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

impl ProgramFlags {
    pub fn program(self) -> anyhow::Result<HostProgram> {
        let cache = cache_folders().next().and_then(|folder| std::path::absolute(folder).ok());
        cache.iter().for_each(|folder| keep_newest(folder, SourceCache::EXTENSION, MAX_SOURCES));
        let mut command = self.command.into_iter();
        Ok(HostProgram {
            path: command.next().unwrap_or_default().into(),
            arguments: command.collect(),
            clang: Frontend::clang()?,
            attach: match self.attach {
                How::Auto => None,
                How::Layer => Some(Attach::Layer),
                How::Preload => Some(Attach::Preload),
            },
            device_type: self.device_type.map(|claimed| match claimed {
                DeviceType::Cpu => Side::Cpu,
                DeviceType::Gpu => Side::Gpu,
            }),
            ignore_failure: self.ignore_failure,
            source_cache: cache.map(SourceCache),
            silent: false,
        })
    }
}

#[derive(clap::Args)]
struct DeviceFlags {
    /// The CPU: an index from `devmap devices`, or part of a name
    #[arg(long, value_name = "DEVICE")]
    cpu: String,
    /// The GPU, likewise
    #[arg(long, value_name = "DEVICE")]
    gpu: String,
}

impl DeviceFlags {
    fn select(&self) -> anyhow::Result<[Device; 2]> {
        devmap_measure::recording::note_ignored_signals();
        let devices = devmap_measure::opencl::devices()?;
        let cpu = select_among(&devices, &self.cpu)?.clone();
        let gpu = select_among(&devices, &self.gpu)?.clone();
        for (flag, device, kind) in [("--cpu", &cpu, Kind::Cpu), ("--gpu", &gpu, Kind::Gpu)] {
            if device.kind != kind {
                log(format!("note: {flag} '{}' is of type {}", device.name, device.kind));
            }
        }
        Ok([cpu, gpu])
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DeviceType {
    Cpu,
    Gpu,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum How {
    /// As a layer, or by preloading where the loader lacks layers
    Auto,
    /// Through OPENCL_LAYERS
    Layer,
    /// Through LD_PRELOAD
    Preload,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let (devices, program) = (arguments.devices.select()?, arguments.program.program()?);
    let name = arguments.name.unwrap_or_else(|| program.name());
    let request =
        Request { program, devices, repeat: arguments.repeat, output: arguments.output, name };
    let mut values = ValueReader::default();
    let recording = record(&request, &mut |launch| values.read(launch), &mut |progress| {
        log_progress(progress, |round, side| {
            let device = &request.devices[side as usize].name;
            format!("run {round} of {} on the {side}, {device}", request.repeat)
        });
    })?;
    report(&recording, request.repeat);
    Ok(recording.exit_code.into())
}

pub fn log_progress(progress: Progress, run: impl Fn(u32, Side) -> String) {
    match progress {
        Progress::Run { round, side } => log(run(round, side)),
        Progress::Preloading => log("the layer was not loaded; trying again with LD_PRELOAD"),
        Progress::RefusingBinaries => {
            log("the program loads binaries; running it again without them, to see its source");
        }
    }
}

pub fn log_stop(stop: Stop, device: impl Fn(Side) -> String) {
    let Stop::Failed { side, status, seen } = stop else { return log("interrupted") };
    let hint = match status.code() {
        _ if !seen => " before the recorder saw an OpenCL call",
        Some(_) => "; --ignore-failure records it all the same",
        None => "",
    };
    log(format!("error: the program failed on {} ({status}){hint}", device(side)));
}

fn report(recording: &Recording, repeat: u32) {
    recording.stop.into_iter().for_each(|stop| log_stop(stop, |side| format!("the {side}")));
    let table = recording.table.display();
    if recording.rounds == 0 {
        return log(format!("added nothing to {table}"));
    }
    if recording.rounds < repeat {
        log(format!(
            "keeping the {} of {repeat} runs that both devices finished",
            recording.rounds
        ));
    }
    for left_out in &recording.left_out {
        log(format!("warning: left out {left_out}"));
    }
    if recording.left_out.iter().any(|left_out| matches!(left_out.reason, Reason::OnlyOn(_))) {
        log("note: a row needs a launch on each device, on as much data");
    }
    if recording.added.is_empty() && recording.left_out.is_empty() {
        log("warning: the program launched no kernel");
    }
    recording.notices.iter().for_each(|notice| log(format!("warning: {notice}")));
    let rows = |count| format!("{count} {}", if count == 1 { "row" } else { "rows" });
    let unequal = (recording.added.iter()).filter(|row| {
        (row.cpu.range, &row.cpu.arguments, &row.cpu.values)
            != (row.gpu.range, &row.gpu.arguments, &row.gpu.values)
    });
    if let count @ 1.. = unequal.count() {
        log(format!("note: the devices' launches differ in {}; see global_gpu", rows(count)));
    }
    let added = rows(recording.added.len());
    log(format!("added {added} to {table}, which now has {}", recording.total));
}
