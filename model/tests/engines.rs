//! The folded table against the definition of a convolution. `tests/mapping` holds it against tract.

use devmap_model::PADDING;
use devmap_model::network::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const LENGTH: usize = 48;
const VOCABULARY: usize = 5;

fn weights() -> impl Strategy<Value = Weights> {
    (1..6usize, 1..90usize, 1..10usize, any::<bool>()).prop_flat_map(
        |(embedding, filters, width, rectified)| {
            let numbers = |count| vec(-1.0f32..1.0, count);
            let shape = Shape { vocabulary: VOCABULARY, embedding, filters, width };
            (
                numbers(VOCABULARY * embedding),
                numbers(width * embedding * filters),
                numbers(filters),
            )
                .prop_map(move |(embedding, taps, bias)| Weights {
                    shape,
                    embedding,
                    taps,
                    bias,
                    rectified,
                })
        },
    )
}

fn answer(weights: &Weights, window: &[u32], filter: usize) -> f32 {
    let Shape { embedding, filters, .. } = weights.shape;
    let mut sum = weights.bias[filter];
    for (tap, &id) in window.iter().enumerate() {
        for channel in 0..embedding {
            sum += weights.embedding[id as usize * embedding + channel]
                * weights.taps[(tap * embedding + channel) * filters + filter];
        }
    }
    if weights.rectified { sum.max(0.0) } else { sum }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_table_is_the_convolution(weights in weights(), ids in vec(0..VOCABULARY as u32, 0..LENGTH + 9)) {
        let Shape { filters, width, .. } = weights.shape;
        let windows = Windows::new(&ids, LENGTH, width);
        let pooled = Folded::new(weights.clone()).pool(&windows, Path::Fastest);
        prop_assert_eq!(&pooled, &Folded::new(weights.clone()).pool(&windows, Path::Portable));

        let mut padded = ids.clone();
        padded.resize(LENGTH, PADDING);
        for filter in 0..filters {
            let best = padded.windows(width).map(|window| answer(&weights, window, filter)).fold(f32::MIN, f32::max);
            let named = answer(&weights, windows.window(pooled.positions[filter], width), filter);
            prop_assert!((pooled.values[filter] - best).abs() < 1e-4 && (named - best).abs() < 1e-4);
        }
    }

    #[test]
    fn exported_graphs_are_recognised(weights in weights()) {
        let network = Network::load(&to_onnx(&weights, "id"), VOCABULARY, LENGTH).unwrap();
        prop_assert_eq!(network.table().unwrap().weights(), &weights);
    }

    #[test]
    fn a_cut_graph_is_refused_or_whole(weights in weights(), share in 0.0..1.0) {
        let onnx = to_onnx(&weights, "id");
        if let Ok(network) = Network::load(&onnx[..(share * onnx.len() as f64) as usize], VOCABULARY, LENGTH) {
            prop_assert_eq!(network.table().unwrap().weights(), &weights);
        }
    }
}

#[test]
fn repeated_windows_are_computed_once() {
    assert_eq!(Windows::new(&[2; 1000], 4096, 8).count(), 9);
}
