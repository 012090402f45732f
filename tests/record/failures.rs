//! Programs that crash, fail, are interrupted or cannot be joined.

use crate::support::{CASES, DEVICES, Ran, Scene};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn a_crash_leaves_earlier_rows_as_they_were() {
    let scene = Scene::new();
    scene.case("plain");
    let before = scene.read("runs/dataset.csv");
    let ran = scene.record(&["--ignore-failure"], &[&CASES, "crash"]);
    ran.exits(128 + 9).says("failed on the GPU (signal: 9").says("added nothing");
    assert_eq!(scene.read("runs/dataset.csv"), before);
}

#[test]
fn a_failure_keeps_its_status_and_is_recorded_only_on_request() {
    let scene = Scene::new();
    scene.record(&[], &[&CASES, "status", "42"]).exits(42).says("--ignore-failure");
    assert!(!scene.path("runs/dataset.csv").exists());
    scene.record(&["--ignore-failure"], &[&CASES, "status", "42"]).exits(42);
    assert_eq!(scene.rows(), ["add 2048 32"]);
}

#[test]
fn an_interrupt_reaches_the_program_and_keeps_the_finished_rounds() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let scene = Scene::new();
        scene.case("gated");
        let before = scene.read("runs/dataset.csv");
        let hang_third = "\"$0\" plain; echo >> count; \
                          if [ $(wc -l < count) = 3 ]; then echo waiting; exec sleep 600; fi";
        let mut command = scene.command(&["--repeat", "5"], &["sh", "-c", hang_third, &CASES]);
        // SAFETY: `signal` may be called after a fork. A test run in the background ignores SIGINT.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, move || {
                libc::signal(signal, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next();
        assert_eq!(line.unwrap().unwrap(), "waiting");
        // SAFETY: `kill` takes no pointers, and the process is this test's child.
        unsafe { libc::kill(child.id() as i32, signal) };
        let ran = Ran::from(child.wait_with_output().unwrap());
        ran.exits(128 + signal).says("interrupted").says("keeping the 1 of 5");
        assert!(scene.read("runs/dataset.csv").starts_with(&before));
        assert_eq!(scene.rows(), ["add 1024 32", "add 2048 32"]);
    }
}

#[test]
fn a_recording_under_nohup_survives_a_hangup() {
    let scene = Scene::new();
    let mut command = crate::support::on_pocl("nohup");
    command.current_dir(scene.path("")).arg(env!("CARGO_BIN_EXE_devmap"));
    let hang_up = "kill -HUP $PPID $$; \"$0\" plain";
    Ran::of(command.args(scene.command(&[], &["sh", "-c", hang_up, &CASES]).get_args())).exits(0);
    assert_eq!(scene.rows(), ["add 2048 32"]);
}

#[test]
fn the_program_does_not_outlive_a_recording_that_is_killed() {
    // The first uses no OpenCL, and the second is the child of a script.
    let plain = "echo waiting; for i in $(seq 99); do sleep .1; done; echo survived";
    for script in [plain, "\"$0\" linger; true"] {
        let scene = Scene::new();
        let mut command = scene.command(&[], &["sh", "-c", script, &CASES]);
        command.env("TMPDIR", scene.path("")).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "waiting");
        child.kill().and_then(|()| child.wait()).unwrap();
        // The output ends when the last process does.
        assert_eq!(lines.next(), None);
    }
}

#[test]
fn a_program_from_a_binary_is_left_out_unless_its_source_was_seen() {
    let scene = Scene::new();
    let mut command = scene.command(&[], &[&CASES, "binary"]);
    let ran = Ran::of(command.env("DEVMAP_CACHE_DIR", "")).exits(0);
    ran.says("left out add: its program was built from a binary");
    assert_eq!(scene.rows(), ["add 2048 32"]);
    scene.case("binary");
    assert_eq!(scene.rows(), ["add 2048 32", "add 2048 32", "add 4096 32"]);
}

#[test]
fn a_launch_on_one_device_only_is_reported_and_left_out() {
    let scene = Scene::new();
    let report = "add: launched on the CPU only, with 512 work-items, wgsize 32, transfer 4 KiB";
    scene.case("one_sided").says(report);
    assert_eq!(scene.rows(), ["add 2048 32"]);
}

#[test]
fn source_that_clang_refuses_is_reported_and_left_out() {
    let scene = Scene::new();
    let source = "__kernel void add(__global int *a) { a[get_global_id(0)] += 7; }\n\
                  #ifdef __SPIR__\n#error not here\n#endif\n";
    let ran = scene.record(&[], &[&CASES, "source", "", source]).exits(0);
    ran.says("clang cannot compile its source: line 3:2: error: not here").says("added 0 rows");
    assert!(scene.rows().is_empty());
}

#[test]
fn what_cannot_be_recorded_is_an_error() {
    let scene = Scene::new();
    scene.record(&[], &["./absent"]).exits(1).says("./absent: cannot run");
    scene.record(&[], &["true"]).exits(1).says("saw no OpenCL call");
    let ran = scene.record(&[], &["env", "POCL_DEVICES=basic", &CASES, "plain"]);
    ran.exits(1).says(&format!("does not offer the device '{}'", DEVICES[1]));
    scene.record(&[], &["sh", "-c", "exit 7"]).exits(7).says("before the recorder saw");
    scene.record(&["--repeat", "0"], &["true"]).exits(2);
    scene.record(&[], &[]).exits(2);
    scene.write("file", "");
    scene.record(&["-o", "file"], &["true"]).exits(1).says("file: cannot write");
    let mut command = scene.command(&[], &["true"]);
    Ran::of(command.env("DEVMAP_CLANG", "no-such-clang")).exits(1).says("clang");
    assert!(!scene.path("runs/dataset.csv").exists());
}

#[test]
fn a_missing_library_names_the_install_script() {
    let scene = Scene::new();
    let alone = scene.path("bin/devmap");
    // By another process, so that no child of this one inherits the file open for writing.
    let mut install = std::process::Command::new("install");
    Ran::of(install.args(["-D", env!("CARGO_BIN_EXE_devmap")]).arg(&alone)).exits(0);
    let mut command = crate::support::on_pocl(alone);
    command.env_remove("DEVMAP_LIB_DIR").current_dir(scene.path(""));
    command.args(["record", "--cpu", "0", "--gpu", "1", "-o", "runs", "--", "true"]);
    Ran::of(&mut command).exits(1).says("install it with scripts/install");
}
