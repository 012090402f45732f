//! The columns that describe a launch.

use crate::support::{CASES, Scene};

#[test]
fn sizes_integers_counts_and_times_are_kept() {
    let scene = Scene::new();
    scene.record(&["--repeat", "2"], &[&CASES, "scalars"]).exits(0);
    assert_eq!(scene.rows(), ["mixed 1024 0", "mixed 1024 8"]);
    assert_eq!(scene.column("global"), ["16x4", "16x4"]);
    assert_eq!(scene.column("local"), ["", "4x2"]);
    let args =
        "small=-1 byte=255 n=-1 count=4294967295 wide=-1 large=18446744073709551615 scratch=4";
    assert_eq!(scene.column("args"), [args, args]);
    assert_eq!(scene.column("launches"), ["1", "3"]);
    assert!(scene.beside_ir(0, "ll").contains("!kernel_arg_name"));
    let numbers = |name: String| scene.column(&name).into_iter().map(|cell| cell.parse().unwrap());
    for device in ["cpu", "gpu"] {
        let times = numbers(format!("kernel_{device}")).zip(numbers(format!("runtime_{device}")));
        times.for_each(|(kernel, runtime): (f64, f64)| assert!(0.0 < kernel && kernel < runtime));
        assert!(numbers(format!("spread_{device}")).all(|spread| (0.0..10.0).contains(&spread)));
    }
    assert_eq!(scene.column("global_gpu"), ["", ""]);
}

#[test]
fn a_running_index_is_sampled() {
    let scene = Scene::new();
    scene.case("running_index").says("mixed: keeping 16 of its 1501 different launches");
    for (row, args) in scene.column("args").iter().enumerate() {
        assert!(args.contains(&format!(" n={} ", row * 100)), "{args}");
    }
    assert_eq!(scene.column("launches"), ["1"; 16]);
}

#[test]
fn the_devices_may_launch_at_different_sizes() {
    let scene = Scene::new();
    scene.case("sized_by_device").says("the devices' launches differ in 1 row");
    assert_eq!([scene.column("global"), scene.column("global_gpu")].concat(), ["32", "64"]);
    assert_eq!([scene.column("local"), scene.column("local_gpu")].concat(), ["32", ""]);
    assert!(
        scene.column("args")[0].contains(" n=8 ") && scene.column("args_gpu")[0].contains(" n=4 ")
    );
}
