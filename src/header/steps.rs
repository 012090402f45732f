//! A work formula's program, run on C expressions. `Program::run` is the same on numbers.

use super::code::{Code, Expr};
use super::interval::Interval;
use devmap_machine::Number;
use devmap_work::program::{Function, Parameter, Program, Slot, Step};

/// An expression for each step.
pub(super) fn run<'c>(
    program: &Program,
    code: &'c Code,
    parameter: impl Fn(Parameter) -> Expr<'c>,
) -> Vec<Expr<'c>> {
    let (mut values, mut open_sums): (Vec<Expr>, Vec<usize>) = Default::default();
    for step in program.steps() {
        let of = |slot: &Slot| values[slot.index()];
        let value = match step {
            Step::Parameter(which) => parameter(*which),
            Step::Polynomial(terms, divisor) => {
                let add = |sum: Expr<'c>, (coefficient, factors): &(f64, Vec<Slot>)| {
                    let product = |first: f64| {
                        factors.iter().fold(Expr::from(first), |product, it| product * of(it))
                    };
                    match (sum, *coefficient < 0.0) {
                        (Expr::Node(..), true) => sum - product(-coefficient),
                        _ => sum + product(*coefficient),
                    }
                };
                terms.iter().fold(Expr::from(0.0), add).over(Expr::from(*divisor))
            }
            Step::Apply(function, operands) => {
                apply(*function, [0, 1, 2].map(|at| operands.get(at).map_or(Expr::from(0.0), of)))
            }
            Step::Index { from, count, height, .. } => {
                open_sums.push(values.len());
                code.open_sum(of(from), of(count), *height)
            }
            Step::Sum(term) => {
                let total = code.close_sum(of(term));
                // They are out of scope in C. Only a damaged formula names them again.
                values[open_sums.pop().expect("a program's sums are nested")..].fill(0.0.into());
                total
            }
        };
        values.push(value);
    }
    values
}

fn apply(function: Function, [a, b, c]: [Expr; 3]) -> Expr {
    let binary = |name| Expr::call(name, [a, b], |[a, b]| function.apply([a, b, 0.0]));
    let with_base = |name, base: u32| {
        Expr::call(name, [f64::from(base).into(), a], |[_, a]| function.apply([a, 0.0, 0.0]))
    };
    match function {
        Function::Holds => a.unless_negative(1.0.into(), 0.0.into()),
        Function::Select => a.unless_negative(b, c),
        Function::Minimum => a.min(b),
        Function::Maximum => a.max(b),
        // It is no further from 0 than `a`.
        Function::Quotient if a.interval().is_whole && b.interval().is_whole => {
            binary("devmap_quotient").within(a.interval().or(Interval::of(0.0)))
        }
        Function::Quotient => binary("devmap_quotient"),
        Function::Modulo => binary("devmap_modulo"),
        Function::Unsigned(bits) => unsigned(a, bits),
        Function::Power(base) => with_base("devmap_power", base),
        Function::Digits(base) => with_base("devmap_digits", base),
        Function::And => binary("devmap_and"),
        Function::Or => binary("devmap_or"),
        Function::Xor => binary("devmap_xor"),
    }
}

pub(super) fn unsigned(value: Expr, bits: u8) -> Expr {
    value.unless_negative(value, value + (1u128 << bits) as f64)
}
