use devmap_model::trees::*;
use devmap_model::{Device, Features, LaunchFeatures, Rule};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const INPUTS: [&str; 3] = ["transfer", "wgsize", "cnn.0"];

fn stored(stages: Vec<Vec<Tree>>) -> StoredEnsemble {
    let stage = |trees| StoredStage {
        name: "s".into(),
        link: Link::Logistic,
        base: 0.01,
        scale: 1.0,
        trees,
    };
    StoredEnsemble {
        format: 1,
        comparison: "<=".into(),
        id: None,
        network_features: 1,
        inputs: INPUTS.map(String::from).to_vec(),
        stages: stages.into_iter().map(stage).collect(),
    }
}

/// A full tree of depth 3, in breadth-first order.
fn tree(inputs: i32) -> impl Strategy<Value = Tree> {
    let threshold =
        prop_oneof![0.0f32..1.0, (-2..40i8).prop_map(f32::from), 0.0f32..3e19, Just(f32::MAX)];
    (vec((0..inputs, threshold), 7), vec(-1.0f32..1.0, 8)).prop_map(|(splits, leaves)| Tree {
        input: splits.iter().map(|split| split.0).chain([-1; 8]).collect(),
        value: splits.iter().map(|split| split.1).chain(leaves).collect(),
        left: (0..15).map(|node| 2 * node + 1).collect(),
        right: (0..15).map(|node| 2 * node + 2).collect(),
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_rule_is_exact_and_least(first in vec(tree(3), 1..6), second in vec(tree(4), 0..3), feature in 0.0f32..30.0) {
        let stages = if second.is_empty() { vec![first] } else { vec![first, second] };
        let ensemble = Ensemble::new(&stored(stages)).unwrap();
        let row = |launch| ensemble.row(&[feature], &Features::default(), launch);
        let surface = ensemble.surface(row(LaunchFeatures::default()));
        let rule = Rule::new(&surface);
        let around = |starts: &[u64]| -> Vec<u64> {
            starts.iter().flat_map(|&at| [at.saturating_sub(1), at, at.saturating_add(1)]).chain([u64::MAX]).collect()
        };
        for transfer in around(&surface.transfers) {
            for wgsize in around(&surface.wgsizes) {
                let launch = LaunchFeatures { transfer, wgsize };
                let p_gpu = ensemble.probability(row(launch));
                prop_assert_eq!(surface.at(launch), p_gpu);
                prop_assert_eq!(rule.device_at(launch), Device::choose(p_gpu));
            }
        }
        prop_assert!(rule.bands().windows(2).all(|two| (two[0].device, &two[0].switches) != (two[1].device, &two[1].switches)));
        prop_assert_eq!(Rule::try_from(rule.bands().to_vec()), Ok(rule));
    }

    #[test]
    fn unpacking_keeps_the_answers(trees in vec(tree(3), 1..6), row in vec(0.0..30.0, 3)) {
        let stored = stored(vec![trees]);
        prop_assert_eq!(Ensemble::new(&stored).unwrap().stages()[0].predict(&row), stored.stages[0].predict(&row));
    }
}

#[test]
fn malformed_trees_are_named() {
    let stump = Tree {
        input: vec![0, -1, -1],
        value: vec![5.0, -1.0, 1.0],
        left: vec![1, 0, 0],
        right: vec![2, 0, 0],
    };
    assert!(Ensemble::new(&stored(vec![vec![stump.clone()]])).is_ok());
    for (tree, cause) in [
        (Tree::default(), "not empty"),
        (Tree { left: vec![1], ..stump.clone() }, "of one length"),
        (Tree { right: vec![0, 0, 0], ..stump.clone() }, "node 0 is reached twice"),
        (Tree { right: vec![9, 0, 0], ..stump.clone() }, "there is no node 9"),
        (Tree { input: vec![-1; 3], ..stump.clone() }, "node 1 is an orphan"),
        (Tree { input: vec![3, -1, -1], ..stump.clone() }, "reads input 3, but there are 3"),
        (Tree { input: vec![-2, -1, -1], ..stump.clone() }, "reads input -2"),
        (Tree { value: vec![5.0, 1e9, 1.0], ..stump.clone() }, "out of range"),
    ] {
        let message = Ensemble::new(&stored(vec![vec![stump.clone(), tree]])).unwrap_err();
        assert!(message.starts_with("stage 's', tree 1: ") && message.contains(cause), "{message}");
    }
}
