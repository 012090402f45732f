//! What the GPUs of one architecture have in common.

use crate::Limits;

/// The start of an architecture's name, its largest work-group, its KiB of local memory for a
/// group, and its launch latency in microseconds. The first row that fits is used.
///
/// The limits are model-labelled, and are those of the most generous API. NVIDIA's is for local
/// memory that a kernel declares. Each latency is the median of clpeak's logs for the vendor's own
/// driver, and the number of logs follows it.
const FAMILIES: [(&str, u64, u64, f64); 16] = [
    ("sm_", 1024, 48, 6.0),   // 30
    ("gfx6", 1024, 32, 54.0), // 10, from before ROCm
    ("gfx7", 1024, 64, 54.0),
    ("gfx8", 1024, 64, 54.0),
    ("gfx950", 1024, 160, 12.0), // 8, under ROCm
    ("gfx", 1024, 64, 12.0),
    ("gen9", 256, 64, 34.0), // 3, whose driver Intel's later GPUs use too
    ("xe-lp", 512, 64, 34.0),
    ("xe-hpg", 1024, 64, 34.0),
    ("xe", 1024, 128, 34.0),
    ("apple", 1024, 32, 190.0), // 1, by its round trip, as only the kernel's start is quick
    ("adreno", 1024, 32, 225.0), // 4
    ("midgard", 256, 32, 190.0), // 4
    ("valhall", 1024, 32, 190.0),
    ("v3d", 256, 16, 190.0),  // none, so it takes Mali's
    ("musa", 1024, 72, 48.0), // 1
];

pub(crate) struct Family {
    /// These say nothing of memory or doubles, which differ from chip to chip.
    pub limits: Limits,
    pub launch_us: f64,
}

pub(crate) fn family(architecture: &str) -> Option<Family> {
    let (_, work_items, local_kib, launch_us) =
        FAMILIES.into_iter().find(|(start, ..)| architecture.starts_with(start))?;
    let (work_group_size, local_bytes) = (Some(work_items), Some(local_kib << 10));
    Some(Family { limits: Limits { work_group_size, local_bytes, ..Limits::default() }, launch_us })
}
