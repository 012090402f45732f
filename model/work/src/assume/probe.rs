//! Evaluates a formula at trial launches.

use crate::program::{Effort, Sampler};
use crate::values::Values;
use crate::{Count, Demand};

impl Values<'_> {
    pub(super) fn demand(&self) -> Demand {
        let mut sampler = Sampler::new(Effort::Rough, |parameter| self.of(parameter));
        let results = self.formula.steps.run_up_to(self.formula.needs().last_amount, &mut sampler);
        Demand::of(self.formula, &results, 0.0)
    }

    /// Gives the demand where the argument at this index of `arguments` has another value.
    pub(super) fn demand_with(&mut self, index: usize, value: f64) -> Demand {
        let usual = std::mem::replace(&mut self.arguments[index].1, value.into());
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
