use crate::{Folder, assert_has, public_data};
use devmap_interference::profile::FeatureSet;
use std::fs;

#[test]
fn every_public_profile_gives_its_listed_value() {
    let Some(data) = public_data() else { return };
    let (rate, loads) =
        ("dram__bytes.sum.per_second", "l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum");
    let cases = [
        ("long_preamble_crlf_thousands.csv", "gpu__time_duration.sum", 292928.0),
        ("long_program_output_rules.log", "Duration", 406240.0),
        ("long_sections_rules.csv", "Duration", 21058944.0),
        ("long_scaled_units.csv", rate, 5.6063e11),
        ("text_summary_min_max_avg.txt", rate, 5.606332e11),
        ("text_sections_program_output.txt", "Duration", 3.23e6),
        ("nvprof_metrics.csv", "inst_per_warp", 965.0),
        ("wide_base_units_en.csv", loads, 16119227136.0),
        ("wide_scaled_units.csv", loads, 16.119227e9),
        ("long_decimal_comma_de.csv", loads, 16119227136.0),
        ("summary_per_kernel.csv", loads, 16.12e9),
        ("text_raw_page.txt", loads, 16.12e9),
    ];
    let folder = Folder::new();
    for (file, metric, value) in cases {
        folder.copy(&data.join("profiles").join(file));
        let launches = &folder.json(&format!("import {file} --json"))["launches"];
        assert_eq!(launches.as_array().unwrap().len(), 1, "{file}");
        assert_eq!(launches[0]["metrics"][metric], value, "{file}");
    }
    folder.copy(&data.join("profiles/error_only_no_table.csv"));
    assert_has(&folder.fail("import error_only_no_table.csv", 1), "ERR_NVGPUCTRPERM");
}

#[test]
fn the_features_are_the_public_list() {
    let Some(data) = public_data() else { return };
    let list = fs::read_to_string(data.join("slowdown/metrics.tsv")).unwrap();
    let expressions = list.lines().skip(1).map(|line| line.split('\t').nth(2).unwrap());
    assert_eq!(Vec::from_iter(expressions), FeatureSet::Table2.names());
}

#[test]
fn the_printed_command_collects_what_import_needs() {
    let folder = Folder::with(&["tests/interference/fixtures/ncu"]);
    for (set, features) in [("table2", 45), ("table3", 17)] {
        let words = format!("import --print-command --ncu ./ncu --features {set} -- echo it's");
        let command = folder.run(&words).out;
        assert_eq!(command.contains("ltc__"), set == "table2");
        assert_has(&command, "mem_global_op_ld.sum.per_second");
        let mut shell = std::process::Command::new("sh");
        let printed = crate::finish(shell.args(["-c", &command]).current_dir(&folder.0), 0);
        assert_eq!(printed.out, "it's\n");
        folder.run(&format!("import profile.csv --features {set} -o kernels.csv"));
        assert_eq!(folder.rows("kernels.csv")[0].len(), 1 + features);
    }
    let before = folder.read("kernels.csv");
    let error = folder.fail("import profile.csv -o kernels.csv", 1);
    assert_has(&error, "lts__cycles_elapsed.avg");
    assert_has(&error, "--features table3");
    assert_eq!(folder.read("kernels.csv"), before);
    assert_has(&folder.run("import profile.csv").out, "of the paper's 45 features; missing: gpu__");
}

#[test]
fn a_chip_with_fewer_metrics_gets_a_command_and_a_table_of_those() {
    let folder = Folder::with(&["tests/interference/fixtures/ncu"]);
    let mut ask = folder.command("import --print-command --ncu ./ncu -- true");
    let command = crate::finish(ask.env("CHIP_LACKS", "ltc__\\|fill_sysmem"), 0).out;
    crate::finish(
        std::process::Command::new("sh").args(["-c", &command]).current_dir(&folder.0),
        0,
    );
    assert_has(&folder.run("import profile.csv -o kernels.csv").err, "39 of the paper's features");
    assert_eq!(folder.rows("kernels.csv")[0].len(), 1 + 39);
    assert_has(&folder.fail("import profile.csv --features table2", 1), "ltc__cycles_elapsed.avg");
}
