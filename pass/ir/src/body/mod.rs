//! A `Body` is a kernel with no LLVM in it, which the features and the work formula both read. `op`
//! and `graph` define it, and `uses` analyses it. `lower` makes it, with `meaning` for
//! instructions, and `mangling` and `builtins` for calls.

mod builtins;
mod graph;
mod lower;
mod mangling;
mod meaning;
mod op;
mod uses;

pub(crate) use builtins::is_builtin;
pub(crate) use graph::*;
pub(crate) use lower::{Lowered, lower};
pub(crate) use meaning::argument_spaces;
pub(crate) use op::*;
pub(crate) use uses::Use;
