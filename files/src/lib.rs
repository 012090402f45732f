//! Reads files as people save them, and writes them atomically.

mod column_name;
mod columns;
mod decimal;
mod error;
mod escape;
mod find;
mod folder;
mod home;
mod json;
mod lock;
mod number;
mod overwrite;
mod quantile;
mod read;
mod rows;
mod table;
mod totals;
mod write;

pub use columns::align_columns;
pub use decimal::{Decimal, DecimalMark};
pub use error::{Error, Result};
pub use escape::{csv_text, printable};
pub use find::{find_library, find_program};
pub use folder::{read_together, require_writable, write_folder_atomic};
pub use home::expand_home;
pub use json::{parse_versioned, read_versioned, to_json, to_json_line};
pub use lock::FileLock;
pub use number::{parse_count, parse_size, show_seconds, show_size};
pub use overwrite::refuse_overwrite;
pub use quantile::{median, quantile};
pub use read::{MAX_FILE_BYTES, decode, read_bytes, read_stream, read_text, read_text_within};
pub use table::{Column, Record, Table};
pub use write::{is_stream, write_atomic, write_durable, write_private};
