//! devmap's own kernels, each at the size at which it is measured.

use super::Source;
use anyhow::{Error, Result, anyhow};
use devmap_measure::suite::Kernel;
use devmap_measure::timing::{Data, Fault, PreparedLaunch, Stopwatch, TimedKernel};
use rand::RngExt;
use std::time::Duration;

/// A kernel's limit on its data is drawn from this range of powers of two, which spans the caches.
/// The value is tuned by judgement.
const LOG_BYTES: std::ops::Range<f64> = 21.0..28.0;
/// A kernel stops growing sooner if a launch would take longer than this. The value is tuned by
/// judgement.
const LONGEST: Duration = Duration::from_millis(25);
/// The first trial launch does this much work. The value is tuned by judgement.
const FIRST_WORK: f64 = 16384.0;
/// Work grows by at most this factor from one trial to the next. The value is tuned by judgement.
const GROWTH: f64 = 64.0;
/// The measured size is at most this many times the last trial's. The value is tuned by judgement.
const LAST_GROWTH: f64 = 8.0;
/// The host interprets this many statements to get a launch's expected results. The value is tuned
/// by judgement.
const CHECK_STEPS: u64 = 100_000;

#[derive(Debug, Clone)]
pub enum Case {
    Bundled {
        kernel: Kernel,
        scale: f64,
    },
    /// `number` is its place in the list of all generated kernels. `scale` multiplies the limits
    /// on its data and its time.
    Generated {
        kernel: Box<TimedKernel>,
        number: usize,
        scale: f64,
    },
}

impl Case {
    /// The families take turns, so that any start of the list is a fair sample.
    pub fn generated(scale: f64) -> impl Iterator<Item = Self> {
        let kernels = (0..).flat_map(|round| TimedKernel::generated(0, round)).map(Box::new);
        kernels.enumerate().map(move |(number, kernel)| Self::Generated { kernel, number, scale })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Bundled { kernel, .. } => kernel.name(),
            Self::Generated { kernel, .. } => kernel.name(),
        }
    }

    pub fn source(&self) -> Source {
        let text = match self {
            Self::Bundled { kernel, .. } => kernel.source(),
            Self::Generated { kernel, .. } => kernel.source(),
        };
        Source::new("devmap", [text.as_bytes()])
    }

    pub fn needs_doubles(&self) -> bool {
        matches!(self, Self::Generated { kernel, .. } if kernel.needs_doubles())
    }

    /// What tells this case from others of the same kernel.
    pub fn variant(&self) -> String {
        let (Self::Bundled { scale, .. } | Self::Generated { scale, .. }) = self;
        if let Self::Bundled { kernel, .. } = self
            && let Some((p0, p1)) = kernel.parameters()
        {
            return format!("p0={p0} p1={p1} scale={scale}");
        }
        format!("scale={scale}")
    }

    /// A bundled kernel's size is its scale. A generated kernel's is its work, which is found by
    /// timing ever larger launches.
    pub fn choose_size(&self, stopwatch: &mut Stopwatch, data: &mut Data) -> Result<f64> {
        let (kernel, number, scale) = match self {
            Self::Bundled { scale, .. } => return Ok(*scale),
            Self::Generated { kernel, number, scale } => (kernel, *number as u64, scale),
        };
        let bytes = (scale * crate::random(number).random_range(LOG_BYTES).exp2()) as usize;
        let mut work = kernel.work_within(FIRST_WORK, bytes)?;
        loop {
            let launch = self.prepare(work, data)?;
            let time = stopwatch.time(&launch, &mut |times| times.is_empty())?.launches[0];
            let room = scale * LONGEST.as_secs_f64() / time.as_secs_f64().max(1e-6);
            let next = kernel.work_within(work * room.min(GROWTH), bytes)?;
            if next <= LAST_GROWTH * work {
                return Ok(next);
            }
            work = next;
        }
    }

    /// `size` is from [`Self::choose_size`].
    pub fn prepare<'a>(&'a self, size: f64, data: &'a mut Data) -> Result<PreparedLaunch<'a>> {
        match self {
            Self::Bundled { kernel, .. } => PreparedLaunch::bundled(kernel, size),
            Self::Generated { kernel, .. } => kernel.launch(size, data, CHECK_STEPS),
        }
    }

    /// A bundled kernel's failure ends the command, so its message has to name the kernel.
    pub fn explain(&self, error: Error) -> Error {
        let (name, cause) = (self.name(), error.root_cause());
        match (self, error.downcast_ref()) {
            (Self::Generated { .. }, _) | (_, None) => error,
            (_, Some(Fault::NoRoom)) => anyhow!("no room for a buffer; lower the scale: {cause}"),
            (_, Some(Fault::LaunchFailed)) => anyhow!("cannot run {name}: {cause}"),
            (_, Some(Fault::WrongResult)) => anyhow!("{name} gave a wrong result: {cause}"),
        }
    }
}
