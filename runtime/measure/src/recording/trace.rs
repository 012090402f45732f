//! One run on one device, as the commands that the program enqueued, in their order.

use super::compile::Compiler;
use super::logs::{log_files, read_log};
use super::protocol::{Argument, Direction, Event, Id, Memory, Origin};
use super::run::Runner;
use super::{HostProgram, Progress, Reason, Side, Stop, note_ignored_signals};
use crate::Range;
use crate::device::has_sound_clock;
use crate::opencl::Device;
use devmap_files::Result;
use std::collections::HashMap;
use std::path::Path;

#[derive(Debug, Default)]
pub struct Trace {
    /// Each program's IR, or why there is none.
    pub programs: Vec<std::result::Result<String, Reason>>,
    /// Each kernel with its sizes and arguments, which a loop may have launched many times.
    pub launches: Vec<TracedLaunch>,
    /// The bytes of each memory object, as far as the program used it.
    pub buffers: Vec<u64>,
    /// Each process's commands follow those of the process that started before it.
    pub commands: Vec<Command>,
    pub has_fine_grained_memory: bool,
    /// Why the run ended early, if it did.
    pub stop: Option<Stop>,
    /// The program's exit status, or 128 plus a signal.
    pub exit_code: u8,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TracedLaunch {
    pub kernel: String,
    /// An index into the trace's programs.
    pub program: usize,
    pub range: Range,
    /// The arguments are in their order. The id of a memory object is an index into the trace's
    /// buffers.
    pub arguments: Vec<Argument>,
    /// The buffers that the kernel reaches through stored pointers.
    pub indirect: Vec<usize>,
    /// The total time of those of its launches that were seen to finish.
    pub measured_seconds: f64,
}

/// The numbers are indices into the trace's launches and buffers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Command {
    /// The same launch is made `count` times in a row.
    Launch {
        launch: usize,
        count: u64,
    },
    Transfer {
        buffer: usize,
        bytes: u64,
        direction: Direction,
    },
    Copy {
        from: usize,
        to: usize,
    },
}

/// Runs the program once. What it prints goes to standard error. Signals are passed on to it, as
/// in [`record`](super::record).
pub fn trace(
    program: &HostProgram,
    device: &Device,
    progress: &mut dyn FnMut(Progress),
) -> Result<Trace> {
    note_ignored_signals();
    let mut compiler = Compiler::new(&program.clang, std::slice::from_ref(device))?;
    let host_clock = !has_sound_clock(device)?;
    let mut runner = Runner::new(program)?.with_output_as_messages();
    let (status, read) =
        runner.run(device, host_clock, progress, &|logs| Reader::read(logs, &device.name))?;
    let (exit_code, stop) = runner.outcome(Side::Cpu, status, read.is_some());
    if stop.is_some() {
        return Ok(Trace { stop, exit_code, ..Trace::default() });
    }
    let Reader { trace, origins, .. } = read.ok_or_else(|| runner.saw_nothing())?;
    // From here on, a signal ends this process again.
    drop(runner);
    let mut origins = Vec::from_iter(origins);
    origins.sort_by_key(|(_, index)| *index);
    let compile = |(origin, _)| compiler.compile(device, &origin).map(|module| module.ir.clone());
    Ok(Trace { programs: origins.into_iter().map(compile).collect(), exit_code, ..trace })
}

#[derive(Default)]
struct Reader {
    trace: Trace,
    /// Each program, with its index in the trace.
    origins: HashMap<Origin, usize>,
    /// The index that each id in the current log stands for.
    indices: HashMap<Id, usize>,
}

impl Reader {
    fn read(folder: &Path, device: &str) -> Result<Option<Self>> {
        let (logs, mut reader) = (log_files(folder)?, Self::default());
        for log in &logs {
            reader.indices.clear();
            read_log(log, device, |event| reader.note(event).unwrap_or_default())?;
        }
        Ok((!logs.is_empty()).then_some(reader))
    }

    /// An id may be unknown in the log of a forked child, which inherits its parent's objects.
    fn note(&mut self, event: Event) -> Option<()> {
        match event {
            Event::Program { id, origin } => {
                let next = self.origins.len();
                self.indices.insert(id, *self.origins.entry(origin).or_insert(next));
            }
            Event::Prepared { launch, program, kernel, range, mut arguments, indirect } => {
                let program = *self.indices.get(&program)?;
                for argument in &mut arguments {
                    if let Argument::Memory(memory) = argument {
                        memory.id = self.buffer(*memory) as Id;
                    }
                }
                let indirect = indirect.into_iter().map(|memory| self.buffer(memory)).collect();
                self.indices.insert(launch, self.trace.launches.len());
                let measured_seconds = 0.0;
                let traced =
                    TracedLaunch { kernel, program, range, arguments, indirect, measured_seconds };
                self.trace.launches.push(traced);
            }
            Event::Launched(id) => {
                let launch = *self.indices.get(&id)?;
                match self.trace.commands.last_mut() {
                    Some(Command::Launch { launch: last, count }) if *last == launch => *count += 1,
                    _ => self.trace.commands.push(Command::Launch { launch, count: 1 }),
                }
            }
            Event::Ran { launch, nanoseconds } => {
                let launch = &mut self.trace.launches[*self.indices.get(&launch)?];
                launch.measured_seconds += nanoseconds as f64 / 1e9;
            }
            Event::Moved { memory, bytes, direction } => {
                let buffer = self.buffer(Memory { id: memory, bytes });
                self.trace.commands.push(Command::Transfer { buffer, bytes, direction });
            }
            Event::Copied { from, to } => {
                let [from, to] = [from, to].map(|id| self.buffer(Memory { id, bytes: 0 }));
                self.trace.commands.push(Command::Copy { from, to });
            }
            Event::FineGrainedMemory => self.trace.has_fine_grained_memory = true,
            _ => {}
        }
        Some(())
    }

    fn buffer(&mut self, Memory { id, bytes }: Memory) -> usize {
        let buffers = &mut self.trace.buffers;
        let index = *self.indices.entry(id).or_insert(buffers.len());
        buffers.resize(buffers.len().max(index + 1), 0);
        buffers[index] = buffers[index].max(bytes);
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processes_keep_their_buffers_apart_and_a_loop_is_one_command() {
        let events = [
            Event::Program { id: 0, origin: Origin::Binary },
            Event::Moved { memory: 7, bytes: 16, direction: Direction::ToDevice },
            Event::Prepared {
                launch: 9,
                program: 0,
                kernel: "k".into(),
                range: Range { global: [64, 1, 1], local: None },
                arguments: vec![Argument::Memory(Memory { id: 7, bytes: 256 })],
                indirect: Vec::new(),
            },
            Event::Launched(9),
            Event::Ran { launch: 9, nanoseconds: 500_000_000 },
            Event::Launched(9),
            Event::Launched(1234),
        ];
        let folder = tempfile::tempdir().unwrap();
        let lines = events.iter().map(|event| serde_json::to_string(event).unwrap() + "\n");
        let log = String::from_iter(lines);
        for name in ["1.jsonl", "2.jsonl"] {
            std::fs::write(folder.path().join(name), &log).unwrap();
        }
        let Reader { trace, origins, .. } = Reader::read(folder.path(), "").unwrap().unwrap();
        let of_process = |at| {
            let transfer =
                Command::Transfer { buffer: at, bytes: 16, direction: Direction::ToDevice };
            [transfer, Command::Launch { launch: at, count: 2 }]
        };
        assert_eq!(trace.commands, [of_process(0), of_process(1)].concat());
        assert_eq!((&trace.buffers[..], origins.len()), (&[256, 256][..], 1));
        let second = &trace.launches[1];
        assert_eq!(second.arguments, [Argument::Memory(Memory { id: 1, bytes: 256 })]);
        assert_eq!(second.measured_seconds, 0.5);
    }
}
