//! A machine is two devices and their link. It turns the work of a launch into seconds.

mod architecture;
pub mod catalogue;
mod clpeak;
mod code_counts;
pub mod contention;
mod correction;
mod crossover;
mod description;
mod device;
mod diagnosis;
mod gpu;
mod history;
mod host;
mod limits;
mod machine;
mod obstacle;
mod prediction;
mod predictor;
mod rates;
mod seconds;
mod sheet;
mod spread;
mod sums;
mod transfer;

pub use code_counts::code_counts;
pub use correction::{
    CORRECTION_FORMAT, Correction, CorrectionFiles, SPREAD_STAGE, Shrinkage, StoredCorrection,
};
pub use crossover::{BreakEven, Crossovers};
pub use description::{MACHINE_FILE, MACHINE_FORMAT};
pub use device::{Execution, Processor};
pub use diagnosis::{Finding, diagnose};
pub use gpu::Multiprocessor;
pub use host::HOST;
pub use limits::{Doubles, Limits};
pub use machine::{DEFAULT_MACHINE, Machine};
pub use obstacle::{Limit, Obstacle};
pub use prediction::{Prediction, margin, p_gpu};
pub use predictor::{PredictionError, Predictor};
pub use rates::{Bound, Method, Rate, Rates, Resource};
pub use seconds::{Adjustment, Seconds, Times};
pub use sheet::{Kind, Sheet};
pub use spread::Spread;
pub use transfer::{Copies, Link};
