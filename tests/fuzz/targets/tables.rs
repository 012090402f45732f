//! Reads any bytes as a table.
#![no_main]

use devmap_files::{Table, decode, printable};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = decode(bytes);
    let table = match Table::parse("t".as_ref(), &text, &["kernel", "transfer"]) {
        Ok(table) => table,
        Err(error) => return assert_eq!(printable(&error.to_string()), error.to_string()),
    };
    let lines: Vec<usize> = table.records().map(|record| record.line).collect();
    assert!(lines.is_sorted_by(|a, b| a < b) && lines.last() <= Some(&text.lines().count()));
    for (column, name) in table.columns().take(8) {
        assert!(table.column(name).is_err() || table.column(name) == Ok(column));
        let _ = table.refuse_totals(column);
        for record in table.records() {
            assert!(record.number(column).map_or(true, f64::is_finite));
            let _ = (record.size(column), record.count(column));
        }
    }
    // No quote that is left open may swallow a further row.
    if let Ok(longer) = Table::parse("t".as_ref(), &(text + "\nfurther"), &["kernel", "transfer"]) {
        assert_eq!(longer.records().len(), lines.len() + 1);
    }
});
