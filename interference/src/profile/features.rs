//! The paper's features, as sums of ncu metrics.

use super::ProfiledLaunch;
use std::collections::BTreeSet;

/// The features of the paper's Table II, by their full names in ncu, each with its base unit.
#[rustfmt::skip]
const TABLE_2: [(&str, &str); 45] = [
    ("gpu__cycles_active.avg", "cycle"),
    ("gpu__time_active.avg", "nsecond"),
    ("gr__cycles_active.avg", "cycle"),
    ("l1tex__t_bytes_pipe_lsu_mem_global_op_st.sum.per_second", "byte/second"),
    ("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "sector"),
    ("lts__t_sector_hit_rate.pct", "%"),
    ("lts__t_sectors.avg.pct_of_peak_sustained_elapsed", "%"),
    ("lts__t_sectors_aperture_sysmem_op_read.sum", "sector"),
    ("lts__t_sectors_aperture_sysmem_op_read.sum.per_second", "sector/second"),
    ("lts__t_sectors_op_read.sum.per_second", "sector/second"),
    ("lts__t_sectors_op_read.sum.per_second + \
      lts__t_sectors_op_atom.sum.per_second + \
      lts__t_sectors_op_red.sum.per_second", "sector/second"),
    ("lts__t_sectors_op_write.sum.per_second", "sector/second"),
    ("lts__t_sectors_op_write.sum.per_second + \
      lts__t_sectors_op_atom.sum.per_second + \
      lts__t_sectors_op_red.sum.per_second", "sector/second"),
    ("ltc__cycles_elapsed.avg", "cycle"),
    ("ltc__cycles_elapsed.sum", "cycle"),
    ("lts__cycles_active.avg", "cycle"),
    ("lts__cycles_active.max", "cycle"),
    ("lts__cycles_active.min", "cycle"),
    ("lts__cycles_active.sum", "cycle"),
    ("lts__cycles_elapsed.avg", "cycle"),
    ("lts__cycles_elapsed.sum", "cycle"),
    ("lts__d_sectors.avg", "sector"),
    ("lts__d_sectors.max", "sector"),
    ("lts__d_sectors.min", "sector"),
    ("lts__d_sectors.sum", "sector"),
    ("lts__d_sectors_fill_sysmem.avg", "sector"),
    ("lts__d_sectors_fill_sysmem.max", "sector"),
    ("lts__d_sectors_fill_sysmem.min", "sector"),
    ("lts__d_sectors_fill_sysmem.sum", "sector"),
    ("lts__t_bytes.avg", "byte"),
    ("lts__t_bytes.max", "byte"),
    ("lts__t_bytes.min", "byte"),
    ("lts__t_bytes.sum", "byte"),
    ("lts__t_request_hit_rate.pct", "%"),
    ("lts__t_request_hit_rate.ratio", ""),
    ("lts__t_requests.avg", "request"),
    ("lts__t_requests.max", "request"),
    ("lts__t_requests.min", "request"),
    ("lts__t_requests.sum", "request"),
    ("smsp__cycles_active.avg.pct_of_peak_sustained_elapsed", "%"),
    ("smsp__inst_executed_op_global_ld.sum", "inst"),
    ("smsp__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_active", "%"),
    ("smsp__warp_issue_stalled_dispatch_stall_per_warp_active.pct", "%"),
    ("smsp__warp_issue_stalled_dispatch_stall_per_warp_active.pct + \
      smsp__warp_issue_stalled_misc_per_warp_active.pct", "%"),
    ("smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct", "%"),
];

/// The features of the paper's Table III, as positions in [`TABLE_2`] from 1. Its 18th entry is the
/// number of interferers.
const TABLE_3: [usize; 17] = [45, 44, 43, 42, 7, 9, 10, 4, 12, 41, 39, 38, 37, 6, 32, 35, 40];

/// The paper prints feature 4 as stores but describes it as loads, so both are collected.
const LOADS: &str = "l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second";

/// Only Xavier has the first, and GB202 also lacks the second.
const ON_SOME_CHIPS: [&str; 2] = ["ltc__", "lts__d_sectors_fill_sysmem"];

/// The feature that is closest to a DRAM bandwidth.
pub const SYSTEM_READ_RATE: &str = TABLE_2[8].0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FeatureSet {
    /// All 45 of the paper's features.
    Table2,
    /// The 17 that the paper found to matter most. Orin has these, but not all 45.
    Table3,
}

impl FeatureSet {
    pub fn names(self) -> Vec<&'static str> {
        match self {
            Self::Table2 => TABLE_2.map(|(name, _)| name).into(),
            Self::Table3 => TABLE_3.map(|number| TABLE_2[number - 1].0).into(),
        }
    }

    /// Gives the set's names. A feature that only some chips have is left out if no launch has it.
    pub fn names_in(self, launches: &[ProfiledLaunch]) -> Vec<&'static str> {
        let is_optional = |name: &str| ON_SOME_CHIPS.iter().any(|start| name.starts_with(start));
        let is_there = |name: &str| launches.iter().any(|x| x.metrics.contains_key(name));
        self.names().into_iter().filter(|name| !is_optional(name) || is_there(name)).collect()
    }
}

/// The arguments that make ncu collect these features and print them as CSV.
pub fn ncu_arguments(features: &[&str]) -> Vec<String> {
    let metrics = features.iter().flat_map(|name| name.split(" + ")).chain([LOADS]);
    let metrics = Vec::from_iter(BTreeSet::from_iter(metrics)).join(",");
    // By default ncu slows the clocks, which changes every rate. Older versions also pass over a
    // program that a script starts.
    let flags = "--csv --print-units base --clock-control none --target-processes all --metrics";
    flags.split(' ').map(String::from).chain([metrics]).collect()
}

#[derive(Debug, Default)]
pub struct Derived {
    pub values: Vec<(String, f64)>,
    /// Each metric that a feature lacks, with the reason where it is not just absent.
    pub missing: BTreeSet<String>,
}

/// Works out the named features. Each is a metric, or a sum of metrics written `a + b`.
pub fn derive(launch: &ProfiledLaunch, names: &[impl AsRef<str>]) -> Derived {
    let mut derived = Derived::default();
    for name in names.iter().map(AsRef::as_ref) {
        let unit = TABLE_2.iter().find(|feature| feature.0 == name).map(|feature| feature.1);
        let mut sum = Some(0.0);
        for term in name.split(" + ") {
            let value = metric(launch, term, unit).map_err(|why| derived.missing.insert(why));
            sum = sum.zip(value.ok()).map(|(sum, value)| sum + value);
        }
        match sum {
            Some(sum) if sum.is_finite() => derived.values.push((name.to_owned(), sum)),
            Some(_) => drop(derived.missing.insert(format!("{name} (too large)"))),
            None => {}
        }
    }
    derived
}

impl Derived {
    /// Gives every feature, or an error that names what is missing.
    pub fn complete(self, launch: &ProfiledLaunch) -> Result<Vec<(String, f64)>, String> {
        if self.missing.is_empty() {
            return Ok(self.values);
        }
        let missing = Vec::from_iter(self.missing).join(", ");
        Err(format!("kernel '{}' lacks the metrics {missing}", launch.function()))
    }
}

fn metric(launch: &ProfiledLaunch, name: &str, expected_unit: Option<&str>) -> Result<f64, String> {
    let Some(&value) = launch.metrics.get(name) else {
        let written = launch.not_numbers.get(name);
        return Err(written.map_or_else(|| name.to_owned(), |text| format!("{name} (is '{text}')")));
    };
    let unit = launch.units.get(name).map_or("", String::as_str);
    // Some versions print no unit for plain counts, which they never scale.
    let may_be_scaled = |unit: &str| unit.contains("second") || unit.contains("byte");
    match expected_unit {
        Some(expected) if unit != expected && (!unit.is_empty() || may_be_scaled(expected)) => {
            Err(format!("{name} (its unit is '{unit}', not '{expected}')"))
        }
        _ => Ok(value),
    }
}
