//! Whatever the launch fixes is no guess, and what no device accepts is refused.

use crate::support::*;
use devmap_work::{Launch, LaunchError, Passed};

const RECORD: &str = "typedef struct { float eps; int n; int2 size; } P;\n\
    kernel void k(global float *a, P p) { for (int k = 0; k < p.n + p.size.y; k++) a[get_global_id(0)] *= a[k]; }";

#[test]
fn fields_and_lanes_are_launch_values() {
    check_exact(RECORD, "64 p.n=7 p.size.y=3", &[("flops", 640.0)]);
    check_exact(RECORD, "64 p.1=7 p.2.y=3", &[("flops", 640.0)]);
    let lanes = "kernel void k(global float *a, int4 d) { for (int k = 0; k < d.z; k++) a[get_global_id(0)] *= a[k]; }";
    check_exact(lanes, "64 d.z=5", &[("flops", 320.0)]);
    assert!(assumed(lanes, "64").contains("assumed d.z = 64"), "{}", assumed(lanes, "64"));
}

#[test]
fn a_program_s_own_bytes_give_them() {
    let formula = formula(RECORD, &[]);
    let bytes = [0, 7, 9, 3].map(i32::to_ne_bytes).concat();
    let arguments = formula.parts_of(1, Passed::Value(&bytes)).collect();
    let work = formula.evaluate(&Launch { arguments, ..launch("64") }).unwrap();
    assert_eq!((value(&formula, &work, "flops"), work.demand.is_exact), (640.0, true));
}

#[test]
fn floats_are_launch_values() {
    let scale = "kernel void k(global float *a, float gain) { if (gain != 0.1f) a[get_global_id(0)] *= gain; }";
    check_exact(scale, "64 gain=0.5", &[("flops", 64.0)]);
    check_exact(scale, "64 gain=0.1", &[("flops", 0.0)]);
    let steps = "kernel void k(global float *a, float end, float dt) {\n\
        float x = a[get_global_id(0)]; for (float t = 0; t < end; t += dt) x = sin(x); a[get_global_id(0)] = x; }";
    check_exact(steps, "64 end=100 dt=0.25", &[("special_ops", 64.0 * 400.0)]);
}

#[test]
fn null_tests_and_values_behind_pointers_are_launch_values() {
    let optional = "kernel void k(global float *a, global float *extra) { if (extra) a[get_global_id(0)] += extra[0]; }";
    check_exact(optional, "64 extra=0", &[("flops", 0.0)]);
    check_exact(optional, "64 extra=4", &[("flops", 64.0)]);
    assert!(assumed(optional, "64").contains("extra is not null"));
    let behind = "kernel void k(global float *a, constant int *params) {\n\
        for (int k = 0; k < params[3]; k++) a[get_global_id(0)] *= a[k]; }";
    check_exact(behind, "64 params[3]=10", &[("flops", 640.0)]);
}

#[test]
fn an_image_counts_at_its_size_and_format() {
    let copy = "kernel void k(read_only image2d_t in, global float4 *out) {\n\
        int2 at = (int2)(get_global_id(0), get_global_id(1));\n\
        if (at.x < get_image_width(in) && at.y < get_image_height(in)) out[at.y * 64 + at.x] = read_imagef(in, at); }";
    check_exact(
        copy,
        "64x64 in.width=60 in.height=50 in.pixel_bytes=4",
        &[("load_bytes", 12000.0), ("in.read", 12000.0)],
    );
}

#[test]
fn ids_start_at_the_global_offset() {
    let source = kernel("for (int k = 0; k < i; k++) s += a[k]; b[i] = s;");
    let formula =
        formula_for(&source, &[], &Launch { offset: "1".parse().ok(), ..Launch::default() });
    let at = |offset: &str| {
        let work =
            formula.evaluate(&Launch { offset: offset.parse().ok(), ..launch("4") }).unwrap();
        (value(&formula, &work, "flops"), work.demand.is_exact)
    };
    assert_eq!([at("0"), at("100")], [(6.0, true), (406.0, true)]);
}

#[test]
fn local_arguments_count_against_the_device() {
    let formula = formula(&kernel("tile[lane] = a[i]; barrier(1); b[i] = tile[0];"), &[]);
    let launch = Launch { shared_bytes: Some(24), ..launch("64/64 tile=1000") };
    assert_eq!(formula.evaluate(&launch).unwrap().demand.local_bytes, 1024.0);
}

#[test]
fn a_launch_that_no_device_accepts_is_refused() {
    let plain = "kernel void k(global float *a, int n) { a[get_global_id(0)] = n; }";
    let error = |source: &str, flag, at| formula(source, &[flag]).evaluate(&launch(at)).err();
    assert!(matches!(
        error(plain, "-cl-std=CL1.2", "100/7"),
        Some(LaunchError::PartialGroup { .. })
    ));
    assert_eq!(error(plain, "-cl-std=CL2.0", "100/7"), None);
    assert!(matches!(error(plain, "-O2", "8 n=3000000000"), Some(LaunchError::OutOfRange { .. })));
    let required = format!("__attribute__((reqd_work_group_size(4, 1, 1))) {plain}");
    assert!(matches!(error(&required, "-O2", "8/2"), Some(LaunchError::OtherGroup { .. })));
}
