use crate::{Folder, assert_has, finish, public_data};
use serde_json::json;
use std::fmt::Write;

const COLUMNS: &str = "t.csv --kernel name --level load --slowdown busy/idle --trials 2";

/// Eight kernels at levels 0 to 2, under column names of the user's own.
fn folder() -> Folder {
    let mut table = String::from("ID,Name,Load,Busy,Idle,Bandwidth,Stalls,Comment\n");
    for (kernel, load) in (0..8).flat_map(|kernel| (0..3).map(move |load| (kernel, load))) {
        let (busy, stalls) = (100 + 5 * kernel * load, kernel % 3);
        writeln!(table, "{load},k<{kernel}>&,{load},{busy},100,{kernel},{stalls},fine").unwrap();
    }
    let folder = Folder::new();
    folder.write("t.csv", &table);
    folder
}

#[test]
fn a_model_is_trained_on_any_table_and_predicts_for_the_pass() {
    let folder = folder();
    let printed = folder.run(&format!("train {COLUMNS} -o m.json"));
    assert_has(&printed.err, "24 rows of 8 kernels; 2 features: Bandwidth, Stalls\n");
    folder.write("new.csv", "stalls;kernel;bandwidth\n1;near;6,5\n1;far;70\n");

    let plain = &folder.json("predict m.json new.csv --json")["predictions"];
    assert_eq!((&plain[1]["kernel"], &plain[1]["level"]), (&json!("near"), &json!(2.0)));
    assert!((1.45..1.85).contains(&plain[1]["slowdown"].as_f64().unwrap()), "{plain}");

    let words = "predict m.json new.csv --levels 0,2";
    let bounded = &folder.json(&format!("{words} --json"))["predictions"];
    assert_eq!([&bounded[0]["slowdown"], &bounded[0]["upper_bound"]], [1.0, 1.0]);
    assert!(bounded[1]["upper_bound"].as_f64() >= bounded[1]["slowdown"].as_f64());
    assert_eq!(bounded[1]["upper_bound"], plain[1]["upper_bound"]);
    assert_eq!(folder.json(&format!("{words} --json"))["coverage"], 0.95);
    assert_has(&folder.fail("predict m.json new.csv --levels 3", 1), "level 3 is above 2");
    folder.write("high.csv", "kernel,stalls,bandwidth,load\nk,1,1,2\nk,1,1,3\n");
    assert_has(&folder.fail("predict m.json high.csv", 1), "high.csv:3: column 'load': level 3");
    let crate::Printed { out, err: warnings } = folder.run(words);
    assert_has(&out, "The method is 'bandwidth fit'.");
    assert_has(&warnings, "'far' lies outside the training range in Bandwidth");
    assert_has(&warnings, "takes 19 training kernels; with 8");
    assert!(!warnings.contains("near"));

    let profile = "ID,Kernel Name,Metric Name,Metric Value\n0,void near(int),Stalls,1\n";
    folder.write("p.csv", profile);
    assert_has(&folder.fail("predict m.json --profile p.csv", 1), "lacks the metrics Bandwidth");
    folder.write("p.csv", &format!("{profile}0,void near(int),Bandwidth,6.5\n"));
    assert_eq!(folder.json("predict m.json --profile p.csv --json")["predictions"][1], plain[1]);
}

#[test]
fn eval_reports_the_baselines_and_draws_plots() {
    let folder = folder();
    let report =
        folder.json(&format!("eval {COLUMNS} --folds 2 --coverage 0.7 --plots plots --json"));
    assert_eq!(report["protocol"], "2 folds of unseen kernels");
    assert_eq!([&report["under_interference"]["rows"], &report["all_rows"]["rows"]], [16, 24]);
    let [none, fit] = [4, 5].map(|at| &report["under_interference"]["methods"][at]);
    assert_eq!((&none["method"], &none["under"]), (&json!("no slowdown"), &json!(14)));
    assert!(fit["absolute_error_pct"].as_f64().unwrap() < 1e-9);
    assert_eq!(report["chosen"], json!(["bandwidth fit", "bandwidth fit"]));
    let chosen = &report["under_interference"]["methods"][7];
    assert_eq!(
        (&chosen["method"], &chosen["absolute_error_pct"]),
        (&json!("chosen"), &fit["absolute_error_pct"])
    );
    assert_eq!(report["coverage"]["wanted"], 0.7);
    assert_eq!(folder.path("plots").read_dir().unwrap().count(), 5);
    assert_has(&folder.read("plots/slowdown-by-level.svg"), "k&lt;7&gt;&amp;");
    let printed = folder.run(&format!("eval {COLUMNS} --test t.csv --recipe paper"));
    assert_has(&printed.out, "shares 8 kernels with training");
}

#[test]
fn rank_chooses_and_retrains() {
    let folder = folder();
    let report =
        folder.json(&format!("rank {COLUMNS} --top 2 --retrain --folds 2 -o m.json --json"));
    assert_eq!(report["forest"]["top"], json!(["load", "Bandwidth"]));
    assert_eq!(report["retrained"]["union"]["under_interference"]["rows"], 16);
    assert_has(&folder.run("predict m.json t.csv --kernel name").out, "k<7>&");
    assert_has(&folder.run(&format!("rank {COLUMNS}")).out, "intersection: ");
}

#[test]
fn a_faulty_table_is_refused_at_its_place() {
    let folder = folder();
    let good = folder.read("t.csv");
    let cases = [
        (good.replace("105,100,1,1", "105,100,n/a,1"), "t.csv:6: column 'Bandwidth': 'n/a' is not"),
        (good.replace("105,100", "105,0"), "t.csv:6: column 'Busy': a slowdown of inf"),
        (good.replace("&,1,105", "&,-1,105"), "t.csv:6: column 'Load': a level must be"),
        (good.replace("Idle", "Rest"), "no column 'idle'"),
        (good.lines().take(4).collect::<Vec<_>>().join("\n"), "at least 2 kernels"),
    ];
    for (table, cause) in cases {
        folder.write("t.csv", &table);
        assert_has(&folder.fail(&format!("train {COLUMNS} -o m.json"), 1), cause);
    }
    assert!(!folder.path("m.json").exists());
    folder.fail("train t.csv -o m.json --coverage 95", 2);
}

#[test]
fn the_example_runs_from_its_tables_to_a_prediction() {
    let folder = Folder::with(&[
        "examples/interference/cpu-suite.csv",
        "examples/interference/cpu-parkernel.csv",
    ]);
    let report =
        folder.json("eval cpu-suite.csv --test cpu-parkernel.csv --trials 0 --plots p --json");
    assert_eq!(report["under_interference"]["rows"], 180);
    assert_has(&folder.read("p/parkernel-map.svg"), "1000");
    // What went into the answer must not be among the inputs.
    let features = report["features"].as_array().unwrap();
    assert!(features.contains(&json!("baseline_ns")) && !features.contains(&json!("time_ns")));
}

#[test]
fn on_the_small_suite_no_seed_changes_the_choice() {
    let folder = Folder::with(&["examples/interference/cpu-suite.csv"]);
    // These seeds gave folds in which no slowdown came out a little ahead.
    for seed in [1, 3] {
        let report = folder.json(&format!("eval cpu-suite.csv --trials 0 --seed {seed} --json"));
        assert_eq!(report["chosen"], json!(vec!["bandwidth fit"; 5]), "seed {seed}");
    }
}

#[test]
fn the_no_slowdown_baseline_on_echo_is_the_known_one() {
    let Some(data) = public_data() else {
        return;
    };
    let folder = Folder::new();
    let words = "eval --kernel kShortName --level overlap_ratio --slowdown duration/ground_truth \
                 --trials 0 --folds 2";
    let printed = finish(folder.command(words).arg(data.join("slowdown/echo.csv")), 0);
    assert_has(&printed.err, "619 rows of 26 kernels; 8 features");
    let baseline = printed.out.lines().rfind(|line| line.starts_with("no slowdown")).unwrap();
    assert_eq!(baseline.split_whitespace().nth(3), Some("11.7"));
}
