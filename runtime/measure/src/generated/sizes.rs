//! How a generated kernel's integers and range grow.

use super::Generated;
use crate::device::Range;
use crate::reference::evaluate;
use anyhow::Result;

/// No extent is shorter, which leaves every stencil an interior.
const SHORTEST: usize = 16;
/// An `int` can still count a few times past it.
const LONGEST: f64 = (1 << 28) as f64;

#[derive(Debug, Clone, Default)]
pub struct Sizes {
    pub integers: Vec<(&'static str, Integer)>,
    pub are_powers_of_two: bool,
    /// Formulas in the integers. Each is rounded up to whole work-groups.
    pub global: Vec<String>,
    pub local: Option<[usize; 3]>,
    /// A formula that grows as the run time does.
    pub work: String,
}

#[derive(Debug, Clone, Copy)]
pub enum Integer {
    Fixed(usize),
    /// All extents grow together, each at its own rate. `unit` is a power of two.
    Extent {
        rate: f64,
        unit: usize,
    },
}

pub type Integers = Vec<(&'static str, u32)>;

impl Sizes {
    fn at(&self, side: f64) -> Integers {
        let value = |integer| match integer {
            Integer::Fixed(value) => value,
            Integer::Extent { rate, unit } => {
                let length = ((side * rate).min(LONGEST) as usize).max(unit).max(SHORTEST);
                if self.are_powers_of_two { 1 << length.ilog2() } else { length / unit * unit }
            }
        };
        self.integers.iter().map(|&(name, integer)| (name, value(integer) as u32)).collect()
    }

    pub fn work(&self, integers: &Integers) -> Result<f64> {
        Ok(evaluate(&self.work, integers)? as f64)
    }

    pub fn range(&self, integers: &Integers) -> Result<Range> {
        let mut global = self.local.unwrap_or([1; 3]);
        for (size, formula) in global.iter_mut().zip(&self.global) {
            *size = evaluate(formula, integers)?.next_multiple_of(*size);
        }
        Ok(Range { dimensions: self.global.len(), global, local: self.local })
    }
}

impl Generated {
    /// The largest integers within both limits, or else the smallest.
    pub fn integers_within(&self, work: f64, bytes: usize) -> Result<Integers> {
        let fits = |side: f64| -> Result<bool> {
            let integers = self.sizes.at(side);
            let words = self.buffers.iter().map(|buffer| buffer.words(&integers));
            Ok(self.sizes.work(&integers)? <= work && words.sum::<Result<usize>>()? <= bytes / 4)
        };
        // Doubling comes first, as a formula may overflow far above the limits.
        let mut side = 1.0;
        while side < LONGEST && fits(2.0 * side)? {
            side *= 2.0;
        }
        for halvings in 1..=6 {
            let longer = side * 0.5f64.powi(halvings).exp2();
            side = if fits(longer)? { longer } else { side };
        }
        Ok(self.sizes.at(side))
    }
}
