//! Adds up launches by their kernel's name.

use crate::advice::{KernelAdvice, Skipped};
use devmap_machine::Bound;
use devmap_runtime::{Kernel, PerDevice, Prediction};
use std::collections::HashMap;

/// A kernel keeps this many reasons for its guesses, as each size of launch may add one.
const MAX_ASSUMPTIONS: usize = 32;

#[derive(Default)]
pub(super) struct Tally {
    /// Each comes with each device's seconds for each of `Bound::ALL`.
    kernels: Vec<(KernelAdvice, PerDevice<[f64; Bound::ALL.len()]>)>,
    skipped: Vec<Skipped>,
    /// A kernel that is left out has a row for each reason.
    rows: HashMap<(String, Option<String>), Row>,
}

/// An index into one of the tally's lists.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Row {
    Timed(u32),
    Skipped(u32),
}

impl Tally {
    pub fn timed(&mut self, name: String, kernel: &Kernel, prediction: &Prediction) -> Row {
        let row = *self.rows.entry((name, None)).or_insert_with_key(|(name, _)| {
            self.kernels.push((KernelAdvice::new(name.clone()), Default::default()));
            Row::Timed(self.kernels.len() as u32 - 1)
        });
        let advice = self.kernel(row).expect("a row without a reason is timed");
        advice.exact &= prediction.is_exact();
        let assumptions = kernel.formula().assumptions.iter().chain(&prediction.work.assumptions);
        advice.assume(assumptions.map(ToString::to_string));
        row
    }

    pub fn skipped(&mut self, name: String, reason: String) -> Row {
        let key = (name.clone(), Some(reason.clone()));
        *self.rows.entry(key).or_insert_with(|| {
            self.skipped.push(Skipped { name, launches: 0, measured_seconds: 0.0, reason });
            Row::Skipped(self.skipped.len() as u32 - 1)
        })
    }

    pub fn kernel(&mut self, row: Row) -> Option<&mut KernelAdvice> {
        let Row::Timed(index) = row else { return None };
        Some(&mut self.kernels[index as usize].0)
    }

    pub fn launch(&mut self, row: Row, seconds: PerDevice<f64>, bounds: PerDevice<Bound>) {
        match row {
            Row::Skipped(index) => self.skipped[index as usize].launches += 1,
            Row::Timed(index) => {
                let (kernel, parts) = &mut self.kernels[index as usize];
                kernel.launches += 1;
                kernel.seconds += seconds;
                for (device, &bound) in bounds.iter() {
                    parts[device][bound as usize] += seconds[device];
                }
            }
        }
    }

    pub fn measure(&mut self, row: Row, seconds: f64) {
        match row {
            Row::Timed(index) => self.kernels[index as usize].0.measured_seconds += seconds,
            Row::Skipped(index) => self.skipped[index as usize].measured_seconds += seconds,
        }
    }

    /// A command buffer may hold a launch and never be replayed. Such a row is dropped.
    pub fn finish(mut self) -> (Vec<KernelAdvice>, Vec<Skipped>) {
        self.kernels.retain(|(kernel, _)| kernel.launches > 0);
        self.skipped.retain(|skipped| skipped.launches > 0);
        let finished = |(kernel, parts): (KernelAdvice, PerDevice<_>)| KernelAdvice {
            bound: parts.map(Bound::greatest),
            device_launches: PerDevice::both(kernel.launches),
            ..kernel
        };
        (self.kernels.into_iter().map(finished).collect(), self.skipped)
    }
}

impl KernelAdvice {
    /// A kernel that has no launches yet.
    pub(super) fn new(name: String) -> Self {
        Self {
            name,
            launches: 0,
            device_launches: PerDevice::default(),
            seconds: PerDevice::default(),
            bound: PerDevice::both(Bound::Launch),
            exact: true,
            assumptions: Vec::new(),
            measured_seconds: 0.0,
            split: None,
        }
    }

    pub(super) fn assume(&mut self, assumptions: impl Iterator<Item = String>) {
        for text in assumptions {
            if self.assumptions.len() < MAX_ASSUMPTIONS && !self.assumptions.contains(&text) {
                self.assumptions.push(text);
            }
        }
    }
}
