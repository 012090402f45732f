//! One run on one device, as the commands that the program enqueued, in their order.
//!
//! A run may have millions, so they stay in a nameless temporary file, to be replayed from there.

use super::logs::{log_files, read_log};
use super::protocol::{Argument, Event, Id, Memory, Origin, Transfer};
use crate::Range;
use devmap_files::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

/// A process's ids are below 2 to this power. Its number goes above them.
const ID_BITS: u32 = 40;

#[derive(Debug)]
pub struct Trace {
    pub programs: Vec<Origin>,
    pub has_launches: bool,
    pub has_fine_grained_memory: bool,
    /// The functions that the program called, and whose work the recorder cannot follow.
    pub unfollowed: BTreeSet<String>,
    /// True if the program asked for anything that [`Claims`](super::Claims) can change.
    pub has_asked_about_device: bool,
    /// True if the program loaded a binary whose source is not known.
    pub has_unknown_binary: bool,
    /// Each command is its length, and then itself in postcard's form.
    commands: File,
    count: u64,
}

/// A kernel with its sizes and arguments, which a loop may launch many times.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TracedLaunch {
    pub kernel: String,
    /// An index into the trace's programs.
    pub program: usize,
    pub range: Range,
    /// The global id of the first work-item.
    pub offset: [u64; 3],
    /// The arguments are in their order.
    pub arguments: Vec<Argument>,
    /// The memory that the kernel reaches through stored pointers.
    pub indirect: Vec<Memory>,
}

/// Each process's commands follow those of the process that started before it, and its memory
/// objects have ids of their own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Command {
    /// Launches are numbered from 0, in the order in which they are prepared.
    Prepare(TracedLaunch),
    Launch(usize),
    /// One launch has finished, after this time by the device's clock.
    Ran {
        launch: usize,
        seconds: f64,
    },
    Transfer(Transfer),
    Copy {
        from: Memory,
        to: Memory,
        bytes: u64,
    },
    Fill {
        memory: Memory,
        bytes: u64,
    },
}

impl TracedLaunch {
    pub fn memory(&self) -> impl Iterator<Item = Memory> {
        self.arguments.iter().filter_map(Argument::memory).chain(self.indirect.iter().copied())
    }
}

impl Trace {
    /// Gives `None` if no process reached the layer. `device` names the one that it was to use.
    pub(super) fn read(folder: &Path, device: &str) -> Result<Option<Self>> {
        let logs = log_files(folder)?;
        let mut reader = Reader::new(tempfile::tempfile().map_err(no_room)?);
        let mut output = BufWriter::new(reader.trace.commands.try_clone().map_err(no_room)?);
        let mut written = Ok(());
        for (process, log) in (0..).zip(&logs) {
            reader.start(process);
            read_log(log, device, |event| {
                if let Some(command) = reader.note(event).filter(|_| written.is_ok()) {
                    reader.trace.count += 1;
                    written = write(&mut output, &command);
                }
            })?;
        }
        written.and_then(|()| output.flush()).map_err(no_room)?;
        Ok((!logs.is_empty()).then_some(reader.trace))
    }

    pub fn replay(&self, mut visit: impl FnMut(Command)) -> Result<()> {
        let (mut input, mut bytes) = (BufReader::new(&self.commands), Vec::new());
        input.rewind().map_err(no_room)?;
        for _ in 0..self.count {
            visit(read(&mut input, &mut bytes).map_err(no_room)?);
        }
        Ok(())
    }
}

fn write(output: &mut impl Write, command: &Command) -> io::Result<()> {
    let bytes = postcard::to_allocvec(command).map_err(io::Error::other)?;
    output.write_all(&(bytes.len() as u32).to_le_bytes())?;
    output.write_all(&bytes)
}

fn read(input: &mut impl Read, bytes: &mut Vec<u8>) -> io::Result<Command> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    bytes.resize(u32::from_le_bytes(length) as usize, 0);
    input.read_exact(bytes)?;
    postcard::from_bytes(bytes).map_err(io::Error::other)
}

fn no_room(cause: io::Error) -> Error {
    Error::new(format!("cannot keep the run's commands: {cause}; free some space, or set TMPDIR"))
}

struct Reader {
    trace: Trace,
    /// Each program, with its index in the trace.
    origins: HashMap<Origin, usize>,
    process: Id,
    /// The index of each program in the current log.
    programs: HashMap<Id, usize>,
    /// The ids of the current log's launches, which rise.
    launches: Vec<Id>,
    earlier_launches: usize,
}

impl Reader {
    fn new(commands: File) -> Self {
        let trace = Trace {
            programs: Vec::new(),
            has_launches: false,
            has_fine_grained_memory: false,
            unfollowed: BTreeSet::new(),
            has_asked_about_device: false,
            has_unknown_binary: false,
            commands,
            count: 0,
        };
        let (origins, programs, launches) = Default::default();
        Self { trace, origins, process: 0, programs, launches, earlier_launches: 0 }
    }

    fn start(&mut self, process: Id) {
        self.process = process;
        self.programs.clear();
        self.earlier_launches += std::mem::take(&mut self.launches).len();
    }

    /// An id may be unknown in the log of a forked child, which inherits its parent's objects.
    fn note(&mut self, event: Event) -> Option<Command> {
        let own = |memory: Memory| Memory { id: self.process << ID_BITS | memory.id, ..memory };
        let number = |id| Some(self.earlier_launches + self.launches.binary_search(&id).ok()?);
        match event {
            Event::Program { id, origin } => {
                let index = self.origins.entry(origin).or_insert_with_key(|origin| {
                    self.trace.programs.push(origin.clone());
                    self.trace.programs.len() - 1
                });
                self.programs.insert(id, *index);
            }
            Event::Prepared { launch, program, kernel, range, offset, mut arguments, indirect } => {
                let program = *self.programs.get(&program)?;
                for argument in &mut arguments {
                    if let Argument::Memory(memory)
                    | Argument::Known(memory, _)
                    | Argument::Image(memory, _) = argument
                    {
                        *memory = own(*memory);
                    }
                }
                let indirect = indirect.into_iter().map(own).collect();
                self.launches.push(launch);
                let traced = TracedLaunch { kernel, program, range, offset, arguments, indirect };
                return Some(Command::Prepare(traced));
            }
            Event::Launched(id) => {
                let launch = number(id)?;
                self.trace.has_launches = true;
                return Some(Command::Launch(launch));
            }
            Event::Ran { launch, nanoseconds } => {
                let seconds = nanoseconds as f64 / 1e9;
                return Some(Command::Ran { launch: number(launch)?, seconds });
            }
            Event::Moved(moved) => {
                return Some(Command::Transfer(Transfer { memory: own(moved.memory), ..moved }));
            }
            Event::Copied { from, to, bytes } => {
                return Some(Command::Copy { from: own(from), to: own(to), bytes });
            }
            Event::Filled { memory, bytes } => {
                return Some(Command::Fill { memory: own(memory), bytes });
            }
            Event::FineGrainedMemory => self.trace.has_fine_grained_memory = true,
            Event::Unfollowed(function) => drop(self.trace.unfollowed.insert(function)),
            Event::AskedAboutDevice => self.trace.has_asked_about_device = true,
            Event::UnknownBinary => self.trace.has_unknown_binary = true,
            Event::Start { .. } | Event::NoDevice | Event::Transferred { .. } => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processes_keep_their_launches_and_their_memory_apart() {
        let launch = |id| TracedLaunch {
            kernel: "k".into(),
            program: 0,
            range: Range { global: [64, 1, 1], local: None },
            offset: [16, 0, 0],
            arguments: vec![
                Argument::Memory(Memory { id, offset: 0, bytes: 256, is_on_host: false }),
                Argument::Value([1, 2, 3].into()),
            ],
            indirect: Vec::new(),
        };
        let TracedLaunch { kernel, range, offset, arguments, indirect, .. } = launch(7);
        let events = [
            Event::Program { id: 0, origin: Origin::Binary },
            Event::Prepared { launch: 9, program: 0, kernel, range, offset, arguments, indirect },
            Event::Launched(9),
            Event::Ran { launch: 9, nanoseconds: 500_000_000 },
            Event::Launched(1234),
        ];
        let folder = tempfile::tempdir().unwrap();
        let lines = events.iter().map(|event| serde_json::to_string(event).unwrap() + "\n");
        let log = String::from_iter(lines);
        for name in ["1.jsonl", "2.jsonl"] {
            std::fs::write(folder.path().join(name), &log).unwrap();
        }
        let (trace, mut commands) = (Trace::read(folder.path(), "").unwrap().unwrap(), Vec::new());
        trace.replay(|command| commands.push(command)).unwrap();
        let of_process = |at: usize| {
            let prepare = Command::Prepare(launch((at as Id) << ID_BITS | 7));
            [prepare, Command::Launch(at), Command::Ran { launch: at, seconds: 0.5 }]
        };
        assert_eq!(commands, [of_process(0), of_process(1)].concat());
        assert_eq!(trace.programs, [Origin::Binary]);
    }
}
