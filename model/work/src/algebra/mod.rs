//! Keeps integer expressions in normal form, as polynomials over parameters, variables and a few
//! functions.
//!
//! Equal expressions are one object, so comparing them costs nothing.
//!
//! Each file uses only those before it: `variable` and `range` are plain data, `expr` stores
//! expressions, `polynomial` adds and multiplies them, `proof` finds their signs, `functions` applies
//! and simplifies functions, `rewrite` substitutes, `trend` tells how they change, and `logic` joins
//! tests on them into conditions.

mod expr;
mod functions;
mod logic;
mod polynomial;
mod proof;
mod range;
mod rewrite;
mod trend;
mod variable;

pub use expr::{Algebra, Expr, Kind, Term};
pub use logic::{Case, Condition, Logic, Test};
pub use proof::Facts;
pub use range::Range;
pub use trend::Trend;
pub use variable::{MAX_LOOP_DEPTH, Variable, Variables};
