//! What only the command needs, and so is never loaded into a compiler. `cli/` has its arguments
//! and its printing.

pub mod advice;
pub mod baseline;
mod containers;
pub mod data;
pub mod doctor;
pub mod explain;
mod frontend;
pub mod groups;
pub mod header;
pub mod input;
pub mod passed;
pub mod plot;
pub mod rules;
mod spirv;
pub mod start;
pub mod sweep;
pub mod timed;
pub mod trial;

pub use frontend::{Frontend, Linked};

// The build script's link arguments for tests do not reach the library's own.
#[cfg(test)]
#[link(name = "LLVM")]
unsafe extern "C" {}
