//! Describes offsets that a domain surely reaches, by their strides and bounds.

use crate::algebra::{Expr, Facts};
use std::rc::Rc;

/// Bytes are reached from the first number up to the second.
pub(super) type Run = (i128, i128);
pub(super) type Ends<'a> = Option<(Expr<'a>, Expr<'a>)>;

/// A lattice is `count` different points within the bounds of its axes. A point's offset is `start`,
/// plus each coordinate times its stride.
pub struct Lattice<'a> {
    pub(super) start: Expr<'a>,
    /// Lattices that have this part of the offset in common have the same coordinates.
    pub(super) moving: Expr<'a>,
    pub(super) axes: Vec<Axis<'a>>,
    pub(super) count: Expr<'a>,
    /// These hold at all its points.
    pub(super) tests: Vec<Expr<'a>>,
    /// True if it has all the points within its bounds, or none.
    pub(super) is_box: bool,
    /// True if its bounds hold all of its piece.
    pub(super) is_whole: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Axis<'a> {
    pub stride: Expr<'a>,
    pub first: Expr<'a>,
    pub last: Expr<'a>,
}

/// A member is a run of bytes at each point of a lattice, from `start` in place of the lattice's own.
#[derive(Clone)]
pub(super) struct Member<'a> {
    pub lattice: Rc<Lattice<'a>>,
    /// This has no constant term, as that is in the run.
    pub start: Expr<'a>,
    pub run: Run,
    pub ends: Ends<'a>,
}

pub(super) fn both<'a>(a: Ends<'a>, b: Ends<'a>) -> Ends<'a> {
    a.zip(b).map(|(a, b)| (a.0.lesser(b.0), a.1.greater(b.1)))
}

impl<'a> Axis<'a> {
    pub fn length(&self) -> Expr<'a> {
        self.last - self.first + 1
    }
}

impl<'a> Member<'a> {
    pub fn new(lattice: Rc<Lattice<'a>>, start: Expr<'a>, run: Run, ends: Ends<'a>) -> Self {
        let by = start.constant_term() / start.divisor();
        Self { lattice, start: start - by, run: (run.0 + by, run.1 + by), ends }
    }
}

impl Lattice<'_> {
    /// Tells whether no point is in both. `false` says nothing.
    pub(super) fn excludes(&self, other: &Self) -> bool {
        let facts = Facts::from_iter(self.tests.iter().copied());
        other.tests.iter().any(|test| facts.prove(test.negated()))
    }
}
