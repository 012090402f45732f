//! Each idiom's counts, worked out by hand.

use crate::support::*;
use devmap_work::Construct;

#[track_caller]
fn check_source(source: &str, launches: &[(&str, &[(&str, f64)])]) {
    let formula = formula(source, &[]);
    for (text, expected) in launches {
        let work = formula.evaluate(&launch(text)).unwrap();
        assert_eq!([&formula.assumptions[..], &work.assumptions].concat(), [], "{text}");
        for &(name, expected) in *expected {
            assert_eq!(value(&formula, &work, name), expected, "{name} at {text}");
        }
    }
}

#[track_caller]
fn check(body: &str, launches: &[(&str, &[(&str, f64)])]) {
    check_source(&kernel(body), launches);
}

/// The additions of a body whose only float operation is in `loops`.
#[track_caller]
fn trips(loops: &str, launches: &[(&str, u64)]) {
    let formula = formula(&kernel(&format!("{loops} s += a[k];\nb[i] = s;")), &[]);
    for &(text, expected) in launches {
        let work = formula.evaluate(&launch(text)).unwrap();
        let of_counts = work.assumptions.iter().filter(|it| it.construct != Construct::Buffer);
        assert_eq!(formula.assumptions.iter().chain(of_counts).next(), None, "{loops}");
        assert_eq!(value(&formula, &work, "flops"), expected as f64, "{loops} at {text}");
    }
}

#[test]
fn a_matrix_product_counts_only_the_work_items_inside_its_guards() {
    let body = "if (i >= n || j >= m) return;\nfor (int k = 0; k < n; k++) s += a[j * n + k] * a[k * n + i];\nb[j * n + i] = s;";
    check(
        body,
        &[
            (
                "112x64 n=100 m=50",
                &[
                    ("flops", 1e6),
                    ("load_bytes", 4e6),
                    ("store_bytes", 2e4),
                    ("uniform_bytes", 2e6),
                    ("a.read", 4e4),
                    ("b.written", 2e4),
                    ("b.read", 0.0),
                ],
            ),
            ("10x112 n=100 m=100", &[("flops", 2e5), ("b.written", 4e3)]),
            ("112x64 n=-1 m=50", &[("flops", 0.0), ("a.read", 0.0), ("work_items", 7168.0)]),
        ],
    );
}

#[test]
fn a_stencil_counts_its_interior_in_three_dimensions() {
    let body = "int z = get_global_id(2), at = (z * m + j) * n + i;\n\
                if (i > 0 && j > 0 && z > 0 && i < n - 1 && j < m - 1 && z < u - 1) b[at] = a[at - 1] + a[at + 1];";
    check(
        body,
        &[(
            "16x8x8 n=12 m=7 u=5",
            &[("flops", 150.0), ("coalesced_bytes", 1800.0), ("b.written", 600.0)],
        )],
    );
}

#[test]
fn a_leader_is_one_work_item() {
    let body = "if (i == 0) { for (int k = 0; k < n; k++) s += a[k]; b[0] = s; }";
    check(
        body,
        &[(
            "65536 n=1000",
            &[
                ("flops", 1000.0),
                ("store_bytes", 4.0),
                ("a.read", 4000.0),
                ("longest_path", 4003.0),
            ],
        )],
    );
    trips("if (i == m) for (int k = 0; k < n; k++)", &[("64 n=10 m=63", 10), ("64 n=10 m=64", 0)]);
    trips("if (lane == 0) for (int k = 0; k < n; k++)", &[("64/16 n=10", 40)]);
    trips("if (lane != 3) for (int k = 0; k < n; k++)", &[("64/16 n=10", 600), ("64/2 n=10", 640)]);
}

#[test]
fn triangular_loops_sum_their_rows() {
    trips("for (int k = 0; k < i; k++)", &[("100", 4950), ("1", 0)]);
    trips("for (int k = i; k < 128; k++)", &[("1000", 8256)]);
    trips("for (int r = 0; r < n; r++) for (int k = 0; k <= r; k++)", &[("2 n=10", 110)]);
    trips("for (int r = 0; r < i; r++) for (int k = r; k < i; k++)", &[("10", 165)]);
}

#[test]
fn steps_may_be_any_size_and_go_down() {
    trips("for (int k = m & 1; k < n; k += 2)", &[("1 n=9 m=4", 5), ("1 n=9 m=7", 4)]);
    trips("for (int k = 0; k < n; k += m)", &[("3 n=10 m=3", 12), ("3 n=0 m=0", 0)]);
    trips("for (int k = n - 1; k >= 0; k -= 3)", &[("1 n=10", 4), ("1 n=0", 0)]);
    trips("for (int k = 0; k != n; k++)", &[("2 n=7", 14)]);
    trips(
        "for (int t = 0; t < n; t += 16) for (int k = t; k < min(t + 16, n); k++)",
        &[("2 n=100", 200)],
    );
    trips(
        "for (int k = 0; k < n && k < m; k++)",
        &[("1 n=5 m=9", 5), ("1 n=9 m=5", 5), ("1 n=9 m=-5", 0)],
    );
    // These two have float operations of their own.
    trips(
        "for (int k = 0; k < (int)ceil(n / 16.0f); k++)",
        &[("1 n=33", 3 + 1), ("1 n=32", 2 + 1)],
    );
    trips("int k = 0; for (float x = 0; x < 4; x += 0.25f, k++)", &[("1", 16 + 16)]);
}

#[test]
fn unsigned_bounds_go_past_the_greatest_int() {
    trips("for (uint k = 0; k < 3000000000u; k++)", &[("2", 6_000_000_000)]);
    trips(
        "for (uint k = 0; k < u; k++)",
        &[("1 u=4000000000", 4_000_000_000), ("1 u=-1", 4_294_967_295)],
    );
    trips("for (uint k = u; k > 0; k--)", &[("1 u=12", 12), ("1 u=0", 0)]);
    trips("for (uint k = u - 1; k < u; k--)", &[("1 u=12", 12)]);
    trips("int k = i; if ((uint)(i - 1) < u)", &[("10 u=4", 4), ("10 u=40", 9)]);
}

#[test]
fn doubling_and_halving_loops_take_logarithms() {
    trips("for (int k = 1; k < n; k *= 2)", &[("1 n=1024", 10), ("1 n=1025", 11), ("1 n=1", 0)]);
    trips("for (int k = n; k > 0; k /= 2)", &[("1 n=1024", 11), ("1 n=-4", 0)]);
    trips("for (int k = n; k > 1; k = (k + 1) / 2)", &[("1 n=9", 4)]);
    trips("for (int k = i + 1; k <= n; k <<= 2)", &[("16 n=16", 16 + 4 + 1)]);
    trips(
        "for (uint k = get_local_size(0) / 2; k; k >>= 1) if (lane < k)",
        &[("1024/256", 1020), ("96/48", 92)],
    );
    trips(
        "for (int k = 1; k < get_local_size(0); k *= 2) if (lane % (2 * k) == 0)",
        &[("1024/256", 1020)],
    );
    trips("for (int k = 1; k < 64; k *= 2) if ((lane & (2 * k - 1)) == 0)", &[("128/64", 126)]);
}

#[test]
fn shared_out_loops_cover_their_range_once() {
    trips(
        "for (int k = i; k < n; k += get_global_size(0))",
        &[("256 n=1000", 1000), ("256 n=10", 10)],
    );
    trips("for (size_t k = lane; k < u; k += get_local_size(0))", &[("256/64 u=1000", 4000)]);
    trips(
        "for (int k = i * m; k < min(i * m + m, n); k++)",
        &[("8 n=100 m=13", 100), ("8 n=100 m=10", 80)],
    );
    trips(
        "m = (n + get_global_size(0) - 1) / get_global_size(0); for (int k = i * m; k < min((i + 1) * m, n); k++)",
        &[("64 n=1000", 1000)],
    );
    trips("int k = i; if (i / n < m && i % n > 0)", &[("1000 n=10 m=7", 63), ("65 n=10 m=7", 58)]);
}

#[test]
fn exits_in_the_middle_of_a_loop_count_what_ran_before() {
    let body =
        "for (int k = 0; k < n; k++) { s += a[k]; if (k == m) return; s *= a[k]; }\nb[i] = s;";
    check(
        body,
        &[
            ("1 n=10 m=3", &[("flops", 7.0), ("store_bytes", 0.0)]),
            ("1 n=10 m=-3", &[("flops", 20.0), ("store_bytes", 4.0)]),
        ],
    );
    check(
        "int k = 0; do s += a[k++]; while (k < n);\nfor (; k < m; k++) s *= a[k];\nb[i] = s;",
        &[("1 n=0 m=0", &[("flops", 1.0)]), ("1 n=4 m=9", &[("flops", 9.0)])],
    );
}

#[test]
fn loops_in_callees_count_at_each_call() {
    let helper = "__attribute__((noinline)) float total(global float *a, int n) { float s = 0; while (n-- > 0) s += *a++; return s; }";
    let source = format!("{helper}\n{}", kernel("b[i] = total(a, n) * total(a + n, i);"));
    check_source(&source, &[("10 n=7", &[("flops", 70.0 + 45.0 + 10.0), ("a.read", 64.0)])]);
}

#[test]
fn vectors_count_each_lane() {
    let source = "kernel void k(global float4 *a, global double2 *b, global float *c) { int i = get_global_id(0);\n\
                  a[i] = a[i] * a[i] + sqrt(a[i]); b[i] = exp(b[i]) / 3; vstore3(vload3(i, c) * dot(a[0], a[1]), i, c); }";
    check_source(
        source,
        &[(
            "10",
            &[
                ("single_flops", 180.0),
                ("double_flops", 20.0),
                ("flops", 200.0),
                ("special_ops", 60.0),
                ("divisions", 20.0),
                ("store_bytes", 440.0),
                ("c.read", 120.0),
            ],
        )],
    );
}

#[test]
fn each_kind_of_memory_has_its_own_count() {
    let source = "kernel void k(global float *a, constant float *weights, global uchar *keys, global int *bins, local float *tile) {\n\
                  int i = get_global_id(0); event_t copied = async_work_group_copy(tile, a + get_group_id(0) * 64, 64, 0);\n\
                  wait_group_events(1, &copied); barrier(CLK_LOCAL_MEM_FENCE);\n\
                  a[2 * i] = tile[get_local_id(0)] * weights[1] * a[keys[i]]; atomic_inc(bins + keys[i]); }";
    check_source(
        source,
        &[(
            "1024/64",
            &[
                ("constant_bytes", 4096.0),
                ("local_bytes", 8192.0),
                ("strided_bytes", 4096.0),
                ("indirect_bytes", 4096.0),
                ("barriers", 1024.0),
                ("atomics", 1024.0),
                ("weights.read", 4.0),
                ("bins.written", 1024.0),
            ],
        )],
    );
}

#[test]
fn a_buffer_counts_each_byte_once() {
    check(
        "if (i < n) { for (int k = 0; k < m; k++) s += a[i + k]; b[2 * i] = s; }",
        &[("128 n=100 m=9", &[("a.read", 432.0), ("b.written", 400.0)])],
    );
    check(
        "b[i] = a[max(i - 1, 0)] + a[i == n - 1 ? 0 : i + 1];",
        &[("100 n=100", &[("a.read", 400.0)])],
    );
    check(
        "b[i % n] = a[i / 4] + a[m * i + 5000];",
        &[("100 n=8 m=-3", &[("a.read", 500.0), ("b.written", 32.0)])],
    );
}

#[test]
fn clamped_windows_overlap() {
    check_source(
        include_str!("../../examples/kernels/blur.cl"),
        &[("64x48 width=64 height=48", &[("in.read", 12288.0), ("load_bytes", 110592.0)])],
    );
}

#[test]
fn divergence_is_where_neighbours_take_turns() {
    check(
        "if (i % 2) b[i] = 1; else if (i < n) a[i] = 1;",
        &[("100 n=100", &[("divergent_ops", 150.0), ("store_bytes", 400.0)])],
    );
    check("if (i < n) a[i] = 1;", &[("100 n=50", &[("divergent_ops", 0.0)])]);
}

#[test]
fn a_huge_launch_has_a_closed_form_and_no_overflow() {
    trips("for (long k = 0; k < get_global_id(0); k++)", &[("4294967296", (1 << 63) - (1 << 31))]);
    let cube = "for (int p = 0; p < n; p++) for (int q = 0; q < n; q++) for (int k = 0; k < n; k++) s += a[k];\nb[i] = s;";
    check(cube, &[("1099511627776x1099511627776 n=1073741824", &[("flops", 2f64.powi(170))])]);
}

#[test]
fn a_counter_may_run_on_through_an_outer_loop() {
    let body = "int at = i; for (int k = 0; k < m; k++) for (int r = 0; r < 16; r++) if (at++ < n) b[at] *= 3;";
    check_exact(&kernel(body), "1 n=40 m=4", &[("flops", 40.0)]);
}

#[test]
fn a_required_group_is_a_constant() {
    let source = "__attribute__((reqd_work_group_size(8, 8, 1))) kernel void k(global float *a, int n) {\n\
        int t = get_local_id(0) + 8 * get_local_id(1); if (t / 8 < n) a[t % 8] *= 3; }";
    let formula = formula(source, &[]);
    let work = formula.evaluate(&launch("64x64 n=3")).unwrap();
    assert_eq!(["flops", "a.written"].map(|it| value(&formula, &work, it)), [1536.0, 32.0]);
}
