//! A buffer's bytes are what its accesses reach.

use crate::support::*;
use devmap_machine::Predictor;
use devmap_runtime::{Access, Buffer, Call, Program, open_machine};

#[track_caller]
fn check(body: &str, at: &str, expected: &[(&str, f64)]) {
    check_exact(&kernel(body), at, expected);
}

#[test]
fn folded_indices_reach_no_further_than_their_range() {
    let sum = |index: &str| format!("for (int k = 0; k < n; k++) s += a[{index}]; b[i] = s;");
    check(&sum("abs(i - k)"), "1024 n=1024", &[("a.read", 4096.0)]);
    check(&sum("i * k % n"), "16384 n=16384", &[("a.read", 65536.0)]);
    check(&sum("i ^ k"), "1024 n=1024", &[("a.read", 4096.0)]);
    check(&sum("5000 + k * m + i"), "256 n=100 m=-2", &[("a.read", 1816.0)]);
}

#[test]
fn a_ring_holds_no_more_than_its_writers() {
    check("b[(i + m) % n] = 1;", "7x3/7x1 n=19 m=5", &[("b.written", 28.0)]);
}

#[test]
fn interleaved_strides_leave_their_gaps() {
    check("for (int k = 0; k < n; k++) b[2 * i + 4 * k] = 1;", "64 n=16", &[("b.written", 376.0)]);
}

/// Gives the bounds of the bytes that are written to `b`, and whether the answer is exact.
fn written(body: &str, at: &str) -> (f64, f64, bool) {
    let formula = formula(&kernel(body), &[]);
    let demand = formula.evaluate(&launch(at)).unwrap().demand;
    let bytes = demand.buffers[formula.buffers.iter().position(|it| it.name == "b").unwrap()];
    (bytes.least_written, bytes.written, demand.is_exact)
}

#[test]
fn an_upper_bound_is_not_exact() {
    for (index, right) in [("2 * i % n", 128.0), ("(i & 48) ^ 16 * k", 16.0), ("lane + i", 160.0)] {
        let body = format!("for (int k = 0; k < 4; k++) b[{index}] = k;");
        let (least, most, is_exact) = written(&body, "64/16 n=64");
        assert!(least <= right && right < most && !is_exact, "{index}: {least} to {most}");
        assert!(assumed(&kernel(&body), "64/16 n=64").contains("upper bound"));
    }
}

#[test]
fn an_upper_bound_leaves_the_range_of_a_time_narrow() {
    let body = "for (int k = 0; k < n; k++) s += a[lane + i] * k; if (s == 123) b[0] = s;";
    let machine = open_machine(Some("i7-6700k+gtx-1080")).unwrap();
    let predictor = Predictor::new(machine, formula(&kernel(body), &[]).into());
    let prediction = predictor.predict(&launch("65536/256 n=10000")).unwrap();
    assert!(prediction.work.assumptions[0].text.contains("upper bound"));
    assert!(prediction.seconds.gpu.kernel_high < 10.0 * prediction.seconds.gpu.kernel_low);
}

#[test]
fn rows_are_exact_unless_they_overlap_in_part() {
    let body = "b[j * n + 2 * i] = 1;";
    assert_eq!(written(body, "8x4 n=16"), (128.0, 128.0, true));
    assert_eq!(written(body, "8x4 n=0"), (32.0, 60.0, false));
    assert_eq!(written("b[j * n + i] = 1;", "8x4 n=5"), (92.0, 92.0, true));
}

#[test]
fn a_stencil_on_part_of_a_matrix_reaches_that_part_and_its_halo() {
    for pitch in ["n", "1000", "(n + 2)"] {
        let cross =
            "int at = (j + 1) * P + i + 1; b[i] = a[at - P] + a[at - 1] + a[at + 1] + a[at + P];";
        check(&cross.replace('P', pitch), "30x30 n=1000", &[("a.read", 4096.0)]);
    }
}

#[test]
fn a_convolution_with_strides_as_arguments_is_exact() {
    let body = "for (int k = 0; k < 3; k++) for (int l = 0; l < 3; l++) s += a[(j * m + k * u) * n + i * m + l * u]; b[i] = s;";
    check(body, "254x254 n=256 m=1 u=1", &[("a.read", 262144.0)]);
    check(body, "127x127 n=256 m=2 u=1", &[("a.read", 261116.0)]);
}

#[test]
fn a_fill_of_no_bytes_reaches_none() {
    let body = "__builtin_memset(b + i, 0, 0); __builtin_memset(b + i + n, 0, 0); a[i] = 1;";
    check(body, "64 n=5", &[("a.written", 256.0), ("store_bytes", 256.0)]);
}

#[test]
fn a_guard_with_a_negative_slope_keeps_the_ends() {
    let body = "int g = get_group_id(0); if (i * m < g) b[lane + g] = 1;";
    let (least, most, _) = written(body, "12x4/6x2 m=-1");
    assert!(least <= 24.0 && 24.0 <= most, "{least} to {most}");
}

#[test]
fn two_triangles_are_not_one() {
    let (least, most, _) =
        written("if (i <= j) { b[j * n + i] = 1; b[i * n + j] = 1; }", "16x16 n=16");
    assert!(least <= 1024.0 && most == 1024.0, "{least} to {most}");
}

#[test]
fn unrolled_rows_and_tiles_with_a_halo_are_exact() {
    let rows = String::from_iter((0..4).map(|row| format!("b[(4 * j + {row}) * n + i] = 1;")));
    check(&rows, "10x5 n=100", &[("b.written", 800.0)]);
    let tile = "for (int k = lane; k < 78; k += 32) b[get_group_id(0) * 64 + k] = 1;";
    let (least, most, is_exact) = written(tile, "4096/32");
    assert!(least == 32824.0 && is_exact, "{least} to {most}");
}

#[test]
fn a_plan_keeps_the_contents_of_a_buffer_that_is_nearly_overwritten() {
    let access = |body: &str| {
        let formula = formula(
            &format!("kernel void k(global float *b) {{ int i = get_global_id(0); {body} }}"),
            &[],
        );
        let stored =
            serde_json::json!({"format": 1, "formulas": [{"name": "k", "formula": formula}]});
        let machine = open_machine(Some("i7-6700k+gtx-1080")).unwrap();
        let program =
            Program::from_bytes(&machine, "".as_ref(), stored.to_string().as_bytes()).unwrap();
        let call = Call { global: [1000, 1, 1], arguments: &[0], ..Call::default() };
        let buffer = Buffer { bytes: 4000, is_on_host: true, ..Buffer::default() };
        program.kernel("k").unwrap().task(&call, &[buffer]).unwrap().0.accesses[0].1
    };
    assert_eq!(access("b[i] = 1;"), Access::Overwrite);
    // The stores are as many as the elements, and reach both ends, but leave element 500.
    assert_eq!(access("if (i != 500) b[i] = 1; if (i == 7) b[i * i] = 2;"), Access::Update);
}

#[test]
fn planes_lie_apart() {
    check(
        "for (uint p = 0; p < 16; p++) b[p * 16777216u + i] = 1;",
        "16777216",
        &[("b.written", 2f64.powi(30))],
    );
}

#[test]
fn many_guarded_updates_reach_one_element() {
    for guard in ["index[K] > 0", "n > K"] {
        let body: String = (0..125)
            .map(|k| format!("if ({}) a[i] *= 3;\n", guard.replace('K', &k.to_string())))
            .collect();
        let formula = formula(&kernel(&body), &[]);
        let work = formula.evaluate(&launch("1024 n=200")).unwrap();
        assert_eq!(value(&formula, &work, "a.written"), 4096.0, "{guard}");
    }
}

#[test]
fn a_pointer_counts_in_the_buffer_that_it_points_into() {
    let table = "global float *t[2] = {a, b}; index[i] = t[n & 1][i];";
    check(table, "64 n=10", &[("a.read", 256.0), ("b.read", 0.0)]);
    check("index[i] = (n > 3 ? a : b)[i];", "64 n=1", &[("a.read", 0.0), ("b.read", 256.0)]);
}

#[test]
fn buffers_count_in_structures_tables_and_variables() {
    let record = "typedef struct { global float *to, *from; } V;\n\
        kernel void k(V v) { v.to[get_global_id(0)] = v.from[get_global_id(0)]; }";
    check_exact(record, "64", &[("v.from.read", 256.0), ("v.to.written", 256.0)]);
    let table = "kernel void k(global float *global *rows) { rows[get_global_id(1)][get_global_id(0)] = 1; }";
    check_exact(table, "64x3", &[("rows[].written", 768.0)]);
    let variable = "global float cells[100]; kernel void k() { cells[get_global_id(0)] = 1; }";
    check_exact(variable, "64", &[("cells.written", 256.0)]);
}

#[test]
fn where_data_chooses_the_address_the_host_tells_the_size() {
    let gather = kernel("b[i] = a[index[i]];");
    assert!(assumed(&gather, "1024").contains("'a' is reached; its size is unknown"));
    let sent = |source: &str, at| {
        let work = formula(source, &[]).evaluate(&launch(at)).unwrap();
        (work.demand.buffers[0].sent(), work.demand.is_exact)
    };
    assert_eq!(sent(&gather, "1024 a=1000000"), (1e6, true));
    assert_eq!(sent(&kernel("b[i] = a[index[i] % n];"), "1024 n=5000"), (20000.0, true));
    assert_eq!(sent(&kernel("b[i] = a[index[i] & 255];"), "1024"), (1024.0, true));
    assert_eq!(sent(&kernel("b[i] = a[i];"), "1024 a=40"), (40.0, true));
}

#[test]
fn a_stride_of_one_is_contiguous() {
    check("b[i * m] = 1;", "64 m=1", &[("coalesced_bytes", 256.0), ("strided_bytes", 0.0)]);
    check("b[i * m] = 1;", "64 m=9", &[("coalesced_bytes", 0.0), ("strided_bytes", 256.0)]);
}

#[test]
fn a_buffer_has_no_more_bytes_than_are_accessed() {
    assert_eq!(written("if (lane % 2) b[i / 32 * 100 + i % 32] = 1;", "8192/256").1, 16384.0);
}

#[test]
fn overlapping_accesses_count_once() {
    let window = "for (int k = 0; k < n; k++) s += a[(i + k) * 64]; b[i] = s;";
    check(window, "100 n=5", &[("a.read", 416.0)]);
    check("if (j != 1) b[i * 8] = 1;", "64x4", &[("b.written", 256.0)]);
    check("b[(u + i) % 1000] = 1;", "64 u=5", &[("b.written", 256.0)]);
}

#[test]
fn unsigned_indices_and_many_rows_leave_nothing_to_sample() {
    check(
        "if (i < u && j < m) b[j * u + i] = 1;",
        "16384x8192 u=16000 m=8000",
        &[("b.written", 512e6)],
    );
    let rows = String::from_iter((0..300).map(|row| format!("s += a[{row} * n + i];")));
    check(&format!("{rows} b[i] = s;"), "64 n=64", &[("a.read", 76800.0)]);
    let tile = "int x = get_group_id(0) * 256 + lane; if (x < n) b[x] = 1;";
    check(tile, "16777216/256 n=16000000", &[("b.written", 64e6)]);
}
