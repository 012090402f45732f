//! Reads and runs tree ensembles. Each file uses only those before it: `stored` is the file format,
//! `ensemble` the form that runs, and `check` leads from one to the other. `surface` gives the answer
//! at every launch, and `one_switch` simplifies that.

mod check;
mod ensemble;
mod one_switch;
mod stored;
mod surface;

pub use ensemble::{CODE_COUNTS, Ensemble, Input};
pub use stored::*;
pub use surface::Surface;
