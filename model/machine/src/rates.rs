//! The one table of a device's rates.

use devmap_work::Number;
use serde::Serialize;
use std::ops::{Index, IndexMut};

/// The terms of one resource add up. The three resources work at the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resource {
    /// All compute units together, and their nearest caches.
    Units,
    /// The outer caches and the memory.
    Memory,
    /// One work-item, or one work-group, that the others cannot help.
    Serial,
}

/// What takes the most time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Transfer,
    Launch,
    Memory,
    Arithmetic,
    /// The launch has too little parallelism to fill the device.
    Parallelism,
}

macro_rules! rates {
    ($($variant:ident $name:literal $resource:ident $bound:ident $meaning:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Rate {
            $(#[doc = $meaning] $variant,)*
        }

        impl Rate {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn resource(self) -> Resource {
                match self { $(Self::$variant => Resource::$resource,)* }
            }

            pub fn bound(self) -> Bound {
                match self { $(Self::$variant => Bound::$bound,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

rates! {
    WorkItems "work_items" Units Launch "work-items started"
    WorkGroups "work_groups" Units Launch "work-groups started"
    SingleFlops "single_flops" Units Arithmetic "single-precision flops"
    DoubleFlops "double_flops" Units Arithmetic "double-precision flops"
    IntegerOps "integer_ops" Units Arithmetic "integer operations"
    Divisions "divisions" Units Arithmetic "divisions"
    IntegerDivisions "integer_divisions" Units Arithmetic "integer divisions, on top of a division's cost"
    SpecialOps "special_ops" Units Arithmetic "roots and transcendental functions"
    Transcendentals "transcendentals" Units Arithmetic "transcendental functions, on top of a root's cost"
    Powers "powers" Units Arithmetic "powers, on top of that"
    LoopInstructions "loop_instructions" Units Arithmetic "instructions in loops, on top of their own cost"
    ChainCycles "chain_cycles" Units Arithmetic "cycles of waiting for the iteration before"
    DivergentOps "divergent_ops" Units Arithmetic "divergent operations, on top of their own cost"
    Barriers "barriers" Units Arithmetic "barriers, for each work-item"
    LocalBytes "local_bytes" Units Memory "bytes of local memory"
    Atomics "atomics" Units Memory "atomic operations on global memory"
    LocalAtomics "local_atomics" Units Memory "atomic operations on local memory"
    LoopAccesses "loop_accesses" Units Memory "accesses in loops, on top of their own cost"
    Shared "shared" Units Memory "accesses to the neighbours' address"
    Contiguous "contiguous" Units Memory "accesses beside the neighbours'"
    Rows "rows" Units Memory "accesses along a work-item's own row"
    Columns "columns" Units Memory "accesses that step across rows"
    Scattered "scattered" Units Memory "accesses far from the last"
    Indirect "indirect" Units Memory "accesses that data directs"
    SharedPastNear "shared_past_near" Memory Memory "shared accesses past the near cache"
    ContiguousPastNear "contiguous_past_near" Memory Memory "contiguous accesses past the near cache"
    RowsPastNear "rows_past_near" Memory Memory "accesses along rows past the near cache"
    ColumnsPastNear "columns_past_near" Memory Memory "accesses across rows past the near cache"
    ScatteredPastNear "scattered_past_near" Memory Memory "scattered accesses past the near cache"
    IndirectPastNear "indirect_past_near" Memory Memory "indirect accesses past the near cache"
    SharedPastFar "shared_past_far" Memory Memory "shared accesses past the last cache"
    ContiguousPastFar "contiguous_past_far" Memory Memory "contiguous accesses past the last cache"
    RowsPastFar "rows_past_far" Memory Memory "accesses along rows past the last cache"
    ColumnsPastFar "columns_past_far" Memory Memory "accesses across rows past the last cache"
    ScatteredPastFar "scattered_past_far" Memory Memory "scattered accesses past the last cache"
    IndirectPastFar "indirect_past_far" Memory Memory "indirect accesses past the last cache"
    CachedBytes "cached_bytes" Memory Memory "distinct bytes, through the last cache"
    ReadBytes "read_bytes" Memory Memory "distinct bytes read from memory"
    WrittenBytes "written_bytes" Memory Memory "distinct bytes written to memory"
    Wakings "wakings" Serial Launch "wakings of the other compute units, for more than one group"
    PathOps "path_ops" Serial Parallelism "operations of one work-item"
    PathLoads "path_loads" Serial Parallelism "global loads of one work-item"
    GroupOps "group_ops" Serial Parallelism "operations of one work-group"
}

/// A number for each rate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rates<N = f64>(pub [N; Rate::ALL.len()]);

impl<N: Copy> Rates<N> {
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(Rate) -> N) -> Self {
        Self(std::array::from_fn(|at| value(Rate::ALL[at])))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Rate, N)> {
        Rate::ALL.iter().copied().zip(self.0)
    }
}

impl<N: Number> Rates<N> {
    #[inline(always)]
    pub(crate) fn sum_where(&self, is_wanted: impl Fn(Rate) -> bool) -> N {
        let wanted = Rate::ALL.iter().filter(|&&rate| is_wanted(rate));
        N::sum(wanted.map(|&rate| self[rate]))
    }
}

impl<N> Index<Rate> for Rates<N> {
    type Output = N;

    fn index(&self, rate: Rate) -> &N {
        &self.0[rate as usize]
    }
}

impl<N> IndexMut<Rate> for Rates<N> {
    fn index_mut(&mut self, rate: Rate) -> &mut N {
        &mut self.0[rate as usize]
    }
}

impl Bound {
    pub const ALL: [Self; 5] =
        [Self::Transfer, Self::Launch, Self::Memory, Self::Arithmetic, Self::Parallelism];

    /// `parts` has the seconds of each of `ALL`.
    pub fn greatest(parts: [f64; Self::ALL.len()]) -> Self {
        let order = |a: &Self, b: &Self| parts[*a as usize].total_cmp(&parts[*b as usize]);
        Self::ALL.into_iter().max_by(order).unwrap_or(Self::Launch)
    }

    pub fn name(self) -> &'static str {
        ["transfer", "launch", "memory", "arithmetic", "too little parallelism"][self as usize]
    }
}
