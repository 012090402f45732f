//! The static features that the tuned recipe reads, and by which kernels are compared.

use devmap_model::Feature;

/// These were chosen by cross-validation on the public data. They are totals and shares: finer
/// counts add noise, and the public IR lacks the bodies of many helpers, so its calls say nothing
/// about users' code.
pub const FEATURES: &[Feature] = {
    use Feature::*;
    &[
        Work,
        SlowOps,
        IntegerOps,
        LocalBytes,
        Barriers,
        Atomics,
        LoopDepth,
        Dimensions,
        DataAxes,
        Reuse,
        SerialAxes,
        UsesGroups,
        UsesDouble,
        Buffers,
        Scalars,
        BuffersWritten,
        Intensity,
        CoalescedShare,
        FarShare,
        StoreShare,
    ]
};
