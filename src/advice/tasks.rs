//! One run's commands as tasks for the planner. A run may have millions, so each is kept small.
//!
//! Transfers are tasks too. So a plan with all tasks on one device is the program as it is, and any
//! other plan pays for the moves that it adds.

use super::Split;
use super::tally::{Row, Tally};
use devmap_machine::Bound;
use devmap_runtime::{Access, Buffer, Machine, PerDevice, Task, plan};

/// A loop repeats few costs, so a new one is sought among this many of the latest. The value is
/// tuned by judgement.
const RECENT_COSTS: usize = 32;

#[derive(Default)]
pub(super) struct Tasks {
    costs: Vec<Cost>,
    /// Each command's cost, and where its accesses end. They begin where those before them end.
    commands: Vec<(u32, u32)>,
    /// Each comes with its buffer's index.
    accesses: Vec<(u32, Access)>,
    /// The commands in their order: each is a command's index, and how often it comes in a row.
    steps: Vec<(u32, u32)>,
}

/// What one command takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cost {
    pub seconds: PerDevice<f64>,
    pub can_run: PerDevice<bool>,
    pub bounds: PerDevice<Bound>,
    /// Only a launch has a row.
    pub row: Option<Row>,
}

impl Cost {
    pub fn nothing() -> Self {
        let (seconds, can_run) = (PerDevice::both(0.0), PerDevice::both(true));
        Self { seconds, can_run, bounds: PerDevice::both(Bound::Transfer), row: None }
    }
}

impl Tasks {
    /// Gives the index by which [`Self::enqueue`] takes such a command.
    pub fn define(&mut self, cost: Cost, accesses: impl Iterator<Item = (usize, Access)>) -> u32 {
        let mut recent = (0..self.costs.len()).rev().take(RECENT_COSTS);
        let cost = recent.find(|&at| self.costs[at] == cost).unwrap_or_else(|| {
            self.costs.push(cost);
            self.costs.len() - 1
        }) as u32;
        let start = self.accesses.len();
        self.accesses.extend(accesses.map(|(buffer, access)| (buffer as u32, access)));
        // Launches often differ only in a value that changes no time.
        let repeats = |last: u32| {
            self.commands[last as usize].0 == cost && *self.accesses(last) == self.accesses[start..]
        };
        if (self.commands.len() as u32).checked_sub(1).is_some_and(repeats) {
            self.accesses.truncate(start);
        } else {
            self.commands.push((cost, self.accesses.len() as u32));
        }
        self.commands.len() as u32 - 1
    }

    fn accesses(&self, index: u32) -> &[(u32, Access)] {
        let end = |index: u32| self.commands[index as usize].1 as usize;
        &self.accesses[index.checked_sub(1).map_or(0, end)..end(index)]
    }

    pub fn cost(&self, index: u32) -> Cost {
        self.costs[self.commands[index as usize].0 as usize]
    }

    pub fn enqueue(&mut self, index: u32) {
        match self.steps.last_mut() {
            Some((last, count)) if *last == index && *count < u32::MAX => *count += 1,
            _ => self.steps.push((index, 1)),
        }
    }

    fn task(&self, (index, count): (u32, u32)) -> Task {
        let accesses = self.accesses(index);
        let Cost { seconds, can_run, .. } = self.cost(index);
        Task {
            seconds: PerDevice::from_fn(|device| match can_run[device] {
                true => seconds[device] * f64::from(count),
                false => f64::INFINITY,
            }),
            accesses: accesses.iter().map(|&(buffer, access)| (buffer as usize, access)).collect(),
        }
    }

    /// Plans the commands, and tells each kernel of the tally where its launches go.
    pub fn split(
        &self,
        machine: &Machine,
        buffers: &[Buffer],
        tally: &mut Tally,
    ) -> devmap_runtime::Result<Split> {
        let plan = plan(&machine.devices, self.steps.iter().map(|&it| self.task(it)), buffers)?;
        let (mut transfer_seconds, mut launches) = (plan.move_seconds, PerDevice::default());
        for (&(index, count), device) in self.steps.iter().zip(plan.devices) {
            let Cost { seconds, row, .. } = self.cost(index);
            match row.and_then(|row| tally.kernel(row)) {
                Some(kernel) => {
                    kernel.split.get_or_insert_default()[device] += u64::from(count);
                    launches[device] += u64::from(count);
                }
                None => transfer_seconds += seconds[device] * f64::from(count),
            }
        }
        Ok(Split { seconds: plan.seconds, transfer_seconds, launches })
    }
}

#[test]
fn commands_in_a_row_that_differ_in_nothing_are_one_step() {
    let mut tasks = Tasks::default();
    for (seconds, buffer) in [(1.0, 0), (1.0, 0), (1.0, 1), (2.0, 1), (1.0, 1)] {
        let cost = Cost { seconds: PerDevice::both(seconds), ..Cost::nothing() };
        let index = tasks.define(cost, [(buffer, Access::Read)].into_iter());
        tasks.enqueue(index);
    }
    let steps = tasks.steps.iter().map(|&step| tasks.task(step));
    let steps = Vec::from_iter(steps.map(|task| (task.seconds.cpu, task.accesses[0].0)));
    assert_eq!((steps, tasks.costs.len()), (vec![(2.0, 0), (1.0, 1), (2.0, 1), (1.0, 1)], 2));
}
