//! What is known of two devices before their times are fitted.

use devmap_calibration::{DeviceProbes, Probes};
use devmap_files::Result;
use devmap_machine::{Doubles, Kind, Limits, Link, Processor, Sheet};
use devmap_model::PerDevice;
use std::path::Path;

/// Reads the probes that `calibrate` left beside a table, if there are any.
pub fn probed(table: &Path) -> Result<Option<PerDevice<Processor>>> {
    let folder = table.with_file_name("");
    let probes = folder.join(Probes::FILE).exists().then(|| Probes::read(&folder)).transpose()?;
    Ok(probes.map(|probes| [&probes.cpu, &probes.gpu].map(processor).into()))
}

pub fn typical() -> PerDevice<Processor> {
    [Kind::Cpu, Kind::Gpu].map(|kind| Sheet::typical(kind).processor(kind)).into()
}

/// The figures that stand in for what a driver does not tell are tuned by judgement.
fn processor(
    DeviceProbes { device, launch_overhead_seconds, write, read, .. }: &DeviceProbes,
) -> Processor {
    let kind = if device.kind == "CPU" { Kind::Cpu } else { Kind::Gpu };
    let units = f64::from(device.compute_units.max(1));
    let clock_mhz =
        Some(f64::from(device.clock_mhz)).filter(|&clock| clock > 100.0).unwrap_or(1500.0);
    // Rough figures for each unit will do, as the micro-benchmarks set the rates.
    let (flops_a_cycle, memory_gbs) =
        if kind == Kind::Cpu { (24.0, 10.0 * units.min(5.0)) } else { (192.0, 8.0 * units) };
    // The micro-benchmarks time doubles wherever there are any.
    let doubles = if device.has_doubles { Doubles::Rated } else { Doubles::Absent };
    let limits = match kind {
        // These limits would be the driver's, and a CPU has others.
        Kind::Cpu => Limits { doubles, ..Limits::default() },
        Kind::Gpu => Limits {
            memory_bytes: Some(device.memory_bytes as f64).filter(|&bytes| bytes > 0.0),
            work_group_size: device.max_work_group.filter(|&size| size > 0),
            local_bytes: device.local_bytes.filter(|&bytes| bytes > 0),
            doubles,
        },
    };
    let sheet = Sheet {
        architecture: device.architecture.clone(),
        limits,
        name: device.name.clone(),
        compute_units: Some(units),
        clock_mhz: Some(clock_mhz),
        fp32_gflops: units * clock_mhz * flops_a_cycle / 1e3,
        memory_gbs,
        // Some drivers state their first level.
        cache_mib: Some(device.cache_bytes as f64 / f64::from(1 << 20)).filter(|&size| size >= 1.0),
        ..Sheet::default()
    };
    let positive = |figure: f64| if figure > 1e-12 { figure } else { 1e-12 };
    let link = Link {
        latency: positive(write.latency_seconds.midpoint(read.latency_seconds)),
        to_device: positive(write.bytes_per_second),
        to_host: positive(read.bytes_per_second),
        pinned: None,
    };
    Processor {
        dispatch: positive(*launch_overhead_seconds),
        link: (!device.shares_host_memory).then_some(link),
        ..sheet.processor(kind)
    }
}
