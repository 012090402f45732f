//! The output folder, across recordings and releases.

use crate::support::{CASES, Ran, Scene, devmap, repository};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const HEADER: &str = "file,kernel,transfer,wgsize,runtime_cpu,runtime_gpu,program";

#[test]
fn only_its_owner_reads_a_recording_or_its_logs_and_neither_has_the_arguments() {
    let scene = Scene::new();
    fs::create_dir(scene.path("tmp")).unwrap();
    let script = format!("{} plain && find tmp -mindepth 1 -perm /077 ! -name '*.lock'", *CASES);
    let mut command = scene.command(&[], &["sh", "-c", &script, "--password=hunter2"]);
    let logs = Ran::of(command.env("TMPDIR", scene.path("tmp"))).exits(0).out;
    assert!(!logs.contains("devmap-"), "{logs}");
    assert_eq!(scene.rows(), ["add 2048 32"]);
    let runs = scene.path("runs");
    let open = Ran::of(Command::new("find").arg(&runs).args(["-perm", "/077"])).exits(0).out;
    assert_eq!(open, "");
    Ran::of(Command::new("grep").args(["-r", "hunter2"]).arg(&runs)).exits(1);
}

#[test]
fn further_recordings_add_to_the_table() {
    let scene = Scene::new();
    scene.record(&["--name", "=first, \"one\""], &[&CASES, "plain"]).exits(0);
    let before = scene.read("runs/dataset.csv");
    assert!(
        before.starts_with(HEADER) && before.contains(",\"'=first, \"\"one\"\"\","),
        "{before}"
    );
    scene.case("gated").says("added 1 row to runs/dataset.csv, which now has 2");
    assert!(scene.read("runs/dataset.csv").starts_with(&before));
    assert_eq!(scene.rows(), ["add 2048 32", "add 1024 32"]);
    assert_eq!(scene.column("program"), ["=first, \"one\"", "record-cases"]);
    let files = scene.column("file");
    assert_eq!(files[0], files[1]);

    let swapped = scene.record(&["--cpu", "1", "--gpu", "0"], &[&CASES, "plain"]);
    swapped.exits(1).says("record other devices into another folder");
}

#[test]
fn recordings_at_the_same_time_lose_no_rows() {
    let scene = Scene::new();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| scene.case("plain"));
        }
    });
    assert_eq!(scene.rows().len(), 3);
}

#[test]
fn a_table_keeps_all_that_its_owner_gave_it() {
    let scene = Scene::new();
    let header = "\u{FEFF}Rig 3 – €\r\nKernel;File;;Note;Transfer;WGSize;Runtime CPU;Runtime GPU";
    let rows = "\r\nk;a.ll;x;cold, noisy;1.048.576;64;0,25;1.200,5\r\n# warm\r\n;;;;;;\r\n";
    scene.write("runs/dataset.csv", &format!("{header}{rows}"));
    let path = scene.path("runs/dataset.csv");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    scene.case("plain");
    let table = scene.read("runs/dataset.csv");
    assert!(table.starts_with(&format!("{header};program;global;")), "{table}");
    assert!(table.contains(&format!("{rows}add;kernels/")), "{table}");
    assert_eq!(scene.column("transfer"), ["1.048.576", "2048"]);
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_folder_that_cannot_take_rows_is_refused_before_the_program_runs() {
    let newer = r#"{"format": 2}"#;
    let bad_number = format!("{HEADER}\na.ll,k,1,1,fast,1,p\n");
    let newer_table = format!("{HEADER},format\na.ll,k,1,1,1,1,p,2\n");
    for (name, text, message) in [
        ("runs/dataset.csv", "my,own\ntable,1\n", "dataset.csv: no header line"),
        ("runs/dataset.csv", &bad_number, "dataset.csv:2: column 'runtime_cpu'"),
        ("runs/dataset.csv", &newer_table, "dataset.csv:2: column 'format': newer"),
        ("runs/recording.json", newer, "format 2 is newer"),
    ] {
        let scene = Scene::new();
        scene.write(name, text);
        assert_eq!(scene.record(&[], &["echo", "ran"]).exits(1).says(message).out, "");
        assert_eq!(scene.read(name), text);
    }
}

#[test]
fn a_folder_of_format_1_is_still_read() {
    let scene = Scene::new();
    let frozen = |name| fs::read_to_string(repository("tests/record/frozen").join(name)).unwrap();
    scene.write("runs/dataset.csv", &frozen("dataset.csv"));
    scene.write("runs/recording.json", &frozen("recording.json"));
    let refused = scene.record(&[], &[&CASES, "plain"]).exits(1);
    refused.says("its rows are of the CPU 'Sample CPU' and the GPU 'Sample GPU'");

    fs::remove_file(scene.path("runs/recording.json")).unwrap();
    scene.case("plain");
    assert_eq!(scene.read("runs/dataset.csv").lines().nth(1), frozen("dataset.csv").lines().nth(1));
    assert_eq!(scene.column("global"), ["", "256"]);
    let json = |text: String| serde_json::from_str::<serde_json::Value>(&text).unwrap();
    let mut build = json(scene.beside_ir(1, "json"));
    build["units"][0]["source"] = "sample.cl".into();
    build["units"][0]["directory"] = "/sample".into();
    let unit = build["units"][0].as_object_mut().unwrap();
    assert!(unit.remove("standard").is_some() && unit.remove("macros").is_some());
    assert_eq!(build, json(frozen("kernels/sample.json")));
}

#[test]
fn a_folder_with_launch_columns_is_still_read_and_added_to() {
    let (scene, frozen) = (Scene::new(), repository("tests/record/frozen/launches"));
    let table = fs::read_to_string(frozen.join("dataset.csv")).unwrap();
    let scored = Ran::of(
        devmap().arg("eval").arg(frozen.join("dataset.csv")).args(["--model", "amd-tahiti"]),
    );
    assert!(scored.exits(0).out.starts_with("3 rows"));

    scene.write("runs/dataset.csv", &table);
    fs::copy(frozen.join("recording.json"), scene.path("runs/recording.json")).unwrap();
    scene.record(&[], &["true"]).exits(1).says("its rows are of the CPU 'Sample CPU'");
    fs::remove_file(scene.path("runs/recording.json")).unwrap();
    scene.case("plain").says("which now has 4");
    assert!(scene.read("runs/dataset.csv").starts_with(&table));
    assert_eq!(scene.column("local"), ["", "4x2", "32", "32"]);
}
