//! `machine.toml`: what a user types from a data sheet, and what training writes.

use crate::{Kind, Link, Processor, Rate, Sheet, catalogue, clpeak};
use devmap_files::{Error, Result, printable, read_text_within};
use devmap_model::PerDevice;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use toml::Spanned;

pub const MACHINE_FORMAT: u32 = 1;
pub const MACHINE_FILE: &str = "machine.toml";
/// Of a description, and of a clpeak log.
pub(crate) const MAX_BYTES: u64 = 1 << 20;

pub(crate) struct Described {
    pub name: String,
    pub devices: PerDevice<Processor>,
    /// The id of the correction beside the file.
    pub correction: Option<String>,
    pub logs: Vec<PathBuf>,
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

/// A number in a range that keeps every time finite and above zero.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Figure(f64);

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table of figures, such as [gpu] with like = \"rtx-2080\""
)]
struct StoredDevice {
    like: Option<String>,
    clpeak: Option<PathBuf>,
    clpeak_device: Option<String>,
    name: Option<String>,
    kind: Option<Kind>,
    compute_units: Option<Figure>,
    clock_mhz: Option<Figure>,
    fp32_gflops: Option<Figure>,
    fp64_gflops: Option<Figure>,
    memory_gbs: Option<Figure>,
    cache_mib: Option<Figure>,
    shared_memory: Option<bool>,
    link_gbs: Option<Figure>,
    write_gbs: Option<Figure>,
    read_gbs: Option<Figure>,
    launch_us: Option<Figure>,
    link_us: Option<Figure>,
    latency_us: Option<Figure>,
    dispatch_us: Option<Figure>,
    near_cache_kib: Option<Figure>,
    overlap: Option<Figure>,
    error: Option<Figure>,
    #[serde(default)]
    rates: BTreeMap<String, Figure>,
}

impl TryFrom<f64> for Figure {
    type Error = &'static str;

    fn try_from(value: f64) -> std::result::Result<Self, Self::Error> {
        (1e-9..=1e12)
            .contains(&value)
            .then_some(Self(value))
            .ok_or("a figure must lie between 1e-9 and 1e12")
    }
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
        let measured =
            log(device).map(|log| clpeak::read(&log, device.get_ref().clpeak_device.as_deref()));
        device.get_ref().processor(slot, measured.transpose()?).map_err(fault)
    };
    let devices = PerDevice { cpu: device(&cpu, Kind::Cpu)?, gpu: device(&gpu, Kind::Gpu)? };
    let name = name.unwrap_or_else(|| format!("{}+{}", devices.cpu.name, devices.gpu.name));
    Ok(Described {
        name,
        devices,
        correction,
        logs: [&cpu, &gpu].into_iter().filter_map(log).collect(),
    })
}

impl StoredDevice {
    fn processor(
        &self,
        slot: Kind,
        measured: Option<Sheet>,
    ) -> std::result::Result<Processor, String> {
        let listed = self.like.as_deref().map(|name| catalogue::find(name, slot)).transpose()?;
        let kind = self.kind.or(listed.as_ref().map(|entry| entry.kind)).unwrap_or(slot);
        let mut device =
            self.sheet(kind, measured.or(listed.map(|entry| entry.sheet)))?.processor(kind);
        let link = device.link.iter_mut().map(|link| (&mut link.latency, self.link_us, 1e-6));
        for (field, figure, unit) in link.chain([
            (&mut device.latency, self.latency_us, 1e-6),
            (&mut device.dispatch, self.dispatch_us, 1e-6),
            (&mut device.near_cache, self.near_cache_kib, 1024.0),
            (&mut device.overlap, self.overlap, 1.0),
            (&mut device.error, self.error, 1.0),
        ]) {
            *field = figure.map_or(*field, |Figure(value)| value * unit);
        }
        if !(1.0..=64.0).contains(&device.overlap) || device.error < 1.0 {
            return Err("'overlap' must be 1 to 64, and 'error' at least 1".into());
        }
        for (name, Figure(billions)) in &self.rates {
            let rate = Rate::ALL.iter().find(|rate| rate.name() == name);
            let unknown = || {
                format!(
                    "there is no rate '{}'; `devmap machines CPU+GPU` prints them all",
                    printable(name)
                )
            };
            device.rates[*rate.ok_or_else(unknown)?] = billions * 1e9;
        }
        Ok(device)
    }

    fn sheet(&self, kind: Kind, base: Option<Sheet>) -> std::result::Result<Sheet, String> {
        let is_whole =
            self.rates.len() == Rate::ALL.len() || self.fp32_gflops.and(self.memory_gbs).is_some();
        let base = base.or(is_whole.then(|| Sheet::typical(kind)));
        let base = base.ok_or(
            "give 'fp32_gflops' and 'memory_gbs', or a device that it is 'like', or a 'clpeak' log",
        )?;
        let or = |figure: Option<Figure>, usual: Option<f64>| {
            figure.map(|Figure(value)| value).or(usual)
        };
        Ok(Sheet {
            name: self.name.clone().unwrap_or(base.name),
            compute_units: or(self.compute_units, base.compute_units),
            clock_mhz: or(self.clock_mhz, base.clock_mhz),
            fp32_gflops: self.fp32_gflops.map_or(base.fp32_gflops, |figure| figure.0),
            fp64_gflops: or(self.fp64_gflops, base.fp64_gflops),
            memory_gbs: self.memory_gbs.map_or(base.memory_gbs, |figure| figure.0),
            cache_mib: or(self.cache_mib, base.cache_mib),
            shared_memory: self.shared_memory.unwrap_or(base.shared_memory),
            write_gbs: or(self.write_gbs.or(self.link_gbs), base.write_gbs),
            read_gbs: or(self.read_gbs.or(self.link_gbs), base.read_gbs),
            launch_us: or(self.launch_us, base.launch_us),
        })
    }
}

pub(crate) fn write(
    name: &str,
    devices: &PerDevice<Processor>,
    correction: Option<&str>,
) -> String {
    // JSON's strings are TOML's too, once no control character is left.
    let quoted = |text: &str| serde_json::Value::from(printable(text)).to_string();
    let mut text = format!("format = {MACHINE_FORMAT}\nname = {}\n", quoted(name));
    text.extend(correction.map(|id| format!("correction = {}\n", quoted(id))));
    for (slot, device) in [Kind::Cpu, Kind::Gpu].map(Kind::name).into_iter().zip(devices.each_ref())
    {
        let _ = write!(
            text,
            "\n[{slot}]\nname = {}\nkind = \"{}\"\n",
            quoted(&device.name),
            device.kind.name()
        );
        let _ = writeln!(text, "shared_memory = {}", device.link.is_none());
        let link = device.link.into_iter().flat_map(|Link { latency, to_device, to_host }| {
            [
                ("link_us", latency * 1e6),
                ("write_gbs", to_device / 1e9),
                ("read_gbs", to_host / 1e9),
            ]
        });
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
        let _ = write!(text, "\n# Billions a second.\n[{slot}.rates]\n");
        for (rate, value) in device.rates.iter() {
            let _ = writeln!(
                text,
                "{:36}# {}",
                format!("{} = {} ", rate.name(), figure(value / 1e9)),
                rate.meaning()
            );
        }
    }
    text
}

/// To four digits.
fn figure(value: f64) -> f64 {
    format!("{:.3e}", value.clamp(1e-9, 1e12)).parse().unwrap_or(1.0)
}
