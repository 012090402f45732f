//! A number whose arithmetic is recorded.

use super::graph::{Code, Form, Operand};
use super::interval::Interval;
use crate::header::names::words;
use devmap_work::program::{Allowance, Function};
use devmap_work::{MAX_COUNT, Number, THIRD};
use std::fmt::Display;
use std::ops::{Add, Div, Mul, Sub};

/// In C it is a `double`.
#[derive(Clone, Copy)]
pub(crate) enum Expr<'c> {
    Constant(f64),
    Node(&'c Code, usize),
}

impl<'c> Expr<'c> {
    /// `text` is C that needs no brackets.
    pub(crate) fn input(code: &'c Code, text: impl Into<String>) -> Self {
        Self::node(code, Form::Input(text.into()), &[])
    }

    /// Records a loop that adds up `term`. The other arguments are those of `Evaluator::sum`.
    pub(crate) fn looped_sum(
        code: &'c Code,
        [from, count]: [Self; 2],
        Allowance { height, quick, .. }: Allowance,
        term: impl FnOnce(Self) -> Self,
    ) -> Self {
        let index = code.push(
            Form::Index { height, terms: quick as u32 },
            vec![from.operand(), count.operand()],
        );
        let term = term(Self::Node(code, index));
        code.forget_from(index);
        Self::Node(code, code.push(Form::Total, vec![term.operand()]))
    }

    fn node(code: &'c Code, form: Form, operands: &[Self]) -> Self {
        Self::Node(code, code.node(form, operands.iter().map(|it| it.operand()).collect()))
    }

    /// `fold` is what the C function computes.
    fn call<const N: usize>(
        function: &'static str,
        operands: [Self; N],
        fold: impl FnOnce([f64; N]) -> f64,
    ) -> Self {
        Self::record(Form::Call(function), operands, fold)
    }

    fn unless_negative(self, then: Self, otherwise: Self) -> Self {
        self.choose(">=", |value| value >= 0.0, then, otherwise)
    }

    /// Notes that its value always lies in `interval`.
    pub(crate) fn within(self, interval: Interval) -> Self {
        if let Self::Node(code, at) = self {
            code.intervals.borrow_mut().insert(at, interval);
        }
        self
    }

    fn interval(self) -> Interval {
        match self {
            Self::Constant(value) => Interval::of(value),
            Self::Node(code, at) => {
                code.intervals.borrow().get(&at).copied().unwrap_or(Interval::ANY)
            }
        }
    }

    fn choose(self, test: &'static str, holds: fn(f64) -> bool, then: Self, other: Self) -> Self {
        let Interval { least, most, .. } = self.interval();
        match self {
            _ if !holds(most) => other,
            Self::Node(code, _) if !holds(least) && then.operand() != other.operand() => {
                let either = then.interval().or(other.interval());
                Self::node(code, Form::Choice(test), &[self, then, other]).within(either)
            }
            _ => then,
        }
    }

    /// Records an operation that `Interval::combine` takes.
    fn combine(self, form: Form, other: Self, operation: fn(f64, f64) -> f64) -> Self {
        let interval = self.interval().combine(other.interval(), operation);
        Self::record(form, [self, other], |[a, b]| operation(a, b)).within(interval)
    }

    fn record<const N: usize>(
        form: Form,
        operands: [Self; N],
        fold: impl FnOnce([f64; N]) -> f64,
    ) -> Self {
        let mut values = [0.0; N];
        for (value, operand) in values.iter_mut().zip(operands) {
            match operand {
                Self::Constant(constant) => *value = constant,
                Self::Node(code, _) => return Self::node(code, form, &operands),
            }
        }
        Self::Constant(fold(values))
    }

    pub(super) fn operand(self) -> Operand {
        match self {
            Self::Constant(value) => Operand::Constant(value.to_bits()),
            Self::Node(_, at) => Operand::Node(at),
        }
    }
}

impl From<f64> for Expr<'_> {
    fn from(value: f64) -> Self {
        Self::Constant(value)
    }
}

impl<T: Into<Self>> Add<T> for Expr<'_> {
    type Output = Self;

    fn add(self, other: T) -> Self {
        match (self, other.into()) {
            (Self::Constant(0.0), term) | (term, Self::Constant(0.0)) => term,
            (a, b) => a.combine(Form::Infix('+'), b, |a, b| a + b),
        }
    }
}

impl<T: Into<Self>> Sub<T> for Expr<'_> {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        match other.into() {
            Self::Constant(0.0) => self,
            other => self.combine(Form::Infix('-'), other, |a, b| a - b),
        }
    }
}

/// Counts and times are finite, so a product with 0 is 0.
impl<T: Into<Self>> Mul<T> for Expr<'_> {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        match (self, other.into()) {
            (Self::Constant(0.0), _) | (_, Self::Constant(0.0)) => Self::Constant(0.0),
            (Self::Constant(1.0), factor) | (factor, Self::Constant(1.0)) => factor,
            (a, b) => a.combine(Form::Infix('*'), b, |a, b| a * b),
        }
    }
}

/// A rate becomes its seconds for each unit, as a product is several times faster.
impl<T: Into<Self>> Div<T> for Expr<'_> {
    type Output = Self;

    fn div(self, other: T) -> Self {
        match (self, other.into()) {
            (Self::Node(..), Self::Constant(divisor)) => self.mul(divisor.recip()),
            (_, divisor) => self.over(divisor),
        }
    }
}

impl Number for Expr<'_> {
    fn min(self, other: Self) -> Self {
        match (self.interval(), other.interval()) {
            (a, b) if a.most <= b.least => self,
            (a, b) if b.most <= a.least => other,
            _ if self.operand() == other.operand() => self,
            _ => self.combine(Form::Call("devmap_min"), other, f64::min),
        }
    }

    fn max(self, other: Self) -> Self {
        match (self.interval(), other.interval()) {
            (a, b) if b.most <= a.least => self,
            (a, b) if a.most <= b.least => other,
            _ if self.operand() == other.operand() => self,
            _ => self.combine(Form::Call("devmap_max"), other, f64::max),
        }
    }

    fn powf(self, exponent: Self) -> Self {
        match exponent {
            Self::Constant(1.0) => self,
            Self::Constant(2.0) => self * self,
            Self::Constant(3.0) => self * self * self,
            Self::Constant(THIRD) => Self::call("cbrt", [self], |[a]| a.cbrt()),
            Self::Constant(0.5) => Self::call("sqrt", [self], |[a]| a.sqrt()),
            Self::Constant(4.0) => (self * self) * (self * self),
            Self::Constant(0.25) => self.powf(0.5.into()).powf(0.5.into()),
            _ => Self::call("devmap_pow", [self, exponent], |[a, b]| a.powf(b)),
        }
    }

    fn ln(self) -> Self {
        Self::call("log", [self], |[a]| a.ln())
    }

    fn floor(self) -> Self {
        match self.interval() {
            Interval { is_whole: true, .. } => self,
            Interval { least, most, .. } => Self::call("devmap_floor", [self], |[a]| a.floor())
                .within(Interval::whole(least.floor(), most.floor())),
        }
    }

    fn known(self) -> Option<f64> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    fn if_positive(self, then: Self, otherwise: Self) -> Self {
        self.choose(">", |value| value > 0.0, then, otherwise)
    }

    fn over(self, divisor: Self) -> Self {
        match (self, divisor) {
            (Self::Constant(0.0), Self::Node(..)) | (_, Self::Constant(1.0)) => self,
            _ => Self::record(Form::Infix('/'), [self, divisor], |[a, b]| a / b),
        }
    }

    fn apply(function: Function, [a, b, c]: [Self; 3]) -> Self {
        let binary = |name| Self::call(name, [a, b], |[a, b]| function.apply([a, b, 0.0]));
        let with_base = |name, base: u32| {
            Self::call(name, [f64::from(base).into(), a], |[_, a]| function.apply([a, 0.0, 0.0]))
        };
        match function {
            Function::Holds => a.unless_negative(1.0.into(), 0.0.into()),
            Function::Select => a.unless_negative(b, c),
            Function::Minimum => a.min(b),
            Function::Maximum => a.max(b),
            // Such a quotient is no further from 0 than `a`.
            Function::Quotient if a.interval().is_whole && b.interval().is_whole => {
                binary("devmap_quotient").within(a.interval().or(Interval::of(0.0)))
            }
            Function::Quotient => binary("devmap_quotient"),
            Function::Modulo => binary("devmap_modulo"),
            Function::Unsigned(bits) => a.unless_negative(a, a + (1u128 << bits) as f64),
            Function::Power(base) => with_base("devmap_power", base),
            Function::Digits(base) => with_base("devmap_digits", base),
            Function::SquareRoot => {
                let root =
                    Self::call("floor", [a.max(0.0.into()).powf(0.5.into())], |[it]| it.floor());
                a.unless_negative(root, (-1.0).into())
            }
            Function::Mean => a * b + (Self::from(1.0) - a) * c,
            Function::And => binary("devmap_and"),
            Function::Or => binary("devmap_or"),
            Function::Xor => binary("devmap_xor"),
        }
    }

    fn to_count(self) -> Self {
        match self.interval() {
            Interval { is_whole: true, most: ..=MAX_COUNT, .. } => self.max(0.0.into()),
            _ => Self::call("devmap_count", [self], |[value]| value.to_count())
                .within(Interval::whole(0.0, MAX_COUNT)),
        }
    }

    fn named(self, name: impl Display) -> Self {
        let Self::Node(code, at) = self else { return self };
        Self::Node(code, code.name(at, words(&name.to_string()))).within(self.interval())
    }
}
