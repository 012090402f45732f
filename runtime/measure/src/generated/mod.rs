//! Kernels that are written at run time: the micro-benchmarks, and the generator's families.

mod arithmetic;
mod draft;
mod families;
mod micro;
mod sizes;

pub use families::FAMILIES;
pub use micro::micro_benchmarks;

use crate::reference::Type;
use sizes::Sizes;

#[derive(Debug, Clone)]
pub struct Generated {
    pub name: String,
    pub source: String,
    /// The kernel's parameters are these, then the floats, then the integers of `sizes`.
    pub buffers: Vec<Buffer>,
    pub floats: Vec<f32>,
    pub sizes: Sizes,
}

#[derive(Debug, Clone)]
pub struct Buffer {
    name: &'static str,
    element: Type,
    /// A formula in the kernel's integers.
    length: String,
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    Input,
    /// It may be read as well.
    Output,
    /// Indices below a formula's value: anywhere, or near the same share of the way through.
    Indices {
        below: String,
        are_near: bool,
    },
}

impl Buffer {
    pub fn words(&self, integers: &[(&str, u32)]) -> anyhow::Result<usize> {
        Ok(crate::reference::evaluate(&self.length, integers)?.saturating_mul(self.element.words()))
    }
}
