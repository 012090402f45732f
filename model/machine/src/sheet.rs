//! From the few figures of a data sheet, or of clpeak, to all of a device's rates.
//!
//! A GPU's come from its architecture. A CPU's ratios are those of common designs.

use crate::architecture::{Architecture, Throughput};
use crate::{Doubles, Limits, Link, Processor, Rate, Rates, catalogue};
use serde::{Deserialize, Serialize};

const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
pub(crate) const GIB: f64 = MIB * KIB;
const GIGA: f64 = 1e9;
const MICRO: f64 = 1e-6;
/// The median factor by which a CPU from a sheet is taken to miss; see docs/accuracy.md.
const CPU_ERROR: f64 = 1.8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Cpu,
    Gpu,
}

/// Only the arithmetic rate and the bandwidth are needed. The rest have usual values.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Sheet {
    pub name: String,
    pub architecture: Option<String>,
    /// Hardware threads, or multiprocessors.
    pub compute_units: Option<f64>,
    pub clock_mhz: Option<f64>,
    pub fp32_gflops: f64,
    pub fp64_gflops: Option<f64>,
    pub memory_gbs: f64,
    pub cache_mib: Option<f64>,
    /// An integrated GPU. A CPU always shares the host's memory.
    pub shared_memory: bool,
    pub write_gbs: Option<f64>,
    pub read_gbs: Option<f64>,
    /// The rate of copies from pinned memory, where it is known to differ.
    pub pinned_gbs: Option<f64>,
    /// From queueing a kernel to its start, as clpeak measures it.
    pub launch_us: Option<f64>,
    pub limits: Limits,
}

impl Sheet {
    /// A middling device of a kind, from which training starts where nothing else is known.
    pub fn typical(kind: Kind) -> Self {
        let (fp32_gflops, memory_gbs) =
            if kind == Kind::Cpu { (400.0, 30.0) } else { (6000.0, 300.0) };
        Self { name: kind.name().into(), fp32_gflops, memory_gbs, ..Self::default() }
    }

    /// Takes what it lacks from another sheet of the same device.
    pub(crate) fn filled_from(self, other: Self) -> Self {
        let fp64_gflops = self.fp64_gflops.or(other.fp64_gflops);
        let doubles = match self.limits.doubles {
            Doubles::Unknown if self.fp64_gflops.is_none() => other.limits.doubles,
            own => own,
        };
        Self {
            architecture: other.architecture,
            compute_units: self.compute_units.or(other.compute_units),
            clock_mhz: self.clock_mhz.or(other.clock_mhz),
            fp64_gflops,
            cache_mib: other.cache_mib,
            shared_memory: other.shared_memory,
            write_gbs: self.write_gbs.or(other.write_gbs),
            read_gbs: self.read_gbs.or(other.read_gbs),
            pinned_gbs: other.pinned_gbs,
            launch_us: self.launch_us.or(other.launch_us),
            limits: Limits { doubles, ..other.limits },
            ..self
        }
    }

    /// The microseconds that the host waits for an empty kernel, beyond `launch_us`.
    pub(crate) fn round_trip_beyond_launch_us(kind: Kind) -> f64 {
        let device = Self { launch_us: Some(0.0), ..Self::typical(kind) }.processor(kind);
        (device.latency + device.dispatch) / MICRO
    }

    pub fn processor(&self, kind: Kind) -> Processor {
        let is_cpu = kind == Kind::Cpu;
        let by_kind = |cpu: f64, gpu: f64| if is_cpu { cpu } else { gpu };
        let clock = self.clock_mhz.unwrap_or(by_kind(3500.0, 1500.0)) * 1e6;
        let single = self.fp32_gflops * GIGA;
        let units =
            self.compute_units.unwrap_or((single / clock / by_kind(16.0, 256.0)).round().max(1.0));
        let double = self.fp64_gflops.map_or(single / by_kind(2.0, 32.0), |rate| rate * GIGA);
        let peaks = Throughput { clock, units, single, double, memory: self.memory_gbs * GIGA };
        let link_rate =
            |given: Option<f64>| given.or(self.write_gbs).or(self.read_gbs).unwrap_or(12.0) * GIGA;
        let link = Link {
            latency: 7.0 * MICRO,
            to_device: link_rate(self.write_gbs),
            to_host: link_rate(self.read_gbs),
            pinned: self.pinned_gbs.map(|rate| rate * GIGA),
        };
        let doubles = match self.limits.doubles {
            // A CPU's doubles take twice the room of floats in the same units.
            Doubles::Unknown if is_cpu || self.fp64_gflops.is_some() => Doubles::Rated,
            stated => stated,
        };
        let architecture = (!is_cpu).then(|| {
            let listed = || catalogue::recognise(&self.name, kind)?.sheet.architecture;
            let named =
                self.architecture.clone().or_else(listed).and_then(|it| Architecture::named(&it));
            named.unwrap_or_else(|| Architecture::resembling(&peaks))
        });
        let gpu = architecture.as_ref();
        Processor {
            name: self.name.clone(),
            kind,
            architecture: self.architecture.clone(),
            limits: Limits { doubles, ..self.limits },
            compute_units: units,
            latency: by_kind(1.0, 2.4) * MICRO,
            // clpeak stops at the kernel's start. The host learns of its end some time later.
            dispatch: (self.launch_us.unwrap_or(by_kind(3.0, 5.0)) + by_kind(2.0, 6.1)) * MICRO,
            queue_interval: gpu.map(|it| it.queue_us * MICRO),
            near_cache: gpu.map_or(256.0 * KIB, |it| it.near_cache),
            far_cache: self.cache_mib.unwrap_or(by_kind(units.max(4.0), 2.0)) * MIB,
            overlap: by_kind(2.0, 3.0),
            rates: gpu
                .map_or_else(|| Rates::from_fn(|rate| peaks.of_cpu(rate)), |it| it.rates(&peaks)),
            multiprocessor: gpu.map(|it| it.multiprocessor(&peaks)),
            link: (!is_cpu && !self.shared_memory).then_some(link),
            error: gpu.map_or(CPU_ERROR, |it| it.error),
        }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        if self == Self::Cpu { "cpu" } else { "gpu" }
    }
}

impl Throughput {
    /// A driver that vectorises across work-items, on threads that share their cores in pairs.
    fn of_cpu(&self, rate: Rate) -> f64 {
        use Rate::*;
        let (cycles, words) = (self.units * self.clock, self.memory / 4.0);
        match rate {
            WorkItems => cycles * 2.0,
            WorkGroups => cycles / 200.0,
            SingleFlops => self.single / 2.0,
            DoubleFlops => self.double / 2.0,
            IntegerOps => self.single / 3.0,
            Divisions | SpecialOps => self.single / 32.0,
            IntegerDivisions | Transcendentals => self.single / 128.0,
            Powers => self.single / 512.0,
            LoopAccesses => cycles * 8.0,
            LoopInstructions => cycles * 4.0,
            ChainCycles => cycles * 8.0,
            DivergentOps => cycles * 2.0,
            Barriers | Rows | Scattered | Indirect => cycles / 2.0,
            LocalBytes => cycles * 8.0,
            // Cores take turns on one cache line, however many there are.
            Atomics => self.clock / 30.0,
            LocalAtomics => cycles / 16.0,
            Shared => cycles * 6.0,
            Contiguous | Columns => cycles * 3.0,
            SharedPastNear => cycles * 12.0,
            ContiguousPastNear | RowsPastNear => cycles * 2.0,
            ColumnsPastNear => cycles / 2.0,
            ScatteredPastNear | IndirectPastNear => cycles / 8.0,
            // The first pass over a buffer is paid for below, so these are for passes after it.
            SharedPastFar => words * 32.0,
            ContiguousPastFar | RowsPastFar => words * 8.0,
            ColumnsPastFar => words / 2.0,
            ScatteredPastFar | IndirectPastFar => words / 12.0,
            CachedBytes => (cycles * 12.0).max(self.memory * 4.0),
            ReadBytes => self.memory * 1.25,
            // A line is read before it is written.
            WrittenBytes => self.memory * 0.7,
            Wakings => 1.0 / (3.0 * MICRO),
            PathOps => self.clock * 2.0,
            PathLoads => self.clock,
            GroupOps => self.clock * 8.0,
            PathChain => self.clock,
            _ => f64::INFINITY,
        }
    }
}
