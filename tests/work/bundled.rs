//! The bundled kernels against the interpreter.

use crate::oclgrind::{self, Argument::*};
use crate::support::*;
use devmap_measure::Argument;
use devmap_measure::suite::{KERNELS, Kernel, SHAPES};
use devmap_work::{ArgumentValue, Launch, Sizes};
use rayon::prelude::*;

#[test]
fn each_kernel_without_control_by_data_counts_as_it_runs() {
    let all: Vec<Kernel> =
        KERNELS.into_iter().chain(SHAPES).chain(Kernel::parkernel(3, 5)).collect();
    let inexact = |kernel: &Kernel| {
        let (formula, workload) = (formula(kernel.source(), &[]), kernel.workload(1e-5).unwrap());
        if !formula.is_exact() {
            return Some(kernel.name());
        }
        let argument = |argument: &Argument| match argument {
            Argument::Buffer(words) => Buffer { bytes: 4 * words.len() },
            Argument::Scalar(word) => Word(*word),
        };
        let setting = |(position, argument): (usize, &Argument)| match argument {
            Argument::Scalar(word) => Some(ArgumentValue {
                key: devmap_work::ArgumentKey::Position(position as u32),
                value: i64::from(*word as i32).into(),
            }),
            Argument::Buffer(_) => None,
        };
        let launch = Launch {
            global: Sizes::new(workload.range.global),
            local: workload.range.local.and_then(Sizes::new),
            arguments: workload.arguments.iter().enumerate().filter_map(setting).collect(),
            ..Launch::default()
        };
        let arguments: Vec<_> = workload.arguments.iter().map(argument).collect();
        oclgrind::compare(kernel.source(), kernel.name(), &formula, &[(launch, arguments)]);
        None
    };
    assert_eq!(all.par_iter().filter_map(inexact).collect::<Vec<_>>(), ["raytrace", "bfs"]);
}
