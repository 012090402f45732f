//! What the pass does, for the plugin and the command alike: options in; decisions, metadata
//! and reports out.

mod annotate;
mod assumed;
mod classified;
mod command_line;
mod decision;
mod device_source;
mod guard;
mod judge;
mod launches;
mod options;
mod region_launch;
mod report;
mod report_file;
mod rule;
mod select;
mod sentence;
mod timed;
mod warnings;
mod work;

pub use annotate::{DEVICE_METADATA, annotate, read_rule};
pub use assumed::Assumed;
pub use classified::{Classification, summarise};
pub use command_line::is_later_step;
pub use decision::{Basis, Decision, Fallback};
pub use devmap_shipped::{ModelChoice, PLATFORMS, RECIPES};
pub use judge::{Judge, Judged, Refused};
pub use options::{Definition, OPTIONS, Options};
pub use report::{Report, Skipped};
pub use report_file::write_report;
pub use rule::rule;
pub use select::{Selection, select};
pub use sentence::Sentence;
pub use timed::Timing;
pub use work::{Uncounted, count_work, formulas};
