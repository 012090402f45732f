//! One device's table in a machine file. Each key that it has is used or refused.

use crate::architecture::Architecture;
use crate::catalogue::Efficiency;
use crate::clpeak::Measured;
use crate::sheet::GIB;
use crate::{Doubles, Kind, Limits, Method, Multiprocessor, Processor, Rate, Sheet, catalogue};
use devmap_files::printable;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A number in a range that keeps every time finite and above zero.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Figure(f64);

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(untagged, expecting = "'doubles' is true, false or \"unknown\"")]
enum StatedDoubles {
    Has(bool),
    Unknown(Unknown),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Unknown {
    #[serde(rename = "unknown")]
    Word,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table of figures, such as [gpu] with like = \"rtx-2080\""
)]
pub(super) struct StoredDevice {
    like: Option<String>,
    pub clpeak: Option<PathBuf>,
    pub clpeak_device: Option<String>,
    name: Option<String>,
    pub kind: Option<Kind>,
    architecture: Option<String>,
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
    pinned_gbs: Option<Figure>,
    launch_us: Option<Figure>,
    queue_us: Option<Figure>,
    link_us: Option<Figure>,
    latency_us: Option<Figure>,
    dispatch_us: Option<Figure>,
    near_cache_kib: Option<Figure>,
    overlap: Option<Figure>,
    error: Option<Figure>,
    memory_gib: Option<Figure>,
    max_work_group: Option<std::num::NonZeroU64>,
    local_kib: Option<Figure>,
    doubles: Option<StatedDoubles>,
    multiprocessor: Option<Multiprocessor>,
    #[serde(default)]
    rates: BTreeMap<String, Figure>,
}

impl TryFrom<f64> for Figure {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        (1e-9..=1e12)
            .contains(&value)
            .then_some(Self(value))
            .ok_or("a figure must lie between 1e-9 and 1e12")
    }
}

fn value(figure: Option<Figure>) -> Option<f64> {
    figure.map(|Figure(value)| value)
}

impl StoredDevice {
    pub fn processor(&self, place: Kind, measured: Option<Measured>) -> Result<Processor, String> {
        let kind = self.kind.unwrap_or(place);
        let listed = self.like.as_deref().map(|name| catalogue::find(name, kind)).transpose()?;
        let measured_kind = measured.as_ref().and_then(|it| it.kind);
        let own_kind = listed.as_ref().map(|it| it.kind).or(measured_kind);
        if let Some(own) = own_kind.filter(|&own| own != place && self.kind.is_none()) {
            let (own, upper) = (own.name(), own.name().to_uppercase());
            return Err(format!("this is a {upper}; if it belongs here, add kind = \"{own}\""));
        }
        let base = match (measured.map(|it| it.sheet), listed.map(|it| it.sheet)) {
            (Some(measured), Some(listed)) => Some(measured.filled_from(listed)),
            (measured, listed) => measured.or(listed),
        };
        let sheet = self.sheet(kind, base)?;
        let mut device = sheet.processor(kind);
        if self.has_all_of(Method::Sums) {
            (device.multiprocessor, device.queue_interval) = (None, None);
            device.rates = Sheet::typical(Kind::Cpu).processor(Kind::Cpu).rates;
            // Format 1 was fitted without this term.
            device.rates[Rate::PathChain] = f64::INFINITY;
        }
        self.refuse_idle_keys(&device)?;
        if self.multiprocessor.is_some_and(|it| !it.is_sound()) {
            return Err("a figure of 'multiprocessor' is out of range".into());
        }
        device.multiprocessor = self.multiprocessor.or(device.multiprocessor);
        device.queue_interval = value(self.queue_us).map(|it| it * 1e-6).or(device.queue_interval);
        self.refuse_wrong_units(&sheet, kind)?;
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
            let rate = device.method().rates().iter().find(|rate| rate.name() == name).ok_or_else(
                || {
                    format!(
                        "there is no rate '{}'; `devmap machines CPU+GPU` prints them all",
                        printable(name)
                    )
                },
            )?;
            // Here the rate is a placeholder, which 'fp64_gflops' replaces.
            if *rate != device.double_rate() || self.fp64_gflops.is_none() {
                device.rates[*rate] = billions * 1e9;
            }
        }
        device.limits.doubles = match self.doubles {
            Some(StatedDoubles::Has(false)) => Doubles::Absent,
            _ if self.fp64_gflops.is_some() || self.rates_doubles() => Doubles::Rated,
            Some(StatedDoubles::Unknown(_)) => Doubles::Unknown,
            Some(_) if device.limits.doubles == Doubles::Absent => Doubles::Unknown,
            _ => device.limits.doubles,
        };
        Ok(device)
    }

    pub fn has_all_rates(&self) -> bool {
        self.has_all_of(Method::Sums) || self.has_all_of(Method::Warps)
    }

    fn has_all_of(&self, method: Method) -> bool {
        method
            .rates()
            .iter()
            .all(|&rate| rate == Rate::PathChain || self.rates.contains_key(rate.name()))
    }

    fn rates_doubles(&self) -> bool {
        self.rates.contains_key(Rate::DoubleFlops.name())
            && !matches!(self.doubles, Some(StatedDoubles::Unknown(_)))
    }

    fn sheet(&self, kind: Kind, base: Option<Sheet>) -> Result<Sheet, String> {
        let is_whole = self.has_all_rates() || self.fp32_gflops.and(self.memory_gbs).is_some();
        let base = base.or(is_whole.then(|| Sheet::typical(kind))).ok_or(
            "give 'fp32_gflops' and 'memory_gbs', or a device that it is 'like', or a 'clpeak' log",
        )?;
        // A file with all rates is one that devmap wrote, and has each limit that was known.
        let architecture = self.architecture.as_deref().filter(|_| !self.has_all_rates());
        let usual = architecture.and_then(Architecture::named).map_or(base.limits, |it| it.limits);
        let limits = Limits {
            memory_bytes: value(self.memory_gib).map(|gib| gib * GIB).or(base.limits.memory_bytes),
            work_group_size: self.max_work_group.map(u64::from).or(usual.work_group_size),
            local_bytes: value(self.local_kib)
                .map(|kib| (kib * 1024.0) as u64)
                .or(usual.local_bytes),
            doubles: base.limits.doubles,
        };
        let compute_units = value(self.compute_units).or(base.compute_units);
        let shared_memory = self.shared_memory.unwrap_or(base.shared_memory);
        let Efficiency { arithmetic, memory } = Efficiency::of(kind, compute_units, shared_memory);
        let reached = |peak, share: f64| value(peak).map(|peak| peak * share);
        let has_link_rate = self.link_gbs.or(self.write_gbs).or(self.read_gbs).is_some();
        Ok(Sheet {
            name: self.name.clone().unwrap_or(base.name),
            architecture: self.architecture.clone().or(base.architecture),
            compute_units,
            clock_mhz: value(self.clock_mhz).or(base.clock_mhz),
            fp32_gflops: reached(self.fp32_gflops, arithmetic).unwrap_or(base.fp32_gflops),
            fp64_gflops: reached(self.fp64_gflops, arithmetic).or(base.fp64_gflops),
            memory_gbs: reached(self.memory_gbs, memory).unwrap_or(base.memory_gbs),
            pinned_gbs: value(self.pinned_gbs).or(base.pinned_gbs.filter(|_| !has_link_rate)),
            cache_mib: value(self.cache_mib).or(base.cache_mib),
            shared_memory,
            write_gbs: value(self.write_gbs.or(self.link_gbs)).or(base.write_gbs),
            read_gbs: value(self.read_gbs.or(self.link_gbs)).or(base.read_gbs),
            launch_us: value(self.launch_us).or(base.launch_us),
            limits,
        })
    }

    fn refuse_idle_keys(&self, device: &Processor) -> Result<(), String> {
        let given = |keys: &[(&'static str, Option<Figure>)]| {
            keys.iter().find(|(_, figure)| figure.is_some()).map(|(key, _)| *key)
        };
        let peaks = [
            ("fp32_gflops", self.fp32_gflops),
            ("memory_gbs", self.memory_gbs),
            ("clock_mhz", self.clock_mhz),
        ];
        let link = [
            ("link_gbs", self.link_gbs),
            ("write_gbs", self.write_gbs),
            ("read_gbs", self.read_gbs),
            ("pinned_gbs", self.pinned_gbs),
            ("link_us", self.link_us),
        ];
        let doubles = given(&[("fp64_gflops", self.fp64_gflops)]);
        let is_cpu = device.kind == Kind::Cpu;
        let no_link = match is_cpu {
            true => "for a CPU, which has no link",
            false => "for a GPU that shares the host's memory; add shared_memory = false",
        };
        let idle = [
            (
                given(&peaks),
                self.has_all_rates(),
                "beside a whole table of rates; remove one of them",
            ),
            (doubles, self.rates_doubles(), "beside the rate 'double_flops'; remove one of them"),
            (doubles, self.doubles == Some(StatedDoubles::Has(false)), "beside doubles = false"),
            (given(&link), device.link.is_none(), no_link),
            (
                given(&link[..1]),
                self.write_gbs.and(self.read_gbs).is_some(),
                "beside 'write_gbs' and 'read_gbs'; change those",
            ),
            (
                given(&[("launch_us", self.launch_us)]),
                self.dispatch_us.is_some(),
                "beside 'dispatch_us'; change that",
            ),
            (
                Some("multiprocessor"),
                self.multiprocessor.is_some() && device.multiprocessor.is_none(),
                "for a device that is not timed by warps",
            ),
            (Some("shared_memory"), is_cpu && self.shared_memory == Some(false), no_link),
            (
                Some("clpeak_device"),
                self.clpeak_device.is_some() && self.clpeak.is_none(),
                "without a 'clpeak' log",
            ),
        ];
        match idle
            .into_iter()
            .find_map(|(key, is_idle, why)| key.filter(|_| is_idle).zip(Some(why)))
        {
            Some((key, why)) => Err(format!("'{key}' does nothing {why}")),
            None => Ok(()),
        }
    }

    /// Catches GHz for MHz, TFLOPS for GFLOPS and their like. The ranges are a judgement: they are
    /// several times wider than the catalogue's.
    fn refuse_wrong_units(&self, sheet: &Sheet, kind: Kind) -> Result<(), String> {
        // Training writes these keys too, with whatever it measured.
        let typed = |figure| value(figure).filter(|_| !self.has_all_rates());
        for (key, figure, range, unit) in [
            ("clock_mhz", value(self.clock_mhz), 50.0..=2e4, "MHz"),
            ("fp32_gflops", value(self.fp32_gflops), 0.5..=5e6, "GFLOPS"),
            ("memory_gbs", value(self.memory_gbs), 0.5..=5e4, "GB/s"),
            ("link_gbs", value(self.link_gbs), 0.05..=2e3, "GB/s"),
            ("write_gbs", typed(self.write_gbs), 0.05..=2e3, "GB/s"),
            ("read_gbs", typed(self.read_gbs), 0.05..=2e3, "GB/s"),
            ("pinned_gbs", value(self.pinned_gbs), 0.05..=2e3, "GB/s"),
            ("launch_us", value(self.launch_us), 0.1..=2e3, "microseconds"),
            ("cache_mib", typed(self.cache_mib), 0.01..=3e3, "MiB"),
            ("memory_gib", typed(self.memory_gib), 0.01..=2e3, "GiB"),
            ("local_kib", typed(self.local_kib), 1.0..=8192.0, "KiB"),
        ] {
            if let Some(figure) = figure.filter(|figure| !range.contains(figure)) {
                let (least, most) = range.into_inner();
                return Err(format!(
                    "'{key}' is in {unit}, from {least} to {most}, and no device has {figure}"
                ));
            }
        }
        let single = value(self.fp32_gflops).unwrap_or(sheet.fp32_gflops);
        let memory = value(self.memory_gbs).unwrap_or(sheet.memory_gbs);
        if self.fp32_gflops.or(self.memory_gbs).is_some()
            && !(0.25..=2e3).contains(&(single / memory))
        {
            return Err(format!(
                "no device has {single:.1} GFLOPS and {memory:.1} GB/s; a data sheet's TFLOPS and TB/s are 1000 of each"
            ));
        }
        let is_odd = |double: &f64| !(single / 512.0..=single * 2.0).contains(double);
        if let Some(double) = typed(self.fp64_gflops).filter(is_odd) {
            return Err(format!(
                "no device has {single:.1} GFLOPS for floats and {double} for doubles; a data sheet's TFLOPS are 1000"
            ));
        }
        let cycles = sheet.clock_mhz.unwrap_or(1500.0) / 1e3;
        let is_lanes =
            |units: &f64| kind == Kind::Gpu && *units > 256.0 && single / units / cycles < 8.0;
        match typed(self.compute_units).filter(is_lanes) {
            Some(units) => Err(format!(
                "'compute_units' counts multiprocessors, and {units} can only be their cores or shaders"
            )),
            None => Ok(()),
        }
    }
}
