//! Where the launch does not tell, the formula says what it takes instead.

use crate::support::*;
use devmap_work::{Construct, Launch, LaunchError};

/// The body starts at line 3.
#[track_caller]
fn check(body: &str, expected: &[(Construct, u32, &str)], flops: [f64; 2]) {
    let formula = formula(&kernel(body), &[]);
    let found: Vec<_> =
        formula.assumptions.iter().map(|it| (it.construct, it.line.unwrap())).collect();
    assert_eq!(
        found,
        expected.iter().map(|it| (it.0, it.1)).collect::<Vec<_>>(),
        "{:?}",
        formula.assumptions
    );
    for (assumption, (.., words)) in formula.assumptions.iter().zip(expected) {
        assert!(assumption.text.contains(words), "{assumption}");
    }
    let at = |trips| {
        value(
            &formula,
            &formula.evaluate(&Launch { trips, ..launch("100 n=50") }).unwrap(),
            "flops",
        )
    };
    assert_eq!([at(None), at(Some(5))], flops);
}

#[test]
fn a_loop_that_data_bounds_makes_the_assumed_trips() {
    let stated = [(Construct::Loop, 3, "depends on data; assumed 16 trips")];
    check(
        "for (int k = index[i]; k < index[i + 1]; k++)\ns += a[k];\nb[i] = s;",
        &stated,
        [1600.0, 500.0],
    );
    check(
        "for (int k = i; index[k] >= 0; k = index[k])\ns += a[k];\nb[i] = s;",
        &stated,
        [1600.0, 500.0],
    );
}

#[test]
fn a_loop_that_data_may_end_early_reaches_its_bound() {
    let stated = [(Construct::Loop, 4, "may end early")];
    check(
        "for (int k = 0; k < n; k++) {\nif (index[k] == i) break;\ns += a[k]; }\nb[i] = s;",
        &stated,
        [5000.0, 500.0],
    );
}

#[test]
fn a_branch_on_data_is_taken_half_the_time() {
    check(
        "s = a[i];\nif (s > 0)\nb[i] = s * s;",
        &[(Construct::Branch, 4, "half the time")],
        [50.0, 50.0],
    );
}

#[test]
fn a_choice_between_values_needs_no_guess() {
    check("s = a[i];\nb[i] = 2 * (s > 0 ? s : 0);", &[], [100.0, 100.0]);
}

#[test]
fn what_cannot_be_followed_is_named() {
    check(
        "float elsewhere(float);\nb[i] = elsewhere(a[i]) * 2;",
        &[(Construct::Call, 4, "'elsewhere'")],
        [100.0, 100.0],
    );
    check(
        "for (int k = 2; k * k < n * i; k += k & -k)\ns += a[k];\nb[i] = s;",
        &[(Construct::Loop, 3, "cannot solve")],
        [1584.0, 495.0],
    );
}

#[test]
fn a_launch_says_what_it_assumed() {
    let formula = formula(&kernel("if ((i ^ m) > i && lane > 0) b[i] = 1;"), &[]);
    let assumed = |text| formula.evaluate(&launch(text)).unwrap().assumptions;
    assert_eq!(assumed("512/64 m=4"), []);
    assert!(assumed("512 m=4")[0].text.contains("assumed 256"));
    assert!(assumed("1073741824/64 m=4")[0].text.contains("sample"));
    let sampled =
        value(&formula, &formula.evaluate(&launch("1073741824/64 m=64")).unwrap(), "store_bytes");
    assert!((sampled / (63.0 * 2f64.powi(25)) - 1.0).abs() < 0.05, "{sampled}");
}

#[test]
fn a_missing_or_impossible_value_is_an_error() {
    let formula = formula(&kernel("if (i < n && j < m) b[i] = 1;"), &[]);
    let error = |text| formula.evaluate(&launch(text)).unwrap_err();
    assert_eq!(
        error("8 u=1"),
        LaunchError::Missing { global: false, arguments: vec!["n".into(), "m".into()] }
    );
    assert!(matches!(error("8 4=1 5=0.5"), LaunchError::OutOfRange { most: 2147483647, .. }));
    assert!(matches!(error("8 n=1 m=4294967296"), LaunchError::OutOfRange { .. }));
}
