//! Fuzzes the recognition of an ONNX graph, and runs the table that it folds into. tract is not
//! loaded.
#![no_main]

use devmap_model::network::Network;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A graph takes just one length, and a refusal says which.
    let load = |length| Network::load(bytes, 4, length);
    let wanted = |error: String| error.strip_prefix("it takes ")?.split(' ').next()?.parse().ok();
    let again = |error| load(wanted(error).filter(|x| (1..=4096).contains(x))?).ok();
    if let Some(network) = load(16).map_or_else(again, Some)
        && let Ok(pooled) = network.run(&[2, 3, 1, 2])
    {
        assert_eq!(pooled.values.len(), network.outputs);
    }
});
