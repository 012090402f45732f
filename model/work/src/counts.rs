//! The one table of what is counted.

use crate::program::{Program, Slot};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

/// A matrix unit does this many times the flops of the ordinary units. It is the ratio on the first
/// GPU that had one, the V100, whose data sheet gives 125 and 15.7 TFLOPS.
pub const MATRIX_SPEEDUP: f64 = 8.0;

macro_rules! counts {
    ($($variant:ident $name:literal $meaning:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Count {
            $(#[doc = $meaning] $variant,)*
        }

        impl Count {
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

counts! {
    WorkItems "work_items" "work-items in the launch"
    Flops "flops" "floating-point additions, multiplications and divisions"
    SingleFlops "single_flops" "those in single or half precision"
    DoubleFlops "double_flops" "those in double precision"
    HalfFlops "half_flops" "the half-precision ones among the single"
    MatrixFlops "matrix_flops" "those of matrix units, on operands narrower than a float"
    Divisions "divisions" "floating-point divisions, and integer ones by a variable"
    IntegerDivisions "integer_divisions" "the integer ones among them"
    SpecialOps "special_ops" "roots and transcendental functions"
    Transcendentals "transcendentals" "the precise transcendental ones among them"
    Powers "powers" "the powers among those"
    FastOps "fast_ops" "the approximate ones among the divisions and special operations"
    IntegerOps "integer_ops" "integer arithmetic, comparisons and other cheap operations"
    WideIntegerOps "wide_integer_ops" "those on integers of 64 bits"
    Shuffles "shuffles" "those that pass a value within a sub-group"
    LoadBytes "load_bytes" "global bytes read"
    StoreBytes "store_bytes" "global bytes written"
    UniformBytes "uniform_bytes" "global bytes at the neighbouring work-item's address"
    CoalescedBytes "coalesced_bytes" "global bytes next to the neighbouring work-item's"
    StridedBytes "strided_bytes" "global bytes further from the neighbouring work-item's"
    IndirectBytes "indirect_bytes" "global bytes at addresses that differ with the data"
    ConstantBytes "constant_bytes" "bytes read from constant memory"
    LocalBytes "local_bytes" "local bytes read and written"
    Barriers "barriers" "barriers, once for each work-item"
    SubGroupBarriers "sub_group_barriers" "barriers of a sub-group, which are not among those"
    Atomics "atomics" "atomic operations on global memory"
    LocalAtomics "local_atomics" "atomic operations on local memory"
    Operations "operations" "operations of all these kinds; a vector's lanes count apart"
    DivergentOps "divergent_ops" "operations that neighbouring work-items may skip"
    LoopInstructions "loop_instructions" "instructions inside loops; a vector's lanes count as one"
    LoopAccesses "loop_accesses" "accesses inside loops, at another address than the neighbour's"
    ChainCycles "chain_cycles" "typical cycles in which one iteration waits for the one before"
    LongestPath "longest_path" "operations of the work-item that has most"
    LongestPathLoads "longest_path_loads" "global loads of the work-item that has most"
    LongestPathChain "longest_path_chain" "chain cycles of the work-item that has most"
}

/// A value for each count. In JSON it is an object with the counts' names.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Counts<T>([T; Count::ALL.len()]);

impl<T> Counts<T> {
    pub fn from_fn(mut value: impl FnMut(Count) -> T) -> Self {
        Self(std::array::from_fn(|at| value(Count::ALL[at])))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Count, &T)> {
        Count::ALL.iter().copied().zip(&self.0)
    }
}

impl<T: Default> Default for Counts<T> {
    fn default() -> Self {
        Self::from_fn(|_| T::default())
    }
}

impl<T> Index<Count> for Counts<T> {
    type Output = T;

    fn index(&self, count: Count) -> &T {
        &self.0[count as usize]
    }
}

impl<T> IndexMut<Count> for Counts<T> {
    fn index_mut(&mut self, count: Count) -> &mut T {
        &mut self.0[count as usize]
    }
}

impl<T: Serialize> Serialize for Counts<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(count, value)| (count.name(), value)))
    }
}

/// The first formulas lack these counts.
const ADDED_LATER: [Count; 7] = {
    use Count::*;
    [HalfFlops, MatrixFlops, FastOps, WideIntegerOps, Shuffles, SubGroupBarriers, LongestPathChain]
};
/// This stands for such a count until the formula's steps have been read.
const ABSENT: Slot = Slot(u32::MAX);

impl Counts<Slot> {
    /// Makes the counts that a stored formula lacks zero.
    pub(crate) fn fill_absent(&mut self, steps: &mut Program) {
        if self.0.contains(&ABSENT) {
            let zero = steps.push_zero();
            self.0.iter_mut().filter(|slot| **slot == ABSENT).for_each(|slot| *slot = zero);
        }
    }
}

impl<'de> Deserialize<'de> for Counts<Slot> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut named = BTreeMap::<String, Slot>::deserialize(deserializer)?;
        for count in ADDED_LATER {
            named.entry(count.name().into()).or_insert(ABSENT);
        }
        match Count::ALL.iter().find(|count| !named.contains_key(count.name())) {
            Some(missing) => Err(D::Error::missing_field(missing.name())),
            None => Ok(Self::from_fn(|count| named[count.name()])),
        }
    }
}
