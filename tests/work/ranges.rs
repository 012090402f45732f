//! Where data decides, a count has a range and a sensible middle.

use crate::support::*;
use devmap_work::gpu::Along;
use devmap_work::{Count, Launch};

/// The low, the middle and the high of the flops at 64 work-items. The body starts at line 3.
fn flops(body: &str, set: impl Fn(&mut Launch)) -> [f64; 3] {
    let (formula, mut launch) = (formula(&kernel(body), &[]), launch("64/64 n=100"));
    set(&mut launch);
    let work = formula.evaluate(&launch).unwrap();
    let range = formula.ranges(&launch, &work)[Count::Flops];
    [range.least, work.demand.counts[Count::Flops], range.most].map(|flops| flops / 64.0)
}

const HEAVY: &str = "for (int k = 0; k < n; k++) s += a[k];";

#[test]
fn a_branch_ranges_over_its_sides() {
    let guarded = format!("if (a[i] > 0) {{\n{HEAVY} }}\nb[i] = s;");
    assert_eq!(flops(&guarded, |_| ()), [0.0, 50.0, 100.0]);
    assert_eq!(flops(&guarded, |it| it.set_taken("3=0.25").unwrap()), [25.0; 3]);
    let alike = "if (a[i] > 0) b[i] = a[i] * 3; else index[i] = a[i] + 2;";
    assert_eq!(flops(alike, |_| ()), [1.0; 3]);
}

#[test]
fn a_loop_takes_the_trips_of_its_own_line() {
    let two = "for (int k = 0; k < index[i]; k++) s += a[k];\nfor (int k = 0; k < index[i + 1]; k++) s += a[k];\nb[i] = s;";
    assert_eq!(flops(two, |_| ()), [0.0, 32.0, f64::INFINITY]);
    assert_eq!(flops(two, |it| it.set_trips("4=500").unwrap())[..2], [500.0, 516.0]);
}

#[test]
fn an_early_return_on_a_flag_is_rare() {
    let body = format!("if (index[i] == 1) return;\nif (index[i] & 32) return;\n{HEAVY} b[i] = s;");
    let [low, middle, high] = flops(&body, |_| ());
    assert!(low == 0.0 && middle > 95.0 && high == 100.0, "{low} {middle} {high}");
    assert_eq!(flops(&body, |it| it.set_taken("3=0.5 4=0").unwrap()), [50.0; 3]);
}

#[test]
fn a_path_that_traps_is_not_taken() {
    check_exact(
        &kernel("if (i >= index[i]) __builtin_trap(); b[i] = a[i] * 2;"),
        "64",
        &[("flops", 64.0)],
    );
}

#[test]
fn a_bisection_takes_its_logarithm() {
    let search = "int lo = 0, hi = n; while (lo < hi) { int mid = (lo + hi) / 2; s += a[mid];\n\
        if (a[mid] < i) lo = mid + 1; else hi = mid; } b[i] = s;";
    assert_eq!(flops(search, |_| ())[1..], [7.0, 7.0]);
    let by_length = "int lo = 0, hi = n - 1, length = hi - lo; while (length > 1) {\n\
        int mid = lo + length / 2; s += a[mid]; if (a[mid] > i) hi = mid; else lo = mid;\n\
        length = hi - lo; } b[i] = s;";
    assert_eq!(flops(by_length, |_| ())[1..], [7.0, 7.0]);
    let far = by_length.replace("lo = 0, hi = n - 1", "lo = 1000000, hi = lo + n - 1");
    assert_eq!(flops(&far, |_| ())[1..], [7.0, 7.0]);
}

#[test]
fn an_atomic_update_is_retried_only_where_neighbours_share_its_address() {
    let add = |at: &str| {
        format!(
            "int old = index[{at}], seen; do {{ seen = old; \
             old = atomic_cmpxchg(index + {at}, seen, as_int(as_float(seen) + a[i])); }} while (old != seen);"
        )
    };
    assert_eq!(flops(&add("(int)b[i]"), |_| ())[1..], [1.0, f64::INFINITY]);
    assert_eq!(flops(&add("i"), |it| it.set_trips("3=4").unwrap()), [4.0; 3]);
    assert_eq!(flops(&add("0"), |_| ())[1], 16.0);
}

#[test]
fn a_loop_with_an_intricate_start_is_counted() {
    let body = "int step = n / m, x = max((i % n - 7) / m * n, (i / n + m) / 3 * m);\n\
        for (int k = x > 0 ? ((x - 1) / step + 1) * step : x / step * step; k < 500; k += step) s += a[0];\nb[i] = s;";
    assert_eq!(formula(&kernel(body), &[]).assumptions, []);
}

#[test]
fn both_sides_of_a_small_branch_run() {
    let body = "s = a[i]; if (s > 0.04f) s = s * 3 + 1; else s = s / 12; b[i] = s;";
    check_exact(&kernel(body), "64", &[("flops", 192.0)]);
}

#[test]
fn a_missing_callee_has_no_upper_bound() {
    assert_eq!(
        flops("float elsewhere(float); b[i] = elsewhere(a[i]) * 2;", |_| ()),
        [1.0, 1.0, f64::INFINITY]
    );
}

#[test]
fn a_stored_formula_knows_its_lines_and_strides() {
    let formula =
        formula(&kernel("for (int k = 0; k < n; k++)\ns += a[k * m + 2 * i];\nb[i] = s;"), &[]);
    let at = launch("10/10 n=10 m=10");
    let mut lines = formula.line_counts(&at).into_iter();
    let (source, counts) = lines.find(|it| it.1[Count::SingleFlops] > 0.0).unwrap();
    assert_eq!((source.unwrap().line, counts[Count::SingleFlops]), (4, 100.0));
    let grid = formula.evaluate(&at).unwrap().demand.grid.unwrap();
    let strides =
        formula.gpu.sites[0].axes.iter().map(|it| (it.along, grid.size(it.stride.unwrap())));
    assert_eq!(Vec::from_iter(strides), [(Along::GlobalId(0), 8.0), (Along::InnerLoop, 40.0)]);
}

#[test]
fn a_float_that_is_left_out_ranges_over_what_it_decides() {
    let source = "kernel void k(global float *a, float beta, int n) {\n\
        int i = get_global_id(0); float s = 0; for (int k = 0; k < n; k++) s += a[k];\n\
        if (beta != 0) s += beta * a[i]; a[i] = s; }";
    let (formula, launch) = (formula(source, &[]), launch("1 n=100"));
    let range = formula.ranges(&launch, &formula.evaluate(&launch).unwrap())[Count::Flops];
    assert!(range.least > 90.0 && range.most < 110.0 && range.least < range.most, "{range:?}");
}
