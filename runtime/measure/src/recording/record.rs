//! Runs a program on two devices in turn, and adds its launches to a table.

use super::compile::Compiler;
use super::join::{Joined, join};
use super::measure::{MeasuredLaunch, read_logs};
use super::run::{Progress, Runner, Stop};
use super::work::ReadValues;
use super::{Folder, HostProgram, LaunchRow, LeftOut, Notice, Side, note_ignored_signals};
use crate::device::has_sound_clock;
use crate::opencl::Device;
use devmap_files::{Error, Result};
use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub struct Request {
    pub program: HostProgram,
    /// They are indexed by [`Side`].
    pub devices: [Device; 2],
    /// How often the program runs on each device.
    pub repeat: u32,
    pub output: PathBuf,
    /// What goes in the table's `program` column.
    pub name: String,
}

#[derive(Debug)]
pub struct Recording {
    pub table: PathBuf,
    pub added: Vec<LaunchRow>,
    /// How many rows the table now has.
    pub total: usize,
    pub left_out: Vec<LeftOut>,
    pub notices: Vec<Notice>,
    /// The rounds that finished on both devices. Only these count.
    pub rounds: u32,
    pub stop: Option<Stop>,
    /// The program's first exit status other than 0, or 128 plus a signal, as a shell gives it.
    pub exit_code: u8,
}

/// Adds the program's launches to `dataset.csv` in the output folder.
///
/// A program that fails is no error here: see [`Recording::stop`]. While the program runs, this
/// process passes SIGINT, SIGTERM, SIGHUP and SIGQUIT on to it, so make one call at a time.
pub fn record(
    request: &Request,
    read: &mut ReadValues,
    progress: &mut dyn FnMut(Progress),
) -> Result<Recording> {
    let devices @ [cpu, gpu] = &request.devices;
    if cpu.index == gpu.index {
        let name = &cpu.name;
        return Err(Error::new(format!("--cpu and --gpu are both '{name}'; choose two devices")));
    }
    // Whatever can fail does so before the runs, which may take hours.
    note_ignored_signals();
    let mut compiler = Compiler::new(&request.program.clang, devices)?;
    let host_clock = [!has_sound_clock(cpu)?, !has_sound_clock(gpu)?];
    let runner = Runner::new(&request.program)?;
    let folder = Folder::for_opencl(&request.output, devices, host_clock)?;

    let runs = run_rounds(runner, request, host_clock, progress)?;
    let rounds = runs.launches[0].len() as u32;
    let Joined { rows, modules, left_out, mut notices } = join(
        runs.launches,
        &request.name,
        &mut |side, origin| compiler.compile(&devices[side as usize], origin),
        read,
    );
    let total = if rounds == 0 { folder.count()? } else { folder.add_with(&rows, &modules)? };
    let unsound = Side::BOTH.into_iter().filter(|&side| host_clock[side as usize]);
    notices.extend(unsound.map(Notice::HostClock));
    notices.extend(runs.notices);
    let (table, stop, exit_code) = (folder.table(), runs.stop, runs.exit_code);
    Ok(Recording { table, added: rows, total, left_out, notices, rounds, stop, exit_code })
}

#[derive(Default)]
struct Runs {
    /// Each device has a list of launches for every round that both devices finished.
    launches: [Vec<Vec<MeasuredLaunch>>; 2],
    notices: BTreeSet<Notice>,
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
        let mut pair = Vec::new();
        for side in Side::BOTH {
            progress(Progress::Run { round, side });
            let (device, host_clock) = (&request.devices[side as usize], host_clock[side as usize]);
            let read = |logs: &_| read_logs(logs, &device.name, host_clock);
            let (status, measured) = runner.run(device, host_clock, progress, &read)?;
            let (code, stop) = runner.outcome(side, status, measured.is_some());
            let is_signal = status.signal().is_some() || stop == Some(Stop::Interrupted);
            if runs.exit_code == 0 || is_signal {
                runs.exit_code = code;
            }
            if stop.is_some() {
                return Ok(Runs { stop, ..runs });
            }
            pair.push(measured.ok_or_else(|| runner.saw_nothing())?);
        }
        for (rounds, measurements) in runs.launches.iter_mut().zip(pair) {
            rounds.push(measurements.launches);
            runs.notices.extend(measurements.notices);
        }
    }
    Ok(runs)
}
