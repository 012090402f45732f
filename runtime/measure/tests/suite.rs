use devmap_measure::device::{as_cuda, compile_to_ptx};
use devmap_measure::suite::{KERNELS, Kernel};
use devmap_measure::timing::{PreparedLaunch, Stopwatch};

fn all() -> impl Iterator<Item = Kernel> {
    KERNELS.into_iter().chain([Kernel::parkernel(30, 7).unwrap()])
}

#[test]
fn every_kernel_gives_its_result_on_opencl() {
    let mut stopwatch = Stopwatch::opencl(&devmap_measure::opencl::select("0").unwrap()).unwrap();
    for kernel in all() {
        for scale in [1e-5, 0.0071] {
            let launch = PreparedLaunch::bundled(&kernel, scale).unwrap();
            let timed = stopwatch.time(&launch, &mut |_| false);
            timed.unwrap_or_else(|error| panic!("{} at {scale}: {error:#}", kernel.name()));
        }
    }
}

#[test]
fn every_kernel_compiles_to_ptx() {
    for kernel in all() {
        let ptx = compile_to_ptx(&as_cuda(kernel.source()), 75).unwrap();
        assert!(ptx.contains(&format!(".entry {}(", kernel.name())), "{ptx}");
        // The driver links nothing in.
        assert!(!ptx.contains(".extern"), "{ptx}");
        assert_eq!(ptx.contains(".shared"), kernel.source().contains("__local"), "{ptx}");
    }
}
