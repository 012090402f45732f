use devmap_interference::device::{Device, OpenCl, compile_to_ptx};
use devmap_interference::measure::Class;
use devmap_interference::suite::{KERNELS, Kernel};

fn all() -> impl Iterator<Item = Kernel> {
    KERNELS.into_iter().chain([Kernel::parkernel(30, 7).unwrap()])
}

#[test]
fn every_kernel_gives_its_result_on_opencl() {
    let device = OpenCl::select("0").unwrap();
    for kernel in all() {
        for scale in [1e-5, 0.0071] {
            kernel.run(&device, scale).unwrap_or_else(|error| panic!("at {scale}: {error:#}"));
        }
    }
    let (vadd, saxpy) = (Kernel::named("vadd").unwrap(), Kernel::named("saxpy").unwrap());
    let mut loaded = device.load(&vadd, &vadd.workload(1e-3).unwrap()).unwrap();
    let error = loaded.launch_checked(&saxpy, &saxpy.workload(1e-3).unwrap()).unwrap_err();
    assert!(format!("{error:#}").starts_with("saxpy gave a wrong result: element 0"), "{error:#}");
}

#[test]
fn every_check_refuses_a_kernel_that_did_nothing() {
    for kernel in all() {
        let checked = kernel.workload(1e-3).unwrap().check(|_, _| Ok(()));
        assert!(checked.is_err(), "{}", kernel.name);
    }
}

#[test]
fn every_kernel_compiles_to_ptx() {
    for kernel in all() {
        let ptx = compile_to_ptx(&kernel.cuda_source(), 75).unwrap();
        assert!(ptx.contains(&format!(".entry {}(", kernel.name)), "{ptx}");
        // The driver links nothing in.
        assert!(!ptx.contains(".extern"), "{ptx}");
        assert_eq!(ptx.contains(".shared"), kernel.source.contains("__local"), "{ptx}");
    }
}

#[test]
fn classes_change_at_70_and_10_percent() {
    let classes = [70.1, 70.0, 10.0, 9.9].map(Class::of);
    assert_eq!(classes, [Class::Memory, Class::Hybrid, Class::Hybrid, Class::Compute]);
}
