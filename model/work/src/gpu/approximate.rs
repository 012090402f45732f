//! Makes GPU code from a formula's counts alone. It serves formulas of format 1, and kernels that
//! leave no budget for better. All of its figures are judgements.

use super::Instruction::*;
use super::{Along, Axis, GpuCode, Mix, Passage, Site, SiteUse, Waits};
use crate::program::{Parameter, Slot, Step};
use crate::{Count, Direction, Formula, Pattern};

const REGISTERS: u32 = 32;
/// This share of a formula's accesses is taken to be loops coming back to the same lines.
const REUSES: f32 = 8.0;

impl GpuCode {
    pub fn approximate(formula: &Formula) -> Self {
        let constant = |value: f64| Step::Polynomial(vec![(value, Vec::new())], 1.0);
        let (mut steps, [word, line]) = (vec![constant(4.0), constant(128.0)], [0, 1].map(Slot));
        let mut passages = Vec::new();
        let mut passage = |runs: Slot, mix: Mix, waits: Waits| {
            let lanes = Slot(steps.len() as u32);
            steps.push(Step::Parameter(Parameter::Counted(runs)));
            let (occupied, whole_groups, picks_columns) = (lanes, None, false);
            passages.push(Passage {
                lanes,
                occupied,
                whole_groups,
                longest: None,
                picks_columns,
                mix,
                waits,
            });
            passages.len() as u32 - 1
        };
        let mixes: [(Count, &[_]); 11] = [
            (Count::WorkItems, &[(Other, 4.0)]),
            (Count::SingleFlops, &[(Single, 0.6)]),
            (Count::DoubleFlops, &[(Double, 0.6)]),
            (Count::MatrixFlops, &[(Matrix, 1.0)]),
            (Count::IntegerOps, &[(Integer, 0.4)]),
            (Count::Divisions, &[(Single, 7.0), (Special, 1.0)]),
            (Count::SpecialOps, &[(Single, 6.0), (Special, 1.0)]),
            (Count::Transcendentals, &[(Single, 14.0)]),
            (Count::Powers, &[(Single, 40.0)]),
            (Count::Barriers, &[(Barrier, 1.0)]),
            (Count::LocalBytes, &[(Shuffle, 0.125)]),
        ];
        for (count, amounts) in mixes.into_iter().filter(|it| formula.has(it.0)) {
            let mix = Mix::of(amounts);
            let waits = Waits { operations: mix.issued() / 2.0, ..Waits::default() };
            passage(formula.counts[count], mix, waits);
        }
        let mut site = |runs, buffer, direction, stride: Option<Option<Slot>>, unrolled_trips| {
            let waits = Waits { global_loads: 0.25, ..Waits::default() };
            let axis = |stride| Axis { along: Along::GlobalId(0), stride, unit: None, until: None };
            let passage = passage(runs, Mix::default(), waits);
            Site {
                buffer,
                is_local: false,
                direction,
                bytes: 4,
                combines: false,
                uses: vec![SiteUse { passage, instructions: 1.0 }],
                unrolled_trips,
                inner_trips: None,
                outer_trips: None,
                axes: stride.map(axis).into_iter().collect(),
            }
        };
        let mut sites = Vec::from_iter(formula.traffic.iter().map(|it| {
            let (stride, reuses) = match it.pattern {
                Pattern::Shared => (None, REUSES),
                Pattern::Contiguous | Pattern::Columns => (Some(Some(word)), REUSES),
                Pattern::Rows => (Some(Some(line)), REUSES),
                Pattern::Scattered => (Some(Some(line)), 1.0),
                Pattern::Indirect => (Some(None), 1.0),
            };
            site(it.accesses, it.buffer, Direction::Load, stride, reuses)
        }));
        if formula.has(Count::Atomics) {
            let runs = formula.counts[Count::Atomics];
            sites.push(site(runs, None, Direction::Atomic, Some(None), 1.0));
        }
        let steps = steps.try_into().unwrap_or_default();
        let code = Self { registers: REGISTERS, passages, sites, steps, ..Self::default() };
        // Only a formula with more traffic than a program can have steps fails this.
        if code.steps.steps().is_empty() { Self::default() } else { code }
    }
}
