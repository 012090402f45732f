//! Features from a kernel's work formula.

use super::Features;
use anyhow::Result;
use devmap_machine::contention::{TRAFFIC, traffic};
use devmap_machine::{Kind, Processor, Sheet};
use devmap_measure::device::Description;
use devmap_work::{ArgumentValue, Count, Demand, Formula, Launch, Pattern, Sizes};

pub const MEMORY_SHARE: &str = "memory_share";

const PATTERNS: [(&str, Pattern); 6] = [
    ("shared_rate", Pattern::Shared),
    ("contiguous_rate", Pattern::Contiguous),
    ("rows_rate", Pattern::Rows),
    ("columns_rate", Pattern::Columns),
    ("scattered_rate", Pattern::Scattered),
    ("indirect_rate", Pattern::Indirect),
];
/// What the formula counts as one access.
const ACCESS_BYTES: f64 = 4.0;

/// Gives the features of launches on one device.
pub struct WorkProfiler {
    /// A typical device of its kind, with its own last cache.
    device: Processor,
}

/// One of a kernel's different launches.
pub struct CountedLaunch {
    pub demand: Demand,
    /// The time of one launch on the idle machine.
    pub seconds: f64,
    pub count: f64,
}

impl WorkProfiler {
    pub fn new(description: &Description) -> Self {
        let kind = if description.kind == "CPU" { Kind::Cpu } else { Kind::Gpu };
        let cache_mib =
            Some(description.cache_bytes as f64 / f64::from(1 << 20)).filter(|&x| x > 0.0);
        Self { device: Sheet { cache_mib, ..Sheet::typical(kind) }.processor(kind) }
    }

    /// Each launch weighs by its share of the time, so that a rate is that of all together.
    pub fn features(&self, launches: &[CountedLaunch]) -> Features {
        let total: f64 = launches.iter().map(|launch| launch.count * launch.seconds).sum();
        let mut sums = Features::new();
        for CountedLaunch { demand, seconds, count } in launches {
            let own = self.of_launch(demand, seconds.max(1e-9));
            sums.resize_with(own.len(), Default::default);
            for (sum, (name, value)) in sums.iter_mut().zip(own) {
                *sum = (name.to_owned(), sum.1 + value * count * seconds / total);
            }
        }
        // More digits would only be noise.
        sums.into_iter().map(|(name, x)| (name, format!("{x:.3e}").parse().unwrap_or(x))).collect()
    }

    fn of_launch(&self, demand: &Demand, seconds: f64) -> Vec<(&'static str, f64)> {
        let footprint = demand.footprint();
        let without_misses = Processor { near_cache: 1e30, far_cache: 1e30, ..self.device.clone() };
        let [least, whole] = [&without_misses, &self.device].map(|it| it.execute(demand).seconds);
        let by_pattern = PATTERNS.map(|(name, pattern)| {
            let streams = demand.streams.iter().filter(|stream| stream.pattern == pattern);
            (name, streams.fold(0.0, |sum, stream| sum + stream.accesses) * ACCESS_BYTES / seconds)
        });
        let others = [
            (MEMORY_SHARE, (1.0 - least / whole).max(0.0)),
            ("near_cache_fills", footprint / self.device.near_cache),
            ("far_cache_fills", footprint / self.device.far_cache),
            ("operation_rate", demand.counts[Count::Operations] / seconds),
        ];
        let by_size = TRAFFIC.into_iter().zip(traffic(demand, seconds));
        others.into_iter().chain(by_pattern).chain(by_size).collect()
    }
}

/// `arguments` go by name or by position.
pub fn demand(
    formula: &Formula,
    (global, local): ([u64; 3], Option<[u64; 3]>),
    arguments: impl IntoIterator<Item = (impl ToString, f64)>,
) -> Result<Demand> {
    let argument = |(name, value): (_, f64)| ArgumentValue {
        key: ToString::to_string(&name).as_str().into(),
        value: value.into(),
    };
    let launch = Launch {
        global: Sizes::new(global),
        local: local.and_then(Sizes::new),
        arguments: arguments.into_iter().map(argument).collect(),
        ..Launch::default()
    };
    Ok(formula.evaluate(&launch)?.demand)
}

/// Counts kernels that devmap has the source of.
pub struct Counter<'a> {
    pub profiler: WorkProfiler,
    /// Gives the formula for OpenCL source and a kernel's name.
    pub formula: &'a dyn Fn(&str, &str) -> Result<Formula>,
}

impl Counter<'_> {
    pub(super) fn features(&self, demand: Demand, median_ns: f64) -> Features {
        self.profiler.features(&[CountedLaunch { demand, seconds: median_ns / 1e9, count: 1.0 }])
    }
}
