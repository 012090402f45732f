//! Finds the most that any one work-item does.

use super::bounds::{Bound, solve};
use super::points::Ids;
use crate::algebra::{Expr, Trend, Variable};
use crate::program::Function;

/// At most this many work-items are compared, which is tuned by judgement.
const MAX_CANDIDATES: usize = 16;

/// Gives the greatest value of `work`, which depends on ids, among the work-items at the edges of
/// the launch and of its guards. Work that only rises or falls between edges is greatest at one.
/// Where it does neither, the result is no less than `mean`.
pub fn longest<'a>(mut work: Expr<'a>, mean: Expr<'a>) -> Expr<'a> {
    let algebra = work.algebra();
    let ids: Vec<_> =
        (0..3).flat_map(|dimension| Ids::new(dimension).unify(vec![&mut work])).collect();
    let is_irregular = ids.iter().any(|&(id, _)| work.alternates(id.into()));
    let mut candidates = vec![work];
    for (id, size) in ids {
        let (last, each) =
            (algebra.parameter(size) - 1, (MAX_CANDIDATES / candidates.len()).max(1));
        let at_edges = |work: Expr<'a>| {
            let at = move |edge: Expr<'a>| {
                work.substitute(id, edge) * edge.holds() * (last - edge).holds()
            };
            edges(work, id, last).into_iter().take(each).map(at)
        };
        candidates = candidates.into_iter().flat_map(at_edges).collect();
        candidates.sort_unstable();
        candidates.dedup();
    }
    candidates.into_iter().chain(is_irregular.then_some(mean)).reduce(Expr::greater).unwrap_or(work)
}

fn edges<'a>(work: Expr<'a>, id: Variable, last: Expr<'a>) -> Vec<Expr<'a>> {
    let first = work.algebra().constant(0);
    match work.trend(id) {
        Trend::Flat | Trend::Falling => return vec![first],
        Trend::Rising => return vec![last],
        Trend::Mixed => {}
    }
    let guard = |factor: Expr<'a>| factor.as_call(Function::Holds).map(|[test]| test);
    // Where only guards vary, work begins at a lower edge and never grows.
    let can_grow = work.factors().any(|factor| factor.depends_on(id) && guard(factor).is_none());
    let mut edges = vec![first];
    edges.extend(can_grow.then_some(last));
    edges.extend(work.alternates(id.into()).then(|| first + 1));
    for test in work.factors().filter_map(guard) {
        let edge = match solve(test, id, &|slope| Some(slope.looks_negative())) {
            Some(Bound::Lower(edge)) => edge,
            Some(Bound::Upper(edge)) if can_grow => edge,
            _ => continue,
        };
        if !edges.contains(&edge) && edges.len() < MAX_CANDIDATES {
            edges.push(edge);
        }
    }
    edges
}
