//! Lists SPIR-V's built-ins, by the names that DPC++ and the SPIR-V translator give them.

use super::Meaning::*;
use super::Rewrite::*;
use super::*;

const IDS: Table = &[
    (id(Id::Global), "GlobalInvocationId"),
    (id(Id::Local), "LocalInvocationId"),
    (id(Id::Group), "WorkgroupId"),
    (id(Id::GlobalSize), "GlobalSize"),
    (id(Id::LocalSize), "WorkgroupSize EnqueuedWorkgroupSize"),
    (id(Id::Groups), "NumWorkgroups"),
    (id(Id::GlobalOffset), "GlobalOffset"),
    (id(Id::GlobalLinear), "GlobalLinearId"),
    (id(Id::LocalLinear), "LocalInvocationIndex"),
    (id(Id::Lane(Width::OfDevice)), "SubgroupLocalInvocationId"),
    (id(Id::SubGroup), "SubgroupId"),
    (id(Id::SubGroups), "NumSubgroups NumEnqueuedSubgroups"),
    (id(Id::SubGroupSize(Width::OfDevice)), "SubgroupSize SubgroupMaxSize"),
    (NO_WORK, "WorkDim"),
    (
        Is(Op::Opaque),
        "SubgroupEqMask* SubgroupGeMask* SubgroupGtMask* SubgroupLeMask* SubgroupLtMask*",
    ),
];

const INSTRUCTIONS: Table = &[
    (Scoped(Op::Barrier), "ControlBarrier ControlBarrierWaitINTEL"),
    (
        NO_WORK,
        "MemoryBarrier ControlBarrierArriveINTEL GroupWaitEvents ImageQueryFormat ImageQueryOrder
         SpecConstant*",
    ),
    (Rewritten(AtomicLoad), "AtomicLoad"),
    (Rewritten(AtomicStore(3)), "AtomicStore AtomicFlagClear"),
    (Atomic, "Atomic*"),
    (IDENTITY, "GenericCastToPtr* PtrCastToGeneric SampledImage"),
    (Conversion, "Convert* FConvert* SConvert* UConvert* SatConvert*"),
    (CAST, "RoundFToTF32INTEL VectorExtractDynamic VectorInsertDynamic"),
    (Is(Op::ReadImage), "ImageRead ImageSampleExplicitLod"),
    (Is(Op::WriteImage), "ImageWrite"),
    (Rewritten(ImageSizes), "ImageQuerySize ImageQuerySizeLod"),
    (Rewritten(StridedCopy(1)), "GroupAsyncCopy"),
    (Rewritten(BlockAccess), "SubgroupBlockReadINTEL SubgroupBlockWriteINTEL"),
    (
        Simple,
        "IsNan IsInf IsFinite IsNormal SignBitSet Ordered Unordered LessOrGreater FOrd* FUnord* Any
         All BitCount BitReverse BitField* SDot* UDot* SUDot* GroupNonUniformBallotBit*
         GroupNonUniformBallotFind* GroupNonUniformInverseBallot",
    ),
    (Is(Op::Opaque), "GroupNonUniformElect ReadClockKHR"),
    (
        Is(SHUFFLE),
        "SubgroupShuffle* GroupNonUniformShuffle* GroupNonUniformBroadcast* GroupNonUniformBallot
         GroupNonUniformAll* GroupNonUniformAny GroupNonUniformRotateKHR",
    ),
    (Scoped(Op::Exchange(Scope::Group, Combine::Nothing)), "GroupBroadcast"),
    (
        Scoped(Op::Exchange(Scope::Group, Combine::Flop)),
        "GroupFAdd GroupFMulKHR GroupNonUniformFAdd GroupNonUniformFMul",
    ),
    (
        Scoped(Op::Exchange(Scope::Group, Combine::Cheap)),
        "GroupAll GroupAny GroupIAdd GroupIMulKHR GroupFMin GroupFMax GroupSMin GroupSMax GroupUMin
         GroupUMax GroupBitwise* GroupLogical* GroupNonUniformI* GroupNonUniformFM*
         GroupNonUniformSM* GroupNonUniformUM* GroupNonUniformBitwise* GroupNonUniformLogical*",
    ),
];

pub(super) fn function(name: &str) -> Option<Entry> {
    // A result's type follows `_R`, as in `vloadn_Rfloat4`.
    let name = name.split("_R").next()?;
    match name.strip_prefix("ocl_") {
        Some("fclamp") => maths::function("clamp"),
        Some(name) => extended(name.strip_suffix("_common").unwrap_or(name)),
        None if name == "Dot" => maths::function("dot"),
        None => find_id(IDS, name.strip_prefix("BuiltIn").unwrap_or(name))
            .or_else(|| find(INSTRUCTIONS, name)),
    }
}

/// OpenCL's extended instructions have its own names, with a mark of their integers' sign.
fn extended(name: &str) -> Option<Entry> {
    let stem = name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(name);
    opencl::function(stem).map(|entry| entry.unsigned_if(name.starts_with("u_")))
}

/// Says what a load from a global variable gives.
pub(in super::super) fn variable(name: &str) -> Option<Op> {
    match find(IDS, name.strip_prefix("__spirv_BuiltIn")?)?.meaning {
        Is(op) => Some(op),
        _ => None,
    }
}
