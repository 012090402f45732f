//! A `Body` is a kernel with no LLVM in it, which the features and the work formula both read. `op`
//! and `graph` define it, and `uses` analyses it. `lower` makes it, with `meaning` for
//! instructions. A call means what `released` says to the features, and what `crate::calls` has
//! found to the work formula. Both read names with `mangling`.

mod graph;
mod lower;
pub(crate) mod mangling;
mod meaning;
mod op;
mod released;
mod uses;

pub(crate) use graph::*;
pub(crate) use lower::{Calls, KnownCall, KnownCalls, Lowered, lower};
pub(crate) use meaning::{LOCAL_ADDRESS_SPACE, argument_spaces, is_local_pointer};
pub(crate) use op::*;
pub(crate) use uses::Use;
