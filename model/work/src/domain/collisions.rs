//! Bounds a footprint from below, where the points of a domain may share offsets in no regular way.

use super::footprint::footprint;
use super::points::Domain;
use crate::algebra::{Expr, Kind, Term, Variable};
use crate::program::Function;

/// Tells whether `offset` mixes the bits of moving values, or wraps one that moves in strides. Its
/// regions are then only an upper bound.
pub fn may_collide<'a>(offset: Expr<'a>) -> bool {
    let moves = |part: Expr| !part.variables().is_empty();
    let is_unit =
        |term: &Term| term.coefficient.abs() == 1 && matches!(term.factors, &[it] if moves(it));
    let has = |is_it: &dyn Fn(Expr<'a>) -> bool| {
        offset.find(&moves, &mut |part| is_it(part).then_some(())).is_some()
    };
    has(&|part| match part.kind() {
        Kind::Apply(Function::And | Function::Or | Function::Xor, &[a, b]) => moves(a) && moves(b),
        // With its quotient, a remainder only splits an index into a row and a column.
        Kind::Apply(Function::Modulo, &[a, b]) => {
            !a.terms().iter().any(is_unit)
                && !has(&|other| {
                    other.as_call(Function::Quotient).is_some_and(|[c, d]| (a, b) == (c, d))
                })
        }
        _ => false,
    })
}

impl<'a> Domain<'a> {
    /// Gives the bytes that one variable alone reaches, with the others at 0 or at 1. `bytes` and `span`
    /// are as for `regions`.
    pub fn least_bytes(&self, bytes: Expr<'a>, span: Expr<'a>) -> Expr<'a> {
        let (algebra, moving) = (self.value.algebra(), self.variables & self.value.variables());
        let along = |kept: Variable, at: i128| {
            let fix = |line: Self, other: Variable| Self {
                variables: line.variables.without(other),
                ..line.map(|part| part.substitute(other, algebra.constant(at)))
            };
            let line = moving.without(kept).iter().fold(self.clone(), fix);
            let regions = (!may_collide(line.value)).then(|| line.regions(bytes, span))??;
            Some(footprint(algebra, &regions).0).filter(|it| !it.has_sum())
        };
        let lines = moving.iter().flat_map(|kept| [0, 1].map(|at| along(kept, at))).flatten();
        lines.fold(algebra.constant(0), Expr::greater)
    }
}
