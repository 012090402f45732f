//! Kernels that are written at run time: the micro-benchmarks, and the generator's families.

mod arithmetic;
mod draft;
mod families;
mod kernel;
mod micro;
mod sizes;

pub use families::FAMILIES;
pub use kernel::{Generated, Role};
pub use micro::micro_benchmarks;
