//! Times kernels alone and under interference, and keeps the results in a table.

mod case;
mod class;
mod features;
mod ncu;
mod own;
mod program;
mod recorded;
mod results;
mod timing;
mod work;

pub use case::Case;
pub use class::Class;
pub use features::{Features, StaticFeatures};
pub use ncu::{ChipProfiler, Ncu};
pub use own::OwnKernels;
pub use program::{Program, ProgramSource};
pub use recorded::{Analysis, Recorded};
pub use results::{Measurement, OUTCOME_COLUMNS, Results, Source};
pub use timing::{Bench, Plan, Timing};
pub use work::{CountedLaunch, Counter, MEMORY_SHARE, WorkProfiler};
