//! Every row of the public data set, through opt.

use crate::support::*;
use devmap::{Frontend, data};
use devmap_judge::ModelChoice;
use devmap_model::{KnownKernel, Model, Rule, Tokeniser};
use devmap_trainer::eval::is_right;
use devmap_trainer::recipes::Recipe;
use devmap_trainer::statistics::mean;
use devmap_trainer::{Row, Seed};
use rayon::prelude::*;
use std::process::Command;

/// opt's own parser rejects this file's untyped `byval`, so the command rewrites it first.
const NEEDS_UPGRADE: &str = "rodinia-3.1-lavaMD-kernel_gpu_opencl";

fn through_opt(llvm: u32, options: &str, rows: &[&Row]) -> Vec<f64> {
    let plugin =
        from_script("DEVMAP_TEST_STAGES").join(format!("stage-{llvm}/lib/libdevmap-{llvm}.so"));
    let p_gpu = |Row { entry, .. }: &&Row| {
        let upgraded = tempfile::NamedTempFile::new().unwrap();
        let mut file = entry.file.as_path();
        if entry.name == NEEDS_UPGRADE {
            exits(devmap(".".as_ref(), "annotate -o").arg(upgraded.path()).arg(file), 0);
            file = upgraded.path();
        }
        let launch = format!("transfer={};wgsize={}", entry.launch.transfer, entry.launch.wgsize);
        let mut opt = Command::new(format!("opt-{llvm}"));
        opt.arg("-load-pass-plugin").arg(&plugin).arg("-disable-output").arg(file);
        let report =
            json(opt.arg(format!("-passes=devmap<{options};{launch};report=/dev/stdout>,verify")));
        let kernels = report["kernels"].as_array().unwrap();
        let found =
            entry.find_kernel(kernels.iter().map(|kernel| kernel["name"].as_str().unwrap()));
        kernels[found.unwrap()]["p_gpu"].as_f64().unwrap()
    };
    rows.par_iter().map(p_gpu).collect()
}

fn by_trees(model: &Model, rows: &[&Row]) -> Vec<f64> {
    let line = |row: &&Row| model.assess(&row.summary).unwrap().row(row.entry.launch);
    rows.iter().map(|row| model.ensemble.probability(line(row))).collect()
}

fn assert_equal(rows: &[&Row], trainers: &[f64], plugins: &[f64]) {
    assert_eq!(rows.len(), 669);
    for ((row, trainer), plugin) in rows.iter().zip(trainers).zip(plugins) {
        assert!(
            (trainer - plugin).abs() < 1e-6,
            "{}: {trainer} and {plugin}",
            row.entry.file.display()
        );
    }
}

#[test]
fn the_shipped_models_are_the_trainers_and_the_plugin_agrees_on_every_row() {
    let Some(data) = public_data() else { return };
    for (platform, table) in
        [("amd-tahiti", "cgo17-amd.csv"), ("nvidia-gtx970", "cgo17-nvidia.csv")]
    {
        let dataset = dataset(&data.join(table), Tokeniser::Semantic).unwrap();
        let rows = dataset.all();
        let trained = Recipe::TUNED.train(&rows, Seed(0), &|| {});
        let plugins = through_opt(19, &format!("platform={platform}"), &rows);
        assert_equal(&rows, &trained.probabilities(&rows), &plugins);

        let model = ModelChoice::named(platform).load().unwrap();
        assert_equal(&rows, &trained.tree_probabilities(&rows), &by_trees(&model, &rows));
        for row in &rows {
            let rule = Rule::new(&model.assess(&row.summary).unwrap().surface());
            let switches_once = rule.bands().iter().all(|band| band.switches.len() <= 1);
            assert!(switches_once && rule.bands().len() <= 4, "{}: {rule:?}", row.entry.name);
        }
    }
}

/// Training them takes a minute. It is cheaper to see that they still know today's tokens: a model
/// that is out of date no longer fits its own training rows.
#[test]
fn the_shipped_paper_models_fit_their_rows_as_published_and_recompiled() {
    let Some(data) = public_data() else { return };
    let mut recompiled = None;
    for (platform, table) in
        [("amd-tahiti", "cgo17-amd.csv"), ("nvidia-gtx970", "cgo17-nvidia.csv")]
    {
        let dataset = dataset(&data.join(table), Tokeniser::Paper).unwrap();
        let recompiled = recompiled
            .get_or_insert_with(|| data::recompile(&dataset, &Frontend::default()).unwrap());
        let model = ModelChoice::named(platform).with_recipe("paper").unwrap().load().unwrap();
        let published = dataset.rows.iter().map(|row| Some(&*row.summary));
        let summaries = published.chain(recompiled.iter().map(Option::as_ref));
        let fits = dataset.rows.iter().cycle().zip(summaries).filter_map(|(row, summary)| {
            let assessment = model.assess(summary?).unwrap();
            assert_eq!(assessment.encoded.unknown, 0, "{}", row.entry.name);
            Some(is_right(row, assessment.probability(row.entry.launch)).into())
        });
        let accuracy = mean(fits);
        assert!(accuracy > 0.97, "{platform}: {accuracy}");

        let known = &model.manifest.known;
        for row in &dataset.rows {
            let point = known.point(&row.summary.features);
            let is_listed =
                |kernel: &KnownKernel| kernel.name == row.entry.name && kernel.point == point;
            assert!(known.kernels.iter().any(is_listed), "{}'s features changed", row.entry.name);
        }
    }
}

#[test]
fn the_plugin_agrees_with_the_paper_recipe_on_every_row() {
    let Some(data) = public_data() else { return };
    let dataset = dataset(&data.join("cgo17-amd.csv"), Tokeniser::Paper).unwrap();
    let (rows, folder) = (dataset.all(), tempfile::tempdir().unwrap());
    let trained = Recipe::Paper.train(&rows, Seed(0), &|| {});
    trained.export("replica", Seed(0), rows.len()).write(folder.path()).unwrap();
    let model = Model::load(folder.path()).unwrap();
    assert_equal(&rows, &trained.tree_probabilities(&rows), &by_trees(&model, &rows));
    assert_equal(
        &rows,
        &trained.probabilities(&rows),
        &through_opt(19, &format!("model={}", folder.path().display()), &rows),
    );
}

#[test]
fn llvm_22_decides_every_row_as_llvm_19_does() {
    let Some(data) = public_data() else { return };
    if !from_script("DEVMAP_TEST_STAGES").join("stage-22").exists() {
        return println!("skipped: llvm_22_decides_every_row_as_llvm_19_does (no LLVM 22)");
    }
    let dataset = dataset(&data.join("cgo17-nvidia.csv"), Tokeniser::Semantic).unwrap();
    let (rows, model) =
        (dataset.all(), Model::load(&repository("model/shipped/nvidia-gtx970")).unwrap());
    let differs = |(row, with_22): &(&&Row, f64)| {
        (model.assess(&row.summary).unwrap().probability(row.entry.launch) > 0.5)
            != (*with_22 > 0.5)
    };
    let different =
        rows.iter().zip(through_opt(22, "platform=nvidia-gtx970", &rows)).filter(differs).count();
    assert!(different * 100 <= rows.len(), "{different} decisions differ");
}
