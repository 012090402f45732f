//! Model formats, inference, the launch rule and reports. No LLVM and no training.

mod cache;
mod device;
mod features;
mod folder;
mod known;
mod library;
mod model;
pub mod network;
pub mod report;
mod rule;
mod summary;
pub mod trees;
mod vocabulary;

pub use cache::{cache_folders, cached, keep_newest, kept};
pub use device::{Device, PerDevice};
pub use features::{Feature, Features, LaunchFeatures};
pub use folder::{MODEL_FILES, MODEL_FORMAT, Manifest, ModelFiles, digest, require_folder};
pub use known::{Known, KnownKernel, Placed};
pub use library::{find_command, this_library};
pub use model::{Assessment, Model, Packed};
pub use rule::{Band, Rule};
pub use summary::{Summary, Tokeniser, Tokens, TokensBuilder};
pub use vocabulary::{Encoded, PADDING, UNKNOWN, Vocabulary};
