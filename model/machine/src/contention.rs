//! Times while other cores load the memory. Each device has its own slowdown model:
//!
//! ```text
//! slowdown = 1 + load * (base + stretch * memory-bound share)
//! ```
//!
//! The share is the kernel's bytes a second, times what a byte was fitted to cost.

use crate::{Bound, Processor, Rate, Seconds};
use devmap_files::{Error, Result, read_versioned};
use devmap_model::{Device, PerDevice};
use devmap_work::{Demand, Pattern};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The newest format of a model from `devmap interference train`.
pub const SLOWDOWN_FORMAT: u32 = 2;
/// The names of the devices' models in a machine's folder.
pub const SLOWDOWN_FILES: PerDevice<&str> =
    PerDevice { cpu: "slowdown-cpu.json", gpu: "slowdown-gpu.json" };

/// Bytes a second, by the size of the memory that they lie in. The sizes are fixed, so that a
/// model learns which cache matters, whatever a driver or a data sheet says of it.
pub const TRAFFIC: [&str; 8] = [
    "streamed_1mib",
    "streamed_4mib",
    "streamed_16mib",
    "streamed_64mib",
    "scattered_1mib",
    "scattered_4mib",
    "scattered_16mib",
    "scattered_64mib",
];
const BANDS: usize = TRAFFIC.len() / 2;
const FIRST_BAND: f64 = (1 << 20) as f64;
/// A scattered access brings in a cache line of this many bytes.
const LINE_BYTES: f64 = 64.0;

/// Without a trained model, memory-bound time grows by this many times itself when every core loads
/// the memory. It is a judgement, fitted to no measurement.
const UNTRAINED_STRETCH: f64 = 2.0;
/// The first few cores take most of the bandwidth, so the load rises as a root. It is a judgement too.
const UNTRAINED_EXPONENT: f64 = 0.5;

/// The values of [`TRAFFIC`], for a launch that takes `seconds` alone.
pub fn traffic(demand: &Demand, seconds: f64) -> [f64; TRAFFIC.len()] {
    let mut rates = [0.0; TRAFFIC.len()];
    let mut add = |first: usize, bytes: f64, reached: f64| {
        let place = (reached.max(1.0) / FIRST_BAND).log(4.0).min((BANDS - 1) as f64);
        for band in 0..BANDS {
            rates[first + band] += bytes / seconds * (1.0 - (place - band as f64).abs()).max(0.0);
        }
    };
    add(0, demand.buffers.iter().map(|bytes| bytes.read + bytes.written).sum(), demand.footprint());
    for stream in &demand.streams {
        if matches!(stream.pattern, Pattern::Columns | Pattern::Scattered | Pattern::Indirect) {
            add(BANDS, stream.accesses * LINE_BYTES, stream.bytes_reached);
        }
    }
    rates
}

/// The `physical` part of a slowdown model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PhysicalModel {
    /// For each feature, the share of the time that one unit of it accounts for.
    pub costs: BTreeMap<String, f64>,
    /// The time added at `level`: to every kernel, and to the memory-bound share.
    pub base: f64,
    pub stretch: f64,
    /// The highest level in training. Up to it the load is a power of the level, and past it the
    /// load grows in proportion.
    pub level: f64,
    pub exponent: f64,
    /// A slowdown times `factor` should bound this share of unseen kernels. It is 0 for a model that
    /// was not trained, which has no bound.
    pub coverage: f64,
    pub factor: f64,
}

impl PhysicalModel {
    /// `feature` gives the value of each of `costs`.
    pub fn slowdown(&self, feature: impl Fn(&str) -> f64, level: f64) -> f64 {
        let shares = self.costs.iter().map(|(name, cost)| cost * feature(name).clamp(0.0, 1e100));
        // No kernel is more than wholly memory-bound.
        let share = shares.sum::<f64>().tanh();
        let load = level / self.level;
        let load = if load < 1.0 { load.powf(self.exponent) } else { load.min(1e12) };
        1.0 + load * (self.base + self.stretch * share)
    }

    /// True if every slowdown is finite, at least 1, and rises with the level.
    pub fn is_sound(&self) -> bool {
        let mut amounts = self.costs.values().chain([&self.base, &self.stretch]);
        amounts.all(|amount| (0.0..=1e100).contains(amount))
            && self.level > 0.0
            && self.exponent > 0.0
            && (0.0..1.0).contains(&self.coverage)
            && (1.0..=1e12).contains(&self.factor)
    }

    /// Takes a byte to cost what the device's bandwidth says, as far as it misses the last cache.
    fn untrained(device: &Processor, cores: f64) -> Self {
        let cost = |(at, name): (usize, &str)| {
            let missed = match at % BANDS {
                band if band == BANDS - 1 => 1.0,
                band => (FIRST_BAND * 4f64.powi(band as i32) / device.far_cache).min(1.0),
            };
            (
                name.to_owned(),
                missed / device.rates[Rate::ReadBytes].min(device.rates[Rate::MemoryReads]),
            )
        };
        Self {
            costs: TRAFFIC.into_iter().enumerate().map(cost).collect(),
            base: 0.0,
            stretch: UNTRAINED_STRETCH,
            level: cores,
            exponent: UNTRAINED_EXPONENT,
            coverage: 0.0,
            factor: 1.0,
        }
    }

    fn is_trained(&self) -> bool {
        self.coverage > 0.0
    }

    fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            physical: Option<PhysicalModel>,
        }
        let is_of_traffic = |model: &Self| {
            !model.costs.is_empty() && model.costs.keys().all(|name| TRAFFIC.contains(&&**name))
        };
        match read_versioned::<Stored>(path, SLOWDOWN_FORMAT)?.physical {
            Some(model) if !model.is_sound() => Err(Error::in_file(
                path,
                "the model is damaged: physical: a number is out of range",
            )),
            Some(model) if is_of_traffic(&model) => Ok(model),
            _ => Err(Error::in_file(
                path,
                "the model does not read a kernel's work; train it by the default recipe, on all \
                 features of a table from `devmap interference measure`",
            )),
        }
    }
}

/// The slowdown models of a machine's CPU and GPU.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contention {
    pub models: PerDevice<Option<PhysicalModel>>,
    /// The files that they were read from.
    pub files: Vec<PathBuf>,
}

/// What a number of interferers did to a prediction.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Load {
    pub interferers: u64,
    #[serde(flatten)]
    pub stretches: PerDevice<Stretch>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Stretch {
    /// True if the device has a model. If not, its time is that on an idle machine.
    pub stretched: bool,
    /// The factor on the time of one launch.
    pub slowdown: f64,
    /// The total seconds at the slowdown's upper bound, and the share of kernels that it is for.
    /// An untrained model has neither.
    pub upper_bound: Option<f64>,
    pub coverage: Option<f64>,
}

impl Stretch {
    /// True if an untrained model changed the time.
    pub fn is_guess(&self) -> bool {
        self.upper_bound.is_none() && self.slowdown > 1.0
    }
}

impl Contention {
    /// Reads those of [`SLOWDOWN_FILES`] that lie beside a machine's description.
    pub fn beside(description: &Path) -> Result<Self> {
        let mut contention = Self::default();
        for device in Device::BOTH {
            let path = description.with_file_name(SLOWDOWN_FILES[device]);
            // A broken link is an error, and no reason to go without the model.
            if path.symlink_metadata().is_ok() {
                contention.models[device] = Some(PhysicalModel::read(&path)?);
                contention.files.push(path);
            }
        }
        Ok(contention)
    }

    /// Where the devices share the host's memory, one without a model gets an untrained one.
    pub(crate) fn completed(mut self, devices: &PerDevice<Processor>) -> Self {
        for device in Device::BOTH.into_iter().filter(|_| devices.gpu.link.is_none()) {
            let untrained =
                || PhysicalModel::untrained(&devices[device], devices.cpu.compute_units);
            self.models[device].get_or_insert_with(untrained);
        }
        self
    }

    /// The devices whose model is an untrained one.
    pub fn untrained(&self) -> impl Iterator<Item = Device> {
        Device::BOTH
            .into_iter()
            .filter(|&it| self.models[it].as_ref().is_some_and(|it| !it.is_trained()))
    }

    /// Refuses a number of interferers that no model speaks for.
    pub(crate) fn check(&self, interferers: u64, cores: f64) -> Result<()> {
        let level = interferers as f64;
        let models =
            || Device::BOTH.into_iter().filter_map(|it| Some((it, self.models[it].as_ref()?)));
        let cause = if level > cores {
            format!("is {interferers}, but the CPU has only {cores} cores")
        } else if let Some((device, model)) = models().find(|(_, model)| level > model.level) {
            format!(
                "is {interferers}, but {} was measured only up to {}",
                SLOWDOWN_FILES[device], model.level
            )
        } else if interferers > 0 && models().next().is_none() {
            format!(
                "needs {} or {} in the machine's folder, as the GPU has its own memory; \
                 `devmap interference train` writes them",
                SLOWDOWN_FILES.cpu, SLOWDOWN_FILES.gpu
            )
        } else {
            return Ok(());
        };
        Err(Error::new(format!("'interferers' {cause}")))
    }

    /// Lengthens the kernel times of the idle machine. Transfer and dispatch stay as they are.
    pub fn stretch(
        &self,
        times: &mut PerDevice<Seconds>,
        demand: &Demand,
        launch_count: f64,
        interferers: u64,
    ) -> Load {
        let stretch = |model: &Option<PhysicalModel>, seconds: &mut Seconds| {
            let Some(model) = model else {
                return Stretch {
                    stretched: false,
                    slowdown: 1.0,
                    upper_bound: None,
                    coverage: None,
                };
            };
            let rates = traffic(demand, seconds.kernel);
            let rate = |name: &str| TRAFFIC.iter().position(|&it| it == name).map(|at| rates[at]);
            let slowdown = model.slowdown(|name| rate(name).unwrap_or(0.0), interferers as f64);
            let worst = if interferers == 0 { 1.0 } else { slowdown * model.factor };
            let launches = launch_count * seconds.kernel;
            let upper_bound = seconds.total + launches * (worst - 1.0);
            seconds.move_to(seconds.kernel * slowdown, seconds.total + launches * (slowdown - 1.0));
            seconds.parts[Bound::Memory as usize] += launches * (slowdown - 1.0);
            if seconds.parts[Bound::Memory as usize] > seconds.parts[seconds.bound as usize] {
                seconds.bound = Bound::Memory;
            }
            let (upper_bound, coverage) =
                model.is_trained().then_some((upper_bound, model.coverage)).unzip();
            Stretch { stretched: true, slowdown, upper_bound, coverage }
        };
        let stretches = PerDevice::from_fn(|it| stretch(&self.models[it], &mut times[it]));
        Load { interferers, stretches }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use devmap_work::{BufferBytes, Counts};

    fn copy(mebibytes: f64) -> Demand {
        let bytes = mebibytes * FIRST_BAND;
        let buffers = [(bytes, 0.0), (0.0, bytes)].map(|(read, written)| BufferBytes {
            least_written: written,
            read,
            written,
            whole: 0.0,
            map: None,
        });
        let (counts, streams) = (Counts::default(), Vec::new());
        Demand {
            counts,
            group_size: 0.0,
            buffers: buffers.into(),
            streams,
            local_bytes: 0.0,
            grid: None,
            is_exact: true,
        }
    }

    #[test]
    fn traffic_is_shared_between_the_two_nearest_sizes() {
        let shares =
            |half| traffic(&copy(half), 2.0 * half * FIRST_BAND).map(|it| (it * 100.0).round());
        assert_eq!(shares(4.0), [0.0, 50.0, 50.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(shares(1000.0), [0.0, 0.0, 0.0, 100.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(shares(0.01), [0.0; 8]);
    }

    #[test]
    fn only_the_kernel_of_a_device_with_a_model_is_stretched() {
        let costs = [("streamed_64mib".into(), 1.0)].into();
        let model = PhysicalModel {
            costs,
            base: 0.25,
            stretch: 1.75,
            level: 4.0,
            exponent: 2.0,
            coverage: 0.9,
            factor: 2.0,
        };
        let contention = Contention { models: [None, Some(model)].into(), files: Vec::new() };
        let demand = copy(256.0);
        let device = crate::Sheet::typical(crate::Kind::Cpu).processor(crate::Kind::Cpu);
        let adjustment =
            crate::Adjustment { factor: 1.0, spread: crate::Spread::of(&device, true, None) };
        let idle = PerDevice::both(device.seconds(&demand, Default::default(), 10.0, adjustment));
        for (interferers, slowdown, worst) in
            [(0, 1.0, 1.0), (2, 1.5, 3.0), (4, 3.0, 6.0), (8, 5.0, 10.0)]
        {
            let mut loaded = idle;
            let PerDevice { cpu, gpu } =
                contention.stretch(&mut loaded, &demand, 10.0, interferers).stretches;
            assert_eq!((cpu.stretched, cpu.upper_bound, loaded.cpu), (false, None, idle.cpu));
            assert_eq!((gpu.slowdown, loaded.gpu.kernel), (slowdown, slowdown * idle.gpu.kernel));
            let total = |factor: f64| idle.gpu.total + 10.0 * idle.gpu.kernel * (factor - 1.0);
            assert_eq!((loaded.gpu.total, gpu.upper_bound), (total(slowdown), Some(total(worst))));
        }
    }
}
