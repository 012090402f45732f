//! One run's commands as tasks for the planner. A run may have millions, so each is kept small.
//!
//! Transfers are tasks too. So a plan with all tasks on one device is the program as it is, and any
//! other plan pays for the moves that it adds.

use super::Split;
use super::tally::{Row, Tally};
use devmap_machine::Bound;
use devmap_runtime::{Access, Buffer, Machine, PerDevice, Task, plan};

#[derive(Default)]
pub(super) struct Tasks {
    costs: Vec<Cost>,
    /// Where each cost's accesses end. They begin where those of the cost before it end.
    ends: Vec<u32>,
    /// Each comes with its buffer's index.
    accesses: Vec<(u32, Access)>,
    /// The commands in their order: each is the index of a cost, and how often it comes in a row.
    steps: Vec<(u32, u32)>,
}

/// What one command takes.
#[derive(Clone, Copy)]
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
        self.accesses.extend(accesses.map(|(buffer, access)| (buffer as u32, access)));
        self.ends.push(self.accesses.len() as u32);
        self.costs.push(cost);
        self.costs.len() as u32 - 1
    }

    pub fn cost(&self, index: u32) -> Cost {
        self.costs[index as usize]
    }

    pub fn enqueue(&mut self, index: u32) {
        match self.steps.last_mut() {
            Some((last, count)) if *last == index && *count < u32::MAX => *count += 1,
            _ => self.steps.push((index, 1)),
        }
    }

    fn task(&self, (index, count): (u32, u32)) -> Task {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        let accesses = &self.accesses[start as usize..self.ends[index as usize] as usize];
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
                None => transfer_seconds += seconds[device],
            }
        }
        Ok(Split { seconds: plan.seconds, transfer_seconds, launches })
    }
}
