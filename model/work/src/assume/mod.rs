//! Works out the values of a launch that were not given.
//!
//! The formula is probed with a few sizes, to tell what each argument is for (`roles`) and how many
//! work-items a size needs (`extents`). The whole launch then follows from one size (`scaling`).

mod extents;
mod probe;
mod roles;
mod scaling;

pub use scaling::{AssumedArgument, Scaling, SizeSource};
