//! Finds how an address moves with each id and each loop counter, away from edges.

use crate::body::*;
use crate::work::values::{Symbolic, Values};
use devmap_work::algebra::{Expr, Kind, Term, Variable, Variables};
use devmap_work::domain::with_plain_ids;
use devmap_work::program::{Function, Parameter};

/// Data is taken to spread addresses by this factor, which marks a stride as its choice.
const SPREAD: i128 = 1 << 36;
// These figures are tuned by judgement.
/// An address is followed to this depth, through functions and through the loads that it uses.
const MAX_DEPTH: u32 = 8;
/// An index is split at this many divisors.
const MAX_PERIODS: usize = 2;
/// Where a stride itself changes, it is taken where each variable has this value.
const USUAL_INDEX: i128 = 32;
/// A counter that doubles a stride is taken to have done so this often.
const USUAL_DOUBLINGS: i128 = 3;

/// The address moves by `stride` whenever `variable` has grown by `unit`, up to `until`.
#[derive(Clone, Copy)]
pub(super) struct Stride<'a> {
    pub variable: Variable,
    /// True if the first local id stands for those of all dimensions.
    pub is_linear: bool,
    /// This is `None` where data chooses it.
    pub bytes: Option<Expr<'a>>,
    pub unit: Option<Expr<'a>>,
    pub until: Option<Expr<'a>>,
}

pub(super) fn strides<'a>(values: &Values<'_, 'a>, offset: Expr<'a>) -> Vec<Stride<'a>> {
    let offset = with_plain_ids(interior(values, offset, 0));
    let [x, y, z] = [0, 1, 2].map(Variable::local_id);
    let rows = Variables::from(y) | z;
    let mixes_rows = |factor: Expr| factor.depends_on(rows) && factor.depends_on(x);
    let is_linear = offset.depends_on(rows)
        && offset.factors().filter(|it| it.depends_on(rows)).all(mixes_rows);
    let mut all = Vec::new();
    for variable in
        offset.variables().without(if is_linear { rows } else { Variables::NONE }).iter()
    {
        let periods = periods(offset, variable);
        let units = [None].into_iter().chain(periods.iter().copied().map(Some));
        for (at, unit) in units.enumerate() {
            let bytes = step(offset, variable, unit);
            let is_known =
                |bytes: &Expr| bytes.terms().iter().all(|it| it.coefficient.abs() < SPREAD);
            all.extend((!bytes.is_zero()).then(|| Stride {
                variable,
                is_linear: is_linear && variable == x,
                bytes: Some(bytes).filter(is_known),
                unit,
                until: periods.get(at).copied(),
            }));
        }
    }
    all
}

/// Guesses the size of a value, to put strides in order before any launch is known.
pub(super) fn usual_size(value: Expr) -> f64 {
    let of_factor = |factor: &Expr| match factor.kind() {
        Kind::Parameter(Parameter::Local(_)) => 16.0,
        Kind::Parameter(Parameter::Global(_)) => 65_536.0,
        _ => factor.range().most.clamp(1.0, 1024.0),
    };
    let of_term =
        |it: &Term| it.coefficient.abs() as f64 * it.factors.iter().map(of_factor).product::<f64>();
    value.terms().iter().map(of_term).sum::<f64>() / value.divisor() as f64
}

/// Leaves only sums, products, quotients and remainders, with no clamp, choice or unknown.
fn interior<'a>(values: &Values<'_, 'a>, value: Expr<'a>, depth: u32) -> Expr<'a> {
    let is_plain = |factor: Expr| {
        !factor.has_unknown()
            && (factor.variables().is_empty() || matches!(factor.kind(), Kind::Variable(_)))
    };
    if value.factors().all(is_plain) {
        return value;
    }
    let algebra = value.algebra();
    let factor = |&factor: &Expr<'a>| {
        if is_plain(factor) { factor } else { plain_factor(values, factor, depth + 1) }
    };
    let terms = value.terms().iter();
    let terms = terms.map(|it| (it.coefficient, algebra.product(it.factors.iter().map(factor))));
    algebra.combination(terms).over(value.divisor())
}

fn plain_factor<'a>(values: &Values<'_, 'a>, factor: Expr<'a>, depth: u32) -> Expr<'a> {
    use Function::*;
    let algebra = factor.algebra();
    let inner = |part: Expr<'a>| interior(values, part, depth);
    let by_data =
        || (algebra.total(factor.variables().iter().map(|it| algebra.variable(it))) + 1) * SPREAD;
    match factor.kind() {
        _ if depth > MAX_DEPTH || factor.variables().is_empty() => by_data(),
        // What is loaded changes only where its own address does.
        Kind::Unknown(number, ..) => {
            let load =
                Some(NodeId::from_raw(number)).filter(|&it| it < values.body.nodes.next_idx());
            let load = load.filter(|&it| matches!(values.body.nodes[it].op, Op::Load(_)));
            match load.and_then(|it| values.known[values.body.inputs(it)[0]]) {
                Some(Symbolic::Integer(address))
                    if !address.has_unknown() && address.variables() == factor.variables() =>
                {
                    inner(address).moving() * SPREAD
                }
                _ => by_data(),
            }
        }
        Kind::Apply(function @ (Select | Minimum | Maximum | Unsigned(_) | Mean), operands) => {
            let arms = &operands[usize::from(matches!(function, Select | Mean))..];
            inner(*arms.iter().find(|arm| !arm.variables().is_empty()).unwrap_or(&arms[0]))
        }
        _ if factor.has_unknown() => by_data(),
        Kind::Apply(function @ (Quotient | Modulo), &[dividend, divisor]) => Expr::apply(
            function,
            &[inner(dividend).moving(), at(divisor, |_| algebra.constant(USUAL_DOUBLINGS))],
        ),
        Kind::Apply(And, &[a, b]) => inner(if a.variables().is_empty() { b } else { a }),
        Kind::Apply(Or | Xor, &[a, b]) => inner(a) + inner(b),
        Kind::Apply(Power(_), _) => at(factor, |_| algebra.constant(USUAL_DOUBLINGS)),
        _ => algebra.constant(0),
    }
}

/// Lists the values of `variable` at which a quotient or a remainder in `offset` first steps.
fn periods<'a>(offset: Expr<'a>, variable: Variable) -> Vec<Expr<'a>> {
    let mut periods = Vec::new();
    if !offset.is_polynomial_in(variable) {
        offset.find(&|part| part.depends_on(variable), &mut |part| {
            periods.extend(
                period(part, variable).filter(|it| it.as_constant().is_none_or(|it| it > 1)),
            );
            None::<()>
        });
    }
    periods.sort_by(|&a, &b| usual_size(a).total_cmp(&usual_size(b)).then(a.cmp(&b)));
    periods.dedup();
    periods.truncate(MAX_PERIODS);
    periods
}

fn period(division: Expr, variable: Variable) -> Option<Expr> {
    let Kind::Apply(Function::Quotient | Function::Modulo, &[dividend, divisor]) = division.kind()
    else {
        return None;
    };
    let (slope, factor, _) = dividend.as_affine(variable)?;
    let own = match slope.as_constant() {
        Some(1 | -1) => divisor,
        Some(slope) => divisor.quotient(divisor.algebra().constant(slope.abs())),
        None => Some(divisor.quotient(slope)).filter(|it| it.variables().is_empty())?,
    };
    Some(match factor.kind() {
        Kind::Apply(Function::Quotient, _) => own * period(factor, variable)?,
        _ => own,
    })
}

/// Gives the growth of `offset` as `variable` grows by `unit`, or by one.
fn step<'a>(offset: Expr<'a>, variable: Variable, unit: Option<Expr<'a>>) -> Expr<'a> {
    let algebra = offset.algebra();
    let zero = algebra.constant(0);
    if offset.is_polynomial_in(variable) {
        let powers = offset.coefficients(algebra.variable(variable)).into_iter().skip(1).rev();
        let slope = powers.reduce(|higher, own| higher * USUAL_INDEX + own).unwrap_or(zero);
        return at(slope, |_| algebra.constant(USUAL_INDEX));
    }
    let unit = unit.unwrap_or(algebra.constant(1));
    at(offset, |it| if it == variable { unit } else { zero }) - at(offset, |_| zero)
}

fn at<'a>(value: Expr<'a>, point: impl Fn(Variable) -> Expr<'a>) -> Expr<'a> {
    value.rewrite(&|part| !part.variables().is_empty(), &mut |factor| match factor.kind() {
        Kind::Variable(variable) => Some(point(variable)),
        _ => None,
    })
}
