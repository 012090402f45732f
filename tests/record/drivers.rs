//! The habits of other drivers and loaders, which a stand-in layer gives to PoCL and ocl-icd.

use crate::support::{CASES, Ran, Scene, compile, devmap};
use std::sync::LazyLock;

static STAND_IN: LazyLock<String> = LazyLock::new(|| {
    let flags = ["-shared", "-fPIC", "-pthread", "-ldl"];
    compile("tests/record/programs/stand_in.c", "stand-in.so", &flags)
});

fn record_with(scene: &Scene, habits: &[&str], case: &str) -> Ran {
    let mut command = scene.command(&[], &[&CASES, case]);
    command.env("OPENCL_LAYERS", &*STAND_IN).envs(habits.iter().map(|habit| (habit, "1")));
    Ran::of(&mut command).exits(0)
}

#[test]
fn the_hosts_clock_stands_in_for_one_that_does_not_work() {
    let scene = Scene::new();
    record_with(&scene, &["STOPPED_CLOCK", "LOCKED_EVENTS"], "callback_and_read")
        .says("the CPU's clock disagrees with the host's")
        .says("the GPU's clock disagrees");
    assert_eq!(scene.rows(), ["add 2048 32"]);
    for time in [scene.column("kernel_cpu"), scene.column("kernel_gpu")].concat() {
        assert!(time.parse::<f64>().unwrap() > 1e-4, "{time} ms");
    }
    assert_eq!(scene.read("runs/recording.json").matches("\"host_clock\": true").count(), 2);
}

#[test]
fn timing_by_the_hosts_clock_does_not_cut_the_programs_wait_short() {
    let scene = Scene::new();
    record_with(&scene, &["STOPPED_CLOCK", "HASTY_FINISH"], "finish");
    assert_eq!(scene.rows(), ["spin 0 32"]);
}

#[test]
fn the_bundled_kernels_are_timed_by_the_hosts_clock_too() {
    let (scene, mut command) = (Scene::new(), devmap());
    command.env("OPENCL_LAYERS", &*STAND_IN).env("STOPPED_CLOCK", "1").current_dir(scene.path(""));
    command.args(["interference", "measure", "--kernels", "vadd", "--scale", "0.01"]);
    command.args(["--max-interferers", "1", "--repeats", "1", "--peak-bandwidth", "10GB"]);
    Ran::of(command.args(["-o", "runs/dataset.csv"])).exits(0).says("the times are the host's");
    assert!(scene.column("time_ns")[0].parse::<f64>().unwrap() > 100.0);
}

#[test]
fn no_event_is_queried_in_its_own_callback() {
    let scene = Scene::new();
    let ran = record_with(&scene, &["LOCKED_EVENTS"], "callback_and_read");
    assert!(!ran.messages.contains("clock"), "{}", ran.messages);
    assert_eq!(scene.rows(), ["add 2048 32"]);
}

#[test]
fn an_images_padding_is_not_counted_as_moved() {
    let scene = Scene::new();
    record_with(&scene, &["PADDED_IMAGES"], "transfers");
    assert_eq!(scene.rows().last().unwrap(), "fetch 280 1");
}

#[test]
fn a_loader_may_start_the_layer_with_properties() {
    let scene = Scene::new();
    let script = "NEWER_LOADER_OF=$OPENCL_LAYERS OPENCL_LAYERS=$1 exec \"$0\" plain";
    scene.record(&["--attach", "layer"], &["sh", "-c", script, &CASES, &STAND_IN]).exits(0);
    assert_eq!(scene.rows(), ["add 2048 32"]);
}

#[test]
fn the_users_own_layers_stay_and_child_processes_are_recorded() {
    let scene = Scene::new();
    let mut command = scene.command(&[], &[&CASES, "parent"]);
    command.env("OPENCL_LAYERS", format!("absent.so:{}", *STAND_IN)).env("GREETING", "hello");
    // Once in devmap, and once in each run's parent. ocl-icd takes it from their children.
    assert!(Ran::of(&mut command).exits(0).out.matches("hello").count() >= 3);
    assert_eq!(scene.rows(), ["add 1024 32", "add 2048 32"]);
}

#[test]
fn a_loader_that_is_opened_again_still_shows_one_device() {
    let program = compile("tests/record/programs/reopen.c", "reopen", &["-ldl"]);
    assert_eq!(Scene::new().record(&[], &[&program]).exits(0).out, "1111");
}
