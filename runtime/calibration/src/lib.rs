//! Times micro-benchmarks, bundled kernels and generated ones on two devices, within a budget.
//! The result is a folder with `dataset.csv`, `probes.json` and the kernels' sources.

mod command;
mod coverage;
mod flags;
mod folder;
mod ladder;
mod plan;
mod probes;
mod session;

pub use command::log;
pub use flags::Flags;
pub use probes::{DeviceProbes, Link, Probes};
