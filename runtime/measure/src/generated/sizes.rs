//! How a generated kernel's integers and range grow.

use crate::Range;
use crate::reference::evaluate;
use anyhow::Result;

/// No extent is shorter than this, which leaves every stencil an interior.
const SHORTEST: usize = 16;
/// No extent is longer than this, so that a small multiple of one still fits an `int`.
pub const LONGEST: f64 = (1 << 28) as f64;

#[derive(Debug, Clone, Default)]
pub struct Sizes {
    pub integers: Vec<(&'static str, Integer)>,
    pub are_powers_of_two: bool,
    /// Each global size is a formula in the integers, and is rounded up to whole work-groups.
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
    pub fn at(&self, side: f64) -> Integers {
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
        let wide = |sizes: [usize; 3]| sizes.map(|size| size as u64);
        Ok(Range { global: wide(global), local: self.local.map(wide) })
    }
}
