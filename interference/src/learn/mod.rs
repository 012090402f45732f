//! The three regressors, and the search for their hyper-parameters.

pub mod forest;
pub mod network;
mod regressor;
mod search;
pub mod svr;

pub use regressor::Regressor;
pub(crate) use regressor::{is_moderate, require};
pub use search::{Sample, Span, search};
