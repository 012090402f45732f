use devmap_interference::dataset::{Dataset, SlowdownRow};
use devmap_interference::evaluate::{Score, evaluate};
use devmap_interference::method::Method;
use devmap_interference::model::SlowdownModel;
use devmap_interference::rank::Ranking;
use devmap_interference::recipe::{Options, Recipe};
use devmap_interference::train::train;
use rand::RngExt;
use std::path::Path;

pub const FROZEN: &str = include_str!("fixtures/model-1.json");
const CHOSEN: &str = include_str!("fixtures/model-2.json");

const QUICK: Options =
    Options { recipe: Recipe::Unseen, trials: 0, seed: 0, coverage: Some(0.9), top: None };

/// Invents kernels at levels 0 to 3, whose slowdown depends on the first two of three features and,
/// by up to `luck`, on nothing that a model can see.
fn invented(kernels: usize, luck: f64, seed: u64) -> Dataset {
    let mut random = devmap_interference::random(seed);
    let mut rows = Vec::new();
    for kernel in 0..kernels {
        let features: Vec<f64> = (0..3).map(|_| random.random()).collect();
        let per_level = 0.5 * features[0] * features[1] + luck * random.random::<f64>();
        rows.extend([0.0, 1.0, 2.0, 3.0].map(|level| SlowdownRow {
            kernel: format!("k{seed}-{kernel}"),
            variant: String::new(),
            features: features.clone(),
            level,
            slowdown: 1.0 + per_level * level,
            bandwidth: features[0],
        }));
    }
    let features = ["bandwidth", "stalls", "noise"].map(String::from).into();
    Dataset { features, level: "interferers".into(), bandwidth: Some("bandwidth".into()), rows }
}

#[test]
fn both_recipes_beat_both_baselines_on_unseen_kernels() {
    for recipe in [Recipe::Unseen, Recipe::Paper] {
        let split = [(invented(40, 0.0, 1), invented(40, 0.0, 2))];
        let scores = evaluate(&split, &Options { recipe, trials: 4, ..QUICK }).unwrap();
        let errors = scores.under_interference.methods.iter().map(|x| x.absolute_error_pct);
        let errors = Vec::from_iter(errors);
        let (learnt, none, bandwidth) =
            ([&errors[..4], errors.get(7..).unwrap_or(&[])].concat(), errors[4], errors[5]);
        assert!(learnt.iter().all(|&x| x < 0.7 * bandwidth) && bandwidth < none, "{learnt:?}");
    }
}

#[test]
fn the_bandwidth_baseline_is_exact_where_bandwidth_is_all_that_matters() {
    let mut data = invented(6, 0.0, 1);
    data.rows.iter_mut().for_each(|x| x.slowdown = 1.0 + x.level * (0.1 + 0.3 * x.bandwidth));
    let scores = evaluate(&data.kernel_folds(2, 0), &QUICK).unwrap().all_rows;
    assert!(scores.methods[5].absolute_error_pct < 1e-9, "{scores:?}");
}

#[test]
fn a_baseline_is_chosen_where_nothing_beats_it() {
    type Slowdown = fn(&SlowdownRow) -> f64;
    let linear: Slowdown = |row| 1.0 + row.level * (0.1 + 0.3 * row.bandwidth);
    // A few kernels slow down greatly, for no reason that shows.
    let rare: Slowdown = |row| if row.kernel.ends_with('7') { 1.0 + 3.0 * row.level } else { 1.0 };
    for (slowdown, baseline) in [(linear, 5), (rare, 4)] {
        let mut data = invented(30, 0.0, 1);
        data.rows.iter_mut().for_each(|row| row.slowdown = slowdown(row));
        let scores = evaluate(&data.kernel_folds(2, 0), &QUICK).unwrap().under_interference.methods;
        assert_eq!(scores[7].method, "chosen");
        assert!(
            scores[7].absolute_error_pct <= scores[baseline].absolute_error_pct + 0.01,
            "{scores:?}"
        );
    }
}

#[test]
fn the_bound_comes_from_models_that_chose_without_its_kernels() {
    let (data, options) = (invented(10, 0.1, 1), Options { trials: 2, ..QUICK });
    let (others, held_out) = data.under_interference().kernel_folds(5, options.seed).remove(0);
    let apart = train(&others, &options).unwrap();
    let ratios = train(&data, &options).unwrap().calibration.0.concat();
    for row in &held_out.rows {
        assert!(ratios.contains(&(row.slowdown / apart.slowdown(&row.features, row.level))));
    }
}

#[test]
fn the_papers_recipe_keeps_its_method_and_format() {
    let model = train(&invented(8, 0.1, 1), &Options { recipe: Recipe::Paper, ..QUICK }).unwrap();
    assert_eq!(model.method(), Method::Combined);
    assert!(serde_json::to_string(&model).unwrap().starts_with("{\"format\":1,"));
}

#[test]
fn format_2_keeps_the_meaning_of_each_method() {
    let [svr, forest, network] = [0.1 + 0.2 * (-0.5f64).exp(), 0.4, 0.25].map(f64::exp);
    let mean = (svr * forest * network).cbrt();
    for (method, feature, level, expected) in [
        ("no slowdown", 50.0, 2.0, 1.0),
        ("bandwidth fit", 50.0, 2.0, 2.2),
        ("physical", 50.0, 1.0, 1.0 + 0.25 * (0.1 + 2.0 * 0.5f64.tanh())),
        ("forest", 0.0, 2.0, forest),
        ("network", 0.0, 2.0, network),
        ("median", 0.0, 2.0, network),
        ("mean", 0.0, 2.0, mean),
        ("blend", 0.0, 2.0, (1.1 * mean).sqrt()),
    ] {
        let text = CHOSEN.replace("\"blend\"", &format!("\"{method}\""));
        let model = SlowdownModel::parse(Path::new("m"), &text).unwrap();
        assert_eq!(model.method().name(), method);
        assert!((model.slowdown(&[feature], level) - expected).abs() < 1e-12, "{method}");
        let curve =
            Vec::from_iter((0..50).map(|x| model.slowdown(&[feature], f64::from(x) / 10.0)));
        assert!(curve[0] == 1.0 && curve.is_sorted(), "{method}: {curve:?}");
    }
    for (from, to, cause) in [
        ("\"bandwidth\": 0,", "\"bandwidth\": 1,", "choice: there is no such feature"),
        ("\"bandwidth\": 0.01", "\"speed\": 0.01", "physical: there is no such feature"),
        ("\"stretch\": 2", "\"stretch\": -2", "physical: a number is out of range"),
    ] {
        let error = SlowdownModel::parse(Path::new("m"), &CHOSEN.replace(from, to)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn the_measures_are_the_papers() {
    let score = Score::of("m", [(1.0, 2.0), (2.25, 2.0), (1.0, 1.0), (2.5, 2.0)].into_iter());
    assert_eq!((score.mean_error_pct, score.absolute_error_pct), (-3.125, 21.875));
    assert_eq!((score.worst_under_pct, score.worst_over_pct), (-50.0, 25.0));
    assert_eq!((score.under, score.over, score.in_range_pct), (1, 2, 50.0));
}

#[test]
fn the_bound_covers_unseen_kernels() {
    let split = [(invented(80, 0.3, 1), invented(300, 0.3, 2))];
    let coverage = evaluate(&split, &QUICK).unwrap().coverage.unwrap();
    assert!((0.85..0.97).contains(&coverage.of_kernels), "{coverage:?}");
}

#[test]
fn no_kernel_is_on_both_sides_of_a_fold() {
    let data = invented(13, 0.0, 1);
    let folds = data.kernel_folds(5, 3);
    assert_eq!(folds.iter().map(|(_, test)| test.rows.len()).sum::<usize>(), data.rows.len());
    for (training, test) in &folds {
        assert!(test.kernels().keys().all(|kernel| !training.kernels().contains_key(kernel)));
    }
}

#[test]
fn the_combined_answer_starts_at_1_and_never_falls() {
    // Slowdowns that are pure noise, many of them below 1, tempt every regressor to fall.
    let mut random = devmap_interference::random(9);
    let mut data = invented(10, 0.0, 1);
    data.rows.iter_mut().for_each(|row| row.slowdown = random.random_range(0.4..1.6));
    let model = train(&data, &Options { recipe: Recipe::Paper, ..QUICK }).unwrap();
    for _ in 0..50 {
        let features: Vec<f64> = (0..3).map(|_| random.random_range(-1.0..2.0)).collect();
        let curve = Vec::from_iter((0..50).map(|x| model.slowdown(&features, f64::from(x) / 10.0)));
        assert!(curve[0] == 1.0 && curve.is_sorted(), "{curve:?}");
        assert!(model.each(&features, 2.0).iter().all(|&answer| answer <= curve[20] + 1e-12));
    }
}

#[test]
fn the_thread_count_does_not_change_the_model() {
    let with_threads = |count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        let model = pool.install(|| train(&invented(8, 0.1, 1), &Options { trials: 3, ..QUICK }));
        serde_json::to_string(&model.unwrap()).unwrap()
    };
    assert!(with_threads(1) == with_threads(3));
}

#[test]
fn ranking_finds_what_matters_and_training_can_keep_only_that() {
    let data = invented(40, 0.0, 1);
    let ranking = Ranking::of(&data, 3, 0);
    assert!(!ranking.forest.top.contains(&2) && !ranking.spearman.top.contains(&2), "{ranking:?}");
    let best = Ranking::of(&data, 1, 0);
    let model = train(&data, &Options { top: Some(1), ..QUICK }).unwrap();
    let union = best.features_in_union().into_iter().map(|at| data.features[at].as_str());
    assert!(model.features().len() < 3 && union.eq(model.features()));
}

#[test]
fn format_1_keeps_its_meaning() {
    let model = SlowdownModel::parse(Path::new("m"), FROZEN).unwrap();
    // Each regressor's output is simple enough to work out on paper.
    let [svr, forest, network] = model.each(&[0.0], 2.0);
    let expected = [0.1 + 0.2 * (-0.5f64).exp(), 0.4, 0.25].map(f64::exp);
    assert!([svr, forest, network].iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12));
    assert_eq!(model.slowdown(&[0.0], 2.0), forest);
    assert_eq!(model.slowdown(&[0.0], 4.0), 1.0 + 2.0 * (forest - 1.0));
    assert_eq!(model.calibration.factor(0.5), 1.1);
    assert_eq!(model.out_of_range(&[101.0], 3.0), ["interferers", "bandwidth"]);
}

#[test]
fn a_damaged_model_is_refused_with_its_cause() {
    let cases = [
        ("\"format\": 1", "\"format\": 3", "upgrade devmap"),
        ("\"format\": 1", "\"format\": 2", "it lacks 'choice'"),
        ("[1, 0.5, 2]", "[1, 0.5, 0]", "forest: tree 0 is malformed"),
        ("[1, 0.5, 2]", "[2, 0.5, 2]", "forest: tree 0 is malformed"),
        ("\"vectors\": [[0, 0]]", "\"vectors\": [[0]]", "svr: a vector has the wrong length"),
        ("\"gamma\": 1", "\"gamma\": -1", "svr: a number is out of range"),
        ("\"biases\": [0.05]", "\"biases\": []", "network: the layers do not fit"),
        ("\"biases\": [0.05]", "\"biases\": [1e308]", "network: a number is out of range"),
        ("\"levels\": [1, 2]", "\"levels\": [2, 2]", "levels"),
        ("\"min\": 0", "\"min\": 200", "scaling"),
        ("[1.1]", "[]", "calibration"),
    ];
    for (from, to, cause) in cases {
        let error = SlowdownModel::parse(Path::new("m"), &FROZEN.replace(from, to)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
