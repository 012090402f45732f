//! Describes what a work-item does, so that the compiler that made the IR hardly shows.
//!
//! Addresses are evaluated at sample points rather than matched by shape, work is weighted by the
//! loops that it varies in, and repeated work counts once. So unrolling, hoisting, vectorising and
//! common-subexpression elimination leave the result much as it was. Read `sample`, `trips`,
//! `tally` and `walk` in that order.

mod sample;
mod tally;
mod trips;
mod walk;

use crate::body::{Body, NodeId};
use devmap_model::{Features, Tokens};

/// Gives the tokens, the features, and the node behind each token.
pub(crate) fn count(body: &Body) -> (Tokens, Features, Vec<NodeId>) {
    walk::walk(body).finish()
}
