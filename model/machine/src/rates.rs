//! The one table of a device's rates.

use serde::Serialize;
use std::ops::{Index, IndexMut, Range};

/// A device is timed in one of two ways, each with rates and resources of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// This serves CPUs, and the GPUs that format 1 fitted.
    Sums,
    Warps,
}

/// The terms of one resource add up. The resources work at the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Resource {
    /// All compute units together, and their nearest caches.
    Units,
    /// The outer caches and the memory.
    Memory,
    /// One work-item, or one work-group, that the others cannot help.
    Serial,
    // The rest are a GPU's. Each multiprocessor has its own, up to the last cache.
    Issue,
    Floats,
    Integers,
    Specials,
    Doubles,
    Matrices,
    LoadStore,
    FarCache,
    Dram,
    /// The one address that most atomics go to.
    HotAddress,
    Scheduler,
    /// What a warp waits for, wave after wave.
    Latency,
}

impl Resource {
    pub const COUNT: usize = Self::Latency as usize + 1;
}

/// These name the resources, in order.
pub(crate) const RESOURCES: [&str; Resource::COUNT] = [
    "units",
    "memory",
    "serial",
    "issue",
    "floats",
    "integers",
    "specials",
    "doubles",
    "matrices",
    "load_store",
    "far_cache",
    "dram",
    "hot_address",
    "scheduler",
    "latency",
];

impl Method {
    #[inline]
    pub fn rates(self) -> &'static [Rate] {
        let (sums, warps) = Rate::ALL.split_at(Rate::Instructions as usize);
        if self == Self::Sums { sums } else { warps }
    }

    /// Gives the numbers of its resources.
    #[inline]
    pub fn resources(self) -> Range<usize> {
        let first = Resource::Issue as usize;
        if self == Self::Sums { 0..first } else { first..RESOURCES.len() }
    }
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

            #[inline]
            pub fn resource(self) -> Resource {
                match self { $(Self::$variant => Resource::$resource,)* }
            }

            #[inline]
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
    PathChain "path_chain" Serial Parallelism "cycles in which one work-item waits for the iteration before"
    Instructions "instructions" Issue Arithmetic "instructions, for every lane of a warp"
    FloatPipe "single_flops" Floats Arithmetic "single-precision flops, two an instruction"
    IntegerPipe "integer_ops" Integers Arithmetic "integer instructions"
    SpecialPipe "special_ops" Specials Arithmetic "reciprocals, roots, logarithms and conversions"
    DoublePipe "double_flops" Doubles Arithmetic "double-precision flops, two an instruction"
    MatrixPipe "matrix_flops" Matrices Arithmetic "half-precision flops of the matrix units"
    BankBytes "local_bytes" LoadStore Memory "bytes of local memory, in whole passes through its banks"
    NearBytes "near_bytes" LoadStore Memory "bytes of the near caches, in whole passes"
    BankAtomics "local_atomics" LoadStore Memory "atomic passes through local memory"
    FarBytes "cached_bytes" FarCache Memory "bytes through the last cache"
    FarAtomics "atomics" FarCache Memory "atomic updates of a sector"
    MemoryReads "read_bytes" Dram Memory "bytes read from memory"
    MemoryWrites "written_bytes" Dram Memory "bytes written to memory"
    ContendedAtomics "contended_atomics" HotAddress Parallelism "atomic updates of one and the same sector"
    GroupStarts "work_groups" Scheduler Launch "work-groups started"
    WarpInstructions "warp_instructions" Latency Arithmetic "instructions of one warp"
    OperationWaits "operation_waits" Latency Arithmetic "waits for the result of an operation"
    LocalWaits "local_waits" Latency Memory "waits for local memory"
    NearWaits "near_waits" Latency Memory "waits for the near cache"
    FarWaits "far_waits" Latency Memory "waits for the last cache, on top of that"
    MemoryWaits "memory_waits" Latency Memory "waits for memory, on top of that"
    BarrierWaits "barriers" Latency Arithmetic "barriers of one work-group"
    FetchedInstructions "fetched_instructions" Latency Launch "instructions fetched for the first time"
    Waves "waves" Latency Launch "work-groups that follow one another in the same place"
}

/// A number for each rate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rates<N = f64>(pub [N; Rate::ALL.len()]);

impl<N: Copy> Rates<N> {
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(Rate) -> N) -> Self {
        Self(std::array::from_fn(|at| value(Rate::ALL[at])))
    }
}

impl<N> Index<Rate> for Rates<N> {
    type Output = N;

    #[inline]
    fn index(&self, rate: Rate) -> &N {
        &self.0[rate as usize]
    }
}

impl<N> IndexMut<Rate> for Rates<N> {
    #[inline]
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
