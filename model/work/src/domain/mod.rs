//! Finds sums and extremes over sets of work-items and loop iterations.
//!
//! Each file uses only those before it: `points` defines a domain, `bounds` solves its tests for one
//! variable, `reshape` makes it easier, `ends` bounds its values, and `sum`, `footprint` and `longest` give the results.
//! `union` tells how far a footprint may be too large.

mod bounds;
mod ends;
mod footprint;
mod longest;
mod points;
mod reshape;
mod sum;
mod union;

pub use bounds::{Bound, solve};
pub use ends::for_any_in_group;
pub(crate) use footprint::SPAN_BITS;
pub use footprint::{Region, confine, footprint, total_bytes};
pub use longest::longest;
pub use points::{Domain, with_plain_ids};
pub use union::{Reach, merged_runs, union};
