//! Arithmetic that is recorded instead of done, and then written as C statements.
//!
//! Constants fold, equal expressions are one, and what no result needs is left out.

use super::interval::Interval;
use devmap_machine::Number;
use devmap_work::{MAX_COUNT, program::allowance};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::{Add, Div, Mul, Sub};

const LINE_WIDTH: usize = 100;
/// No line breaks inside more brackets.
const MAX_BROKEN_DEPTH: i32 = 8;
/// A longer expression gets a variable, which also bounds how deep its brackets nest.
const MAX_INLINED: usize = 1000;

#[derive(Default)]
pub(super) struct Code {
    nodes: RefCell<Vec<Node>>,
    known: RefCell<HashMap<Node, usize>>,
    intervals: RefCell<HashMap<usize, Interval>>,
    open_sums: RefCell<Vec<usize>>,
    /// What the names that are given now start with.
    scope: Cell<&'static str>,
    /// That of each named node.
    scopes: RefCell<HashMap<usize, &'static str>>,
}

/// A `double`.
#[derive(Clone, Copy)]
pub(super) enum Expr<'c> {
    Constant(f64),
    Node(&'c Code, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operand {
    Constant(u64),
    Node(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Node {
    form: Form,
    operands: Vec<Operand>,
    name: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    Input(String),
    /// Its operand, under another name.
    Alias,
    Infix(char),
    Call(&'static str),
    /// The second operand where the first compares so with 0, and otherwise the third.
    Choice(&'static str),
    /// Opens a loop, from the first operand and for as many terms as the second.
    Index {
        height: u8,
    },
    /// Adds its operand up, and closes that loop.
    Total,
    Heading(String),
}

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Choice,
    Sum,
    Product,
    Atom,
}

impl Node {
    fn new(form: Form, operands: &[Expr]) -> Self {
        Self { form, operands: operands.iter().map(|it| it.operand()).collect(), name: None }
    }
}

impl Code {
    /// `text` is C that needs no brackets.
    pub(super) fn input(&self, text: impl Into<String>) -> Expr<'_> {
        self.node(Form::Input(text.into()), &[])
    }

    pub(super) fn section(&self, heading: &str, scope: &'static str) {
        self.push(Form::Heading(heading.to_owned()), &[]);
        self.scope.set(scope);
    }

    /// Gives the sum's index. `height` is as in `Step::Index`.
    pub(super) fn open_sum(&self, from: Expr, count: Expr, height: u8) -> Expr<'_> {
        let index = self.push(Form::Index { height }, &[from, count]);
        self.open_sums.borrow_mut().push(index);
        Expr::Node(self, index)
    }

    pub(super) fn close_sum(&self, term: Expr) -> Expr<'_> {
        let index = self.open_sums.borrow_mut().pop().expect("a program's sums are nested");
        self.known.borrow_mut().retain(|_, node| *node < index);
        Expr::Node(self, self.push(Form::Total, &[term]))
    }

    fn node(&self, form: Form, operands: &[Expr]) -> Expr<'_> {
        let mut known = self.known.borrow_mut();
        let entry = known.entry(Node::new(form.clone(), operands));
        Expr::Node(self, *entry.or_insert_with(|| self.push(form, operands)))
    }

    fn push(&self, form: Form, operands: &[Expr]) -> usize {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(Node::new(form, operands));
        nodes.len() - 1
    }

    /// Statements that compute `results`, and the text of each. Sums need `sizes`, of support.h.
    pub(super) fn write<const N: usize>(&self, results: [Expr; N]) -> (String, [String; N]) {
        let (nodes, results) = (self.nodes.borrow(), results.map(Expr::operand));
        let mut writer = Writer::default();
        for (at, uses) in uses(&nodes, &results).into_iter().enumerate() {
            let scope = self.scopes.borrow().get(&at).copied().unwrap_or_default();
            let value = writer.node(&nodes[at], scope, uses);
            writer.values.push(value);
        }
        let results = results.map(|result| writer.operand(result, Precedence::Sum));
        (writer.text, results)
    }
}

/// How often each node is needed. Every sum runs, as it may find the counts inexact.
fn uses(nodes: &[Node], results: &[Operand]) -> Vec<usize> {
    let mut uses = vec![0; nodes.len()];
    let add = |uses: &mut [usize], operands: &[Operand]| {
        for operand in operands {
            if let Operand::Node(at) = operand {
                uses[*at] += 1;
            }
        }
    };
    add(&mut uses, results);
    for (at, node) in nodes.iter().enumerate().rev() {
        if uses[at] > 0 || matches!(node.form, Form::Index { .. } | Form::Total) {
            add(&mut uses, &node.operands);
        }
    }
    uses
}

#[derive(Default)]
struct Writer {
    text: String,
    /// How each node is spelled where it is used.
    values: Vec<(String, Precedence)>,
    names: HashSet<String>,
    unnamed: usize,
    open_sums: Vec<String>,
}

impl Writer {
    fn node(&mut self, node: &Node, scope: &str, uses: usize) -> (String, Precedence) {
        let (text, precedence) = match &node.form {
            Form::Heading(heading) => {
                self.text += &format!("\n  /* {heading} */\n");
                return (String::new(), Precedence::Atom);
            }
            Form::Index { height } => return (self.open_sum(node, *height), Precedence::Atom),
            Form::Total => (self.close_sum(node), Precedence::Atom),
            _ if uses == 0 => return (String::new(), Precedence::Atom),
            _ => self.expression(node),
        };
        let is_short = matches!(node.form, Form::Input(_) | Form::Total);
        if uses == 0 || node.name.is_none() && (is_short || uses == 1 && text.len() < MAX_INLINED) {
            return (text, precedence);
        }
        let name = match &node.name {
            Some(name) => self.fresh(&[scope, name].concat()),
            None => {
                self.unnamed += 1;
                format!("t{}", self.unnamed)
            }
        };
        self.line(&format!("const double {name} = {text};"));
        (name, Precedence::Atom)
    }

    fn expression(&self, node: &Node) -> (String, Precedence) {
        use Precedence::*;
        let operand = |at: usize, least| self.operand(node.operands[at], least);
        match &node.form {
            Form::Input(text) => (text.clone(), Atom),
            Form::Alias => (operand(0, Atom), Atom),
            Form::Infix(sign) => {
                let (own, right) =
                    if matches!(sign, '+' | '-') { (Sum, Product) } else { (Product, Atom) };
                (format!("{} {sign} {}", operand(0, own), operand(1, right)), own)
            }
            Form::Call(function) => {
                let all: Vec<_> = (0..node.operands.len()).map(|at| operand(at, Choice)).collect();
                (format!("{function}({})", all.join(", ")), Atom)
            }
            Form::Choice(test) => {
                let [tested, then, otherwise] = [0, 1, 2].map(|at| operand(at, Sum));
                (format!("{tested} {test} 0 ? {then} : {otherwise}"), Choice)
            }
            Form::Index { .. } | Form::Total | Form::Heading(_) => unreachable!("statements"),
        }
    }

    fn open_sum(&mut self, node: &Node, height: u8) -> String {
        let [from, count] = [0, 1].map(|at| self.operand(node.operands[at], Precedence::Choice));
        let allowance = match self.open_sums.last() {
            Some(outer) => format!("{outer}.allowance"),
            None => literal(allowance(height)),
        };
        let sum = self.fresh("sum");
        self.line(&format!(
            "devmap_sum {sum} = devmap_open_sum(&sizes, {from}, {count}, {allowance}, {height});"
        ));
        self.line(&format!("while (devmap_next_term(&{sum})) {{"));
        self.open_sums.push(sum.clone());
        sum + ".index"
    }

    fn close_sum(&mut self, node: &Node) -> String {
        let term = self.operand(node.operands[0], Precedence::Choice);
        let sum = self.open_sums.last().expect("a program's sums are nested").clone();
        self.line(&format!("{sum}.total += {term};"));
        self.open_sums.pop();
        self.line("}");
        sum + ".total"
    }

    fn operand(&self, operand: Operand, least: Precedence) -> String {
        match operand {
            Operand::Constant(bits) => literal(f64::from_bits(bits)),
            Operand::Node(at) => match &self.values[at] {
                (text, precedence) if *precedence < least => format!("({text})"),
                (text, _) => text.clone(),
            },
        }
    }

    fn fresh(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let mut names = [wanted.to_owned()].into_iter().chain(numbered);
        names.find(|name| self.names.insert(name.clone())).expect("the numbers do not end")
    }

    fn line(&mut self, statement: &str) {
        let indent = 2 + 2 * self.open_sums.len();
        let mut line = " ".repeat(indent);
        for piece in pieces(statement, 0, LINE_WIDTH - indent - 4) {
            if line.len() + piece.trim_end().len() > LINE_WIDTH && !line.trim().is_empty() {
                self.text += &format!("{}\n", line.trim_end());
                line = " ".repeat(indent + 4);
            }
            line += piece;
        }
        self.text += &(line + "\n");
    }
}

/// `text`, cut where a line may break. Brackets are entered only where they exceed `width`.
fn pieces(text: &str, max_depth: i32, width: usize) -> Vec<&str> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices() {
        depth += i32::from(c == '(') - i32::from(c == ')');
        let ends_here = |sign: &&str| text[..=at].ends_with(sign);
        let may_break =
            depth <= max_depth && [", ", " + ", " - ", " ? ", " : ", " = "].iter().any(ends_here);
        if may_break || at + 1 == text.len() {
            found.push(&text[start..=at]);
            start = at + 1;
        }
    }
    let cut = |piece| match piece {
        long if str::len(long) > width && max_depth < MAX_BROKEN_DEPTH => {
            pieces(long, max_depth + 1, width)
        }
        _ => vec![piece],
    };
    found.into_iter().flat_map(cut).collect()
}

/// It reads back as the same number.
pub(super) fn literal(number: f64) -> String {
    match number {
        f64::MIN_POSITIVE => "DBL_MIN".to_owned(),
        f64::INFINITY => "HUGE_VAL".to_owned(),
        f64::NEG_INFINITY => "-HUGE_VAL".to_owned(),
        _ if number.is_nan() => "NAN".to_owned(),
        _ => format!("{number:?}"),
    }
}

impl<'c> Expr<'c> {
    /// `fold` is what the C function computes.
    pub(super) fn call<const N: usize>(
        function: &'static str,
        operands: [Self; N],
        fold: impl FnOnce([f64; N]) -> f64,
    ) -> Self {
        Self::apply(Form::Call(function), operands, fold)
    }

    pub(super) fn unless_negative(self, then: Self, otherwise: Self) -> Self {
        self.choose(">=", |value| value >= 0.0, then, otherwise)
    }

    /// Rounded as a division is, which `/` by a constant need not be.
    pub(super) fn over(self, divisor: Self) -> Self {
        match (self, divisor) {
            (Self::Constant(0.0), Self::Node(..)) | (_, Self::Constant(1.0)) => self,
            _ => Self::apply(Form::Infix('/'), [self, divisor], |[a, b]| a / b),
        }
    }

    /// Rounded, and kept from 0 to `MAX_COUNT`.
    pub(super) fn count(self) -> Self {
        let counts = Interval::whole(0.0, MAX_COUNT);
        match self.interval() {
            Interval { is_whole: true, most: ..=MAX_COUNT, .. } => self.max(0.0.into()),
            _ => Self::call("devmap_count", [self], |[value]| {
                value.round().clamp(0.0, MAX_COUNT) + 0.0
            })
            .within(counts),
        }
    }

    /// Its value is known to be there.
    pub(super) fn within(self, interval: Interval) -> Self {
        if let Self::Node(code, at) = self {
            code.intervals.borrow_mut().insert(at, interval);
        }
        self
    }

    pub(super) fn interval(self) -> Interval {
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
                code.node(Form::Choice(test), &[self, then, other]).within(either)
            }
            _ => then,
        }
    }

    /// For an operation that `Interval::combine` takes.
    fn combine(self, form: Form, other: Self, operation: fn(f64, f64) -> f64) -> Self {
        let interval = self.interval().combine(other.interval(), operation);
        Self::apply(form, [self, other], |[a, b]| operation(a, b)).within(interval)
    }

    fn apply<const N: usize>(
        form: Form,
        operands: [Self; N],
        fold: impl FnOnce([f64; N]) -> f64,
    ) -> Self {
        let mut values = [0.0; N];
        for (value, operand) in values.iter_mut().zip(operands) {
            match operand {
                Self::Constant(constant) => *value = constant,
                Self::Node(code, _) => return code.node(form, &operands),
            }
        }
        Self::Constant(fold(values))
    }

    fn operand(self) -> Operand {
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
            Self::Constant(0.5) => Self::call("sqrt", [self], |[a]| a.sqrt()),
            _ => Self::call("devmap_pow", [self, exponent], |[a, b]| a.powf(b)),
        }
    }

    fn ln(self) -> Self {
        Self::call("log", [self], |[a]| a.ln())
    }

    fn if_positive(self, then: Self, otherwise: Self) -> Self {
        self.choose(">", |value| value > 0.0, then, otherwise)
    }

    /// A name that two scopes give to one expression belongs to neither.
    fn named(self, name: &str) -> Self {
        let Self::Node(code, at) = self else { return self };
        let (mut nodes, scope) = (code.nodes.borrow_mut(), code.scope.get());
        let mut node = match &nodes[at] {
            Node { name: Some(own), .. } if own == name => return self,
            node @ Node { name: None, form, .. }
                if !matches!(form, Form::Index { .. } | Form::Total) =>
            {
                node.clone()
            }
            _ => Node { form: Form::Alias, operands: vec![self.operand()], name: None },
        };
        node.name = Some(name.to_owned());
        let at = *code.known.borrow_mut().entry(node.clone()).or_insert_with(|| {
            nodes.push(node);
            nodes.len() - 1
        });
        code.scopes
            .borrow_mut()
            .entry(at)
            .and_modify(|own| {
                if *own != scope {
                    *own = ""
                }
            })
            .or_insert(scope);
        Self::Node(code, at).within(self.interval())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(make: impl for<'c> Fn([Expr<'c>; 2]) -> Expr<'c>) -> String {
        let code = Code::default();
        let (statements, [result]) = code.write([make(["a", "b"].map(|name| code.input(name)))]);
        format!("{statements}{result}")
    }

    #[test]
    fn brackets_keep_the_order_of_operations() {
        assert_eq!(written(|[a, b]| (a + b) * (a - (b - 1.0))), "(a + b) * (a - (b - 1.0))");
        assert_eq!(written(|[a, b]| a.over(b * 3.0) + a / 4.0), "a / (b * 3.0) + a * 0.25");
        assert_eq!(written(|[a, b]| a.if_positive(b, a) + 1.0), "(a > 0 ? b : a) + 1.0");
    }

    #[test]
    fn a_test_that_cannot_fail_is_left_out() {
        fn size(value: Expr) -> Expr {
            value.within(Interval::whole(1.0, 99.0))
        }
        assert_eq!(written(|[a, b]| (size(a) * 2.0).count().if_positive(b, a)), "b");
        assert_eq!(written(|[a, _]| (size(a) - 2.0).count()), "devmap_max(a - 2.0, 0.0)");
        assert_eq!(written(|[a, _]| (size(a) * 0.5).count()), "devmap_count(a * 0.5)");
    }

    #[test]
    fn only_what_is_needed_is_written_and_only_once() {
        assert_eq!(written(|[a, b]| (a + b).named("unused") * 0.0 + b * 1.0), "b");
        assert_eq!(written(|[a, b]| (a + b) * (a + b)), "  const double t1 = a + b;\nt1 * t1");
        assert_eq!(
            written(|[a, b]| a.named("n") + b.named("n")),
            "  const double n = a;\n  const double n_2 = b;\nn + n_2"
        );
    }
}
