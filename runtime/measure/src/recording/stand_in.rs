//! Runs a program on one device that stands in for others, and traces what each of them would get.

use super::compile::Compiler;
use super::run::{Output, Runner};
use super::trace::Trace;
use super::{Claims, HostProgram, Progress, Reason, Side, Stop, note_ignored_signals};
use crate::device::has_sound_clock;
use crate::opencl::Device;
use devmap_files::Result;

#[derive(Default)]
pub struct Runs {
    /// There is one for each of the claims, but only the first if the program does not tell them
    /// apart, or fails under another. There is none after a stop.
    pub runs: Vec<Run>,
    /// True if the program tells the claims apart, and failed or launched nothing under a later one.
    pub has_failed_rerun: bool,
    /// Why the program ended early, if it did.
    pub stop: Option<Stop>,
    /// The program's exit status, or 128 plus a signal.
    pub exit_code: u8,
}

pub struct Run {
    pub trace: Trace,
    /// The IR of each of the trace's programs, or why there is none.
    pub programs: Vec<std::result::Result<String, Reason>>,
}

/// What the first run prints goes to standard error. Signals are passed on to the program, as in
/// [`record`](super::record). Without `may_repeat`, the program runs once, under the first claims.
pub fn stand_in(
    program: &HostProgram,
    device: &Device,
    claims: &[Claims],
    may_repeat: bool,
    progress: &mut dyn FnMut(Progress),
) -> Result<Runs> {
    note_ignored_signals();
    let mut compiler = Compiler::new(&program.clang, std::slice::from_ref(device))?;
    let host_clock = !has_sound_clock(device)?;
    let mut session = Session { runner: Runner::new(program)?, device, host_clock, progress };
    (session.runner.may_repeat, session.runner.other_claims) = (may_repeat, claims.get(1).copied());
    let (traces, mut runs) = session.run_all(claims)?;
    // From here on, a signal ends this process again.
    drop(session);
    for trace in traces {
        let compile = |origin| compiler.compile(device, origin).map(|module| module.ir.clone());
        runs.runs.push(Run { programs: trace.programs.iter().map(compile).collect(), trace });
    }
    Ok(runs)
}

struct Session<'a> {
    runner: Runner<'a>,
    device: &'a Device,
    host_clock: bool,
    progress: &'a mut dyn FnMut(Progress),
}

impl Session<'_> {
    fn run_all(&mut self, claims: &[Claims]) -> Result<(Vec<Trace>, Runs)> {
        (self.runner.output, self.runner.claims) = (Output::Messages, claims[0]);
        let (first, mut outcome) = self.run()?;
        if outcome.stop.is_some() {
            return Ok((Vec::new(), outcome));
        }
        let mut traces = vec![first.ok_or_else(|| self.runner.saw_nothing())?];
        if !self.runner.may_repeat {
            return Ok((traces, outcome));
        }
        self.runner.output = Output::Repeated;
        // Most caches of binaries fall back on the source, as they must after a driver's update.
        if traces[0].has_unknown_binary {
            self.runner.refuses_unknown_binaries = true;
            match self.rerun(Progress::RefusingBinaries, &mut outcome)? {
                Some(from_source) => traces[0] = from_source,
                None => self.runner.refuses_unknown_binaries = false,
            }
        }
        let others = if traces[0].has_asked_about_device { &claims[1..] } else { &[] };
        for &other in others {
            self.runner.claims = other;
            let step = Progress::Run { round: 1, side: other.side.unwrap_or(Side::Cpu) };
            traces.extend(self.rerun(step, &mut outcome)?);
        }
        outcome.has_failed_rerun = traces.len() <= others.len();
        Ok((if outcome.stop.is_some() { Vec::new() } else { traces }, outcome))
    }

    fn run(&mut self) -> Result<(Option<Trace>, Runs)> {
        let read = |logs: &_| Trace::read(logs, &self.device.name);
        let (status, trace) =
            self.runner.run(self.device, self.host_clock, self.progress, &read)?;
        let (exit_code, stop) = self.runner.outcome(Side::Cpu, status, trace.is_some());
        Ok((trace, Runs { stop, exit_code, ..Runs::default() }))
    }

    /// Gives the trace of a run that ends as the first did. Only an interrupt changes the outcome.
    fn rerun(&mut self, step: Progress, outcome: &mut Runs) -> Result<Option<Trace>> {
        if outcome.stop.is_some() {
            return Ok(None);
        }
        (self.progress)(step);
        let (trace, Runs { stop, exit_code, .. }) = self.run()?;
        if stop == Some(Stop::Interrupted) {
            (outcome.stop, outcome.exit_code) = (stop, exit_code);
        }
        Ok(trace.filter(|trace| trace.has_launches && exit_code == outcome.exit_code))
    }
}
