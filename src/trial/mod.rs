//! Runs a user's kernel on a real device, with buffers that devmap sizes and fills.

mod inputs;
mod worker;

pub(crate) use inputs::given_bytes;
pub use inputs::{Prepared, prepare};
pub use worker::{WORKER_COMMAND, run_apart, serve};
