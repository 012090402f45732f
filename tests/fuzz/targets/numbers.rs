//! Fuzzes numbers, sizes and counts. What Rust itself reads must mean the same.
#![no_main]

use devmap_files::{Decimal, DecimalMark, parse_count, parse_size, show_size};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let read = Decimal::parse(text, Some(DecimalMark::Point));
    if let Some(plain) = text.parse::<f64>().ok().filter(|number| number.is_finite()) {
        assert_eq!(read, Decimal::Number(plain));
    }
    if let Some(mark) = DecimalMark::proven_by(text) {
        assert_eq!(Decimal::parse(text, None), Decimal::parse(text, Some(mark)));
    }
    if let Ok(plain) = text.parse::<u64>() {
        assert_eq!(parse_count(text), Ok(plain));
    }
    if let Ok(count) = parse_count(text) {
        assert_eq!(parse_size(text), Ok(count));
    }
    if let Ok(size) = parse_size(text) {
        assert!(show_size(size).ends_with('B'));
    }
});
