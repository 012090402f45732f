//! Tells how many points of a box have different offsets.

use crate::algebra::{Expr, Facts};

/// An axis takes `count` steps of `stride` bytes.
#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    pub stride: Expr<'a>,
    pub count: Expr<'a>,
}

pub(super) struct Image<'a> {
    /// No more than this many points repeat the offset of another.
    pub lost: Expr<'a>,
    /// There are no more than this many offsets.
    pub most: Expr<'a>,
    /// True if `most` is less than the number of points.
    pub has_overlap: bool,
    /// True if the offsets may have gaps.
    pub has_rows: bool,
}

/// The first axis has a stride of 1.
pub(super) fn image<'a>(mut axes: Vec<Steps<'a>>) -> Image<'a> {
    let algebra = axes[0].stride.algebra();
    let size = |axes: &[Steps<'a>]| algebra.product(axes.iter().map(|it| it.count));
    let points = size(&axes);
    axes.iter_mut().filter(|it| it.stride.looks_negative()).for_each(|it| it.stride = -it.stride);
    while let Some((inner, outer, ratio)) = filled(&axes) {
        axes[inner].count = axes[inner].count + (axes[outer].count - 1) * ratio;
        axes.remove(outer);
    }
    let (most, has_rows) = (size(&axes), axes.len() > 1);
    // An axis that ends before any other takes a step causes no collision.
    let (mut nested, facts) = (Vec::new(), Facts::default());
    while let Some(at) = (0..if nested.is_empty() { 1 } else { axes.len() }).find(|&at| {
        let reach = axes[at].stride * axes[at].count;
        axes.iter().enumerate().all(|(other, it)| other == at || facts.prove(it.stride - reach))
    }) {
        nested.push(axes.remove(at));
    }
    let lost = points - size(&nested) * nesting_points(&axes).unwrap_or(algebra.constant(1));
    Image { lost: lost.greater(algebra.constant(0)), most, has_overlap: most != points, has_rows }
}

/// Finds two axes that surely make one, as the inner leaves no gap between the steps of the outer.
fn filled(axes: &[Steps]) -> Option<(usize, usize, i128)> {
    let mut pairs = (0..axes.len()).flat_map(|a| (1..axes.len()).map(move |b| (a, b)));
    pairs.find_map(|(inner, outer)| {
        let (short, long) = (axes[inner], axes[outer]);
        let ratio =
            long.stride.terms().first()?.coefficient / short.stride.terms().first()?.coefficient;
        let is_long_enough = ratio == 1 || short.count.as_constant().is_some_and(|it| it >= ratio);
        (inner != outer && ratio > 0 && is_long_enough && short.stride * ratio == long.stride)
            .then_some((inner, outer, ratio))
    })
}

/// Cuts each axis short before the next longer stride, and counts the points that are left. Only the
/// launch tells the order of the strides.
fn nesting_points<'a>(axes: &[Steps<'a>]) -> Option<Expr<'a>> {
    let algebra = axes.first()?.stride.algebra();
    let [zero, one] = [0, 1].map(|it| algebra.constant(it));
    let sizes = Vec::from_iter(axes.iter().map(|it| it.stride.greater(-it.stride)));
    // Of two axes, the inner keeps all its points at the last step of the outer.
    if let (&[a, b], &[of_a, of_b]) = (axes, &sizes[..]) {
        let kept = |inner: Expr<'a>, size: Expr<'a>, outer: Expr<'a>, stride: Expr<'a>| {
            let filled = inner + stride.quotient(size.greater(one)) * (outer - 1);
            (size - 1).select(filled.lesser(inner * outer), one)
        };
        let first = kept(a.count, of_a, b.count, of_b);
        return Some(if of_a == one {
            first
        } else {
            first.greater(kept(b.count, of_b, a.count, of_a))
        });
    }
    let others = |at: usize| (0..axes.len()).filter(move |&other| other != at);
    let is_fixed = |at: usize| sizes[at].as_constant().is_some();
    let may_be_window = |at: usize| !is_fixed(at) || axes[at].count.as_constant().is_some();
    // A window's axis is left out, rather than cut the longer one that it slides along.
    let counts = Vec::from_iter((0..axes.len()).map(|at| {
        others(at).filter(|_| may_be_window(at)).fold(axes[at].count, |count, other| {
            let lead = sizes[other] * axes[other].count - sizes[at] * axes[at].count - 1;
            lead.lesser(sizes[at] - sizes[other]).select(one, count)
        })
    }));
    let kept = (0..axes.len()).map(|at| {
        let count = others(at).fold(counts[at], |count, other| {
            let taken = match may_be_window(other) {
                true => (counts[other] - 2).select(sizes[other], zero),
                false => sizes[other],
            };
            let cut = count.lesser(sizes[other].quotient(sizes[at].greater(one)));
            (taken - sizes[at] - i128::from(other < at)).select(cut, count)
        });
        (sizes[at] - 1).select(count, one)
    });
    Some(algebra.product(Vec::from_iter(kept)))
}
