//! `devmap devices`.

use crate::output::{columns, print, print_json};
use devmap_files::show_size;
use devmap_measure::device::Description;

/// List the OpenCL devices
///
/// Where a command takes a DEVICE, give an index from this list, or part of a name.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  devmap devices\n  devmap devices --json")]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print what the drivers say of their GPUs, as one line of JSON for machine=host
    #[arg(long, hide = true)]
    gpus: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    if arguments.gpus {
        let mut faults = Vec::new();
        let described = Description::of_gpus().into_iter();
        let gpus = Vec::from_iter(
            described.filter_map(|it| it.map_err(|cause| faults.push(format!("{cause:#}"))).ok()),
        );
        return Ok(print(format!("\n{}\n", serde_json::json!({"gpus": gpus, "faults": faults})))?);
    }
    let devices = devmap_measure::opencl::devices()?;
    if arguments.json {
        let report = serde_json::json!({"format": 1, "devices": devices});
        return Ok(print_json(&report)?);
    }
    if devices.is_empty() {
        return Err(devmap_measure::opencl::Error::NoDevices.into());
    }
    let mut lines =
        vec![["index", "type", "name", "units", "memory", "platform"].map(String::from)];
    lines.extend(devices.into_iter().map(|device| {
        [
            device.index.to_string(),
            device.kind.to_string(),
            device.name,
            device.compute_units.to_string(),
            show_size(device.memory_bytes),
            device.platform,
        ]
    }));
    Ok(print(columns("", &lines))?)
}
