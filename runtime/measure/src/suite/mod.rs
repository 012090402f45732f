//! The bundled kernels: the interference paper's 14, its PARKERNEL, and six of other shapes.
//!
//! Each is one OpenCL C file with one kernel, which a short header also turns into CUDA.

mod algebra;
mod images;
mod searches;
mod shapes;
mod simulations;
mod streams;
mod workload;

pub use workload::Workload;

use anyhow::{Context, Result, ensure};
use std::ops::RangeInclusive;

/// Data sizes, relative to the paper's. The largest keeps every index within 32 bits.
pub const SCALES: RangeInclusive<f64> = 1e-5..=8.0;

pub const P0_GRID: [u32; 18] =
    [1, 10, 20, 30, 40, 50, 75, 100, 125, 150, 175, 200, 250, 300, 350, 400, 500, 1000];
pub const P1_GRID: [u32; 10] = [1, 3, 7, 9, 10, 12, 14, 17, 23, 30];

#[derive(Debug, Clone, Copy)]
pub struct Kernel {
    // These are private, so that no caller can pair a source with another's workload.
    name: &'static str,
    source: &'static str,
    build: Build,
}

#[derive(Debug, Clone, Copy)]
enum Build {
    Plain(fn(f64) -> Workload),
    Parameters(u32, u32),
}

macro_rules! kernels {
    ($folder:literal: $($module:ident::$name:ident),*) => {[$(Kernel {
        name: stringify!($name),
        source: include_str!(concat!("../../../kernels/", $folder, "/", stringify!($name), ".cl")),
        build: Build::Plain($module::$name),
    }),*]};
}

/// The paper's Table I, in its order.
pub const KERNELS: [Kernel; 14] = kernels!["opencl":
    streams::vadd,
    streams::saxpy,
    streams::copy,
    images::raytrace,
    images::dxtc,
    images::conv,
    algebra::mvt,
    searches::pf,
    algebra::doitgen,
    simulations::hotspot,
    simulations::nbody,
    images::histo,
    algebra::atax,
    searches::bfs
];

/// These further kernels are only for `devmap calibrate`.
pub const SHAPES: [Kernel; 6] = kernels!["opencl/shapes":
    shapes::product,
    shapes::transpose,
    shapes::total,
    shapes::waves,
    shapes::gather,
    shapes::scramble
];

impl Kernel {
    /// The name of the kernel function.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The whole OpenCL C source. It is the same at every size, and needs no build options.
    pub fn source(&self) -> &'static str {
        self.source
    }

    /// Finds one of [`KERNELS`] by its name, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        KERNELS.into_iter().find(|kernel| kernel.name.eq_ignore_ascii_case(name)).with_context(
            || {
                let names = KERNELS.map(|kernel| kernel.name).join(", ");
                format!("no kernel '{name}' in the suite, which has {names}")
            },
        )
    }

    pub fn parkernel(p0: u32, p1: u32) -> Result<Self> {
        ensure!(
            (1..=10_000).contains(&p0) && (1..=10_000).contains(&p1),
            "PARKERNEL's p0 and p1 must be between 1 and 10000, not {p0} and {p1}"
        );
        let source = include_str!("../../../kernels/opencl/parkernel.cl");
        Ok(Self { name: "parkernel", source, build: Build::Parameters(p0, p1) })
    }

    /// PARKERNEL's p0 and p1.
    pub fn parameters(&self) -> Option<(u32, u32)> {
        match self.build {
            Build::Plain(_) => None,
            Build::Parameters(p0, p1) => Some((p0, p1)),
        }
    }

    /// Makes the inputs and the expected results. Data and work grow about in proportion to
    /// `scale`.
    pub fn workload(&self, scale: f64) -> Result<Workload> {
        let (least, most) = SCALES.into_inner();
        ensure!(
            SCALES.contains(&scale),
            "the scale must be between {least} and {most}, not {scale}"
        );
        Ok(match self.build {
            Build::Plain(build) => build(scale),
            Build::Parameters(p0, p1) => algebra::parkernel(scale, p0, p1),
        })
    }
}

#[test]
fn every_check_refuses_a_kernel_that_did_nothing() {
    for kernel in KERNELS.into_iter().chain(SHAPES).chain(Kernel::parkernel(30, 7)) {
        let workload = kernel.workload(1e-3).unwrap();
        let is_refused = |at| workload.check_output(at, workload.words(at)).is_err();
        assert!(workload.outputs().any(is_refused), "{}", kernel.name);
    }
}
