use crate::{DEVMAP, Folder, assert_has, wait_until};
use std::fs;
use std::process::{Command, Stdio};

#[test]
fn it_reports_the_bandwidth_reached() {
    for pattern in ["memset", "memcpy"] {
        let report =
            Folder::new().json(&format!("stress --seconds 0.05 --pattern {pattern} --json"));
        assert_eq!(
            (&report["pattern"], &report["buffer_bytes"]),
            (&pattern.into(), &50_000_000.into())
        );
        assert!(report["interferers"][0]["bandwidth"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn it_refuses_cores_and_sizes_that_cannot_be() {
    let folder = Folder::new();
    assert_has(&folder.fail("stress --cores 5000", 1), "core 5000 is not among");
    assert_has(&folder.fail("stress --size 1TB", 1), "between 4 KiB and 4 GiB");
    assert_has(&folder.fail("stress --seconds nan", 2), "give a number");
}

#[test]
fn it_is_pinned_and_ends_with_a_parent_that_is_killed() {
    let folder = Folder::new();
    let core = *devmap_interference::cores::allowed().unwrap().last().unwrap();
    let script = format!(
        "\"$0\" interference stress --cores {core} --seconds 600 2>log & echo $! >pid; wait"
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, DEVMAP]).current_dir(&folder.0).stdout(Stdio::null());
    let mut parent = shell.spawn().unwrap();
    let has_line = |name| fs::read_to_string(folder.path(name)).is_ok_and(|x| x.ends_with('\n'));
    wait_until(|| has_line("log") && has_line("pid"));
    let process = format!("/proc/{}", folder.read("pid").trim());
    let threads = fs::read_dir(format!("{process}/task")).unwrap();
    let mut states = threads.map(|x| fs::read_to_string(x.unwrap().path().join("status")).unwrap());
    let interferer = states.find(|status| status.contains("interferer"));

    parent.kill().unwrap();
    parent.wait().unwrap();
    let status = || fs::read_to_string(format!("{process}/status"));
    wait_until(|| status().map_or(true, |status| status.contains("zombie")));
    assert_has(&interferer.unwrap(), &format!("Cpus_allowed_list:\t{core}\n"));
}
