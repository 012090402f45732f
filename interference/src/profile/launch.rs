//! The metrics of one profiled launch.

use serde::Serialize;
use std::collections::BTreeMap;

/// One launch, or in a per-kernel summary the average of several.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ProfiledLaunch {
    pub kernel: String,
    /// The values are in base units, with time in nanoseconds.
    pub metrics: BTreeMap<String, f64>,
    pub units: BTreeMap<String, String>,
    /// Metrics that hold no number, with what they hold: `n/a`, `CachePreferNone`.
    pub not_numbers: BTreeMap<String, String>,
}

impl ProfiledLaunch {
    /// The kernel's name without its return type and parameters.
    pub fn function(&self) -> &str {
        let mut name = self.kernel.trim();
        if name.ends_with(')') {
            let mut depth = 0;
            let opening = name.char_indices().rev().find(|&(_, c)| {
                depth += i64::from(c == ')') - i64::from(c == '(');
                depth == 0
            });
            name = opening.filter(|&(at, _)| at > 0).map_or(name, |(at, _)| &name[..at]);
        }
        name.strip_prefix("void ").unwrap_or(name).trim()
    }
}
