//! Evaluates a node at three sample points, and tracks what it depends on. The sample ids and sizes
//! are arbitrary.

use crate::body::*;

/// This point is a typical work-item, with every loop in its first iteration.
pub const FIRST: usize = 0;
/// This point is the next work-item in dimension 0, in the same iterations.
pub const NEIGHBOUR: usize = 1;
/// This point has another launch, work-item and iterations. Values that are equal here are taken to
/// be the same.
pub const GENERIC: usize = 2;

bitflags::bitflags! {
    /// The flags tell what a value depends on, and how it was made.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Flags: u8 {
        /// It depends on a scalar argument or the size of the launch.
        const ARGUMENT = 1;
        /// It depends on the work-item or its group.
        const ITEM = 2;
        /// It depends on what is in memory.
        const DATA = 4;
        /// It depends on a loop's counter.
        const COUNTER = 8;
        /// It is like `n & 3`, by which an unroller counts the iterations that are left over.
        const LEFT_OVER = 16;
        /// It is like `n & -4`, where a vectoriser's scalar loop takes over.
        const ROUNDED = 32;
        /// It depends on an id that grows with the launch, as a local one does not.
        const GLOBAL_ITEM = 64;
        const MASKED = Self::LEFT_OVER.bits() | Self::ROUNDED.bits();
    }
}

pub const DIMENSIONS: u32 = 3;

#[derive(Clone, Copy)]
pub struct Sample {
    pub points: [i64; 3],
    pub flags: Flags,
    /// This is the innermost loop in which the value changes.
    pub varies_in: LoopId,
    /// The value changes along these axes: there is a bit for each dimension of the launch, then
    /// one for each depth of long loop.
    pub axes: u64,
    /// This hash is equal for nodes that compute the same thing.
    pub identity: u64,
    /// A pointer points into this space, and into the memory of this identity.
    pub memory: Option<(Space, u64)>,
}

impl Default for Sample {
    fn default() -> Self {
        Self {
            points: [0; 3],
            flags: Flags::empty(),
            varies_in: KERNEL,
            axes: 0,
            identity: 0,
            memory: None,
        }
    }
}

impl Sample {
    /// Ranks the inputs of a merge: the one that varies most stands for it.
    pub fn interest(&self) -> (bool, bool, Flags, i64) {
        let varies = self.points[FIRST] != self.points[NEIGHBOUR];
        let flags = self.flags - Flags::MASKED - Flags::GLOBAL_ITEM;
        (self.memory.is_some(), varies, flags, self.points[GENERIC])
    }
}

pub fn mix(a: u64, b: u64) -> u64 {
    let mixed = (a.rotate_left(23) ^ b).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ (mixed >> 29)
}

/// Makes up a plausible size or index to stand for an unknown value.
pub fn arbitrary(seed: u64) -> i64 {
    300 + (mix(seed, 0) % 65_000) as i64
}

pub fn id_flags(id: Id) -> Flags {
    match id {
        Id::Global | Id::GlobalLinear | Id::Group | Id::SubGroup => {
            Flags::ITEM | Flags::GLOBAL_ITEM
        }
        Id::Local | Id::LocalLinear | Id::Lane(_) => Flags::ITEM,
        Id::GlobalSize | Id::LocalSize | Id::Groups => Flags::ARGUMENT,
        Id::SubGroupSize(_) | Id::SubGroups | Id::LocalItems => Flags::ARGUMENT,
        Id::GlobalOffset => Flags::empty(),
    }
}

pub fn id_points(id: Id, dimension: i64) -> [i64; 3] {
    let (local, group, local_size, groups) = match dimension {
        0 => (5, 3, 64, 128),
        1 => (3, 11, 16, 32),
        _ => (2, 7, 8, 24),
    };
    let at = |local: i64, group: i64, scale: i64| match id {
        Id::Global | Id::GlobalLinear => group * local_size * scale + local,
        Id::Local | Id::LocalLinear | Id::Lane(_) => local,
        Id::Group | Id::SubGroup => group,
        Id::GlobalSize => groups * local_size * scale * scale,
        Id::LocalSize | Id::LocalItems | Id::SubGroupSize(_) => local_size * scale,
        Id::Groups | Id::SubGroups => groups * scale,
        Id::GlobalOffset => 0,
    };
    let neighbour = local + i64::from(dimension == 0);
    [at(local, group, 1), at(neighbour, group, 1), at(local + local_size + 2, group + 18, 2)]
}

/// Gives the result of an operation on integers or pointers, and `None` for any other.
pub fn evaluate(node: &Node, input: impl Fn(usize) -> i64) -> Option<i64> {
    let (a, b) = (input(0), input(1));
    let value = match node.op {
        Op::Constant(value) => return Some(value),
        Op::Copy(_) => a,
        Op::ZeroExtend(bits) => unsigned(a, bits) as i64,
        Op::Offset(scale) => a.wrapping_add(b.wrapping_mul(scale)),
        Op::Compare(comparison, _) => i64::from(holds(comparison, a, b)),
        Op::Integer(op) => match op {
            Integer::Add => a.wrapping_add(b),
            Integer::Subtract => a.wrapping_sub(b),
            Integer::Multiply => a.wrapping_mul(b),
            Integer::MultiplyAdd => a.wrapping_mul(b).wrapping_add(input(2)),
            Integer::Divide(_) => a.checked_div(b).unwrap_or(0),
            Integer::Remainder(_) => a.checked_rem(b).unwrap_or(0),
            Integer::ShiftLeft => a.wrapping_shl(shift(b, node.bits)),
            Integer::ShiftRight(Sign::Unsigned) => {
                unsigned(a, node.bits).wrapping_shr(shift(b, node.bits)) as i64
            }
            Integer::ShiftRight(Sign::Signed) => a.wrapping_shr(shift(b, node.bits)),
            Integer::And => a & b,
            Integer::Or | Integer::DisjointOr => a | b,
            Integer::Xor => a ^ b,
            Integer::Absolute | Integer::SaturatingSubtract | Integer::Other => a,
        },
        _ => return None,
    };
    let unused = 64 - u32::from(node.bits);
    Some(value << unused >> unused)
}

pub fn holds(comparison: Comparison, a: i64, b: i64) -> bool {
    match comparison {
        Comparison::Equal => a == b,
        Comparison::Unequal => a != b,
        Comparison::Less => a < b,
        Comparison::AtMost => a <= b,
        Comparison::Greater => a > b,
        Comparison::AtLeast => a >= b,
    }
}

pub fn unsigned(value: i64, bits: u8) -> u64 {
    value as u64 & (u64::MAX >> (64 - bits))
}

/// An arbitrary value that turns out to be a shift count stands for a small one.
fn shift(count: i64, bits: u8) -> u32 {
    if (0..i64::from(bits)).contains(&count) { count as u32 } else { 6 }
}
