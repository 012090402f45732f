//! Lists LLVM's own intrinsics, and the functions that compilers expect of any run time.

use super::Meaning::*;
use super::Rewrite::*;
use super::*;

const OTHER_INTEGER: Op = Op::Integer(Integer::Other);

const INTRINSICS: Table = &[
    (Is(Op::Float(Float::MultiplyAdd)), "fmuladd"),
    (Is(Op::CopyMemory), "memcpy memmove"),
    (Is(Op::FillMemory), "memset"),
    (MINIMUM, "smin umin minnum minimum minimumnum"),
    (MAXIMUM, "smax umax maxnum maximum maximumnum"),
    (Is(Op::Integer(Integer::SaturatingSubtract)), "usub.sat"),
    (Rewritten(WithOverflow(Integer::Add)), "sadd.with.overflow uadd.with.overflow"),
    (Rewritten(WithOverflow(Integer::Subtract)), "ssub.with.overflow usub.with.overflow"),
    (Rewritten(WithOverflow(Integer::Multiply)), "smul.with.overflow umul.with.overflow"),
    (
        Simple,
        "ctlz cttz ctpop bswap bitreverse fshl fshr clmul scmp ucmp sadd.sat ssub.sat uadd.sat
         sshl.sat ushl.sat smul.fix umul.fix is.fpclass get.active.lane.mask",
    ),
    (
        IDENTITY,
        "expect annotation ptr.annotation arithmetic.fence canonicalize ssa.copy ptrmask
         launder.invariant.group strip.invariant.group threadlocal.address preserve.static.offset",
    ),
    (
        CAST,
        "fptosi.sat fptoui.sat fptrunc.round convert.from.fp16 convert.to.fp16 vector.extract
         vector.insert vector.reverse vector.splice vector.interleave* vector.deinterleave*",
    ),
    (Horizontal(OTHER_INTEGER, Op::Float(Float::Add)), "vector.reduce.fadd vector.reduce.fmul"),
    (Horizontal(OTHER_INTEGER, Op::Merge(Merge::Float)), "vector.reduce"),
    (Rewritten(MaskedLoad), "masked.load masked.gather masked.expandload"),
    (Rewritten(MaskedStore), "masked.store masked.scatter masked.compressstore"),
    (Is(Op::Trap), "trap ubsantrap"),
    (Is(Op::Opaque), "readcyclecounter readsteadycounter"),
    (
        NO_WORK,
        "assume dbg lifetime invariant var.annotation donothing sideeffect debugtrap fake.use
         prefetch pseudoprobe stacksave stackrestore objectsize is.constant stepvector
         experimental.stepvector experimental.noalias experimental.convergence",
    ),
    (id(Id::Local), "spv.thread.id.in.group"),
    (id(Id::Global), "spv.thread.id"),
    (id(Id::Group), "spv.group.id"),
    (id(Id::GlobalSize), "spv.global.size"),
    (id(Id::LocalSize), "spv.workgroup.size"),
    (id(Id::Groups), "spv.num.workgroups"),
    (id(Id::GlobalOffset), "spv.global.offset"),
    (id(Id::Lane(Width::OfDevice)), "spv.subgroup.local.invocation.id"),
    (id(Id::SubGroup), "spv.subgroup.id"),
    (id(Id::SubGroups), "spv.num.subgroups"),
    (id(Id::SubGroupSize(Width::OfDevice)), "spv.subgroup.size spv.subgroup.max.size"),
    (IDENTITY, "spv.generic.cast.to.ptr.explicit"),
];

const RUNTIME: Table = &[
    (
        Is(Op::Trap),
        "abort __assertfail __assert_fail __devicelib_assert_fail __cxa_pure_virtual
         __cxa_deleted_virtual",
    ),
    (Is(Op::Barrier), "__syncthreads"),
    (Is(Op::CopyMemory), "memcpy memmove"),
    (Is(Op::FillMemory), "memset memset_pattern*"),
    (IDENTITY, "__to_global __to_local __to_private __nvvm_get_smem_pointer"),
    (NO_WORK, "__translate_sampler_initializer __nvvm_reflect __itt_offload_*"),
];

pub(super) fn intrinsic(name: &str) -> Option<Entry> {
    let is_unsigned = name.starts_with("umin") || name.starts_with("umax");
    let entry = find(INTRINSICS, name).or_else(|| maths::function(name))?;
    Some(entry.unsigned_if(is_unsigned))
}

/// Looks up a name that is not mangled.
pub(super) fn runtime(name: &str) -> Option<Entry> {
    find(RUNTIME, name)
        .or_else(|| maths::c_function(name.strip_prefix("__devicelib_").unwrap_or(name)))
        .or_else(|| opencl::work_item(name))
}
