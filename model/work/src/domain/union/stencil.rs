//! Joins copies of a box that lie a few steps apart along its own axes.

use super::lattice::{Axis, Lattice, Member, both};
use crate::algebra::{Expr, Term};
use std::collections::{BTreeMap, BTreeSet};

/// A neighbour is at most this many steps away, which is tuned by judgement.
const MAX_RADIUS: i128 = 64;

/// Gives members with the same bytes, or a few less. The flag tells whether any were joined.
pub(super) fn joined(members: Vec<Member>) -> (Vec<Member>, bool) {
    if members.len() == 1 {
        return (members, false);
    }
    let (boxes, mut all): (Vec<_>, Vec<_>) = members.into_iter().partition(|it| it.lattice.is_box);
    let (mut origins, mut stencils) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for member in boxes.iter().flat_map(elements) {
        let Lattice { ref axes, count, .. } = *member.lattice;
        let (shape, at) = ((count, axes.clone()), member.start + member.run.0);
        let origin = *origins.entry(shape.clone()).or_insert(at);
        let (steps, rest) = coordinates(at - origin, axes);
        let place = (origin + rest, member.run.1 - member.run.0);
        stencils.entry((shape, place)).or_default().push((steps, member));
    }
    let mut has_stencil = false;
    for ((_, (start, width)), copies) in stencils {
        let (steps, copies): (BTreeSet<_>, Vec<_>) = copies.into_iter().unzip();
        if steps.len() == 1 {
            all.extend(copies);
        } else {
            let ends = copies.iter().map(|it| it.ends).reduce(both).flatten();
            let is_whole = copies.iter().any(|it| it.lattice.is_whole);
            let lattice = Lattice { is_whole, ..widened(&copies[0].lattice, &steps) };
            all.push(Member::new(lattice.into(), start, (0, width), ends));
            has_stencil = true;
        }
    }
    (all, has_stencil)
}

/// Cuts a run that is a few strides long into neighbours.
fn elements<'a>(member: &Member<'a>) -> impl Iterator<Item = Member<'a>> {
    let ((first, end), axes) = (member.run, &member.lattice.axes);
    let stride = axes.iter().filter_map(|it| it.stride.as_constant()).map(i128::abs).min();
    let width = stride.filter(|it| end - first <= it * MAX_RADIUS).unwrap_or(end - first).max(1);
    (0..(end - first + width - 1) / width).map(move |at| Member {
        run: (first + at * width, end.min(first + (at + 1) * width)),
        ..member.clone()
    })
}

/// Splits `shift` into steps along each axis, and a rest.
fn coordinates<'a>(mut shift: Expr<'a>, axes: &[Axis<'a>]) -> (Vec<i128>, Expr<'a>) {
    let size = |term: &Term| (term.factors.len(), term.coefficient.abs());
    let leading = |(at, axis): (usize, &Axis<'a>)| {
        Some((at, *axis.stride.terms().iter().max_by_key(|it| size(it))?))
    };
    let (mut order, mut steps) =
        (Vec::from_iter(axes.iter().enumerate().filter_map(leading)), vec![0; axes.len()]);
    order.sort_by_key(|it| size(&it.1));
    for (at, stride) in order.into_iter().rev() {
        let like = shift.terms().iter().find(|it| it.factors == stride.factors);
        let nearest =
            like.map_or(0.0, |it| (it.coefficient as f64 / stride.coefficient as f64).round());
        if nearest.abs() <= MAX_RADIUS as f64 {
            steps[at] = nearest as i128;
            shift = shift - axes[at].stride * steps[at];
        }
    }
    (steps, shift)
}

/// Counts the points of a box's copies at each of `steps`. Unless those fill a grid, it counts only the
/// core that all copies share, and the beams that run through it along each axis.
fn widened<'a>(lattice: &Lattice<'a>, steps: &BTreeSet<Vec<i128>>) -> Lattice<'a> {
    let (algebra, mut grid) = (lattice.count.algebra(), 1usize);
    let (mut axes, mut beams, mut cores) = (lattice.axes.clone(), Vec::new(), Vec::new());
    for (at, axis) in axes.iter_mut().enumerate() {
        let levels = Vec::from_iter(BTreeSet::from_iter(steps.iter().map(|it| it[at])));
        let (length, first, last) = (axis.length(), levels[0], levels[levels.len() - 1]);
        let added = levels.windows(2).map(|it| match it[1] - it[0] {
            1 => algebra.constant(1),
            gap => length.lesser(algebra.constant(gap)),
        });
        beams.push(length + algebra.total(Vec::from_iter(added)));
        cores.push(length - (last - first));
        (axis.first, axis.last, grid) =
            (axis.first + first, axis.last + last, grid.saturating_mul(levels.len()));
    }
    let count = if grid == steps.len() {
        algebra.product(beams)
    } else {
        cores.iter_mut().for_each(|it| *it = it.greater(algebra.constant(0)));
        let arms = (0..cores.len()).map(|along| {
            let sides = cores.iter().enumerate();
            algebra
                .product(sides.map(|(at, &core)| if at == along { beams[at] - core } else { core }))
        });
        algebra.total(Vec::from_iter(arms)) + algebra.product(cores.iter().copied())
    };
    let count = (lattice.count - 1).select(count, algebra.constant(0));
    Lattice { axes, count, tests: Vec::new(), is_box: false, ..*lattice }
}
