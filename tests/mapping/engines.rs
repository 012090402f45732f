//! The folded table, tract and ONNX Runtime give the same features.

use crate::support::*;
use devmap_model::network::Tract;
use devmap_model::{Model, ModelFiles};
use devmap_trainer::Seed;
use rand::RngExt;
use std::path::Path;
use std::process::Command;

fn check(folder: &Path, table: &Path) {
    let model = Model::load(folder).unwrap();
    assert!(model.network.table().is_some());
    let (vocabulary, length) = (&model.manifest.vocabulary, model.manifest.length);
    let rows = dataset(table, model.manifest.tokeniser).unwrap().rows;
    let real =
        rows.iter().step_by(rows.len() / 10).map(|row| vocabulary.encode(&row.summary.tokens).ids);
    let mut random = Seed(4).stream();
    let invented = [0, 1, 31, 33, 700, length - 1, length, length + 50].map(|count| {
        (0..count).map(|_| random.random_range(0..vocabulary.ids() as u32)).collect::<Vec<_>>()
    });
    let cases: Vec<_> =
        real.chain(invented).map(|ids| (model.network.run(&ids).unwrap().values, ids)).collect();

    let tract = Tract::load(&ModelFiles::read(folder).unwrap().0[0], length).unwrap();
    for (folded, ids) in &cases {
        let general = tract.run(ids).unwrap();
        assert_eq!(general.len(), folded.len());
        assert!(
            general.iter().zip(folded).all(|(a, b)| (a - b).abs() < 1e-4),
            "{general:?}\n{folded:?}"
        );
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, serde_json::to_vec(&cases).unwrap()).unwrap();
    let mut python = Command::new(from_script("DEVMAP_PYTHON"));
    exits(python.arg(repository("tests/mapping/check_onnx.py")).arg(folder).arg(file.path()), 0);
}

#[test]
fn on_both_recipes() {
    let scene = tempfile::tempdir().unwrap();
    invented_table(scene.path());
    exits(&mut devmap(scene.path(), "train data.csv -o paper --recipe paper"), 0);
    let data = std::env::var_os("DEVMAP_DATA").map(|data| Path::new(&data).join("devmap"));
    if data.is_none() {
        println!("skipped: the public rows of engines::on_both_recipes (DEVMAP_DATA is not set)");
    }
    let table = data.map_or(scene.path().join("data.csv"), |data| data.join("cgo17-amd.csv"));
    for model in [
        scene.path().join("paper"),
        repository("model/shipped/amd-tahiti"),
        repository("model/shipped/nvidia-gtx970"),
    ] {
        check(&model, &table);
    }
}
