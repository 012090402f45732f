//! Prints a formula as a person would write it.

use crate::algebra::{Algebra, Expr, Kind, Term, Variable};
use crate::program::{Function, Parameter, Slot, import};
use crate::{Count, Formula};
use devmap_files::printable;
use rustc_hash::FxHashMap;

// These two limits are tuned by judgement.
/// Simplifying a formula for print may make this many terms.
const FUEL: u64 = 2_000_000;
/// A function whose text is longer gets a name and a line of its own.
const MAX_INLINE: usize = 56;

impl Formula {
    /// Gives a line such as `flops = 2 * n * global.x` for each count that is not zero. The lines
    /// are simplified for arguments above 0, and a launch in the kernel's own dimensions.
    pub fn equations(&self) -> Vec<String> {
        let counts = self.counts.iter().filter(|&(count, _)| !self.repeats_flops(count));
        let mut results: Vec<(String, Slot)> =
            counts.map(|(count, &slot)| (count.name().into(), slot)).collect();
        for buffer in &self.buffers {
            let name = printable(&buffer.name);
            results.push((format!("{name}.read_bytes"), buffer.read_bytes));
            results.push((format!("{name}.written_bytes"), buffer.written_bytes));
        }
        let spelled = Algebra::with_positive_arguments(FUEL, |algebra| {
            let values = import(algebra, &self.steps, |parameter| match parameter {
                Parameter::Global(at) | Parameter::Local(at) | Parameter::Groups(at)
                    if at >= self.dimensions.max(1) =>
                {
                    algebra.constant(1)
                }
                Parameter::Offset(_) => algebra.constant(0),
                Parameter::Taken(taken) => algebra.constant(taken.usual.into()).over(64),
                Parameter::TripsAt(_) => algebra.parameter(Parameter::Trips),
                Parameter::TriesAt(_) => algebra.constant(1),
                Parameter::MaxTripsAt(_) => algebra.parameter(Parameter::MaxTrips),
                Parameter::Argument { position, .. } | Parameter::Cast { position, .. } => algebra
                    .parameter(Parameter::Argument { position, bits: 32, is_unsigned: false }),
                _ => algebra.parameter(parameter),
            })?;
            let mut writer = Writer {
                formula: self,
                texts: FxHashMap::default(),
                named: Vec::new(),
                indices: Vec::new(),
            };
            let results = results.iter().map(|(name, slot)| (name, values[slot.index()]));
            let shown = results.filter(|(_, value)| !value.is_zero());
            let lines: Vec<String> =
                shown.map(|(name, value)| format!("{name} = {}", writer.sum(value))).collect();
            Some([lines, writer.named].concat())
        });
        spelled.unwrap_or_else(|| vec!["(the formula is too large to print)".into()])
    }

    fn repeats_flops(&self, count: Count) -> bool {
        count == Count::SingleFlops && self.counts[count] == self.counts[Count::Flops]
    }
}

/// Splits `value` into the product of `a` and `x + c`, where `x` is one factor and `a` is not 1.
fn factored(value: Expr) -> Option<(Expr, Expr)> {
    value.factors().take(16).find_map(|factor| {
        let [offset, slope] = value.coefficients(factor)[..] else { return None };
        let (a, b) = (slope.terms().first()?.coefficient, offset.terms().first()?.coefficient);
        let fits =
            b % a == 0 && slope * (b / a) == offset && slope.as_constant().is_none_or(|it| it > 1);
        fits.then(|| (slope, factor + b / a))
    })
}

struct Writer<'f, 'a> {
    formula: &'f Formula,
    texts: FxHashMap<Expr<'a>, String>,
    /// These lines define the names of long parts.
    named: Vec<String>,
    indices: Vec<Variable>,
}

impl<'a> Writer<'_, 'a> {
    /// Gives text that binds like an addition.
    fn sum(&mut self, value: Expr<'a>) -> String {
        if let Some((rest, binomial)) = factored(value) {
            let text = format!("({})", self.sum(binomial));
            return if rest.terms().len() == 1 || factored(rest).is_some() {
                format!("{} * {text}", self.sum(rest))
            } else {
                format!("{} * {text}", self.factor(rest))
            };
        }
        let mut terms: Vec<(i128, Vec<Expr>)> =
            value.terms().iter().map(|term| (term.coefficient, term.factors.to_vec())).collect();
        let mut shared = Vec::new();
        for factor in
            value.terms().first().filter(|_| terms.len() > 1).map_or(&[][..], |term| term.factors)
        {
            if terms.iter().all(|term| term.1.contains(factor)) {
                shared.push(*factor);
                for (_, factors) in &mut terms {
                    factors.remove(
                        factors.iter().position(|other| other == factor).unwrap_or_default(),
                    );
                }
            }
        }
        terms.sort_by_key(|(coefficient, factors)| {
            (*coefficient < 0, std::cmp::Reverse(factors.len()))
        });
        let mut text = String::new();
        for (coefficient, factors) in &terms {
            let signs = if text.is_empty() { ["", "-"] } else { [" + ", " - "] };
            text += signs[usize::from(*coefficient < 0)];
            text += &self.product(coefficient.abs(), factors);
        }
        if terms.len() > 1 && (!shared.is_empty() || value.divisor() != 1) {
            text = format!("({text})");
        }
        if !shared.is_empty() {
            text = format!("{} * {text}", self.product(1, &shared));
        }
        match value.divisor() {
            _ if text.is_empty() => "0".into(),
            1 => text,
            divisor => format!("{text} / {divisor}"),
        }
    }

    fn product(&mut self, coefficient: i128, factors: &[Expr<'a>]) -> String {
        let rank = |factor: &Expr| match factor.kind() {
            Kind::Parameter(parameter) => (0, Some(parameter)),
            Kind::Apply(Function::Holds, _) => (2, None),
            _ => (1, None),
        };
        let mut factors = factors.to_vec();
        factors.sort_by_key(rank);
        let number = (coefficient != 1 || factors.is_empty()).then(|| coefficient.to_string());
        let factors = factors.into_iter().map(|factor| self.factor(factor));
        number.into_iter().chain(factors).collect::<Vec<_>>().join(" * ")
    }

    /// Gives text that needs no brackets.
    fn factor(&mut self, value: Expr<'a>) -> String {
        if let Some(text) = self.texts.get(&value) {
            return text.clone();
        }
        let mut text = match value.kind() {
            Kind::Polynomial(..) if value.as_constant().is_some_and(|number| number >= 0) => {
                return self.sum(value);
            }
            Kind::Polynomial(..) => return format!("({})", self.sum(value)),
            Kind::Parameter(parameter) => return self.parameter(parameter),
            Kind::Variable(variable) => return self.index(variable),
            Kind::Apply(function, operands) => self.call(function, operands),
            Kind::Sum(variable, [from, count, term]) => {
                let (index, last) = (self.index(variable), self.sum(from + count - 1));
                format!("sum({}, {index} = {} to {last})", self.sum(term), self.sum(from))
            }
            Kind::Unknown(..) => unreachable!("a stored formula has none"),
        };
        if text.len() > MAX_INLINE {
            let indices: Vec<String> =
                value.variables().iter().map(|index| self.index(index)).collect();
            let indices = if indices.is_empty() {
                String::new()
            } else {
                format!("({})", indices.join(", "))
            };
            let name = format!("${}{indices}", self.named.len() + 1);
            self.named.push(format!("{name} = {text}"));
            text = name;
        }
        self.texts.insert(value, text.clone());
        text
    }

    fn call(&mut self, function: Function, operands: &[Expr<'a>]) -> String {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let mut infix = |operator| format!("({} {operator} {})", self.factor(a), self.factor(b));
        match function {
            Function::Quotient => format!("floor{}", infix("/")),
            Function::Modulo => infix("mod"),
            Function::And => infix("&"),
            Function::Or => infix("|"),
            Function::Xor => infix("xor"),
            Function::Holds => format!("[{}]", self.comparison(a)),
            Function::Select => {
                format!("({} ? {} : {})", self.comparison(a), self.sum(b), self.sum(operands[2]))
            }
            Function::Minimum => format!("min({}, {})", self.sum(a), self.sum(b)),
            Function::Maximum => format!("max({}, {})", self.sum(a), self.sum(b)),
            Function::Unsigned(bits) => format!("uint{bits}({})", self.sum(a)),
            Function::Power(base) => format!("{base}^{}", self.factor(a)),
            Function::SquareRoot => format!("floor(sqrt({}))", self.sum(a)),
            Function::Mean => format!("({})", self.sum(operands[2] + a * (b - operands[2]))),
            Function::Digits(2) => format!("bits({})", self.sum(a)),
            Function::Digits(base) => format!("digits({}, {base})", self.sum(a)),
        }
    }

    /// Spells `test >= 0` with its negative terms on the right.
    fn comparison(&mut self, test: Expr<'a>) -> String {
        let algebra = test.algebra();
        let positive = test.terms().iter().filter(|term| term.coefficient > 0);
        let term =
            |term: &Term<'a>| (term.coefficient, algebra.product(term.factors.iter().copied()));
        let left = algebra.combination(positive.map(term));
        match left - test {
            right if right.constant_term() > 0 => {
                format!("{} > {}", self.sum(left), self.sum(right - 1))
            }
            right => format!("{} >= {}", self.sum(left), self.sum(right)),
        }
    }

    fn parameter(&self, parameter: Parameter) -> String {
        let axis = |name, at: u8| format!("{name}.{}", char::from(b'x' + at));
        let argument = parameter.position().and_then(|at| self.formula.argument(at));
        let name = argument.map(|argument| printable(&argument.name)).unwrap_or_default();
        match parameter {
            Parameter::Global(at) => axis("global", at),
            Parameter::Local(at) => axis("local", at),
            Parameter::Groups(at) => axis("groups", at),
            Parameter::Trips => "trips".into(),
            Parameter::MaxTrips => "max_trips".into(),
            Parameter::Numerator(_) => format!("numerator({name})"),
            Parameter::Denominator(_) => format!("denominator({name})"),
            _ => name,
        }
    }

    /// Names a sum's index so that no argument of a C function can have the same name.
    fn index(&mut self, variable: Variable) -> String {
        if !self.indices.contains(&variable) {
            self.indices.push(variable);
        }
        let at = self.indices.iter().position(|&known| known == variable).unwrap_or_default();
        format!("${}", char::from(b'i' + at as u8))
    }
}
