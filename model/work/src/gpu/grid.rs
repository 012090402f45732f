//! A kernel's GPU code at one launch.

use super::GpuCode;
use crate::program::{Evaluator, Parameter, Slot};
use crate::{Formula, Number};
use std::sync::Arc;

/// An argument that only a stride reads need not be given, and then has this value. It is a
/// judgement: such arguments are mostly the pitches of matrices.
pub const UNTOLD_ARGUMENT: f64 = 1024.0;
/// A driver is taken to choose groups of at most this size. It is a judgement, from common drivers.
const USUAL_GROUP: f64 = 256.0;
/// With a second dimension, such a group is at most this wide.
const USUAL_ROW: f64 = 32.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Grid<N = f64> {
    pub code: Arc<GpuCode>,
    /// The work-group's shape, and the number of groups in each dimension.
    pub local: [N; 3],
    pub groups: [N; 3],
    results: Vec<N>,
}

impl<N: Number> Grid<N> {
    /// `counted` are the results of the formula's own steps. `group_size` is 0 where the driver
    /// chooses.
    pub fn of<E: Evaluator<Number = N>>(
        formula: &Formula,
        evaluator: &mut E,
        counted: &[N],
        group_size: N,
    ) -> Self {
        let global = [0, 1, 2].map(|at| evaluator.parameter(Parameter::Global(at)));
        let (mut room, is_fixed) = (N::from(USUAL_GROUP), formula.uses_local());
        let row = (global[1] - 1.0).if_positive(USUAL_ROW.into(), room);
        let local = [0, 1, 2].map(|at| {
            let stated = evaluator.parameter(Parameter::Local(at));
            let chosen = global[usize::from(at)].min(if at == 0 { row } else { room });
            room = room.over(chosen).floor();
            if is_fixed { stated } else { group_size.if_positive(stated, chosen) }
                .named(format_args!("shape_{at}"))
        });
        let groups = [0, 1, 2].map(|at| global[at].over(local[at]).ceil());
        let results = formula.gpu.steps.run_with(evaluator, &|parameter| match parameter {
            Parameter::Counted(slot) => Some(counted[slot.index()]),
            Parameter::Local(at) => Some(local[usize::from(at)]),
            Parameter::Groups(at) => Some(groups[usize::from(at)]),
            _ => None,
        });
        Self { code: formula.gpu.clone(), local, groups, results }
    }

    /// Gives a step's result without its sign, and bounded so that products of a few stay finite.
    #[inline]
    pub fn size(&self, slot: Slot) -> N {
        let value = self.results[slot.index()];
        value.max(value * -1.0).min(1e30.into())
    }

    /// Gives a step's result as a number of runs.
    #[inline]
    pub fn runs(&self, slot: Slot) -> N {
        self.results[slot.index()].max(0.0.into()).min(1e100.into())
    }
}

impl Grid {
    /// Adds a value that altered code can name.
    pub fn add_value(&mut self, value: f64) -> Slot {
        self.results.push(value);
        Slot(self.results.len() as u32 - 1)
    }
}
