//! What the pass does, for the plugin and the command alike: options in; decisions, metadata
//! and reports out.

mod annotate;
pub mod embedded;
mod judge;
mod launches;
mod options;
mod report;
mod shipped;
mod slowdown;

pub use annotate::{DEVICE_METADATA, annotate, read_rule};
pub use judge::{Judge, Judged, summarise};
pub use options::{OPTIONS, Options};
pub use report::{Decision, KernelRule, REPORT_FORMAT, Report, Rules, Skipped};
pub use shipped::{ModelChoice, PLATFORMS};
