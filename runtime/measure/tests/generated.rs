use devmap_measure::device::{as_cuda, compile_to_ptx};
use devmap_measure::timing::{Data, Stopwatch, TimedKernel};
use std::collections::HashSet;

/// Gives the kernels that `devmap calibrate` times by default.
fn generated(seed: u64) -> impl Iterator<Item = TimedKernel> {
    (0..50).flat_map(move |number| TimedKernel::generated(seed, number))
}

#[test]
fn a_seed_gives_the_same_kernels_and_few_of_them_are_alike() {
    let bodies =
        |seed| -> Vec<_> { generated(seed).map(|it| it.source().replace(it.name(), "")).collect() };
    assert_eq!(bodies(0), bodies(0));
    assert!(HashSet::<String>::from_iter(bodies(0).into_iter().chain(bodies(1))).len() > 1600);
}

/// The interpreter refuses any access out of bounds.
#[test]
fn every_kernel_stays_within_its_buffers_and_has_a_known_result() {
    let mut data = Data::default();
    for kernel in generated(0).chain(TimedKernel::micro_benchmarks().split_off(1)) {
        for (work, steps) in [(4096.0, 300_000), (3e5, 20_000)] {
            let work = kernel.work_within(work, 8 << 20).unwrap();
            let launch = kernel.launch(work, &mut data, steps);
            let launch = launch.unwrap_or_else(|error| panic!("{error:#}\n{}", kernel.source()));
            assert!(launch.is_checked() || steps < 300_000, "{}", kernel.source());
        }
    }
}

#[test]
fn sizes_keep_within_the_limits_of_work_and_memory() {
    let mut data = Data::default();
    for kernel in generated(2).take(170) {
        let (least, by_work) =
            (kernel.work_within(0.0, 0).unwrap(), kernel.work_within(1e7, 1 << 30).unwrap());
        assert!(by_work <= least.max(1e7), "{}", kernel.source());
        let by_memory = kernel.work_within(1e15, 16 << 20).unwrap();
        let transfer = kernel.launch(by_memory, &mut data, 0).unwrap().transfer();
        assert!((1 << 19..=32 << 20).contains(&transfer), "{transfer}\n{}", kernel.source());
    }
}

/// `DEVMAP_TEST_KERNELS=850` runs them all, in some minutes.
#[test]
fn a_kernel_of_each_family_gives_its_result_on_opencl() {
    let count = std::env::var("DEVMAP_TEST_KERNELS").map_or(17, |count| count.parse().unwrap());
    let mut stopwatch = Stopwatch::opencl(&devmap_measure::opencl::select("0").unwrap()).unwrap();
    let mut data = Data::default();
    let kernels = Vec::from_iter(generated(0).take(count));
    for (at, kernel) in kernels.iter().enumerate() {
        if at % 17 == 0 {
            stopwatch.prepare(&Vec::from_iter(kernels[at..].iter().take(17))).unwrap();
        }
        let launch = kernel.launch(3e4, &mut data, 2_000_000).unwrap();
        let timing = stopwatch.time(&launch, &mut |times| times.len() < 2);
        let timing = timing.unwrap_or_else(|error| panic!("{error:#}\n{}", kernel.source()));
        assert_eq!(timing.launches.len(), 2);
    }
}

#[test]
fn every_kernel_compiles_to_ptx() {
    // One module, as starting the compiler costs more than a kernel does.
    let kernels = Vec::from_iter(TimedKernel::micro_benchmarks().into_iter().chain(generated(0)));
    let all: String = kernels.iter().map(TimedKernel::source).collect();
    let ptx = compile_to_ptx(&as_cuda(&all), 75).unwrap();
    assert_eq!(ptx.matches(".entry ").count(), kernels.len());
    assert!(!ptx.contains(".extern") && ptx.contains("%ctaid.z"));
    for kernel in TimedKernel::bundled().split_off(14) {
        assert!(!compile_to_ptx(&as_cuda(kernel.source()), 75).unwrap().contains(".extern"));
    }
}
