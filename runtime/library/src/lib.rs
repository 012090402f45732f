//! Picks devices while a program runs, without LLVM.
//!
//! A [`Program`] binds kernels' formulas to a [`Machine`]. Each [`Kernel`] times a [`Call`] and
//! learns from measured ones, and [`plan`] places a sequence of launches that share buffers.
//! Everything may be shared between threads, and used after a `fork`.

mod call;
mod error;
mod fork;
mod kernel;
mod machine;
mod min_cut;
#[doc(hidden)]
pub mod openmp;
mod plan;
mod program;
mod source;

pub use call::Call;
pub use devmap_machine::{Machine, Prediction};
pub use devmap_model::{Device, PerDevice};
pub use devmap_work::Passed;
pub use error::{Error, ErrorKind, Result};
pub use kernel::Kernel;
pub use machine::open_machine;
pub use plan::{Access, Buffer, MAX_TASKS, Plan, Task, plan};
pub use program::Program;
