//! A kernel's features, as they go into the table.

/// Each feature's name and value, in the order of their columns.
pub type Features = Vec<(String, f64)>;

/// Gives a kernel's static features, from its OpenCL source, its name and flags for clang.
pub type StaticFeatures<'a> = &'a dyn Fn(&str, &str, &[String]) -> anyhow::Result<Features>;
