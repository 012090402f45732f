//! The work of a kernel launch, as a formula in its sizes and integer arguments.
//!
//! A [`Formula`] is plain data: it is stored, printed and evaluated without LLVM. [`algebra`] and
//! [`domain`] are what the analysis in `devmap-ir` makes one with.

#[doc(hidden)]
pub mod algebra;
mod argument;
mod assume;
mod columns;
mod counts;
mod demand;
#[doc(hidden)]
pub mod domain;
mod formula;
mod launch;
mod number;
pub mod program;
mod readable;
mod report;
mod sizes;
mod template;
mod work;

pub use argument::{ArgumentKey, ArgumentValue};
pub use assume::{AssumedArgument, Scaling, SizeSource};
pub use columns::LaunchColumns;
pub use counts::{Count, Counts, MATRIX_SPEEDUP};
pub use demand::{BufferBytes, Demand, Stream};
pub use formula::{
    Argument, Assumption, Buffer, Construct, FORMULA_FORMAT, Formula, IdSpan, Pattern, Traffic,
};
pub use launch::{DEFAULT_TRIPS, Launch};
pub use number::{Arithmetic, MAX_COUNT, Number};
pub use report::{KernelWork, Whole};
pub use sizes::{MAX_SIZE, Sizes};
pub use template::LaunchTemplate;
pub use work::{LaunchError, Work};
