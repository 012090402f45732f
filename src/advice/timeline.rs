//! One run's commands on both devices: their sums, and each as a task for the planner.
//!
//! Transfers are tasks too. So a plan with all tasks on one device is the program as it is, and any
//! other plan pays for the moves that it adds. A run may have millions, so each is kept small.

use super::buffers::Buffers;
use super::driver::Driver;
use super::tally::{Row, Tally};
use super::{Split, Transfers};
use devmap_machine::Bound;
use devmap_measure::recording::protocol::{Argument, Direction, Memory, Transfer};
use devmap_measure::recording::trace::{Command, TracedLaunch};
use devmap_runtime::{Access, Call, Kernel, PerDevice, Prediction, Program, Task, plan};

pub(super) struct Timeline<'a> {
    driver: &'a Driver<'a>,
    /// For each of the trace's programs, its kernels on the machine, or why it has none.
    programs: &'a [Result<Program, String>],
    buffers: &'a Buffers,
    trips: Option<u64>,
    costs: Vec<Cost>,
    /// The accesses of all costs, one after another, each with its buffer's index.
    accesses: Vec<(u32, Access)>,
    /// The index of each prepared launch's cost.
    launches: Vec<u32>,
    /// The commands in their order: each is the index of a cost, and how often it comes in a row.
    steps: Vec<(u32, u32)>,
    pub tally: Tally,
    pub transfers: Transfers,
    /// Why each device cannot run the program, if it cannot.
    pub obstacles: PerDevice<Option<String>>,
}

/// What one command takes.
struct Cost {
    seconds: PerDevice<f64>,
    can_run: PerDevice<bool>,
    bounds: PerDevice<Bound>,
    /// Only a launch has a row.
    row: Option<Row>,
    /// Its accesses end here, and begin where those of the cost before it end.
    end: u32,
}

impl<'a> Timeline<'a> {
    pub fn new(
        driver: &'a Driver,
        programs: &'a [Result<Program, String>],
        buffers: &'a Buffers,
        trips: Option<u64>,
    ) -> Self {
        let (costs, accesses, launches, steps, tally, transfers, obstacles) = Default::default();
        Self {
            driver,
            programs,
            buffers,
            trips,
            costs,
            accesses,
            launches,
            steps,
            tally,
            transfers,
            obstacles,
        }
    }

    pub fn add(&mut self, command: Command) -> devmap_runtime::Result<()> {
        let buffers = self.buffers;
        let is_on_device = |memory| !buffers.overlapping(memory).is_empty();
        match command {
            Command::Prepare(launch) => self.prepare(launch),
            Command::Launch(launch) => {
                let index = self.launches[launch];
                let Cost { seconds, bounds, row, .. } = self.costs[index as usize];
                row.into_iter().for_each(|row| self.tally.launch(row, seconds, bounds));
                self.step(index);
            }
            Command::Ran { launch, seconds } => {
                let row = self.costs[self.launches[launch] as usize].row;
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
        let index = self.push(Cost { seconds, ..Cost::nothing() }, accesses);
        self.step(index);
    }

    fn push(&mut self, cost: Cost, accesses: impl Iterator<Item = (usize, Access)>) -> u32 {
        self.accesses.extend(accesses.map(|(buffer, access)| (buffer as u32, access)));
        self.costs.push(Cost { end: self.accesses.len() as u32, ..cost });
        self.costs.len() as u32 - 1
    }

    fn step(&mut self, index: u32) {
        match self.steps.last_mut() {
            Some((last, count)) if *last == index && *count < u32::MAX => *count += 1,
            _ => self.steps.push((index, 1)),
        }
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
                    end: 0,
                };
                let indirect = launch.indirect.into_iter().flat_map(unknown);
                self.push(cost, task.accesses.into_iter().chain(indirect))
            }
            Err(reason) => {
                let row = Some(self.tally.skipped(launch.kernel.clone(), reason));
                self.push(Cost { row, ..Cost::nothing() }, launch.memory().flat_map(unknown))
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
        let call = Call {
            global: launch.range.global,
            local: launch.range.local.unwrap_or_default(),
            arguments: &arguments,
            trips: self.trips,
            ..Call::default()
        };
        let (task, prediction) = kernel.task(&call, &self.buffers.list).map_err(|it| it.message)?;
        Ok((kernel, task, prediction))
    }

    fn task(&self, (index, count): (u32, u32)) -> Task {
        let start = index.checked_sub(1).map_or(0, |before| self.costs[before as usize].end);
        let Cost { seconds, can_run, end, .. } = self.costs[index as usize];
        let accesses = &self.accesses[start as usize..end as usize];
        Task {
            seconds: PerDevice::from_fn(|device| match can_run[device] {
                true => seconds[device] * f64::from(count),
                false => f64::INFINITY,
            }),
            accesses: accesses.iter().map(|&(buffer, access)| (buffer as usize, access)).collect(),
        }
    }

    /// Plans the commands, and tells each kernel of the tally where its launches go.
    pub fn split(&mut self) -> devmap_runtime::Result<Split> {
        let tasks = self.steps.iter().map(|&step| self.task(step));
        let plan = plan(&self.driver.machine.devices, tasks, &self.buffers.list)?;
        let (mut transfer_seconds, mut launches) = (plan.move_seconds, PerDevice::default());
        for (&(index, count), device) in self.steps.iter().zip(plan.devices) {
            let Cost { seconds, row, .. } = self.costs[index as usize];
            match row.and_then(|row| self.tally.kernel(row)) {
                Some(kernel) => {
                    kernel.split.get_or_insert_default()[device] += u64::from(count);
                    launches[device] += u64::from(count);
                }
                None => transfer_seconds += seconds[device],
            }
        }
        Ok(Split { seconds: plan.seconds, transfer_seconds, launches })
    }
}

impl Cost {
    fn nothing() -> Self {
        let (seconds, can_run) = (PerDevice::both(0.0), PerDevice::both(true));
        Self { seconds, can_run, bounds: PerDevice::both(Bound::Transfer), row: None, end: 0 }
    }
}
