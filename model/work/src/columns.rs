//! A launch in the columns of a table.

use crate::{ArgumentValue, Launch, Sizes};
use devmap_files::{Column, Record, Result, Table};

/// The columns `global`, `local`, `args` and `trips`, as far as a table has them.
pub struct LaunchColumns([Option<Column>; 4]);

impl LaunchColumns {
    /// Each name is followed by `suffix`.
    pub fn find(table: &Table, suffix: &str) -> Result<Self> {
        let [global, local, arguments, trips] = ["global", "local", "args", "trips"]
            .map(|name| table.optional(&format!("{name}{suffix}")));
        Ok(Self([global?, local?, arguments?, trips?]))
    }

    pub fn has_global(&self) -> bool {
        self.0[0].is_some()
    }

    /// An empty cell gives no value.
    pub fn read(&self, record: &Record) -> Result<Launch> {
        let [global, local, arguments, trips] =
            self.0.map(|column| column.filter(|_| record.filled(column).is_some()));
        // A lone size may be spelled as the table's other numbers are.
        let sizes = |column: Column| match record
            .count(column)
            .ok()
            .and_then(|size| Sizes::new([size, 1, 1]))
        {
            Some(sizes) => Ok(sizes),
            None => record
                .text(column)
                .parse()
                .map_err(|cause: String| record.cell_error(column, cause)),
        };
        let values = |column: Column| {
            ArgumentValue::parse_list(record.text(column))
                .map_err(|cause| record.cell_error(column, cause))
        };
        Ok(Launch {
            global: global.map(sizes).transpose()?,
            local: local.filter(|&column| record.text(column) != "0").map(sizes).transpose()?,
            arguments: arguments.map(values).transpose()?.unwrap_or_default(),
            trips: trips.map(|column| record.count(column)).transpose()?,
            ..Launch::default()
        })
    }
}
