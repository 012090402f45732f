//! Data sets, network training, classifiers, evaluation and export. No LLVM: the caller
//! supplies each kernel's summary, made by the same code as in the pass.

pub mod classifiers;
pub mod cnn;
mod dataset;
pub mod eval;
mod random;
pub mod recipes;
mod table;
pub mod trees;

pub use dataset::{Dataset, Kernels, Row};
pub use random::Seed;
pub use table::{DataTable, Entry};

/// Told of each step of long work, from any thread.
pub type Progress<'a> = &'a (dyn Fn() + Sync);
