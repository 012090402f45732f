//! These tests use invented rows: twelve kernels in four programs, at five sizes each.

use devmap_model::{Feature, Features, Summary, Tokeniser};
use devmap_trainer::eval::{Evaluation, Folds, Protocol, Scores};
use devmap_trainer::recipes::Recipe;
use devmap_trainer::{DataTable, Dataset, Row, Seed};
use std::sync::Arc;

fn dataset() -> Dataset {
    let mut table = "file,kernel,transfer,wgsize,runtime_cpu,runtime_gpu,program\n".to_owned();
    for (kernel, size) in (0..12).flat_map(|kernel| (0..5).map(move |size| (kernel, size))) {
        let cpu = (1 << size) * (1 + kernel % 2 * 3);
        table += &format!("k.ll,k{kernel},{},64,{cpu},6,p{}\n", 1 << (10 + 3 * size), kernel / 3);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, table).unwrap();
    let kernel = |number: usize| {
        let mut features = Features::default();
        (features[Feature::Flops], features[Feature::Scalars]) =
            ((number % 2 * 99) as f64, number as f64);
        let tokens =
            [["load", "flop"][number % 2], &format!("word{number}"), "store"].into_iter().collect();
        (format!("k{number}"), Ok(Summary { tokens, features, over_budget: false }))
    };
    let kernels = |_: &_| Ok((0..12).map(kernel).collect());
    Dataset::new(DataTable::read(file.path()).unwrap(), Tokeniser::Semantic, kernels).unwrap()
}

#[test]
fn groups_stay_in_one_fold() {
    let dataset = dataset();
    for (protocol, folds, together) in
        [(Protocol::Rows, 10, 1), (Protocol::Kernels, 10, 5), (Protocol::Programs, 4, 15)]
    {
        let repeats = Folds::from_seed(&dataset.all(), protocol, 2, Seed(1)).unwrap().repeats;
        assert_ne!(repeats[0], repeats[1]);
        assert_eq!(repeats[0].iter().max(), Some(&(folds - 1)));
        assert!(
            repeats[0].chunks(together).all(|group| group.iter().all(|&fold| fold == group[0]))
        );
    }
    assert_eq!(Folds::from_seed(&dataset.all()[..15], Protocol::Programs, 2, Seed(1)), None);
}

/// Row 0 is held out with rows 1 to 14. Nothing about those may move its answer.
#[test]
fn nothing_of_a_test_fold_reaches_training() {
    let folds = Folds {
        protocol: Protocol::Programs,
        repeats: vec![(0..60).map(|row| usize::from(row >= 15)).collect()],
    };
    let honest = dataset();
    let mut spoiled = dataset();
    for (index, row) in spoiled.rows[1..15].iter_mut().enumerate() {
        std::mem::swap(&mut row.entry.times.cpu, &mut row.entry.times.gpu);
        row.entry.launch.transfer *= 1000;
        row.sequence = 100 + index;
        row.summary = Arc::new(Summary {
            tokens: ["aardvark"].into_iter().collect(),
            features: Features([7.0; _]),
            over_budget: false,
        });
    }
    for recipe in [Recipe::TUNED, Recipe::Paper] {
        let [before, after] = [&honest, &spoiled].map(|dataset| {
            let evaluation = Evaluation {
                rows: &dataset.all(),
                recipe: &recipe,
                seed: Seed(0),
                classifiers: true,
                recompiled: None,
            };
            evaluation.run(&folds, &|| {})
        });
        assert_eq!(before.predictions[0].p_gpu, after.predictions[0].p_gpu);
        assert_eq!(before.predictions[0].familiar, after.predictions[0].familiar);
        assert_ne!(before.predictions[20].p_gpu, after.predictions[20].p_gpu);
        assert_eq!((before.baselines.len(), before.classifiers.len()), (2, 7));
    }
}

#[test]
fn the_tuned_recipe_learns_what_the_launch_alone_cannot_tell() {
    let dataset = dataset();
    let rows = dataset.all();
    let evaluation = Evaluation {
        rows: &rows,
        recipe: &Recipe::TUNED,
        seed: Seed(0),
        classifiers: false,
        recompiled: None,
    };
    let outcome =
        evaluation.run(&Folds::from_seed(&rows, Protocol::Programs, 1, Seed(0)).unwrap(), &|| {});
    assert!(outcome.model.accuracy > 0.95 && outcome.baselines[1].accuracy <= 0.8, "{outcome:?}");
}

#[test]
fn scores_are_as_worked_out_on_paper() {
    let dataset = dataset();
    // CPU times of 1, 4, 8 and 16, against 6 on the GPU.
    let rows: Vec<&Row> = [0, 2, 3, 4, 4].iter().map(|&row| &dataset.rows[row]).collect();
    let scores = Scores::new("", &rows, &[vec![0.15, 0.95, 0.15, 0.95, 0.95]]);
    let close = |a: f64, b: f64| (a - b).abs() < 1e-12;
    assert!(close(scores.accuracy, 0.6) && close(scores.f1, 4.0 / 6.0));
    assert_eq!(
        (scores.confusion.cpu_as_gpu, scores.confusion.gpu_as_cpu, scores.confusion.gpu_as_gpu),
        (1, 1, 2)
    );
    assert!(close(scores.share_of_oracle, (4.0 / 6.0 * 6.0 / 8.0f64).powf(0.2)));
    assert!(close(scores.speedup, (6.0 / 1.0 * 6.0 / 8.0f64).powf(0.2)));
    assert!(close(scores.calibration_error, (0.7 + 0.85) / 5.0));
}
