//! Lists the built-ins of OpenCL C 3.0 and its extensions, after clang's `opencl-c.h`. Pipes and
//! child kernels are left out, as their work is not in the kernel.

use super::Meaning::*;
use super::Rewrite::*;
use super::*;

const IDS: Table = &[
    (id(Id::Global), "get_global_id"),
    (id(Id::Local), "get_local_id"),
    (id(Id::Group), "get_group_id"),
    (id(Id::GlobalSize), "get_global_size"),
    (id(Id::LocalSize), "get_local_size get_enqueued_local_size"),
    (id(Id::Groups), "get_num_groups"),
    (id(Id::GlobalOffset), "get_global_offset"),
    (id(Id::GlobalLinear), "get_global_linear_id"),
    (id(Id::LocalLinear), "get_local_linear_id"),
    (id(Id::Lane(Width::OfDevice)), "get_sub_group_local_id"),
    (id(Id::SubGroup), "get_sub_group_id"),
    (id(Id::SubGroups), "get_num_sub_groups get_enqueued_num_sub_groups"),
    (id(Id::SubGroupSize(Width::OfDevice)), "get_sub_group_size get_max_sub_group_size"),
    (NO_WORK, "get_work_dim"),
    (Is(Op::Barrier), "barrier work_group_barrier"),
];

const OTHERS: Table = &[
    (Conversion, "convert_*"),
    (Rewritten(VectorLoad), "vload*"),
    (Rewritten(VectorStore), "vstore*"),
    (Is(Op::ReadImage), "read_image*"),
    (Is(Op::WriteImage), "write_image*"),
    (Is(Op::ImageSize(0)), "get_image_width"),
    (Is(Op::ImageSize(1)), "get_image_height"),
    (Is(Op::ImageSize(2)), "get_image_depth"),
    (Rewritten(ImageSizes), "get_image_dim"),
    (
        NO_WORK,
        "get_image_* get_fence mem_fence read_mem_fence write_mem_fence atomic_work_item_fence
         wait_group_events prefetch get_default_queue ndrange_* enqueue_marker is_valid_*
         create_user_event retain_event release_event set_user_event_status capture_event_*",
    ),
    (Rewritten(AtomicLoad), "atomic_load*"),
    (Rewritten(AtomicStore(1)), "atomic_store* atomic_init atomic_flag_clear*"),
    (Rewritten(CompareExchange), "atomic_compare_exchange_*"),
    (Atomic, "atomic_* atom_*"),
    (Is(Op::GroupCopy(0)), "async_work_group_copy"),
    (Rewritten(StridedCopy(0)), "async_work_group_strided_copy"),
    (CAST, "shuffle shuffle2"),
    (
        Simple,
        "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered
         isunordered bit_reverse bitfield_* dot_4x8packed_* dot_acc_sat* arm_dot* amd_bfe amd_bfm
         amd_bitalign amd_bytealign amd_lerp amd_max3 amd_median3 amd_min3 amd_mqsad amd_msad
         amd_pack amd_qsad amd_sad* amd_unpack* sub_group_ballot_* sub_group_inverse_ballot",
    ),
    (Is(Op::Opaque), "get_sub_group_* sub_group_elect clock_read_*"),
    (Is(Op::SubGroupBarrier), "sub_group_barrier"),
    (Rewritten(BlockAccess), "sub_group_block_read* sub_group_block_write*"),
    (Is(Op::Exchange(Scope::Group, Combine::Nothing)), "work_group_broadcast"),
    (
        Is(SHUFFLE),
        "sub_group_shuffle* sub_group_broadcast* sub_group_rotate sub_group_clustered_rotate
         sub_group_ballot sub_group_all sub_group_any sub_group_non_uniform_a*
         sub_group_non_uniform_broadcast",
    ),
];

pub(super) fn work_item(name: &str) -> Option<Entry> {
    find(IDS, name)
}

pub(super) fn function(name: &str) -> Option<Entry> {
    let name = name.strip_prefix("intel_").unwrap_or(name);
    work_item(name)
        .or_else(|| maybe_fast(name, &["native_", "half_", "fast_"], maths::function))
        .or_else(|| find(OTHERS, name))
        .or_else(|| combining(name))
}

/// Reads such names as `sub_group_non_uniform_scan_inclusive_add`.
fn combining(name: &str) -> Option<Entry> {
    let (scope, rest) = match name.strip_prefix("work_group_") {
        Some(rest) => (Scope::Group, rest),
        None => (Scope::SubGroup, name.strip_prefix("sub_group_")?),
    };
    let combines = ["reduce_", "scan_"].iter().any(|part| rest.contains(part));
    let meaning = collective(scope, rest.ends_with("_add") || rest.ends_with("_mul"));
    let entry = Entry { meaning, word: "", is_fast: false, is_unsigned: false };
    (combines || matches!(rest, "all" | "any")).then_some(entry)
}
