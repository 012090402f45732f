//! `probes.json`: what each device says of itself, and the costs that only the host's clock sees.

use anyhow::{Context, Result};
use devmap_files::{median, read_versioned, to_json, write_durable};
use devmap_measure::device::Description;
use devmap_measure::timing::{Data, Stopwatch, TimedKernel, Timing};
use serde::{Deserialize, Serialize};
use std::path::Path;

const FORMAT: u32 = 1;
/// A latency is the median of this many times. The value is tuned by judgement.
const SHORT_REPEATS: usize = 51;
/// A link's rate is the median of this many long transfers. The value is tuned by judgement.
const LONG_REPEATS: usize = 3;
/// A transfer of this size dwarfs the latency. The value is tuned by judgement.
const LONG_TRANSFER_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Probes {
    format: u32,
    pub cpu: DeviceProbes,
    pub gpu: DeviceProbes,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeviceProbes {
    #[serde(flatten)]
    pub device: Description,
    /// What the host waits for an empty launch, beyond that launch's time in the table.
    pub launch_overhead_seconds: f64,
    pub write: Link,
    pub read: Link,
}

/// Blocking copies between a buffer and ordinary host memory.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub latency_seconds: f64,
    pub bytes_per_second: f64,
}

impl Probes {
    pub const FILE: &str = "probes.json";

    /// Reads the folder that holds [`Self::FILE`].
    pub fn read(folder: &Path) -> devmap_files::Result<Self> {
        read_versioned(&folder.join(Self::FILE), FORMAT)
    }

    pub(crate) fn write(&self, folder: &Path) -> devmap_files::Result<()> {
        write_durable(&folder.join(Self::FILE), to_json(self).as_bytes())
    }

    pub(crate) fn measure([cpu, gpu]: &mut [Stopwatch; 2]) -> Result<Self> {
        Ok(Self { format: FORMAT, cpu: probe(cpu)?, gpu: probe(gpu)? })
    }
}

fn probe(stopwatch: &mut Stopwatch) -> Result<DeviceProbes> {
    let device = stopwatch.description.clone();
    let timing = time_empty_launches(stopwatch, SHORT_REPEATS)
        .with_context(|| format!("cannot run 256 work-items in a group on '{}'", device.name))?;
    let beyond =
        timing.waits.iter().zip(timing.launches).map(|(wait, own)| wait.saturating_sub(own));
    let launch_overhead_seconds = median(&Vec::from_iter(beyond.map(|time| time.as_secs_f64())));

    let mut transfers = |bytes: u64, repeats: usize| -> Result<[f64; 2]> {
        let times = (0..repeats).map(|_| stopwatch.time_transfers(bytes as usize));
        let times = times.collect::<Result<Vec<_>>>()?;
        Ok([0, 1].map(|way| median(&Vec::from_iter(times.iter().map(|it| it[way].as_secs_f64())))))
    };
    let bytes = LONG_TRANSFER_BYTES.min(device.memory_bytes / 8);
    let (short, long) = (transfers(4, SHORT_REPEATS)?, transfers(bytes, LONG_REPEATS)?);
    let [write, read] = [0, 1].map(|at| Link {
        latency_seconds: short[at],
        bytes_per_second: bytes as f64 / (long[at] - short[at]).max(long[at] / 2.0),
    });
    Ok(DeviceProbes { device, launch_overhead_seconds, write, read })
}

pub(crate) fn time_empty_launches(stopwatch: &mut Stopwatch, count: usize) -> Result<Timing> {
    let (empty, mut data) = (&TimedKernel::micro_benchmarks()[0], Data::default());
    stopwatch.time(&empty.launch(0.0, &mut data, 0)?, &mut |times| times.len() < count)
}

#[test]
fn the_first_format_opens_whole_and_a_newer_one_is_refused() {
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen");
    let probes = Probes::read(&frozen).unwrap();
    assert_eq!((probes.cpu.device.clock_mhz, probes.gpu.read.latency_seconds), (2445, 4.819e-6));
    assert_eq!(to_json(&probes), devmap_files::read_text(&frozen.join(Probes::FILE)).unwrap());

    let folder = tempfile::tempdir().unwrap();
    Probes { format: FORMAT + 1, ..probes }.write(folder.path()).unwrap();
    assert!(Probes::read(folder.path()).unwrap_err().to_string().contains("upgrade devmap"));
}
