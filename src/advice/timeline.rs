//! Times one run's commands on both devices, and adds them up.

use super::Transfers;
use super::buffers::Buffers;
use super::driver::Driver;
use super::tally::Tally;
use super::tasks::{Cost, Tasks};
use crate::passed::passed;
use devmap_measure::recording::protocol::{Argument, Direction, Memory, Transfer};
use devmap_measure::recording::trace::{Command, TracedLaunch};
use devmap_runtime::{Access, Call, Kernel, PerDevice, Prediction, Program, Task};

pub(super) struct Timeline<'a> {
    driver: &'a Driver<'a>,
    /// For each of the trace's programs, its kernels on the machine, or why it has none.
    programs: &'a [Result<Program, String>],
    buffers: &'a Buffers,
    trips: Option<u64>,
    /// The index among the tasks of each prepared launch.
    launches: Vec<u32>,
    pub tasks: Tasks,
    pub tally: Tally,
    pub transfers: Transfers,
    /// Why each device cannot run the program, if it cannot.
    pub obstacles: PerDevice<Option<String>>,
}

impl<'a> Timeline<'a> {
    pub fn new(
        driver: &'a Driver,
        programs: &'a [Result<Program, String>],
        buffers: &'a Buffers,
        trips: Option<u64>,
    ) -> Self {
        let (launches, tasks, tally, transfers, obstacles) = Default::default();
        Self { driver, programs, buffers, trips, launches, tasks, tally, transfers, obstacles }
    }

    pub fn add(&mut self, command: Command) -> devmap_runtime::Result<()> {
        let buffers = self.buffers;
        let is_on_device = |memory| !buffers.overlapping(memory).is_empty();
        match command {
            Command::Prepare(launch) => self.prepare(launch),
            Command::Launch(launch) => {
                let index = self.launches[launch];
                let Cost { seconds, bounds, row, .. } = self.tasks.cost(index);
                row.into_iter().for_each(|row| self.tally.launch(row, seconds, bounds));
                self.tasks.enqueue(index);
            }
            Command::Ran { launch, seconds } => {
                let row = self.tasks.cost(self.launches[launch]).row;
                row.into_iter().for_each(|row| self.tally.measure(row, seconds));
            }
            Command::Transfer(transfer) if is_on_device(transfer.memory) => self.transfer(transfer),
            Command::Transfer(Transfer { is_copy: false, .. }) => {}
            Command::Copy { from, to, bytes } if is_on_device(from) && is_on_device(to) => {
                let accesses = buffers.reading(from).chain(buffers.writing(to, bytes));
                self.transfers.within_device.add(bytes);
                self.other(self.driver.within("copy", bytes)?, accesses);
            }
            // The other side is a staging buffer.
            Command::Copy { from: memory, bytes, .. } if is_on_device(memory) => {
                self.transfer(Transfer {
                    memory,
                    bytes,
                    direction: Direction::ToHost,
                    is_copy: true,
                });
            }
            Command::Copy { to: memory, bytes, .. } if is_on_device(memory) => {
                self.transfer(Transfer {
                    memory,
                    bytes,
                    direction: Direction::ToDevice,
                    is_copy: true,
                });
            }
            Command::Fill { memory, bytes } if is_on_device(memory) => {
                self.transfers.within_device.add(bytes);
                self.other(self.driver.within("fill", bytes)?, buffers.writing(memory, bytes));
            }
            Command::Transfer(Transfer { bytes, .. })
            | Command::Copy { bytes, .. }
            | Command::Fill { bytes, .. } => self.transfers.within_host.add(bytes),
        }
        Ok(())
    }

    fn transfer(&mut self, transfer @ Transfer { memory, bytes, .. }: Transfer) {
        let (seconds, buffers) = (self.driver.transfer(transfer), self.buffers);
        if transfer.direction == Direction::ToHost {
            self.transfers.to_host.add(bytes);
            self.other(seconds, buffers.reading(memory));
        } else {
            self.transfers.to_device.add(bytes);
            self.other(seconds, buffers.writing(memory, bytes));
        }
    }

    /// Adds a command that is no launch.
    fn other(&mut self, seconds: PerDevice<f64>, accesses: impl Iterator<Item = (usize, Access)>) {
        self.transfers.seconds += seconds;
        let index = self.tasks.define(Cost { seconds, ..Cost::nothing() }, accesses);
        self.tasks.enqueue(index);
    }

    fn prepare(&mut self, launch: TracedLaunch) {
        let buffers = self.buffers;
        // Where no formula tells what becomes of a buffer, it is taken to be read and written.
        let unknown = |memory: Memory| buffers.overlapping(memory).map(|at| (at, Access::Update));
        let index = match self.predict(&launch) {
            Ok((kernel, task, prediction)) => {
                for (device, obstacle) in prediction.obstacles.iter() {
                    if self.obstacles[device].is_none() {
                        let (kernel, name) = (&launch.kernel, device.name());
                        self.obstacles[device] =
                            obstacle.map(|it| format!("for {kernel}, the {name} {it}"));
                    }
                }
                let cost = Cost {
                    seconds: prediction.seconds.map(|seconds| seconds.total),
                    can_run: task.seconds.map(f64::is_finite),
                    bounds: prediction.seconds.map(|seconds| seconds.bound),
                    row: Some(self.tally.timed(launch.kernel, kernel, &prediction)),
                };
                let indirect = launch.indirect.into_iter().flat_map(unknown);
                self.tasks.define(cost, task.accesses.into_iter().chain(indirect))
            }
            Err(reason) => {
                let row = Some(self.tally.skipped(launch.kernel.clone(), reason));
                self.tasks
                    .define(Cost { row, ..Cost::nothing() }, launch.memory().flat_map(unknown))
            }
        };
        self.launches.push(index);
    }

    fn predict(&self, launch: &TracedLaunch) -> Result<(&'a Kernel, Task, Prediction), String> {
        let program = self.programs[launch.program].as_ref().map_err(String::clone)?;
        let kernel = program.kernel(&launch.kernel).map_err(|error| error.message)?;
        let value = |(position, argument): (u32, &Argument)| {
            let width = kernel.formula().argument(position).and_then(|scalar| scalar.bits);
            match (argument.memory(), argument.bits(), width) {
                (Some(memory), ..) => self.buffers.overlapping(memory).start as i64,
                // The formula knows which are unsigned.
                (_, Some(raw), Some(bits @ 1..=64)) => (raw << (64 - bits)) as i64 >> (64 - bits),
                _ => -1,
            }
        };
        let arguments = Vec::from_iter((0..).zip(&launch.arguments).map(value));
        let passed = passed(kernel.formula(), &launch.arguments);
        let call = Call {
            passed: &passed,
            offset: launch.offset,
            global: launch.range.global,
            local: launch.range.local.unwrap_or_default(),
            arguments: &arguments,
            trips: self.trips,
            ..Call::default()
        };
        let (task, prediction) = kernel.task(&call, &self.buffers.list).map_err(|it| it.message)?;
        Ok((kernel, task, prediction))
    }
}
