//! Scores a recipe or a model on rows that it was not trained on.

mod cross_validation;
mod outcome;
mod scores;
mod seen;

pub use crate::folds::{Folds, Protocol};
pub use cross_validation::{Evaluation, score_model};
pub use outcome::{HeldOutDecision, Outcome, Recompiled, Subset};
pub use scores::{Confusion, Scores, gpu_share, is_right};
pub use seen::Seen;
