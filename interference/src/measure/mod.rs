//! Times kernels alone and under interference, and keeps the results in a table.

mod bundled;
mod ncu;
mod program;
mod results;
mod timing;

pub use bundled::{Bundled, Case, Class};
pub use ncu::Ncu;
pub use program::{Program, ProgramSource};
pub use results::{Measurement, OUTCOME_COLUMNS, Results};
pub use timing::{Bench, Plan, Timing};

pub type Features = Vec<(String, f64)>;

/// A kernel's static features, from its OpenCL source, its name and flags for clang.
pub type StaticFeatures<'a> = &'a dyn Fn(&str, &str, &[String]) -> anyhow::Result<Features>;
