//! Runs an OpenCL program under the recorder's layer. [`record`] joins its runs on two devices into
//! devmap's table. [`stand_in`] and [`Observer`] run it on one.

mod compile;
mod dialect;
mod folder;
mod input;
mod join;
mod left_out;
mod logs;
mod measure;
mod notice;
mod observe;
mod options;
mod program;
pub mod protocol;
mod record;
mod row;
mod run;
mod side;
mod signals;
mod signature;
mod source_cache;
mod stand_in;
mod table;
mod times;
pub mod trace;
mod work;

pub use folder::Folder;
pub use left_out::{LeftOut, Reason};
pub use notice::Notice;
pub use observe::{Observed, Observer};
pub use options::clang_flags;
pub use program::{Attach, HostProgram};
pub use protocol::Claims;
pub use record::{Recording, Request, record};
pub use row::{DeviceLaunch, LaunchRow, LaunchValues};
pub use run::{Progress, Stop, scratch_folder};
pub use side::Side;
pub use signals::{end_with_this_process, note_ignored_signals};
pub use source_cache::SourceCache;
pub use stand_in::{Run, Runs, stand_in};
pub use work::RecordedLaunch;
