//! Lists AMDGPU's intrinsics, after `IntrinsicsAMDGPU.td`, and ROCm's libraries ocml and ockl.

use super::Meaning::*;
use super::Rewrite::*;
use super::*;

const IDS: Table = &[
    (id(Id::Local), "workitem.id"),
    (id(Id::Group), "workgroup.id"),
    (Is(Op::LaunchRecord(LaunchRecord::ImplicitArguments)), "implicitarg.ptr"),
    (Is(Op::LaunchRecord(LaunchRecord::DispatchPacket)), "dispatch.ptr"),
    (id(Id::SubGroupSize(Width::OfDevice)), "wavefrontsize"),
    (id(Id::SubGroup), "wave.id"),
];

/// The hardware's own functions are all approximate.
const APPROXIMATE: Table =
    &[(Special, "sqrt rsq sin cos exp2 log tanh"), (DIVIDE, "rcp fdiv.fast")];

const INTRINSICS: Table = &[
    (Unknown, "raw.buffer.load.lds raw.ptr.buffer.load.lds"),
    (
        NO_WORK,
        "s.barrier.signal s.barrier.init s.barrier.join s.barrier.leave s.waitcnt s.wait s.sleep
         s.nop s.setprio s.dcache s.prefetch s.incperflevel s.decperflevel buffer.wbinvl1 sched iglp
         flat.prefetch global.prefetch is.shared is.private groupstaticsize dispatch.id queue.ptr",
    ),
    (Is(Op::Barrier), "s.barrier"),
    (Is(Op::SubGroupBarrier), "wave.barrier"),
    (Is(Op::Opaque), "s.memtime s.memrealtime s.getreg s.getpc inverse.ballot"),
    (Rewritten(LanesBelow), "mbcnt"),
    // Programs read the first lane of what is the same in all, to keep it in a scalar register.
    (
        IDENTITY,
        "readfirstlane make.buffer.rsrc addrspacecast.nonnull set.inactive wqm wwm softwqm strict",
    ),
    (
        Is(SHUFFLE),
        "ds.bpermute ds.permute ds.swizzle mov.dpp mov.dpp8 update.dpp permlane* readlane writelane
         wave.shuffle ballot icmp fcmp",
    ),
    (collective(Scope::SubGroup, true), "wave.reduce.fadd wave.reduce.fsub"),
    (collective(Scope::SubGroup, false), "wave.reduce"),
    (Rewritten(BufferLoad), "raw.buffer.load raw.ptr.buffer.load"),
    (Rewritten(BufferStore), "raw.buffer.store raw.ptr.buffer.store"),
    (Rewritten(BufferAtomic(2)), "raw.buffer.atomic.cmpswap raw.ptr.buffer.atomic.cmpswap"),
    (Rewritten(BufferAtomic(1)), "raw.buffer.atomic raw.ptr.buffer.atomic"),
    (Atomic, "flat.atomic global.atomic atomic ds.fadd ds.fmin ds.fmax ds.append ds.consume"),
    (Rewritten(LoadToLocal), "global.load.lds load.to.lds"),
    (Rewritten(Load), "global.load.tr* ds.read.tr* ds.load.tr*"),
    (Matrix, "mfma smfmac wmma swmmac"),
    (MULTIPLY, "mul.i24 mul.u24 fmul.legacy"),
    (MULTIPLY_ADD, "fma.legacy fmad.ftz div.fmas"),
    (
        Simple,
        "fdot2* sdot* udot* sudot* dot4 fmed3 fract frexp ldexp class div.scale div.fixup trig.preop
         mulhi sbfe ubfe sffbh alignbyte perm lerp sad msad qsad mqsad bitop3 cube*",
    ),
    (CAST, "cvt"),
    (Is(Op::Trap), "unreachable"),
];

const OCML: Table = &[
    (ADD, "add"),
    (SUBTRACT, "sub"),
    (MULTIPLY, "mul"),
    (DIVIDE, "div"),
    (Special, "ncdf ncdfinv i0 i1 len3 len4 rlen3 rlen4"),
    (Simple, "fpclassify scalb succ pred"),
    (CAST, "cvt*"),
];

const OCKL: Table = &[
    (id(Id::Lane(Width::OfDevice)), "lane"),
    (Is(Op::Opaque), "activelane memtime memrealtime cyclectr steadyctr"),
    (Is(SHUFFLE), "wfall wfany wfsame wfbcast readuplane"),
    (collective(Scope::SubGroup, true), "wfred_add wfscan_add"),
    (collective(Scope::SubGroup, false), "wfred_* wfscan_*"),
    (collective(Scope::Group, false), "wgred_*"),
    (Atomic, "atomic_add_noret"),
    (Rewritten(TextureRead), "image_load* image_sample* image_gather4*"),
    (Rewritten(TextureWrite), "image_store*"),
    (Is(Op::ImageSize(0)), "image_width*"),
    (Is(Op::ImageSize(1)), "image_height*"),
    (Is(Op::ImageSize(2)), "image_depth*"),
    (NO_WORK, "image_* is_local_addr is_private_addr grid_is_valid rtcwait"),
    (IDENTITY, "to_global to_local to_private"),
    (
        Simple,
        "bfe bfm bitalign bytealign lerp max3 median3 min3 mqsad msad qsad sad* pack unpack* fdot2
         sdot* udot*",
    ),
];

pub(super) fn intrinsic(name: &str) -> Option<Entry> {
    find_id(IDS, name)
        .or_else(|| Some(find(APPROXIMATE, name)?.fast_if(true)))
        .or_else(|| find(INTRINSICS, name))
}

pub(super) fn ocml(name: &str) -> Option<Entry> {
    let name = without_type(name);
    let roundings = ["_rte", "_rtz", "_rtp", "_rtn"];
    let name = roundings.iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    maybe_fast(name, &["native_"], |name| maths::function(name).or_else(|| find(OCML, name)))
}

pub(super) fn ockl(name: &str) -> Option<Entry> {
    let stem = without_type(name);
    let entry =
        opencl::work_item(stem).or_else(|| find(OCKL, stem)).or_else(|| maths::function(stem))?;
    Some(entry.unsigned_if(name[stem.len()..].contains('u')))
}

/// Cuts off such an ending as `_f32`, `_u64` or `_2f16`.
fn without_type(name: &str) -> &str {
    let is_type = |end: &str| {
        let bits = end.trim_start_matches('2').strip_prefix(['f', 'i', 'u']);
        matches!(bits, Some("8" | "16" | "32" | "64"))
    };
    name.rsplit_once('_').filter(|(_, end)| is_type(end)).map_or(name, |(stem, _)| stem)
}
