//! `devmap devices`.

use devmap_files::{show_size, to_json};
use std::io::{self, Write};

/// List the OpenCL devices
///
/// Where a command takes a DEVICE, give an index from this list, or part of a name.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  devmap devices\n  devmap devices --json")]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let devices = devmap_opencl::devices()?;
    let mut out = io::stdout().lock();
    if arguments.json {
        let report = serde_json::json!({"format": 1, "devices": devices});
        return Ok(write!(out, "{}", to_json(&report))?);
    }
    if devices.is_empty() {
        return Err(devmap_opencl::Error::NoDevices.into());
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
    let width = |at: usize| lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0);
    for line in &lines {
        let cells = line.iter().enumerate().map(|(at, cell)| format!("{cell:0$}  ", width(at)));
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}
