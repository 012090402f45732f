//! This is the one table of static features. A model binds to them by name when it is loaded.

use serde::{Deserialize, Serialize};
use std::ops::{Index, IndexMut};

macro_rules! features {
    ($($variant:ident $name:literal $meaning:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Feature {
            $(#[doc = $meaning] $variant,)*
        }

        impl Feature {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

features! {
    Work "work" "operations and memory words per work-item"
    FixedWork "fixed_work" "work per work-item if loops of unknown length ran once"
    Flops "flops" "floating-point operations per work-item"
    SlowOps "slow_ops" "divisions, roots and transcendental calls per work-item"
    IntegerOps "integer_ops" "integer operations on stored values per work-item"
    LoadBytes "load_bytes" "global bytes read per work-item"
    StoreBytes "store_bytes" "global bytes written per work-item"
    UniformBytes "uniform_bytes" "global bytes at the same address in neighbouring work-items"
    CoalescedBytes "coalesced_bytes" "global bytes within 16 of the neighbouring work-item's"
    NearBytes "near_bytes" "global bytes within 128 of the neighbouring work-item's"
    FarBytes "far_bytes" "global bytes further from the neighbouring work-item's"
    IndirectBytes "indirect_bytes" "global bytes at addresses that were loaded"
    LocalBytes "local_bytes" "local memory bytes per work-item"
    Barriers "barriers" "barriers per work-item"
    Atomics "atomics" "atomic operations per work-item"
    Calls "calls" "calls per work-item to functions with no body at hand"
    DataTests "data_tests" "comparisons of loaded values per work-item"
    LoopDepth "loop_depth" "deepest nest of loops of unknown length"
    Dimensions "dimensions" "dimensions of the index space in use"
    DataAxes "data_axes" "most dimensions and long loops that one global address varies with"
    Reuse "reuse" "dimensions and long loops beyond those: how much faster work grows than data"
    SerialAxes "serial_axes" "data axes that loops cover, not work-items"
    UsesGroups "uses_groups" "whether local or group ids are read"
    UsesDouble "uses_double" "whether double precision is used"
    Buffers "buffers" "global buffers among the arguments"
    Scalars "scalars" "other arguments"
    BuffersWritten "buffers_written" "global buffers written"
    Intensity "intensity" "arithmetic per global byte"
    CoalescedShare "coalesced_share" "share of global bytes that are uniform or coalesced"
    FarShare "far_share" "share of global bytes that are far apart or indirect"
    StoreShare "store_share" "share of global bytes that are written"
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Features(pub [f64; Feature::ALL.len()]);

/// A classifier and a rule read only these two numbers of a launch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LaunchFeatures {
    /// This many bytes move between host and device.
    pub transfer: u64,
    pub wgsize: u64,
}

impl Default for Features {
    fn default() -> Self {
        Self([0.0; Feature::ALL.len()])
    }
}

impl Index<Feature> for Features {
    type Output = f64;

    fn index(&self, feature: Feature) -> &f64 {
        &self.0[feature as usize]
    }
}

impl IndexMut<Feature> for Features {
    fn index_mut(&mut self, feature: Feature) -> &mut f64 {
        &mut self.0[feature as usize]
    }
}

impl Feature {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|feature| feature.name() == name)
    }

    /// Puts the value on a coarse scale: quarter octaves for counts, and sixteenths for shares.
    pub fn level(self, value: f64) -> u8 {
        let level = match self.unit() {
            Some(unit) => 4.0 * (1.0 + value / unit).log2(),
            None => 16.0 * value,
        };
        level.round() as u8
    }

    /// Gives the value that lies at `level`, which may be between two.
    pub fn value_at(self, level: f64) -> f64 {
        self.unit().map_or(level / 16.0, |unit| unit * ((level / 4.0).exp2() - 1.0))
    }

    /// Gives where the logarithmic scale starts, if the feature has one.
    fn unit(self) -> Option<f64> {
        match self {
            Self::CoalescedShare | Self::FarShare | Self::StoreShare => None,
            Self::Intensity => Some(1.0 / 64.0),
            _ => Some(1.0),
        }
    }
}
