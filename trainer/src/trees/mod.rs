//! Tree learners. One grower serves them all: each states a gradient and a hessian per row.

mod bins;
mod ensembles;
mod grow;

pub use bins::{Binned, Column};
pub use ensembles::{adaboost, gradient_boosting, predictions, random_forest};
pub use grow::{Cuts, Derivatives, Growth};
