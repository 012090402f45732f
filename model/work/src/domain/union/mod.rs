//! Bounds the union of what accesses reach. A region counts each point as new bytes, which is right
//! only where no two points collide.
//!
//! `pieces` finds lattices that a region surely holds, and `stencil` joins those that overlap by a few
//! steps. `shifts` makes axes of what still sets them apart, and `strides` tells how many points of all
//! those axes may collide.

mod lattice;
mod pieces;
mod shifts;
mod stencil;
mod strides;

pub(super) use lattice::Lattice;
pub use shifts::merged_runs;

use super::footprint::{FUEL, Region, SPAN_BITS};
use crate::algebra::{Algebra, Expr};
use lattice::{Ends, Member, Run, both};
use std::collections::BTreeMap;
use std::rc::Rc;
use strides::{Steps, image};

// These three limits are tuned by judgement.
/// This many families are added up.
const MAX_FAMILIES: usize = 8;
/// This many members of a family also stand alone.
const MAX_ALONE: usize = 3;
/// This many members at one address are compared.
const MAX_CASES: usize = 8;

/// From each offset of `regions`, each of `runs` is reached. With a `length`, a run has one byte, which
/// stands for that many.
pub struct Reach<'r, 'a> {
    pub regions: &'r [Region<'a>],
    pub runs: Vec<Run>,
    pub length: Option<Expr<'a>>,
}

pub struct Union<'a> {
    /// This many different bytes are surely reached.
    pub least: Expr<'a>,
    /// Where windows overlap, no more than this many are.
    pub most: Option<Expr<'a>>,
}

/// The members of a family move alike, as the accesses of a stencil or an unrolled loop do.
struct Family<'a> {
    members: Vec<Member<'a>>,
    length: Option<Expr<'a>>,
}

pub fn union<'a>(algebra: &'a Algebra<'a>, reaches: &[Reach<'_, 'a>]) -> Union<'a> {
    let (mut families, mut is_covered) = (BTreeMap::<_, Vec<Member>>::new(), true);
    for Reach { regions, runs, length } in reaches.iter().filter(|it| !it.runs.is_empty()) {
        for region in *regions {
            let lattices = region.piece.as_ref().map_or(&[][..], |piece| piece.lattices());
            is_covered &= lattices.iter().any(|it| it.is_whole);
            for lattice in lattices {
                let start = lattice.start + region.shift;
                let members =
                    runs.iter().map(|&run| Member::new(lattice.clone(), start, run, region.ends));
                families.entry((lattice.moving, *length)).or_default().extend(members);
            }
        }
    }
    let mut families = Vec::from_iter(
        families.into_iter().map(|((_, length), members)| Family { members, length }),
    );
    let is_whole = |family: &Family| family.members.iter().any(|it| it.lattice.is_whole);
    is_covered &= families.iter().filter(|it| is_whole(it)).count() == 1;
    families.sort_by_key(|family| std::cmp::Reverse(family.members[0].lattice.axes.len()));
    families.truncate(MAX_FAMILIES);
    let (is_alone, mut most) = (families.len() == 1, None);
    let part = |family: Family<'a>| {
        let (holds_all, ends) =
            (is_covered && is_whole(&family), family.members.iter().map(|it| it.ends));
        let ends = (!is_alone).then(|| ends.reduce(both)?).flatten();
        let own = family.union();
        most = most.or(own.most.filter(|_| holds_all));
        (own.least, ends)
    };
    let least = algebra.attempt(FUEL, || joined(families.into_iter().map(part)));
    Union {
        least: least.unwrap_or(algebra.constant(0)),
        most: least.and(most).map(|it| it.unsigned(SPAN_BITS)),
    }
}

/// Two parts share no more than the bytes within the ends of both.
fn joined<'a>(parts: impl Iterator<Item = (Expr<'a>, Ends<'a>)>) -> Option<Expr<'a>> {
    let all = parts.reduce(|(a, of_a), (b, of_b)| {
        let shared = of_a.zip(of_b).map(|(a, b)| a.1.lesser(b.1) - a.0.greater(b.0));
        let sum = shared.map(|shared| a + b - shared.greater(a.algebra().constant(0)));
        (sum.into_iter().fold(a.greater(b), Expr::greater), both(of_a, of_b))
    });
    all.map(|it| it.0)
}

impl<'a> Family<'a> {
    fn union(self) -> Union<'a> {
        let (mut members, has_stencil) = stencil::joined(self.members);
        members.sort_by_key(|it| (it.start, it.run));
        let (points, image) = (points(&members, self.length), image(steps(&members, self.length)));
        let most =
            Some(image.most).filter(|_| image.has_rows && (has_stencil || image.has_overlap));
        let least = points - image.lost;
        if image.lost.is_zero() || members.len() == 1 {
            return Union { least, most };
        }
        // Members of different sizes may lose more together than they have in common.
        members.sort_by_key(|it| it.run.0 - it.run.1);
        let mut alone = Vec::<Member>::new();
        for member in members {
            if alone.len() < MAX_ALONE
                && alone.iter().all(|it| it.lattice.count != member.lattice.count)
            {
                alone.push(member);
            }
        }
        let parts = alone.into_iter().map(|it| {
            let ends = it.ends;
            (Self { members: vec![it], ..self }.union().least, ends)
        });
        Union { least: joined(parts).into_iter().fold(least, Expr::greater), most }
    }
}

/// Gives the axes of a box that holds all the bytes of sorted `members`.
fn steps<'a>(members: &[Member<'a>], length: Option<Expr<'a>>) -> Vec<Steps<'a>> {
    let mut axes = members[0].lattice.axes.clone();
    for pair in members.windows(2).filter(|it| !Rc::ptr_eq(&it[0].lattice, &it[1].lattice)) {
        for (all, own) in axes.iter_mut().zip(&pair[1].lattice.axes) {
            (all.first, all.last) = (all.first.lesser(own.first), all.last.greater(own.last));
        }
    }
    let mut steps = shifts::steps(members, &axes);
    steps.extend(length.map(|count| Steps { stride: count.algebra().constant(1), count }));
    steps.extend(axes.iter().map(|it| Steps { stride: it.stride, count: it.length() }));
    steps
}

/// Counts bytes of sorted `members` that are different points of their box.
fn points<'a>(members: &[Member<'a>], length: Option<Expr<'a>>) -> Expr<'a> {
    let (algebra, mut last) = (members[0].start.algebra(), None);
    let places = members.chunk_by(|a, b| (a.start, a.run) == (b.start, b.run)).filter(|alike| {
        let Member { start, run, .. } = alike[0];
        let is_new = last.is_none_or(|(of, end)| of != start || end <= run.0);
        last = if is_new { Some((start, run.1)) } else { last };
        is_new
    });
    let bytes = algebra.combination(Vec::from_iter(places.map(|alike| {
        // Only the cases that exclude each other add up.
        let (mut apart, mut others) = (Vec::<&Lattice>::new(), Vec::new());
        for Member { lattice, .. } in alike.iter().take(MAX_CASES) {
            match apart.iter().all(|it| it.excludes(lattice) || lattice.excludes(it)) {
                true => apart.push(lattice),
                false => others.push(lattice.count),
            }
        }
        let sum = algebra.total(apart.iter().map(|it| it.count));
        (alike[0].run.1 - alike[0].run.0, others.into_iter().fold(sum, Expr::greater))
    })));
    length.map_or(bytes, |length| bytes * length)
}
