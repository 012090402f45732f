//! Works out at which launches the counts' assumptions about integers fail.

use super::assumptions::Guess;
use super::flow::Flow;
use super::places::Places;
use super::values::Values;
use crate::body::*;
use devmap_work::algebra::{Expr, Kind, Term, Variable};
use devmap_work::program::{Function, Parameter};
use rustc_hash::FxHashMap;

// These two limits are tuned by judgement.
/// One proviso may make this many terms.
const FUEL: u64 = 10_000;
/// So many provisos of one kind name their own source lines. Later ones are joined to the last.
const MAX_OF_A_KIND: usize = 8;

/// The guess is made at the launches where the expression is positive.
pub(super) type Proviso<'a> = (NodeId, Guess, Expr<'a>);

pub(super) fn provisos<'a>(flow: &mut Flow<'_, 'a>, places: &mut Places<'a>) -> Vec<Proviso<'a>> {
    let (algebra, body) = (flow.values.algebra, flow.values.body);
    let mut all = Vec::new();
    for (id, condition) in std::mem::take(&mut flow.values.doubts) {
        let is_first = flow.values.logic.not_negative(-algebra.variable(flow.values.counter(id)));
        let condition = flow.values.logic.and(condition, is_first);
        let times = places.violation(flow, body.loops[id].header, condition);
        let branch = flow.loops[id].last_test.unwrap_or(body.terminator(body.loops[id].header));
        all.extend(times.map(|times| (branch, Guess::NoEnd, times)));
    }
    // Of readings that differ by a constant, the greatest stands for all.
    let mut greatest: FxHashMap<(Expr, i128, LoopId), (NodeId, i128)> = FxHashMap::default();
    for &(id, value, limit) in &flow.values.readings {
        let constant = value.constant_term() / value.divisor();
        let known =
            greatest.entry((value - constant, limit, body.nodes[id].in_loop)).or_insert((id, 0));
        known.1 = known.1.max(constant.abs());
    }
    for ((value, limit, within), (id, constant)) in greatest {
        let size = algebra.attempt(FUEL, || {
            Some(magnitude(&flow.values, value, within, &mut FxHashMap::default()))
        });
        let (logic, guards) = (&mut flow.values.logic, flow.loops[within].guards);
        let is_entered = logic
            .possible(guards, |test| test.is_on_data() || !test.value().variables().is_empty());
        let excess =
            size.map(|size| size + constant - limit + 1).filter(|it| it.range().most > 0.0);
        all.extend(
            excess.map(|it| {
                (id, Guess::NoOverflow, logic.select(is_entered, it, algebra.constant(0)))
            }),
        );
    }
    let is_fixed = |by: &Expr| by.variables().is_empty() && !by.has_unknown();
    let divisors = flow.values.divisors.iter().filter(|(_, by)| is_fixed(by));
    all.extend(divisors.map(|&(id, by)| (id, Guess::PositiveDivisor, -by * by.divisor() + 1)));
    all.retain(|(.., violation)| violation.range().most > 0.0);
    all.sort_by_key(|&(id, guess, violation)| (guess, violation, id));
    all.dedup_by_key(|it| (it.1, it.2));
    all.sort_by_key(|&(id, guess, _)| (guess, id));
    all
}

/// Joins the provisos of each kind past the first few.
pub(super) fn joined<'a>(all: Vec<Proviso<'a>>) -> Vec<Proviso<'a>> {
    let of_kind = |kind: &[Proviso<'a>]| {
        let (own, rest) = kind.split_at(kind.len().min(MAX_OF_A_KIND));
        let any = rest.first().map(|&(id, guess, first)| {
            (id, guess, first.algebra().total(rest.iter().map(|it| (it.2 - 1).holds())))
        });
        Vec::from_iter(own.iter().copied().chain(any))
    };
    all.chunk_by(|a, b| a.1 == b.1).flat_map(of_kind).collect()
}

/// Bounds the size of `value` over all work-items, and all iterations of the loops up to `within`.
fn magnitude<'a>(
    values: &Values<'_, 'a>,
    value: Expr<'a>,
    within: LoopId,
    known: &mut FxHashMap<Expr<'a>, Expr<'a>>,
) -> Expr<'a> {
    let algebra = value.algebra();
    if let Some(&size) = known.get(&value) {
        return size;
    }
    let mut of = |part| magnitude(values, part, within, known);
    let size = match value.kind() {
        _ if value.variables().is_empty() && !value.has_unknown() => value.greater(-value),
        // A loop that data ends is taken to end before its counter overflows.
        Kind::Unknown(..) | Kind::Sum(..) => algebra.constant(0),
        Kind::Polynomial(terms, divisor) => {
            // Terms that are surely of opposite signs cannot add up.
            let [above, below] = [1, -1].map(|sign| {
                let may_have_sign = |term: &&Term| {
                    term.coefficient.signum() == sign
                        || term.factors.iter().any(|it| it.range().least < 0.0)
                };
                let sizes = terms.iter().filter(may_have_sign).map(|term| {
                    (term.coefficient.abs(), algebra.product(term.factors.iter().map(|&it| of(it))))
                });
                algebra.combination(Vec::from_iter(sizes))
            });
            above.greater(below).over(divisor)
        }
        Kind::Variable(variable) => {
            let sizes = (0..3).flat_map(|at| {
                [
                    (Variable::global_id(at), Parameter::Global(at)),
                    (Variable::group_id(at), Parameter::Groups(at)),
                    (Variable::local_id(at), Parameter::Local(at)),
                ]
            });
            let of_id =
                sizes.into_iter().find(|it| it.0 == variable).map(|it| algebra.parameter(it.1) - 1);
            let counted = values.body.nest(within).find(|&it| values.counter(it) == variable);
            let last = counted
                .and_then(|it| values.last_iterations[it])
                .filter(|it| !it.depends_on(variable));
            of_id.or_else(|| last.map(|last| most(last, &mut of))).unwrap_or(algebra.constant(0))
        }
        Kind::Apply(Function::Quotient, &[a, b])
            if b.variables().is_empty() && !b.has_unknown() =>
        {
            of(a).quotient(b)
        }
        Kind::Apply(Function::Quotient, &[a, _]) | Kind::Apply(Function::Modulo, &[_, a]) => of(a),
        Kind::Apply(Function::Holds, _) => algebra.constant(1),
        Kind::Apply(Function::Minimum, &[a, b])
            if a.range().least >= 0.0 && b.range().least >= 0.0 =>
        {
            of(a).lesser(of(b))
        }
        Kind::Apply(Function::Unsigned(_), &[a]) => of(a),
        Kind::Apply(Function::Select, &[_, a, b]) | Kind::Apply(_, &[a, b]) => of(a).greater(of(b)),
        Kind::Apply(function, &[a]) => Expr::apply(function, &[of(a)]),
        _ => algebra.constant(0),
    };
    known.insert(value, size);
    size
}

/// Bounds a last iteration from above. Of several bounds, the least ends the loop.
fn most<'a>(last: Expr<'a>, magnitude: &mut dyn FnMut(Expr<'a>) -> Expr<'a>) -> Expr<'a> {
    match last.extreme_cases(|_| last.terms().len() < 4) {
        Some((true, [a, b])) => most(a, magnitude).lesser(most(b, magnitude)),
        Some((false, [a, b])) => most(a, magnitude).greater(most(b, magnitude)),
        None if last.variables().is_empty() && !last.has_unknown() => last,
        None => match last.as_call(Function::Select) {
            Some([_, a, b]) => most(a, magnitude).greater(most(b, magnitude)),
            _ => magnitude(last),
        },
    }
}
