//! Scores a recipe or a model on rows that it was not trained on.

mod cross_validation;
mod outcome;
mod report;
mod scores;
mod seen;

pub use crate::folds::{FoldRequest, Folds, Protocol};
pub use cross_validation::Evaluation;
pub use outcome::{HeldOutDecision, Outcome, Recompiled, Subset};
pub use report::Report;
pub use scores::{Confusion, Scores, is_right};
pub use seen::Seen;
