//! Turns a run's logs into transfer sizes and run times.
//!
//! Memory objects that a launch takes together, or that are copied into each other, form a *working
//! set*. A launch is charged all of its working set's transfers, in bytes and in time.

use super::Notice;
use super::logs::{log_files, read_log};
use super::protocol::{Argument, Event, Id, Memory, Origin, Transfer};
use super::times::Times;
use crate::Range;
use devmap_files::Result;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;

/// A kernel with its sizes and arguments, which a loop may have launched many times.
#[derive(Debug, Clone)]
pub struct MeasuredLaunch {
    pub kernel: Rc<str>,
    pub origin: Rc<Origin>,
    pub range: Range,
    /// The global id of the first work-item.
    pub offset: [u64; 3],
    pub arguments: Box<[Argument]>,
    pub place: Place,
    /// Launches that were enqueued but never seen to finish have no time.
    pub times: Times,
    /// By the host's clock, the first time may include compiling, and is kept out of `times`.
    pub cold: Times,
    pub transfer: u64,
    pub transfer_nanoseconds: f64,
    /// The size of the working set's objects that any launch takes.
    pub working_set_bytes: u64,
}

impl MeasuredLaunch {
    pub fn count(&self) -> u64 {
        self.cold.count + self.times.count
    }

    pub fn value(&self, position: usize) -> Option<u64> {
        self.arguments.get(position)?.bits()
    }
}

/// The point in a run at which a launch is first made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub process: usize,
    /// The earlier launches in that process of kernels with this name.
    pub ordinal: u64,
}

#[derive(Debug, Default)]
pub struct Measurements {
    pub launches: Vec<MeasuredLaunch>,
    pub notices: BTreeSet<Notice>,
}

/// Gives `None` if no process reached the layer.
pub fn read_logs(folder: &Path, device: &str, host_clock: bool) -> Result<Option<Measurements>> {
    let (paths, mut measurements) = (log_files(folder)?, Measurements::default());
    for (number, path) in paths.iter().enumerate() {
        let mut process = Process { number, host_clock, ..Process::default() };
        read_log(path, device, |event| match event {
            Event::FineGrainedMemory => measurements.notices.extend([Notice::FineGrainedMemory]),
            Event::Unfollowed(name) => measurements.notices.extend([Notice::Unfollowed(name)]),
            event => process.note(event),
        })?;
        measurements.launches.extend(process.into_launches());
    }
    Ok((!paths.is_empty()).then_some(measurements))
}

/// The size and the transfers of one memory object, or of a working set.
#[derive(Default, Clone, Copy)]
struct Usage {
    size: u64,
    moved: u64,
    nanoseconds: f64,
}

#[derive(Default)]
struct Process {
    number: usize,
    host_clock: bool,
    programs: HashMap<Id, Rc<Origin>>,
    /// Each launch, without its working set's figures, and one of its memory objects.
    launches: Vec<(MeasuredLaunch, Option<Id>)>,
    positions: HashMap<Id, usize>,
    launch_counts: HashMap<Rc<str>, u64>,
    memories: HashMap<Id, Usage>,
    sets: WorkingSets,
}

impl Process {
    /// An id may be unknown in the log of a forked child, which inherits its parent's objects.
    fn note(&mut self, event: Event) {
        match event {
            Event::Program { id, origin } => {
                self.programs.insert(id, Rc::new(origin));
            }
            Event::Prepared { launch, program, kernel, range, offset, arguments, indirect } => {
                let memory = self.unite(&arguments, indirect);
                let Some(origin) = self.programs.get(&program).cloned() else { return };
                let count = self.launch_counts.entry(kernel.into());
                let measured = MeasuredLaunch {
                    kernel: Rc::clone(count.key()),
                    origin,
                    range,
                    offset,
                    arguments: arguments.into(),
                    place: Place { process: self.number, ordinal: *count.or_default() },
                    times: Times::default(),
                    cold: Times::default(),
                    transfer: 0,
                    transfer_nanoseconds: 0.0,
                    working_set_bytes: 0,
                };
                self.positions.insert(launch, self.launches.len());
                self.launches.push((measured, memory));
            }
            Event::Launched(launch) => {
                if let Some(kernel) = self.launch(launch).map(|launch| Rc::clone(&launch.kernel)) {
                    *self.launch_counts.entry(kernel).or_default() += 1;
                }
            }
            Event::Ran { launch, nanoseconds } => {
                let host_clock = self.host_clock;
                if let Some(MeasuredLaunch { times, cold, .. }) = self.launch(launch) {
                    if host_clock && cold.count == 0 { cold } else { times }
                        .add(Times::of(nanoseconds));
                }
            }
            Event::Moved(Transfer { memory, bytes, .. }) => {
                let usage = self.memories.entry(memory.id).or_default();
                usage.moved = usage.moved.saturating_add(bytes);
            }
            Event::Transferred { memory, nanoseconds } => {
                self.memories.entry(memory).or_default().nanoseconds += nanoseconds as f64;
            }
            Event::Copied { from, to, .. } => self.sets.unite(from.id, to.id),
            _ => {}
        }
    }

    fn launch(&mut self, id: Id) -> Option<&mut MeasuredLaunch> {
        Some(&mut self.launches[*self.positions.get(&id)?].0)
    }

    /// Puts a launch's memory objects in one working set, and gives one of them.
    fn unite(&mut self, arguments: &[Argument], indirect: Vec<Memory>) -> Option<Id> {
        let direct = arguments.iter().filter_map(Argument::memory);
        let mut first = None;
        for Memory { id, bytes, .. } in direct.chain(indirect) {
            let usage = self.memories.entry(id).or_default();
            usage.size = usage.size.max(bytes);
            self.sets.unite(*first.get_or_insert(id), id);
        }
        first
    }

    fn into_launches(mut self) -> impl Iterator<Item = MeasuredLaunch> {
        let mut totals: HashMap<Id, Usage> = HashMap::new();
        for (memory, usage) in self.memories {
            let total = totals.entry(self.sets.find(memory)).or_default();
            total.size = total.size.saturating_add(usage.size);
            total.moved = total.moved.saturating_add(usage.moved);
            total.nanoseconds += usage.nanoseconds;
        }
        self.launches.into_iter().map(move |(launch, memory)| {
            let total = memory.map_or_else(Usage::default, |id| totals[&self.sets.find(id)]);
            MeasuredLaunch {
                transfer: total.moved,
                transfer_nanoseconds: total.nanoseconds,
                working_set_bytes: total.size,
                ..launch
            }
        })
    }
}

/// This is a union-find structure, in which an id without a parent names its set.
#[derive(Default)]
struct WorkingSets(HashMap<Id, Id>);

impl WorkingSets {
    fn find(&mut self, mut id: Id) -> Id {
        while let Some(&parent) = self.0.get(&id) {
            let grandparent = self.0.get(&parent).copied().unwrap_or(parent);
            self.0.insert(id, grandparent);
            id = grandparent;
        }
        id
    }

    fn unite(&mut self, one: Id, other: Id) {
        let (one, other) = (self.find(one), self.find(other));
        if one != other {
            self.0.insert(one.max(other), one.min(other));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recording::protocol::PROTOCOL;
    use std::fs;

    fn memory(&id: &Id) -> Memory {
        Memory { id, offset: 0, bytes: 50, is_on_host: false }
    }

    fn prepared(launch: Id, kernel: &str, direct: &[Id], indirect: &[Id]) -> Event {
        Event::Prepared {
            launch,
            program: 0,
            kernel: kernel.into(),
            range: Range { global: [64, 1, 1], local: None },
            offset: [0; 3],
            arguments: direct.iter().map(memory).map(Argument::Memory).collect(),
            indirect: indirect.iter().map(memory).collect(),
        }
    }

    fn moved(id: Id, bytes: u64) -> Event {
        let direction = crate::recording::protocol::Direction::ToDevice;
        Event::Moved(Transfer { memory: memory(&id), bytes, direction, is_copy: true })
    }

    fn read(events: &[Event], tail: &str) -> Result<Option<Measurements>> {
        let folder = tempfile::tempdir().unwrap();
        let lines = events.iter().map(|event| serde_json::to_string(event).unwrap() + "\n");
        fs::write(folder.path().join("1.jsonl"), lines.collect::<String>() + tail).unwrap();
        read_logs(folder.path(), "device", false)
    }

    #[test]
    fn a_launch_is_charged_the_transfers_of_its_working_set() {
        let events = [
            Event::Program { id: 0, origin: Origin::Binary },
            moved(1, 100),
            moved(5, 7),
            moved(6, 9999),
            prepared(10, "first", &[1, 2], &[]),
            Event::Launched(10),
            Event::Launched(10),
            prepared(11, "second", &[2], &[3]),
            prepared(12, "first", &[5], &[]),
            prepared(13, "unfinished", &[], &[]),
            Event::Transferred { memory: 1, nanoseconds: 10 },
            Event::Ran { launch: 10, nanoseconds: 1000 },
            Event::Ran { launch: 10, nanoseconds: 3000 },
            Event::Ran { launch: 11, nanoseconds: 500 },
            Event::Ran { launch: 12, nanoseconds: 40 },
            Event::Copied { from: memory(&3), to: memory(&4), bytes: 50 },
            moved(4, 20),
            Event::Transferred { memory: 4, nanoseconds: 2 },
        ];
        let launches = read(&events, "{\"Ran\":{\"lau").unwrap().unwrap().launches;
        let found = launches.iter().map(|launch| {
            let set = (launch.transfer, launch.transfer_nanoseconds, launch.working_set_bytes);
            (&*launch.kernel, launch.place.ordinal, launch.times.count, launch.times.sum, set)
        });
        let expected = [
            ("first", 0, 2, 4000.0, (120, 12.0, 150)),
            ("second", 0, 1, 500.0, (120, 12.0, 150)),
            ("first", 2, 1, 40.0, (7, 0.0, 50)),
            ("unfinished", 0, 0, 0.0, (0, 0.0, 0)),
        ];
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn a_layer_of_another_release_is_refused() {
        let error = read(&[Event::Start { protocol: PROTOCOL + 1 }], "").unwrap_err();
        assert!(error.to_string().contains("another release"), "{error}");
    }
}
