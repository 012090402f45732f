//! Data sets, learners, statistics, evaluation and export. No LLVM: the caller
//! supplies each kernel's summary, made by the same code as in the pass.

pub mod adam;
pub mod classifiers;
pub mod cnn;
mod dataset;
pub mod eval;
mod folds;
pub mod output;
mod quality;
mod random;
pub mod recipes;
pub mod statistics;
mod table;
pub mod timing;
pub mod trees;

pub use dataset::{Dataset, Kernels, Row};
pub use random::Seed;
pub use table::{DataTable, Entry};

/// This is called at each step of long work, from any thread.
pub type Progress<'a> = &'a (dyn Fn() + Sync);
