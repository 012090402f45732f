//! Fuzzes the output of ncu and nvprof.
#![no_main]

use devmap_interference::profile::{FeatureSet, Profile, derive};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(profile) = Profile::parse("p".as_ref(), &devmap_files::decode(bytes), None) else {
        return;
    };
    for launch in profile.launches.iter().take(4) {
        assert!(launch.metrics.values().all(|value| value.is_finite()));
        assert!(launch.metrics.keys().eq(launch.units.keys()));
        assert!(launch.kernel.contains(launch.function()));
        let derived = derive(launch, &FeatureSet::Table3.names());
        assert!(derived.values.iter().all(|(_, value)| value.is_finite()));
    }
});
