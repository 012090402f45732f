//! Runs an OpenCL program under the recorder's layer on two devices, and joins the runs into
//! devmap's table. The entry point is [`record_launches`]. [`trace::trace`] runs it on one.

mod compile;
mod dialect;
pub mod direct;
mod folder;
mod input;
mod join;
mod left_out;
mod logs;
mod measure;
pub mod observe;
mod options;
pub mod protocol;
mod row;
mod run;
mod signals;
mod signature;
mod table;
mod times;
pub mod trace;
mod work;

pub use left_out::{LeftOut, Reason};
pub use options::clang_flags;
pub use row::{DeviceLaunch, LaunchRow, RuntimeRow, RuntimeRow as Row};
pub use signals::note_ignored_signals;

use crate::opencl::{Device, has_sound_clock};
use compile::Compiler;
use devmap_files::{Error, Result};
use folder::Folder;
use join::{Joined, join};
use measure::{MeasuredLaunch, Measurements, read_logs};
use run::Runner;
use std::ffi::OsString;
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

#[derive(Debug, Clone)]
pub struct Request {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub cpu: Device,
    pub gpu: Device,
    /// Runs on each device.
    pub repeat: u32,
    pub output: PathBuf,
    pub clang: PathBuf,
    /// For the table's `program` column; by default the name of the program or its script.
    pub name: Option<String>,
    /// By default a layer, and preloading where that does not reach the program.
    pub attach: Option<Attach>,
    /// The type that both devices are to claim.
    pub device_type: Option<Side>,
    /// Goes on after an exit status other than 0. A signal still stops the recording.
    pub ignore_failure: bool,
    /// Gives the program no input, and drops its standard output.
    pub silent: bool,
}

impl Request {
    pub fn new(
        program: impl Into<OsString>,
        cpu: Device,
        gpu: Device,
        output: impl Into<PathBuf>,
        clang: impl Into<PathBuf>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: Vec::new(),
            cpu,
            gpu,
            repeat: 1,
            output: output.into(),
            clang: clang.into(),
            name: None,
            attach: None,
            device_type: None,
            ignore_failure: false,
            silent: false,
        }
    }

    pub fn device(&self, side: Side) -> &Device {
        match side {
            Side::Cpu => &self.cpu,
            Side::Gpu => &self.gpu,
        }
    }

    fn program_name(&self) -> String {
        const LAUNCHERS: [&str; 9] =
            ["python", "sh", "bash", "env", "perl", "ruby", "julia", "node", "java"];
        let stem =
            |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let own = stem(self.program.as_ref());
        let is_launcher = LAUNCHERS.contains(&own.trim_end_matches(|c: char| c.is_ascii_digit()));
        let script =
            self.arguments.iter().map(Path::new).find(|path| is_launcher && path.is_file());
        self.name.clone().or(script.map(stem)).unwrap_or(own)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Cpu,
    Gpu,
}

impl Side {
    const BOTH: [Self; 2] = [Self::Cpu, Self::Gpu];
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Cpu { "CPU" } else { "GPU" })
    }
}

/// How the layer gets into the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attach {
    Layer,
    Preload,
}

#[derive(Debug, Clone, Copy)]
pub enum Progress {
    /// A run is about to start; `round` counts from 1.
    Run { round: u32, side: Side },
    /// The layer was not loaded, so the run starts again with preloading.
    Preloading,
}

/// Why a recording ended before its last run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// `seen` says whether the layer saw any OpenCL call before the failure.
    Failed {
        side: Side,
        status: ExitStatus,
        seen: bool,
    },
    Interrupted {
        signal: i32,
    },
}

#[derive(Debug)]
pub struct Summary {
    pub table: PathBuf,
    pub added: Vec<RuntimeRow>,
    /// The table's rows, with those added.
    pub total: usize,
    pub left_out: Vec<LeftOut>,
    /// The rounds that finished on both devices. Only these count.
    pub rounds: u32,
    pub stop: Option<Stop>,
    /// The program's first exit status other than 0, or 128 plus a signal, as a shell gives it.
    pub exit_code: u8,
}

/// What a user should know of the rows.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// This device's clock does not work.
    HostClock(Side),
    FineGrainedMemory,
    /// Only some of the kernel's different launches have a row.
    Sampled {
        kernel: String,
        rows: usize,
        of: usize,
    },
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HostClock(side) => write!(
                f,
                "the {side}'s clock disagrees with the host's, so its times are the host's, \
                 which may include compiling where a launch is made only once"
            ),
            Self::FineGrainedMemory => write!(
                f,
                "the program has fine-grained shared virtual memory; \
                 `transfer` misses what it reads and writes there directly"
            ),
            Self::Sampled { kernel, rows, of } => {
                write!(f, "{kernel}: keeping {rows} of its {of} different launches, evenly spaced")
            }
        }
    }
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Recording {
    pub summary: Summary,
    /// The rows that were added, in full.
    pub rows: Vec<LaunchRow>,
    pub notices: Vec<Notice>,
}

/// Whether this process is being recorded by the host's clock, so that it had best repeat launches.
pub fn is_recorded_by_host_clock() -> bool {
    std::env::var_os(crate::recording::protocol::HOST_CLOCK_VARIABLE).is_some()
}

/// As [`record_launches`], with the summary alone.
pub fn record(request: &Request, progress: &mut dyn FnMut(Progress)) -> Result<Summary> {
    record_launches(request, progress).map(|recording| recording.summary)
}

/// Adds the program's launches to `dataset.csv` in the output folder.
///
/// A program that fails is no error here: see [`Summary::stop`]. While the program runs, this
/// process passes SIGINT, SIGTERM, SIGHUP and SIGQUIT on to it, so make one call at a time.
pub fn record_launches(request: &Request, progress: &mut dyn FnMut(Progress)) -> Result<Recording> {
    if request.cpu.index == request.gpu.index {
        let name = &request.cpu.name;
        return Err(Error::new(format!("--cpu and --gpu are both '{name}'; choose two devices")));
    }
    // Whatever can fail does so before the runs, which may take hours.
    note_ignored_signals();
    let devices = [&request.cpu, &request.gpu];
    let mut compiler = Compiler::new(&request.clang, devices)?;
    let [cpu, gpu] = devices.map(|device| has_sound_clock(device).map_err(Error::new));
    let host_clock = [!cpu?, !gpu?];
    let runner = Runner::new(request, host_clock)?;
    let folder = Folder::open(&request.output, devices, host_clock)?;

    let runs = run_rounds(runner, request, host_clock, progress)?;
    let rounds = runs.launches[0].len() as u32;
    let Joined { rows, modules, left_out, mut notices } =
        join(runs.launches, &request.program_name(), &mut |side, units| {
            compiler.compile(side, units)
        });
    let total = if rounds == 0 { folder.count()? } else { folder.add(&rows, &modules)? };
    let unsound = Side::BOTH.into_iter().filter(|&side| host_clock[side as usize]);
    notices.extend(unsound.map(Notice::HostClock));
    notices.extend(runs.has_fine_grained_memory.then_some(Notice::FineGrainedMemory));
    let summary = Summary {
        table: folder.table(),
        added: rows.iter().map(RuntimeRow::from).collect(),
        total,
        left_out,
        rounds,
        stop: runs.stop,
        exit_code: runs.exit_code,
    };
    Ok(Recording { summary, rows, notices })
}

#[derive(Default)]
struct Runs {
    /// For each device, the launches of each round that both finished.
    launches: [Vec<Vec<MeasuredLaunch>>; 2],
    has_fine_grained_memory: bool,
    stop: Option<Stop>,
    exit_code: u8,
}

/// The devices take turns, so that a drift in the machine's speed touches both alike.
fn run_rounds(
    mut runner: Runner,
    request: &Request,
    host_clock: [bool; 2],
    progress: &mut dyn FnMut(Progress),
) -> Result<Runs> {
    let mut runs = Runs::default();
    for round in 1..=request.repeat {
        let mut pair: [Measurements; 2] = Default::default();
        for (side, measurements) in Side::BOTH.into_iter().zip(&mut pair) {
            progress(Progress::Run { round, side });
            let (device, host_clock) = (&request.device(side).name, host_clock[side as usize]);
            let (status, measured) =
                runner.run(side, progress, &|logs| read_logs(logs, device, host_clock))?;
            let (code, stop) = outcome(request, side, status, measured.is_some());
            let is_signal =
                status.signal().is_some() || matches!(stop, Some(Stop::Interrupted { .. }));
            if runs.exit_code == 0 || is_signal {
                runs.exit_code = code;
            }
            if stop.is_some() {
                return Ok(Runs { stop, ..runs });
            }
            *measurements = measured.ok_or_else(|| unseen(request))?;
        }
        for (rounds, measurements) in runs.launches.iter_mut().zip(pair) {
            rounds.push(measurements.launches);
            runs.has_fine_grained_memory |= measurements.has_fine_grained_memory;
        }
    }
    Ok(runs)
}

/// A run's exit code as a shell gives it, and why to stop there.
fn outcome(request: &Request, side: Side, status: ExitStatus, seen: bool) -> (u8, Option<Stop>) {
    let received = signals::received();
    let signal = received.or(status.signal());
    let code = signal.map(|signal| 128 + signal).or(status.code()).unwrap_or(1) as u8;
    let has_failed = signal.is_some() || (code != 0 && !request.ignore_failure);
    let interrupt = received.map(|signal| Stop::Interrupted { signal });
    (code, interrupt.or(has_failed.then_some(Stop::Failed { side, status, seen })))
}

fn unseen(request: &Request) -> Error {
    let cause = "the recorder saw no OpenCL call; the program makes none, or it clears \
                 its environment, or it uses dlopen on a loader that lacks layers \
                 (put the folder of ocl-icd's libOpenCL.so.1 in LD_LIBRARY_PATH)";
    Error::in_file(request.program.as_ref(), cause)
}
