//! Tree learners. One grower serves them all: each states a gradient and a hessian per row.

mod bins;
mod ensembles;
mod grow;

pub use bins::{Binned, Column};
pub use ensembles::predictions;
pub(crate) use ensembles::{adaboost, gradient_boosting, random_forest, to_stored};
pub use grow::{Cuts, Derivatives, Growth};
