//! Fuzzes a launch's sizes and arguments. What is read can be written, and reads the same again.
#![no_main]

use devmap_work::{LaunchTemplate, ArgumentValue, Sizes};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(sizes) = text.parse::<Sizes>() {
        assert_eq!(sizes.to_string().parse(), Ok(sizes));
        assert!(sizes.usual_local().product() <= 256);
    }
    for argument in ArgumentValue::parse_list(text).into_iter().flatten().chain(text.parse()) {
        assert_eq!(argument.to_string().parse(), Ok(argument));
    }
    let as_sizes = LaunchTemplate { global: Some(text.into()), ..Default::default() };
    let as_arguments = LaunchTemplate { arguments: vec![text.into()], ..Default::default() };
    for launch in [as_sizes.at(0), as_sizes.at(u64::MAX), as_arguments.at(1000)].into_iter().flatten() {
        assert!(launch.arguments.iter().all(|argument| !argument.value.is_nan()));
    }
});
