//! A launch in the columns of a table.

use crate::{ArgumentValue, Launch, Sizes};
use devmap_files::{Column, Record, Result, Table};

/// The columns that describe a launch, as far as a table has them.
pub struct LaunchColumns([Option<Column>; NAMES.len()]);

const NAMES: [&str; 9] =
    ["global", "local", "grid", "block", "offset", "shared-bytes", "args", "trips", "taken"];

impl LaunchColumns {
    pub const NAMES: &[&str] = &NAMES;

    /// Each name is followed by `suffix`.
    pub fn find(table: &Table, suffix: &str) -> Result<Self> {
        let mut columns = [None; NAMES.len()];
        for (column, name) in columns.iter_mut().zip(NAMES) {
            *column = table.optional(&format!("{name}{suffix}"))?;
        }
        Ok(Self(columns))
    }

    pub fn has_global(&self) -> bool {
        self.0[0].or(self.0[2]).is_some()
    }

    /// An empty cell gives no value.
    pub fn read(&self, record: &Record) -> Result<Launch> {
        let mut launch = Launch::default();
        // The grid is in blocks, so it comes last.
        let mut cells = Vec::from_iter(NAMES.into_iter().zip(self.0));
        cells.sort_by_key(|cell| cell.0 == "grid");
        for (name, column) in cells {
            let Some((column, text)) = column.zip(record.filled(column)) else { continue };
            // A lone size may be spelled as the table's other numbers are.
            let lone = || record.count(column).ok().filter(|_| !text.contains([',', ' ']));
            let sizes = || {
                lone().and_then(|size| Sizes::new([size, 1, 1])).map_or_else(|| text.parse(), Ok)
            };
            let read = match name {
                "grid" if launch.global.is_some() => Err("give it or 'global', not both".into()),
                "block" if launch.local.is_some() => Err("give it or 'local', not both".into()),
                "global" => sizes().map(|it| launch.global = Some(it)),
                "local" if text == "0" => Ok(()),
                "local" | "block" => sizes().map(|it| launch.local = Some(it)),
                "grid" => sizes().and_then(|it| launch.set_grid(it)),
                "offset" => text.parse().map(|it| launch.offset = Some(it)),
                "shared-bytes" => {
                    launch.shared_bytes = Some(record.size(column)?);
                    continue;
                }
                "args" => ArgumentValue::parse_list_by(text, |it| record.respelled(it))
                    .map(|it| launch.arguments = it),
                "trips" if text.contains('=') => launch.set_trips(text),
                "trips" => {
                    launch.trips = Some(record.count(column)?);
                    continue;
                }
                _ if text.contains('=') => launch.set_taken(text),
                _ => launch.set_taken(&record.number(column)?.to_string()),
            };
            read.map_err(|cause| record.cell_error(column, cause))?;
        }
        Ok(launch)
    }
}
