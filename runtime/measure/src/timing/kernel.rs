//! A kernel to time, and the sizes that it can take.

use super::{Data, PreparedLaunch};
use crate::generated::{FAMILIES, Generated, micro_benchmarks};
use crate::suite::{KERNELS, Kernel, SCALES, SHAPES};
use anyhow::Result;

/// A bundled kernel at a scale of 1 counts as this much work. The value is tuned by judgement.
const BUNDLED_WORK: f64 = (1 << 24) as f64;
/// No bundled kernel takes more than this at a scale of 1.
const BUNDLED_BYTES: f64 = (300 << 20) as f64;

#[derive(Debug, Clone)]
pub struct TimedKernel {
    program: String,
    origin: Origin,
}

#[derive(Debug, Clone)]
enum Origin {
    Bundled(Kernel),
    Generated(Generated),
}

impl TimedKernel {
    pub fn micro_benchmarks() -> Vec<Self> {
        let timed = |kernel| Self { program: "micro".into(), origin: Origin::Generated(kernel) };
        micro_benchmarks().into_iter().map(timed).collect()
    }

    pub fn bundled() -> Vec<Self> {
        let timed = |kernel: Kernel| Self {
            program: format!("bundled/{}", kernel.name()),
            origin: Origin::Bundled(kernel),
        };
        KERNELS.into_iter().chain(SHAPES).map(timed).collect()
    }

    /// Gives one kernel of each family. The same seed and number give the same kernels.
    pub fn generated(seed: u64, number: usize) -> Vec<Self> {
        Vec::from(FAMILIES.map(|family| Self {
            program: format!("generated/{}", family.name),
            origin: Origin::Generated(family.kernel(seed, number)),
        }))
    }

    /// The program is `micro`, `bundled/NAME` or `generated/FAMILY`.
    pub fn program(&self) -> &str {
        &self.program
    }

    pub fn name(&self) -> &str {
        match &self.origin {
            Origin::Bundled(kernel) => kernel.name(),
            Origin::Generated(kernel) => &kernel.name,
        }
    }

    /// The source is OpenCL C, and needs no build options.
    pub fn source(&self) -> &str {
        match &self.origin {
            Origin::Bundled(kernel) => kernel.source(),
            Origin::Generated(kernel) => &kernel.source,
        }
    }

    pub fn is_bundled(&self) -> bool {
        matches!(self.origin, Origin::Bundled(_))
    }

    pub fn needs_doubles(&self) -> bool {
        self.source().contains("cl_khr_fp64")
    }

    /// Gives the work of the largest launch within both limits, or else of the smallest. Work is
    /// about the number of innermost iterations, so a kernel's time grows in proportion to it.
    pub fn work_within(&self, work: f64, bytes: usize) -> Result<f64> {
        match &self.origin {
            Origin::Bundled(_) => {
                let scale = (work / BUNDLED_WORK).min(bytes as f64 / BUNDLED_BYTES);
                Ok(scale.clamp(*SCALES.start(), *SCALES.end()) * BUNDLED_WORK)
            }
            Origin::Generated(kernel) => kernel.sizes.work(&kernel.integers_within(work, bytes)?),
        }
    }

    /// Prepares the largest launch that does no more than this work. The host spends up to `steps`
    /// interpreted statements on a generated kernel's expected results.
    pub fn launch<'a>(
        &'a self,
        work: f64,
        data: &'a mut Data,
        steps: u64,
    ) -> Result<PreparedLaunch<'a>> {
        match &self.origin {
            Origin::Bundled(kernel) => {
                PreparedLaunch::bundled(kernel, self.work_within(work, usize::MAX)? / BUNDLED_WORK)
            }
            Origin::Generated(kernel) => PreparedLaunch::generated(kernel, work, data, steps),
        }
    }
}
