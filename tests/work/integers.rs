//! Integers are the machine's, or the count is not exact.

use crate::support::*;

/// `STEP` is two flops, and `HEAVY` repeats it.
fn source(types: &str, body: &str) -> String {
    format!(
        "#define STEP s = s * s + 0.5f\n#define HEAVY(trips) for (int t = 0; t < (trips); t++) STEP\n\
         kernel void k(global float *a, int n, {types} m) {{\n\
         int i = get_global_id(0); float s = a[i]; {body}; a[i] = s; }}"
    )
}

#[track_caller]
fn check(types: &str, body: &str, arguments: &str, flops: f64) {
    check_exact(&source(types, body), &format!("64/16 {arguments}"), &[("flops", flops)]);
}

#[test]
fn a_divisor_may_be_zero_or_negative() {
    check("int", "if (m == 0 || i % m == 0) HEAVY(n)", "n=100 m=0", 12800.0);
    check("int", "if (i % m == 0) HEAVY(n)", "n=100 m=-2", 6400.0);
}

#[test]
fn an_argument_is_read_as_its_cast_reads_it() {
    check("long", "HEAVY(m & 0xffffffff)", "m=4294967299", 384.0);
    check("uint", "HEAVY((int)m)", "m=4294967295", 0.0);
    check("ulong", "if (m & 1) HEAVY(n)", "n=100 m=9223372036854775809", 12800.0);
}

#[test]
fn loops_end_where_the_machine_ends_them() {
    check("int", "for (int k = 0; k < n && 2 * k == i; k++) STEP", "n=1000", 2.0);
    check("int", "for (int k = m; k != 0; k /= 2) STEP", "m=-1000", 1280.0);
    let with_break = "for (int k = 8; k < n; k++) { if ((uint)i >= (uint)(m - k)) break; STEP; }";
    check("int", with_break, "n=37 m=5", 3712.0);
    check("int", "int k = i; do { STEP; k += m; } while (k < n)", "n=0 m=0", 128.0);
    check("int", "for (int k = 0; k * k < n; k++) STEP", "n=101", 64.0 * 22.0);
}

#[test]
fn large_bounds_do_not_cancel() {
    let nest =
        "for (int x = n; x < m; x++) for (int y = x; y < m; y++) for (int z = y; z < m; z++) STEP";
    check("int", nest, "n=100000000 m=100000020", 197_120.0);
}

#[test]
fn what_is_not_followed_is_named_at_the_launches_where_it_matters() {
    for (types, body, plain, odd, words) in [
        ("uint", "if (i * m < 1000u) HEAVY(n)", "m=3", "m=3000000000", "overflow"),
        ("int", "for (int k = 0; k < n; k += m) STEP", "m=2", "m=-2", "steps away"),
        ("int", "for (int k = 0; k != n * m; k++) STEP", "m=2", "m=-2", "steps away"),
        ("int", "HEAVY(-n / m + 20)", "m=2", "m=-2", "divisor"),
    ] {
        let at = |arguments| assumed(&source(types, body), &format!("64/16 n=9 {arguments}"));
        assert_eq!(at(plain), "", "{body}");
        assert!(at(odd).contains(words), "{body}: {}", at(odd));
    }
}

#[test]
fn a_test_that_wraps_around_bounds_no_other_id() {
    let body = "int g = get_group_id(0);\n\
        for (int k = 0; k < n && k < g; k++) if ((uint)(g - 2) < (uint)j && j / m < g) b[k] *= 3;";
    check_exact(&kernel(body), "3x5/1x5 n=9 m=5", &[("flops", 8.0)]);
}
