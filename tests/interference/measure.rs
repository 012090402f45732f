//! These need two cores, and an OpenCL device such as PoCL.

use crate::{Folder, assert_has, wait_until};
use std::process::Stdio;

const QUICK: &str = "measure --max-interferers 1 --repeats 2 -o t.csv";

#[test]
fn a_killed_run_resumes_and_keeps_its_rows() {
    let folder = Folder::new();
    let words = format!(
        "{QUICK} --kernels vadd --parkernel --p0 1,50 --p1 1,3 --scale 0.01 --peak-bandwidth 10GB"
    );
    let mut first = folder.command(&words).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| folder.path("t.csv").exists() || first.try_wait().unwrap().is_some());
    first.kill().unwrap();
    first.wait().unwrap();
    let before = folder.read("t.csv");

    folder.run(&words);
    assert!(folder.read("t.csv").starts_with(&before));
    let rows = folder.rows("t.csv");
    assert_eq!((rows.len(), &*rows[9]["variant"]), (10, "p0=50 p1=3 scale=0.01"));
    for row in rows {
        let is_alone = row["interferers"] == "0";
        assert_eq!(row["interferer_bandwidth"] == "0", is_alone, "{row:?}");
        assert!(!is_alone || row["slowdown"] == "1.0000");
        assert!(["memory", "hybrid", "compute"].contains(&&*row["class"]));
    }
    assert_has(&folder.run(&words).err, "0 of 5 kernels to measure");
    assert_has(&folder.fail(&format!("{words} --pattern memcpy"), 1), "with pattern 'memset'");
}

#[test]
fn generated_kernels_are_measured_with_the_features_of_their_work() {
    let folder = Folder::new();
    let words = format!("{QUICK} --generated 2 --kernels vadd --scale 0.05 --peak-bandwidth 10GB");
    folder.run(&words);
    let rows = folder.rows("t.csv");
    assert_eq!([0, 2, 4].map(|at| &rows[at]["kernel"]), ["vadd", "map_0", "product_0"]);
    assert!(rows.iter().all(|row| row.values().all(|cell| !cell.is_empty())), "{rows:?}");
    // A vector addition reaches each byte of its buffers once, and those are 6 MiB.
    let number = |name: &str| rows[0][name].parse::<f64>().unwrap();
    for rate in [number("contiguous_rate"), number("streamed_4mib") + number("streamed_16mib")] {
        assert!((rate / number("bandwidth") - 1.0).abs() < 0.01, "{:?}", rows[0]);
    }
    assert!(number("memory_share") > 0.0 && number("near_cache_fills") > 1.0);
    assert_has(&folder.run(&words).err, "0 of 3 kernels to measure");
}

#[test]
fn a_table_without_the_features_of_work_gets_no_gaps() {
    let folder = Folder::new();
    let words = format!("{QUICK} --scale 0.001 --peak-bandwidth 10GB --kernels");
    folder.run(&format!("{words} copy"));
    let table = folder.read("t.csv");
    let older = table.split(',').position(|name| name == "memory_share").unwrap();
    let cut = |line: &str| Vec::from_iter(line.split(',').take(older)).join(",") + "\n";
    folder.write("t.csv", &String::from_iter(table.lines().map(cut)));
    folder.run(&format!("{words} vadd"));
    assert_eq!(folder.rows("t.csv")[3].len(), older);
}

#[test]
fn a_program_is_pinned_and_its_own_times_are_used() {
    let folder = Folder::with(&["tests/interference/fixtures/ncu"]);
    let script = "grep Cpus_allowed_list /proc/self/status >>cores
        echo devmap-time copy 1000 4000; echo devmap-time copy 9000; echo devmap-time copy 2000 >&2";
    folder.write("app", script);
    folder.run(&format!("{QUICK} --profile --ncu ./ncu --features table3 -- sh app"));
    let row = &folder.rows("t.csv")[1];
    let cells =
        ["kernel", "interferers", "time_ns", "bandwidth", "lts__t_bytes.min"].map(|x| &row[x]);
    assert_eq!(cells, ["copy", "1", "2000", "2000000000", "2"]);
    let first = devmap_interference::cores::allowed().unwrap()[0];
    assert!(folder.read("cores").lines().all(|line| line.ends_with(&format!("\t{first}"))));
}

#[test]
fn a_table_of_format_1_is_continued_even_from_a_spreadsheet() {
    let folder = Folder::with(&["tests/interference/fixtures/table-1.csv"]);
    folder.write("t.csv", &folder.read("table-1.csv").replace(',', ";").replace('.', ","));
    let words = format!("{QUICK} --name =sum --bytes 1MB -- true -x");
    folder.run(&words);
    assert_has(&folder.read("t.csv"), "\n'=sum,true ");
    assert_has(&folder.run(&words).err, "the table has this run already");
    let rows = folder.rows("t.csv");
    assert_eq!((rows.len(), &*rows[1]["slowdown"]), (4, "1.5"));
    assert_eq!(rows[3]["peak_bandwidth"], "2000000000");
}

#[test]
fn failures_are_named_and_cost_no_file() {
    let folder = Folder::new();
    folder.write("app", "echo out of memory >&2; exit 3");
    assert_has(&folder.fail(&format!("{QUICK} -- sh app"), 1), "(exit status: 3) out of memory");
    let error = folder.fail(&format!("{QUICK} -- echo devmap-time k 2ms"), 1);
    assert_has(&error, "not 'devmap-time KERNEL NANOSECONDS [BYTES]'");
    assert_has(&folder.fail(&format!("{QUICK} --kernels vad"), 2), "no kernel 'vad'");
    folder.fail(&format!("{QUICK} --suite -- true"), 2);
    assert_has(&folder.fail("measure --max-interferers 9999 -o t.csv -- true", 1), "at most");
    assert!(!folder.path("t.csv").exists());

    folder.write("t.csv", "kernel,notes\nk,precious\n");
    assert_has(&folder.fail(&format!("{QUICK} -- true"), 1), "t.csv");
    assert_has(&folder.read("t.csv"), "precious");
}

#[test]
fn a_run_keeps_the_rows_that_another_adds_meanwhile() {
    let folder = Folder::new();
    folder.write("waits", "touch started; until [ -e t.csv ]; do sleep 0.01; done");
    let mut first = folder.command(&format!("{QUICK} --name first -- sh waits"));
    let mut first = first.stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| folder.path("started").exists());
    folder.run(&format!("{QUICK} --name second --bytes 1MB -- true"));
    assert!(first.wait().unwrap().success());
    let kernels: Vec<String> = folder.rows("t.csv").iter().map(|x| x["kernel"].clone()).collect();
    assert_eq!(kernels, ["second", "second", "first", "first"]);
}

#[test]
fn a_title_comments_and_unnamed_columns_stay() {
    let folder = Folder::new();
    folder.run(&format!("{QUICK} --name a -- true"));
    let table = folder.read("t.csv");
    let [header, alone, loaded] = Vec::from_iter(table.lines())[..] else { panic!("{table}") };
    let edited = format!("Rig 3, cold\n{header},\n{alone},noisy\n# again\n{loaded},\n# done\n");
    folder.write("t.csv", &edited);
    folder.run(&format!("{QUICK} --name b -- true"));
    assert_has(&folder.read("t.csv"), &(edited + "b,,0,"));
}

#[test]
fn a_changed_source_replaces_its_rows_and_no_argument_is_stored() {
    let folder = Folder::new();
    let kernel = |body: &str| format!("kernel void k(global float *a) {{ {body} }}");
    let words =
        |secret: &str| format!("{QUICK} --name k --source k.cl -- true --password={secret}");
    let cells = |name: &str| Vec::from_iter(folder.rows("t.csv").iter().map(|x| x[name].clone()));
    folder.write("k.cl", &kernel("*a = 1;"));
    let printed = folder.run(&words("hunter2"));
    assert!(!(printed.err + &folder.read("t.csv")).contains("hunter2"));
    folder.run(&words("other"));
    let [variants, hashes] = ["variant", "source_hash"].map(cells);
    assert!(variants[0].starts_with("true ") && variants[0] != variants[2], "{variants:?}");

    folder.write("t.csv", &(folder.read("t.csv") + "# done\n"));
    folder.write("k.cl", &kernel("*a *= a[1];"));
    folder.run(&words("hunter2"));
    assert_eq!(cells("variant"), [&variants[2..], &variants[..2]].concat());
    assert_eq!(
        Vec::from_iter(cells("source_hash").iter().map(|x| *x == hashes[0])),
        [true, true, false, false]
    );
    assert_eq!(folder.read("t.csv").lines().nth(3), Some("# done"));
    assert_has(&folder.run(&words("hunter2")).err, "the table has this run already");
}
