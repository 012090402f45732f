//! A count is summed over variables: work-item ids, loop counters and temporaries.

use std::ops::{BitAnd, BitOr, BitOrAssign};

/// All variables share the 64 bits of `Variables`, and this many of them are loop counters.
pub const MAX_LOOP_DEPTH: u32 = 24;
const FIRST_COUNTER: u8 = 9;
const FIRST_TEMPORARY: u8 = FIRST_COUNTER + MAX_LOOP_DEPTH as u8;
/// Variables from here on may be negative.
const FIRST_SIGNED: u8 = 52;

/// Variables sort from the outermost to the innermost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u8);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Variables(u64);

impl Variable {
    pub const fn global_id(dimension: u8) -> Self {
        Self(dimension)
    }

    pub const fn group_id(dimension: u8) -> Self {
        Self(3 + dimension)
    }

    pub const fn local_id(dimension: u8) -> Self {
        Self(6 + dimension)
    }

    /// Gives the counter of the loop at `depth`. Iterations count from 0, and depths from 1.
    pub fn counter(depth: u32) -> Self {
        assert!((1..=MAX_LOOP_DEPTH).contains(&depth));
        Self(FIRST_COUNTER + depth as u8 - 1)
    }

    /// Finds a temporary that is not among `used`.
    pub fn fresh(used: Variables, is_signed: bool) -> Option<Self> {
        let choices = if is_signed { FIRST_SIGNED..64 } else { FIRST_TEMPORARY..FIRST_SIGNED };
        choices.map(Self).find(|&variable| !used.meets(variable.into()))
    }

    pub fn is_signed(self) -> bool {
        self.0 >= FIRST_SIGNED
    }
}

impl Variables {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub const IDS: Self = Self((1 << FIRST_COUNTER) - 1);
    pub const LOCAL_IDS: Self = Self(7 << Variable::local_id(0).0);
    pub const TEMPORARIES: Self = Self(u64::MAX << FIRST_TEMPORARY);
    /// A work-item differs from its neighbour in these ids.
    pub const NEIGHBOURS: Self = Self(1 | 1 << Variable::local_id(0).0);

    /// Gives the counters of a loop at `depth` and of those around it.
    pub fn counters(depth: u32) -> Self {
        Self(((1 << depth) - 1) << FIRST_COUNTER)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: impl Into<Self>) -> Self {
        Self(self.0 & !other.into().0)
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Variable> {
        let span = self.0.trailing_zeros() as u8..64 - self.0.leading_zeros() as u8;
        span.filter(move |bit| self.0 >> bit & 1 != 0).map(Variable)
    }
}

impl From<Variable> for Variables {
    fn from(variable: Variable) -> Self {
        Self(1 << variable.0)
    }
}

impl<T: Into<Self>> BitOr<T> for Variables {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Self>> BitOrAssign<T> for Variables {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

impl BitAnd for Variables {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
