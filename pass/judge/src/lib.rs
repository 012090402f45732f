//! What the pass does, for the plugin and the command alike: options in; decisions, metadata
//! and reports out.

mod annotate;
mod classified;
mod decision;
mod guard;
mod judge;
mod launches;
mod options;
mod report;
mod sentence;
mod timed;
mod warnings;
mod work;

pub use annotate::{DEVICE_METADATA, annotate, read_rule};
pub use classified::{Classification, summarise};
pub use decision::{Basis, Decision};
pub use devmap_shipped::{ModelChoice, PLATFORMS, RECIPES};
pub use judge::{Judge, Judged, Unasked};
pub use options::{Definition, OPTIONS, Options};
pub use report::{Report, Skipped};
pub use sentence::Sentence;
pub use timed::Timing;
pub use work::{Uncounted, count_work, formulas};
