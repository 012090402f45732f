//! A generated kernel: its source, its parameters and the sizes that it can take.

use super::sizes::{Integers, LONGEST, Sizes};
use crate::reference::Type;
use anyhow::Result;

#[derive(Debug, Clone)]
pub struct Generated {
    pub name: String,
    pub source: String,
    /// The kernel's parameters are the buffers, then the floats, then the integers of `sizes`.
    pub buffers: Vec<Buffer>,
    pub floats: Vec<f32>,
    pub sizes: Sizes,
}

#[derive(Debug, Clone)]
pub struct Buffer {
    pub name: &'static str,
    pub element: Type,
    /// The number of elements, as a formula in the kernel's integers.
    pub length: String,
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    Input,
    /// The kernel writes the buffer, and may read it as well.
    Output,
    /// The buffer holds indices below a formula's value. They are random, or with `are_near` they
    /// rise with their position.
    Indices {
        below: String,
        are_near: bool,
    },
}

impl Buffer {
    pub fn words(&self, integers: &[(&str, u32)]) -> Result<usize> {
        Ok(crate::reference::evaluate(&self.length, integers)?.saturating_mul(self.element.words()))
    }
}

impl Generated {
    /// Finds the largest integers within both limits, or else the smallest.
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
