//! `machine.toml`: what a user types from a data sheet, and what training writes.

mod device;

use crate::clpeak::MAX_BYTES;
use crate::sheet::GIB;
use crate::{Doubles, Kind, Limits, Link, Processor, Rate, clpeak};
use device::StoredDevice;
use devmap_files::{Error, Result, printable, read_text_within};
use devmap_model::PerDevice;
use serde::Deserialize;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use toml::Spanned;

/// Format 2 added the architecture, the limits and the GPUs that are timed by warps. A file without them is still written as 1.
pub const MACHINE_FORMAT: u32 = 2;
pub const MACHINE_FILE: &str = "machine.toml";

pub(crate) const SHIPPED: &str = "shipped";

pub(crate) struct Described {
    pub name: String,
    pub devices: PerDevice<Processor>,
    pub correction: Named,
    pub logs: Vec<PathBuf>,
}

/// The correction that a file asks for.
pub(crate) enum Named {
    None,
    Shipped,
    /// This is the id of the one beside the file.
    Own(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "format")]
    _format: Option<u32>,
    name: Option<String>,
    correction: Option<String>,
    cpu: Spanned<StoredDevice>,
    gpu: Spanned<StoredDevice>,
}

pub(crate) fn read(path: &Path) -> Result<Described> {
    #[derive(Deserialize)]
    struct Version {
        format: Option<u32>,
    }
    let text = &read_text_within(path, MAX_BYTES)?;
    let at = |offset: usize, cause: String| {
        Error::at_line(
            path,
            1 + text.as_bytes()[..offset.min(text.len())]
                .iter()
                .filter(|&&byte| byte == b'\n')
                .count(),
            cause,
        )
    };
    let malformed = |cause: toml::de::Error| {
        at(cause.span().map_or(0, |span| span.start), printable(cause.message()))
    };
    if let Some(format) = toml::from_str::<Version>(text)
        .map_err(malformed)?
        .format
        .filter(|&format| format > MACHINE_FORMAT)
    {
        return Err(Error::in_file(
            path,
            format!(
                "format {format} is newer than this devmap reads ({MACHINE_FORMAT}); upgrade devmap"
            ),
        ));
    }
    let Stored { name, correction, cpu, gpu, .. } = toml::from_str(text).map_err(malformed)?;
    let log = |device: &Spanned<StoredDevice>| {
        device.get_ref().clpeak.as_ref().map(|log| path.with_file_name("").join(log))
    };
    let device = |device: &Spanned<StoredDevice>, slot: Kind| {
        let fault = |cause| at(device.span().start, format!("[{}]: {cause}", slot.name()));
        let measured = log(device).map(|log| {
            clpeak::read(
                &log,
                device.get_ref().clpeak_device.as_deref(),
                device.get_ref().kind.unwrap_or(slot),
            )
        });
        device.get_ref().processor(slot, measured.transpose()?).map_err(fault)
    };
    let devices = PerDevice { cpu: device(&cpu, Kind::Cpu)?, gpu: device(&gpu, Kind::Gpu)? };
    let name = name.unwrap_or_else(|| format!("{}+{}", devices.cpu.name, devices.gpu.name));
    let correction = match correction.as_deref() {
        Some(SHIPPED) => Named::Shipped,
        Some("none") => Named::None,
        Some(id) => Named::Own(id.to_owned()),
        // Rates that were fitted to a device leave the shipped correction nothing to say.
        None if gpu.get_ref().has_all_rates() => Named::None,
        None => Named::Shipped,
    };
    Ok(Described {
        name,
        devices,
        correction,
        logs: [&cpu, &gpu].into_iter().filter_map(log).collect(),
    })
}

pub(crate) fn write(
    name: &str,
    devices: &PerDevice<Processor>,
    correction: Option<&str>,
) -> String {
    let is_plain = [&devices.cpu, &devices.gpu].iter().all(|it| {
        limits(it).is_empty()
            && it.multiprocessor.is_none()
            && !it.rates[Rate::PathChain].is_finite()
    });
    let format = if is_plain { 1 } else { MACHINE_FORMAT };
    let mut text = format!("format = {format}\nname = {}\n", quoted(name));
    text.extend(correction.map(|id| format!("correction = {}\n", quoted(id))));
    for (slot, device) in [Kind::Cpu, Kind::Gpu].map(Kind::name).into_iter().zip(devices.each_ref())
    {
        let _ = write!(
            text,
            "\n[{slot}]\nname = {}\nkind = \"{}\"\n",
            quoted(&device.name),
            device.kind.name()
        );
        text += &limits(device);
        let _ = writeln!(text, "shared_memory = {}", device.link.is_none());
        let link =
            device.link.into_iter().flat_map(|Link { latency, to_device, to_host, pinned }| {
                [
                    ("link_us", latency * 1e6),
                    ("write_gbs", to_device / 1e9),
                    ("read_gbs", to_host / 1e9),
                ]
                .into_iter()
                .chain(pinned.map(|rate| ("pinned_gbs", rate / 1e9)))
            });
        let link = link.chain(device.queue_interval.map(|it| ("queue_us", it * 1e6)));
        for (key, value) in link.chain([
            ("compute_units", device.compute_units),
            ("latency_us", device.latency * 1e6),
            ("dispatch_us", device.dispatch * 1e6),
            ("near_cache_kib", device.near_cache / 1024.0),
            ("cache_mib", device.far_cache / 1024.0 / 1024.0),
            ("overlap", device.overlap),
            ("error", device.error),
        ]) {
            let _ = writeln!(text, "{key} = {}", figure(value));
        }
        if let Some(serde_json::Value::Object(figures)) =
            device.multiprocessor.map(|it| serde_json::json!(it))
        {
            let _ = writeln!(text, "\n[{slot}.multiprocessor]");
            text.extend(figures.iter().map(|(key, value)| format!("{key} = {value}\n")));
        }
        let _ = write!(text, "\n# Billions a second.\n[{slot}.rates]\n");
        for &rate in device.method().rates().iter().filter(|&&rate| device.rates[rate].is_finite())
        {
            let _ = writeln!(
                text,
                "{:36}# {}",
                format!("{} = {} ", rate.name(), figure(device.rates[rate] / 1e9)),
                rate.meaning()
            );
        }
    }
    text
}

/// The lines for a device's architecture and limits.
fn limits(device: &Processor) -> String {
    let Limits { memory_bytes, work_group_size, local_bytes, doubles } = device.limits;
    let doubles = match doubles {
        Doubles::Rated => None,
        Doubles::Absent => Some("false"),
        Doubles::Unknown => Some("\"unknown\" # 'fp64_gflops' would give their rate"),
    };
    let lines = [
        ("architecture", device.architecture.as_deref().map(quoted)),
        ("memory_gib", memory_bytes.map(|bytes| figure(bytes / GIB).to_string())),
        ("max_work_group", work_group_size.map(|size| size.to_string())),
        ("local_kib", local_bytes.map(|bytes| (bytes as f64 / 1024.0).to_string())),
        ("doubles", doubles.map(str::to_owned)),
    ];
    lines.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?))).collect()
}

/// JSON's strings are TOML's too, once no control character is left.
fn quoted(text: &str) -> String {
    serde_json::Value::from(printable(text)).to_string()
}

/// To four digits.
fn figure(value: f64) -> f64 {
    format!("{:.3e}", value.clamp(1e-9, 1e12)).parse().unwrap_or(1.0)
}
