//! A call counts as what it does, or else leaves a note.

use crate::support::*;
use devmap::Frontend;
use devmap_judge::count_work;
use devmap_work::{Formula, Launch};

const OPENCL_2: &[&str] = &["-cl-std=CL2.0"];
const CUDA: &str = "-xcuda --cuda-device-only --target=x86_64 -nocudainc -nocudalib \
    --cuda-gpu-arch=sm_80 --cuda-feature=+ptx70";
const HIP: &str = "-xhip --cuda-device-only --target=x86_64 -nogpuinc -nogpulib";

/// Compares the counts of 1,024 work-items, such as `flops=2 a.read=4`, each given for one of them.
#[track_caller]
fn check(formula: &Formula, expected: &str) {
    let work = formula.evaluate(&launch("1024/256 n=10")).unwrap();
    let counted = |pair: &str| match pair.split_once('=') {
        Some((name, _)) => format!("{name}={}", value(formula, &work, name) / 1024.0),
        None if formula.is_exact() => "exact".to_owned(),
        None => "guessed".to_owned(),
    };
    let found = Vec::from_iter(expected.split(' ').map(counted)).join(" ");
    assert_eq!(found, expected, "{:?}", formula.assumptions);
}

#[track_caller]
fn opencl(body: &str, expected: &str) {
    check(&formula(&kernel(body), OPENCL_2), expected);
}

/// Counts text in the language that `flags` name.
fn counted(text: &str, flags: &str) -> Formula {
    let frontend = Frontend::new(flags.split_whitespace());
    let file = tempfile::Builder::new()
        .suffix(if flags.is_empty() { ".ll" } else { ".cu" })
        .tempfile()
        .unwrap();
    std::fs::write(&file, text).unwrap();
    let all = frontend
        .with_source_names()
        .with_module(file.path(), |loaded| count_work(loaded.module(), None, &Launch::default()));
    all.unwrap().pop().unwrap().unwrap().formula
}

fn device_kernel(declarations: &str, id: &str, body: &str) -> String {
    format!(
        "#define D extern \"C\" __attribute__((device))\n\
         typedef float four __attribute__((ext_vector_type(4)));\n{declarations}\n\
         __attribute__((global)) void k(float *a, float *b, float *c, int n, unsigned long texture) {{\n\
         __attribute__((shared)) float tile[256]; int i = {id}; float s, t;\n{body}\n}}"
    )
}

#[track_caller]
fn cuda(body: &str, expected: &str) {
    let declarations =
        "D float __nv_fmaf_rn(float, float, float), __nv_normcdff(float), __nv_other(float *);
        D void __nv_sincosf(float, float *, float *), __nv_fast_sincosf(float, float *, float *);";
    let id = "__nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x()";
    check(&counted(&device_kernel(declarations, id, body), CUDA), expected);
}

#[track_caller]
fn hip(processor: &str, body: &str, expected: &str) {
    let declarations =
        "D unsigned __ockl_mul24_u32(unsigned, unsigned); D _Float16 __ocml_exp_f16(_Float16);
        D four __ockl_image_load_1Db(void *, int);";
    let id = "__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x()";
    let flags = format!("{HIP} --offload-arch={processor}");
    check(&counted(&device_kernel(declarations, id, body), &flags), expected);
}

/// In the body, `%i` is the global id, and `%from` and `%to` are its floats of `a` and `b`.
#[track_caller]
fn ir(declarations: &str, body: &str, expected: &str) {
    let text = format!(
        "@__spirv_BuiltInGlobalInvocationId = external constant <3 x i64>\n{declarations}
        define spir_kernel void @k(ptr %a, ptr %b, i64 %n) {{
          %ids = load <3 x i64>, ptr @__spirv_BuiltInGlobalInvocationId
          %i = extractelement <3 x i64> %ids, i32 0
          %from = getelementptr float, ptr %a, i64 %i
          %to = getelementptr float, ptr %b, i64 %i
          {body}
          ret void
        }}"
    );
    check(&counted(&text, ""), expected);
}

#[test]
fn no_intrinsic_that_touches_memory_is_taken_as_pure() {
    // LLVM gives these effects only to keep them in their place: they wait, hint or read a clock.
    let only_ordered = "dbg lifetime invariant annotation prefetch stack experimental.convergence fake.use \
        debugtrap counter membar fence nanosleep applypriority discard griddepcontrol setmaxnreg .arrive \
        .commit .wait mbarrier.init mbarrier.inval s.barrier. s.sleep s.nop s.setprio s.dcache perflevel \
        wbinvl1 .sched. iglp s.mem s.getreg sreg";
    let all = devmap_ir::intrinsics();
    let is_excused = |name: &str| only_ordered.split_whitespace().any(|word| name.contains(word));
    let wrong = all.iter().filter(|it| it.touches_memory && it.is_pure && !is_excused(&it.name));
    assert_eq!(Vec::from_iter(wrong.map(|it| &it.name)), [""; 0]);
    assert!(all.iter().filter(|it| it.touches_memory && it.is_known).count() > 500);
}

#[test]
fn an_unknown_call_leaves_a_note_and_reaches_its_buffers() {
    let both = "guessed a.read=4 a.written=4";
    opencl("void other(global float *); other(a);", both);
    opencl(
        "struct View { global float *at; } view = {a}; void other(struct View *); other(&view);",
        both,
    );
    opencl(
        "float look(global float *) __attribute__((pure)); b[i] = look(a);",
        "guessed a.read=4 a.written=0",
    );
    opencl("void take(float); take(a[i] * 3);", "guessed flops=1 load_bytes=4");
    cuda("__nv_other(a + i);", both);
    cuda(r#"asm("wmma.load.c.sync %0, [%1];" : "=f"(s) : "l"(a)); b[i] = s;"#, "guessed a.read=4");
    ir("declare float @llvm.vp.reduce.fadd.v2f32(float, <2 x float>, <2 x i1>, i32)",
       "%v = call float @llvm.vp.reduce.fadd.v2f32(float 0.0, <2 x float> poison, <2 x i1> poison, i32 2)
        store float %v, ptr %to", "guessed");
    assert!(formula(&kernel("void other(global float *); other(a);"), &[]).buffers[0].is_estimated);
}

#[test]
fn results_come_through_pointers() {
    opencl("a[i] = sincos(a[i], b + i);", "exact transcendentals=2 b.written=4 load_bytes=4");
    opencl("a[i] = fract(a[i], b + i);", "exact b.written=4");
    opencl("modf(a[i], &s); b[i] = s;", "exact a.read=4 b.written=4");
    opencl("frexp(a[i], index + i);", "exact a.read=4 index.written=4");
    cuda("__nv_sincosf(a[i], b + i, c + i);", "exact transcendentals=2 a.read=4 store_bytes=8");
    cuda(
        "__nv_fast_sincosf(a[i], &s, &t); b[i] = s + t;",
        "exact fast_ops=2 transcendentals=0 a.read=4",
    );
}

#[test]
fn kinds_of_arithmetic_differ() {
    opencl("b[i] = powr(a[i], 0.9f);", "exact special_ops=1 powers=1 fast_ops=0");
    opencl(
        "b[i] = native_powr(a[i], 0.9f);",
        "exact special_ops=2 transcendentals=0 powers=0 fast_ops=2",
    );
    opencl("b[i] = native_recip(a[i]);", "exact flops=1 divisions=1 special_ops=0 fast_ops=1");
    check(
        &formula(&kernel("b[i] = sin(a[i]);"), &["-cl-fast-relaxed-math"]),
        "transcendentals=0 fast_ops=1",
    );
    opencl(
        "\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nhalf h = a[i]; b[i] = fma(h, h, h) * h;",
        "exact flops=3 half_flops=3",
    );
    opencl("index[i] = (long)index[i] * n >> 32;", "exact integer_ops=2 wide_integer_ops=2");
    opencl("index[i] = index[i] * n >> 3;", "exact integer_ops=2 wide_integer_ops=0");
    cuda("b[i] = __nv_normcdff(__nv_fmaf_rn(a[i], a[i], 1));", "exact flops=2 transcendentals=1");
    hip("gfx90a", "b[i] = __ocml_exp_f16(a[i]);", "exact transcendentals=1");
    hip("gfx90a", "b[__ockl_mul24_u32(i, 1)] = 1;", "exact coalesced_bytes=4");
}

#[test]
fn an_atomic_load_or_store_is_no_update() {
    let at = "global atomic_int *at = (global atomic_int *)index + i;";
    opencl(
        &format!("{at} b[i] = atomic_load(at);"),
        "exact atomics=0 load_bytes=4 index.written=0",
    );
    opencl(&format!("{at} atomic_store(at, 1);"), "exact atomics=0 store_bytes=4 index.read=0");
    opencl(
        &format!("{at} atomic_compare_exchange_strong(at, &j, 1);"),
        "exact atomics=1 index.written=4",
    );
    hip(
        "gfx90a",
        "__builtin_amdgcn_flat_atomic_fadd_f64((double *)b + i, a[i]);",
        "exact atomics=1 a.read=4 b.written=8",
    );
}

#[test]
fn cached_and_buffer_accesses_are_accesses() {
    let copied = "exact coalesced_bytes=8 a.read=4 b.written=4";
    cuda("b[i] = __nvvm_ldg_f(a + i);", copied);
    hip(
        "gfx90a",
        "auto to = __builtin_amdgcn_make_buffer_rsrc(b, 0, -1, 0);
        __builtin_amdgcn_raw_buffer_store_b32(a[i], to, i * 4, 0, 0);",
        copied,
    );
    ir(
        "declare <3 x float> @_Z26__spirv_ocl_vloadn_Rfloat3mPKfi(i64, ptr, i32)
        declare void @_Z19__spirv_ocl_vstorenDv3_fmPf(<3 x float>, i64, ptr)",
        "%v = call <3 x float> @_Z26__spirv_ocl_vloadn_Rfloat3mPKfi(i64 %i, ptr %a, i32 3)
        call void @_Z19__spirv_ocl_vstorenDv3_fmPf(<3 x float> %v, i64 %i, ptr %b)",
        "exact coalesced_bytes=24 a.read=12 b.written=12",
    );
}

#[test]
fn inline_ptx_counts_as_its_instructions() {
    cuda(
        r#"asm volatile("ld.global.cs.f32 %0, [%1];" : "=f"(s) : "l"(a + i));
        asm("st.global.v2.f32 [%0+8], {%1, %1};" :: "l"(b + 2 * i), "f"(s));"#,
        "exact coalesced_bytes=12 a.read=4 b.written=8",
    );
    cuda(
        r#"s = 0; asm("{ .reg .pred p; setp.lt.s32 p, %2, 256; @p ld.global.f32 %0, [%1]; }"
        : "+f"(s) : "l"(a + i), "r"(i)); b[i] = s;"#,
        "exact load_bytes=1 a.read=1",
    );
    cuda(
        r#"asm("{ .reg .b32 x; fma.rn.f16x2 x, %1, %1, %1; ex2.approx.f32 %0, x; }" : "=f"(s) : "f"(a[i])); b[i] = s;"#,
        "exact half_flops=4 fast_ops=1 a.read=4",
    );
    cuda(r#"asm("mov.u32 %0, %%laneid;" : "=r"(n)); if (n < 8) b[i] = 1;"#, "exact store_bytes=1");
    cuda(
        r#"asm volatile("red.global.add.f32 [%0], %1;" :: "l"(b + i), "f"(a[i]));"#,
        "exact atomics=1 a.read=4",
    );
    cuda(r#"asm("" : "+r"(i)); b[i] = 1;"#, "exact coalesced_bytes=4");
}

/// A handle does not tell what must be moved, so the answer is not exact.
#[test]
fn a_texture_gives_the_channels_that_are_used() {
    cuda(
        r#"float u, v; asm("tex.1d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5}];"
        : "=f"(s), "=f"(t), "=f"(u), "=f"(v) : "l"(texture), "r"(i)); b[i] = s + t;"#,
        "guessed load_bytes=8 coalesced_bytes=12",
    );
    hip(
        "gfx90a",
        "b[i] = __ockl_image_load_1Db((void *)texture, i).x;",
        "guessed load_bytes=4 coalesced_bytes=8",
    );
}

#[test]
fn copies_move_their_bytes() {
    opencl(
        "async_work_group_strided_copy(tile, a + get_group_id(0), 256, 4, 0);",
        "exact load_bytes=4 local_bytes=4 a.read=4",
    );
    opencl(
        "async_work_group_strided_copy(b + get_group_id(0), tile, 128, 4, 0);",
        "exact strided_bytes=2 b.written=2",
    );
    cuda(
        r#"asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"((int)(long)tile), "l"(a + i));"#,
        "exact load_bytes=4 local_bytes=4 store_bytes=0 a.read=4",
    );
}

#[test]
fn a_masked_access_moves_its_lanes() {
    let declarations =
        "declare <2 x float> @llvm.masked.load.v2f32.p0(ptr, i32, <2 x i1>, <2 x float>)
        declare void @llvm.masked.scatter.v2f32.v2p0(<2 x float>, <2 x ptr>, i32, <2 x i1>)";
    let copy = |ends: &str| {
        format!(
        "%one = insertelement <2 x i64> poison, i64 %i, i64 0
         %both = shufflevector <2 x i64> %one, <2 x i64> poison, <2 x i32> zeroinitializer
         %mask = icmp slt <2 x i64> %both, {ends}
         %v = call <2 x float> @llvm.masked.load.v2f32.p0(ptr %from, i32 4, <2 x i1> %mask, <2 x float> poison)
         %places = getelementptr float, ptr %to, <2 x i64> <i64 0, i64 4096>
         call void @llvm.masked.scatter.v2f32.v2p0(<2 x float> %v, <2 x ptr> %places, i32 4, <2 x i1> %mask)")
    };
    ir(declarations, &copy("<i64 512, i64 256>"), "exact load_bytes=3 store_bytes=3 b.written=3");
}

#[test]
fn matrix_units_do_flops() {
    cuda(
        "int x[8], y[8], warp = i / 32; float z[8] = {};
        __hmma_m16n16k16_ld_a(x, (int *)a + warp * 128, 16, 0);
        __hmma_m16n16k16_ld_b(y, (int *)b + warp * 128, 16, 1);
        __hmma_m16n16k16_mma_f32f32(z, x, y, z, 1, 0);
        __hmma_m16n16k16_st_c_f32(c + warp * 256, z, 16, 0);",
        "exact flops=256 matrix_flops=256 load_bytes=32 store_bytes=32 a.read=16 c.written=32",
    );
    hip(
        "gfx90a",
        "((four *)c)[i] = __builtin_amdgcn_mfma_f32_16x16x4f32(a[i], b[i], four{}, 0, 0, 0);",
        "exact flops=32 single_flops=32",
    );
}

#[test]
fn a_sub_group_is_no_work_group() {
    opencl("sub_group_barrier(CLK_LOCAL_MEM_FENCE);", "exact barriers=0 sub_group_barriers=1");
    opencl("b[i] = sub_group_reduce_add(a[i]);", "exact flops=1 shuffles=5 barriers=0");
    opencl("b[i] = work_group_reduce_add(a[i]);", "exact flops=1 barriers=2 local_bytes=8");
    cuda(
        "__nvvm_bar_warp_sync(-1); __syncthreads(); b[i] = __nvvm_shfl_sync_bfly_f32(-1, a[i], 1, 31);",
        "exact barriers=1 sub_group_barriers=1 shuffles=1 a.read=4",
    );
    ir(
        "declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32)",
        "call void @_Z22__spirv_ControlBarrierjjj(i32 3, i32 3, i32 0)
        call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 0)",
        "exact barriers=1 sub_group_barriers=1",
    );
}

#[test]
fn the_size_of_a_sub_group_is_a_guess_only_where_it_matters() {
    let place =
        "(get_group_id(0) * get_num_sub_groups() + get_sub_group_id()) * get_max_sub_group_size()";
    opencl(
        &format!("b[{place} + get_sub_group_local_id()] = 1;"),
        "exact coalesced_bytes=4 b.written=4",
    );
    opencl("b[get_sub_group_id()] = 1;", "guessed");
    let leaders = "if (get_sub_group_local_id() == 0) b[i] = 1;";
    opencl(leaders, "guessed store_bytes=0.125");
    let required = format!("__attribute__((intel_reqd_sub_group_size(16))) {}", kernel(leaders));
    check(&formula(&required, OPENCL_2), "exact store_bytes=0.25");
    let leaders =
        "if (__builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0)) == 0) b[i] = 1;";
    hip("gfx90a", leaders, "exact store_bytes=0.0625");
    hip("gfx1100", leaders, "exact store_bytes=0.125");
}

#[test]
fn a_value_passes_through_aggregates() {
    ir(
        "",
        "%inner = insertvalue [1 x i64] poison, i64 %i, 0
        %outer = insertvalue {[1 x i64], ptr} poison, [1 x i64] %inner, 0
        %whole = insertvalue {[1 x i64], ptr} %outer, ptr %b, 1
        %other = insertvalue {[1 x i64], ptr} %whole, i64 0, 0, 0
        %many = icmp sgt i64 %n, 0
        %chosen = select i1 %many, {[1 x i64], ptr} %whole, {[1 x i64], ptr} %other
        %index = extractvalue {[1 x i64], ptr} %chosen, 0, 0
        %base = extractvalue {[1 x i64], ptr} %chosen, 1
        %at = getelementptr float, ptr %base, i64 %index
        store float 1.0, ptr %at",
        "exact coalesced_bytes=4 b.written=4",
    );
}

#[test]
fn a_loop_that_folds_costs_what_is_left() {
    let none = "exact flops=0 loop_instructions=0";
    opencl("int t = index[i]; for (int k = 0; k < n; k++) t += k; index[i] = t;", none);
    opencl(
        "int t = 0; for (int k = 0; k < n; k++) for (int l = 0; l < n; l++) t += 3; index[i] = t;",
        none,
    );
    opencl("for (int k = 0; k < index[i]; k++) s += a[k]; b[i] = 1;", none);
    opencl("for (int k = 0; k < n; k++) s += k; b[i] = s;", "exact flops=10");
}

#[test]
fn neighbouring_fields_are_one_access() {
    opencl(
        "b[2 * i] = a[2 * i + 1]; b[2 * i + 1] = a[2 * i];",
        "exact coalesced_bytes=16 strided_bytes=0",
    );
    opencl("b[i] = a[3 * i] + a[3 * i + 1] + a[3 * i + 2];", "exact coalesced_bytes=16 a.read=12");
    opencl("b[i] = a[4 * i] + a[4 * i + 1];", "exact strided_bytes=8 a.read=8");
    opencl("b[i] = a[i] + a[i + 1];", "exact coalesced_bytes=12 longest_path_loads=0.001953125");
}
