//! Evaluates a formula at trial launches.

use crate::program::{Parameter, Sampler};
use crate::{Count, DEFAULT_TRIPS, Demand, Formula, MAX_SIZE};

/// A trial launch. It need not be one that a device takes.
#[derive(Clone)]
pub(super) struct Probe<'f> {
    pub formula: &'f Formula,
    pub global: [u64; 3],
    pub local: [u64; 3],
    /// The position and the value of each argument that the formula needs.
    pub arguments: Vec<(u32, f64)>,
}

impl Probe<'_> {
    pub fn demand(&self) -> Demand {
        let size = |sizes: [u64; 3], at: u8| sizes[usize::from(at)] as f64;
        let mut sampler = Sampler::rough(|parameter| match parameter {
            Parameter::Global(at) => size(self.global, at),
            Parameter::Local(at) => size(self.local, at),
            Parameter::Groups(at) => (size(self.global, at) / size(self.local, at)).ceil(),
            Parameter::Trips => DEFAULT_TRIPS as f64,
            Parameter::MaxTrips => MAX_SIZE as f64,
            Parameter::Argument { position, .. } => {
                self.arguments.iter().find(|it| it.0 == position).map_or(0.0, |it| it.1)
            }
        });
        Demand::of(self.formula, &mut sampler, 0.0)
    }

    /// Gives the demand where the argument at this index of `arguments` has another value.
    pub fn demand_with(&mut self, index: usize, value: f64) -> Demand {
        let usual = std::mem::replace(&mut self.arguments[index].1, value);
        let demand = self.demand();
        self.arguments[index].1 = usual;
        demand
    }
}

/// Measures the useful work of a launch. Work-items that only fail a guard add none.
pub(super) fn activity(demand: &Demand) -> f64 {
    use Count::*;
    [LoadBytes, StoreBytes, Atomics, Flops].into_iter().map(|count| demand.counts[count]).sum()
}
