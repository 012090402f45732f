//! Times micro-benchmarks, bundled kernels and generated ones on two devices, within a budget.
//! The result is a folder with `dataset.csv`, `probes.json` and the kernels' sources.

pub mod command;
mod coverage;
mod folder;
mod ladder;
mod plan;
mod probes;
mod session;

pub use coverage::Coverage;
pub use devmap_measure::device::Description;
pub use probes::{DeviceProbes, Link, Probes};
pub use session::{Progress, Settings, time_kernels};
