use devmap_measure::device::{Device, OpenCl, compile_to_ptx};
use devmap_measure::suite::{Argument, KERNELS, Kernel, SHAPES, Workload};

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
fn a_workload_that_could_overrun_its_buffers_is_refused() {
    let device = OpenCl::select("0").unwrap();
    type Change = fn(&mut Kernel, &mut Workload);
    let changes: [(&str, Change, &str); 11] = [
        ("copy", |k, _| *k = named("vadd"), "made for copy, not vadd"),
        ("copy", |k, _| k.source = named("vadd").source, "source of copy has been changed"),
        ("copy", |_, w| w.items *= 2, "size or scalar"),
        ("histo", |_, w| w.group *= 2, "size or scalar"),
        ("product", |_, w| w.rows = Some(1 << 20), "size or scalar"),
        ("copy", |_, w| buffer(w, 1).truncate(1), "size or scalar"),
        ("copy", |_, w| w.arguments[2] = Argument::Scalar(u32::MAX), "size or scalar"),
        ("copy", |_, w| w.arguments.truncate(2), "size or scalar"),
        ("gather", |_, w| buffer(w, 0)[0] = buffer(w, 1).len() as u32, "argument 0 of gather"),
        ("bfs", |_, w| buffer(w, 0)[1] = buffer(w, 1).len() as u32 + 1, "argument 0 of bfs"),
        ("bfs", |_, w| buffer(w, 1)[0] = buffer(w, 2).len() as u32, "argument 1 of bfs"),
    ];
    for (name, change, expected) in changes {
        let mut kernel = named(name);
        let mut workload = kernel.workload(1e-4).unwrap();
        change(&mut kernel, &mut workload);
        let error = device.load(&kernel, &workload).err().expect(expected).to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_changed_kernel_cannot_vouch_for_itself() {
    let (mut kernel, other) = (named("copy"), named("vadd"));
    (kernel.name, kernel.source) = (other.name, other.source);
    assert!(kernel.workload(1e-4).unwrap().check_bounds(&kernel).is_err());
}

#[test]
fn a_workloads_data_may_be_changed() {
    let (device, kernel) = (OpenCl::select("0").unwrap(), named("gather"));
    let mut workload = kernel.workload(1e-4).unwrap();
    buffer(&mut workload, 0).reverse();
    buffer(&mut workload, 1)[0] = u32::MAX;
    device.load(&kernel, &workload).unwrap().launch_checked(&kernel, &workload).unwrap();
}

#[test]
fn the_shapes_keep_their_own_bounds() {
    for kernel in SHAPES {
        kernel.workload(1e-4).unwrap().check_bounds(&kernel).unwrap();
    }
}

fn named(name: &str) -> Kernel {
    KERNELS.into_iter().chain(SHAPES).find(|kernel| kernel.name == name).unwrap()
}

fn buffer(workload: &mut Workload, argument: usize) -> &mut Vec<u32> {
    match &mut workload.arguments[argument] {
        Argument::Buffer(words) => words,
        Argument::Scalar(_) => panic!("argument {argument} is a scalar"),
    }
}
