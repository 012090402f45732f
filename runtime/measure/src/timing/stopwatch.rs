//! Times launches on one device. Buffers are kept between launches, as fresh ones are slow.

use super::{PreparedLaunch, TimedKernel};
use crate::Argument;
use crate::device::{Cuda, Description, Driver, OpenCl, Operand, has_sound_clock};
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::time::{Duration, Instant};

#[derive(Debug, Clone)]
pub struct Timing {
    /// The times of the launches after the warm-up, by the device's clock.
    pub launches: Vec<Duration>,
    /// What the host waited for each of them.
    pub waits: Vec<Duration>,
    /// The time of writing the buffers and reading the outputs.
    pub transfers: Duration,
}

/// The step at which a launch went wrong, as the context of its error.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("no room for a buffer")]
    NoRoom,
    #[error("the launch failed")]
    LaunchFailed,
    #[error("wrong result")]
    WrongResult,
}

/// Gets the times so far, and says whether to launch again.
type Repeat<'a> = &'a mut dyn FnMut(&[Duration]) -> bool;
/// Takes a function that launches once and gives the time.
type Body<'a> = &'a mut dyn FnMut(&dyn Fn() -> Result<Duration>) -> Result<()>;

pub struct Stopwatch {
    pub description: Description,
    /// Why even [`Self::with_launch`] has the host's latency in its times, if it does.
    pub why_latency_counts: Option<String>,
    device: Box<dyn Timer>,
}

impl Stopwatch {
    pub fn opencl(device: &crate::opencl::Device) -> Result<Self> {
        let description = Description::of_opencl(device, !has_sound_clock(device)?)?;
        let driver = OpenCl::open(device, description.host_clock)?;
        Ok(Self::new(description, driver))
    }

    pub fn cuda(ordinal: u16) -> Result<Self> {
        let driver = Cuda::open(ordinal)?;
        Ok(Self {
            why_latency_counts: driver.why_latency_counts(),
            ..Self::new(driver.describe()?, driver)
        })
    }

    fn new(description: Description, driver: impl Driver + 'static) -> Self {
        let most_words = (description.memory_bytes / 4).min(1 << 30) as usize / size_of::<u32>();
        let (compiled, buffers, results) = Default::default();
        let device = Box::new(Session { compiled, buffers, most_words, results, driver });
        Self { description, why_latency_counts: None, device }
    }

    /// Compiles kernels with different names as one program, as most of a build's cost is fixed.
    /// Those compiled before are released. A kernel that is not ready is compiled at its launch.
    pub fn prepare(&mut self, kernels: &[&TimedKernel]) -> Result<()> {
        // The bundled kernels' macros would clash.
        let generated = kernels.iter().filter(|kernel| !kernel.is_bundled());
        let (names, sources): (Vec<_>, Vec<_>) =
            generated.map(|it| (it.name(), it.source())).unzip();
        if names.is_empty() { Ok(()) } else { self.device.prepare(&names, &sources) }
    }

    /// Writes the buffers, launches to warm up, checks the results, and times further launches.
    pub fn time(&mut self, launch: &PreparedLaunch, repeat: Repeat) -> Result<Timing> {
        let (mut launches, mut waits) = (Vec::new(), Vec::new());
        let transfers = self.device.with_launch(launch, false, &mut |run| {
            while repeat(&launches) {
                let start = Instant::now();
                launches.push(run()?);
                waits.push(start.elapsed());
            }
            Ok(())
        })?;
        Ok(Timing { launches, waits, transfers })
    }

    /// Works like [`Self::time`], but `body` makes the further launches, whose times leave out the
    /// host's latency.
    pub fn with_launch(&mut self, launch: &PreparedLaunch, body: Body) -> Result<()> {
        self.device.with_launch(launch, true, body).map(drop)
    }

    /// Measures how long the host waits for a write of this many bytes, and for a read.
    pub fn time_transfers(&mut self, bytes: usize) -> Result<[Duration; 2]> {
        self.device.time_transfers(bytes.div_ceil(size_of::<u32>()))
    }
}

trait Timer {
    fn prepare(&mut self, names: &[&str], sources: &[&str]) -> Result<()>;
    /// Gives the time of the transfers.
    fn with_launch(
        &mut self,
        launch: &PreparedLaunch,
        is_queued: bool,
        body: Body,
    ) -> Result<Duration>;
    fn time_transfers(&mut self, words: usize) -> Result<[Duration; 2]>;
}

struct Session<D: Driver> {
    /// The compiled kernels, keyed by their source.
    compiled: HashMap<String, D::Function>,
    /// Each buffer comes with its length in words.
    buffers: Vec<(D::Buffer, usize)>,
    /// Buffers that no launch is using are released past this many words in all.
    most_words: usize,
    results: Vec<u32>,
    driver: D,
}

impl<D: Driver> Session<D> {
    /// Makes the first buffers hold these lengths, with every page in place.
    fn reserve(&mut self, lengths: &[usize]) -> Result<()> {
        let longest = lengths.iter().fold(self.results.len(), |a, &b| a.max(b));
        self.results.resize(longest, 1);
        let mut spare = std::mem::take(&mut self.buffers);
        spare.sort_by_key(|(_, words)| *words);
        let mut take = |&length: &usize| {
            spare.iter().position(|(_, words)| *words >= length).map(|at| spare.remove(at))
        };
        let found: Vec<_> = lengths.iter().map(&mut take).collect();
        let size = |length: usize| length.next_power_of_two().min(longest);
        let held = |(found, &length): (&Option<(_, usize)>, _)| {
            found.as_ref().map_or(size(length), |(_, words)| *words)
        };
        let mut total: usize = found.iter().zip(lengths).map(held).sum();
        spare.reverse();
        spare.retain(|(_, words)| {
            total += words;
            total <= self.most_words
        });
        for (found, &length) in found.into_iter().zip(lengths) {
            let fresh = || -> Result<_> {
                let mut buffer = self.driver.allocate(size(length))?;
                self.driver.write(&mut buffer, &self.results[..size(length)])?;
                Ok((buffer, size(length)))
            };
            self.buffers.push(found.map_or_else(fresh, Ok).context(Fault::NoRoom)?);
        }
        self.buffers.extend(spare);
        Ok(())
    }
}

impl<D: Driver> Timer for Session<D> {
    fn prepare(&mut self, names: &[&str], sources: &[&str]) -> Result<()> {
        let functions = self.driver.compile(names, &sources.concat())?;
        self.compiled = sources.iter().map(|&source| source.into()).zip(functions).collect();
        Ok(())
    }

    fn with_launch(
        &mut self,
        launch: &PreparedLaunch,
        is_queued: bool,
        body: Body,
    ) -> Result<Duration> {
        let contents = launch.arguments();
        let data: Vec<_> = contents.iter().filter_map(|argument| argument.buffer()).collect();
        self.reserve(&Vec::from_iter(data.iter().map(|words| words.len())))?;
        let Self { compiled, buffers, results, driver, .. } = self;
        if !compiled.contains_key(launch.source) {
            let function = driver.compile(&[launch.name], launch.source)?.remove(0);
            compiled.insert(launch.source.into(), function);
        }
        let function = &compiled[launch.source];

        let writes = buffers.iter_mut().zip(data).map(|((to, _), words)| driver.write(to, words));
        let mut transfers: Duration = writes.sum::<Result<_>>()?;
        let mut unused = buffers.iter().map(|(buffer, _)| buffer);
        let arguments = Vec::from_iter(contents.iter().filter_map(|argument| match argument {
            Argument::Buffer(_) => unused.next().map(Argument::Buffer),
            Argument::Scalar(word) => Some(Argument::Scalar(*word)),
        }));
        let scalars = Vec::from_iter(contents.iter().map(|argument| match argument {
            Argument::Scalar(word) => word.to_ne_bytes(),
            Argument::Buffer(_) => Default::default(),
        }));
        let operands = Vec::from_iter(arguments.iter().zip(&scalars).map(|(argument, bytes)| {
            argument.buffer().map_or(Operand::Value(bytes), |buffer| Operand::Buffer(buffer, 0))
        }));
        // SAFETY: a `PreparedLaunch` suits its kernel, and each buffer holds that launch's data.
        let run = |is_queued| unsafe {
            driver.launch(function, &launch.range().into(), &operands, is_queued)
        };
        // The first launch may load the kernel, or be profiled. Either waits for the stream.
        run(false).context(Fault::LaunchFailed)?;
        for &at in &launch.outputs {
            let (buffer, words) =
                arguments[at].buffer().zip(contents[at].buffer()).context("no output")?;
            let found = &mut results[..words.len()];
            transfers += driver.read(buffer, found)?;
            launch.check(at, found).context(Fault::WrongResult)?;
        }
        body(&|| run(is_queued)).map(|()| transfers)
    }

    fn time_transfers(&mut self, words: usize) -> Result<[Duration; 2]> {
        self.reserve(&[words])?;
        let (buffer, words) = (&mut self.buffers[0].0, &mut self.results[..words]);
        let start = Instant::now();
        self.driver.write(buffer, words)?;
        let written = start.elapsed();
        self.driver.read(buffer, words)?;
        Ok([written, start.elapsed() - written])
    }
}
