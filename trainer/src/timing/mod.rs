//! Fits a machine to timed launches, and scores its times.

mod correction;
mod rates;
mod recipe;
mod row;
mod scores;
mod shipped;
mod table;

pub use rates::{Timed, fit_device};
pub use recipe::{Extent, TimingRecipe, TrainedMachine};
pub use row::TimedRow;
pub(crate) use scores::score_machine;
pub use scores::{DeviceScores, TimingEvaluation, TimingOutcome, TimingScores};
pub use shipped::{PublishedTime, train_shipped};
pub use table::{TimedEntry, read_timed};
