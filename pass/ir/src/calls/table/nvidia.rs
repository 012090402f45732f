//! Lists NVVM's intrinsics, after `IntrinsicsNVVM.td`, and the functions of libdevice 12.4.

use super::Meaning::*;
use super::Rewrite::*;
use super::*;

const REGISTERS: Table = &[
    (id(Id::Local), "tid"),
    (id(Id::Group), "ctaid"),
    (id(Id::LocalSize), "ntid"),
    (id(Id::Groups), "nctaid"),
    (id(Id::Lane(Width::Warp)), "laneid"),
    (id(Id::SubGroupSize(Width::Warp)), "warpsize WARP_SZ"),
    (
        NO_WORK,
        "envreg* gridid nsmid nwarpid nclusterid cluster.n* cluster_n* dynamic_smem_size
         total_smem_size aggr_smem_size reserved_smem_*",
    ),
    (Is(Op::Opaque), "lanemask* warpid smid cluster* clock* globaltimer* pm*"),
];

/// An intrinsic and the PTX instruction behind it have the same name in these.
const INSTRUCTIONS: Table = &[
    (Is(Op::SubGroupBarrier), "bar.warp"),
    (
        NO_WORK,
        "bar.arrive barrier.arrive barrier.cta.arrive barrier.cluster.arrive membar fence nanosleep
         prefetch prefetchu applypriority discard griddepcontrol setmaxnreg cp.async.commit*
         cp.async.wait* cp.async.mbarrier mbarrier.init mbarrier.inval isspacep istypep reflect",
    ),
    (Is(Op::Barrier), "barrier0 barrier bar"),
    (Is(SHUFFLE), "shfl vote match redux"),
    (Is(Op::Opaque), "activemask elect"),
    (ADD, "add"),
    (SUBTRACT, "sub"),
    (MULTIPLY, "mul mul24"),
    (MULTIPLY_ADD, "fma mad mad24"),
    (DIVIDE, "div rcp"),
    (MINIMUM, "min fmin"),
    (MAXIMUM, "max fmax"),
    (ABSOLUTE, "abs"),
    (Special, "sqrt rsqrt ex2 lg2 sin cos tanh"),
    (
        Simple,
        "fabs floor ceil trunc round neg saturate copysign testp mulhi sad prmt popc clz brev bfe bfi
         bfind bmsk fns flo fshl fshr shf rotate lop3 dp2a dp4a idp2a idp4a set slct addc subc madc
         vadd* vsub* vabsdiff* vmin* vmax* vavrg* vset* vshl vshr vmad",
    ),
    (Unknown, "mma.sp mma.block"),
    (Matrix, "mma wmma.mma"),
    (Rewritten(TextureRead), "tex tld4 suld"),
    (Rewritten(TextureWrite), "sust"),
    (Is(Op::ImageSize(0)), "txq.width suq.width"),
    (Is(Op::ImageSize(1)), "txq.height suq.height"),
    (Is(Op::ImageSize(2)), "txq.depth suq.depth"),
    (NO_WORK, "txq suq"),
    (Is(Op::Trap), "trap"),
];

const INTRINSICS: Table = &[
    (Rewritten(Load), "ldg ldu ldmatrix"),
    (Rewritten(Store(1)), "stmatrix"),
    (Atomic, "atomic"),
    (Rewritten(AsyncCopy), "cp.async.ca cp.async.cg"),
    (IDENTITY, "ptr move texsurf.handle mapa"),
    (
        CAST,
        "bitcast lohi swap sext zext d2* f2* ff2* i2* ui2* ll2* ull2* bf2* bf16x2 f16x2 f32x4 e2m*
         e3m* e4m* e5m* ue8m*",
    ),
];

const LIBDEVICE: Table = &[
    // CUDA's headers expect these two rows of the compiler.
    (IDENTITY, "cvta_* associate_access_property*"),
    (NO_WORK, "isGlobal_impl isShared_impl isConstant_impl isLocal_impl isGridConstant_impl"),
    (ADD, "fadd dadd"),
    (SUBTRACT, "fsub dsub"),
    (MULTIPLY, "fmul dmul umul24"),
    (DIVIDE, "fdiv ddiv fdividef frcp drcp rcp64h"),
    (MINIMUM, "llmin umin ullmin"),
    (MAXIMUM, "llmax umax ullmax"),
    (Special, "normcdf* norm3d* norm4d* rnorm3d* rnorm4d* cyl_bessel_i* jn jnf yn ynf"),
    (
        Simple,
        "brev* byte_perm clzll ffs* popc popcll mulhi mul64hi umulhi umul64hi uhadd urhadd sad usad
         finitef isfinited isinfd isnand signbitd",
    ),
    (
        CAST,
        "double2* float2* half2* int2* uint2* ll2* ull2* hiloint2double double_as_* float_as_*
         int_as_* uint_as_* longlong_as_*",
    ),
];

pub(super) fn intrinsic(name: &str) -> Option<Entry> {
    if let Some(register) = name.strip_prefix("read.ptx.sreg.") {
        return find_id(REGISTERS, register);
    }
    // The shape comes before the verb, as in `wmma.m16n16k16.load.a.row`.
    const WMMA: Table = &[(Matrix, "mma"), (Rewritten(Fragment), "load store")];
    match name.strip_prefix("wmma.") {
        Some(rest) => find(WMMA, rest.split_once('.')?.1),
        None => instruction(name).or_else(|| find(INTRINSICS, name)),
    }
}

/// Looks up a PTX instruction, or a special register such as `%laneid`.
pub(in super::super) fn instruction(name: &str) -> Option<Entry> {
    if let Some(register) = name.strip_prefix('%') {
        return find_id(REGISTERS, register);
    }
    let entry = find(INSTRUCTIONS, name).filter(|entry| entry.meaning != Unknown)?;
    Some(entry.fast_if(name.contains(".approx") || name.contains(".full")))
}

pub(super) fn libdevice(name: &str) -> Option<Entry> {
    maybe_fast(name, &["fast_"], |name| {
        let endings = ["_rn", "_rz", "_ru", "_rd", "_ieee"];
        let name = endings.iter().fold(name, |name, end| name.strip_suffix(end).unwrap_or(name));
        let name = match name {
            "fsqrt" | "dsqrt" | "frsqrt" => &name[1..],
            _ => name,
        };
        let entry = maths::function(name)
            .or_else(|| maths::function(name.strip_suffix('f')?))
            .or_else(|| find(LIBDEVICE, name))?;
        Some(entry.unsigned_if(name.starts_with('u')))
    })
}
