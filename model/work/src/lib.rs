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
pub mod gpu;
mod launch;
mod map;
mod needs;
mod number;
mod profile;
pub mod program;
mod ranges;
mod readable;
mod report;
mod scalar;
mod sizes;
mod template;
mod validate;
mod values;
mod work;

pub use argument::{
    ANY_SIZE, Argument, ArgumentKey, ArgumentValue, FIRST_PART, Part, PartPlace, Passed,
};
pub use assume::{AssumedArgument, Scaling, SizeSource};
pub use columns::LaunchColumns;
pub use counts::{Count, Counts, MATRIX_SPEEDUP};
pub use demand::{BufferBytes, Demand, Stream};
pub use formula::{
    Assumption, Buffer, Construct, Direction, FORMULA_FORMAT, Formula, IdSpan, Leeway, Pattern,
    Proviso, Traffic,
};
pub use launch::{ByLine, DEFAULT_TRIPS, Launch};
pub use map::{Map, MapType};
pub use number::{Arithmetic, MAX_COUNT, Number, THIRD};
pub use profile::{LineInstructions, LineWork, Profile, SourceLine};
pub use report::{KernelWork, Whole};
pub use scalar::{Scalar, ScalarType};
pub use sizes::{MAX_SIZE, Offset, Sizes};
pub use template::LaunchTemplate;
pub use validate::LaunchError;
pub use work::Work;
