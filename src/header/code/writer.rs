//! Writes recorded arithmetic as C statements.

use super::expr::Expr;
use super::graph::{Code, Form, Node, Operand};
use super::wrap::wrapped;
use std::collections::HashSet;

/// A longer expression gets a variable, which also bounds how deep its brackets nest.
const MAX_INLINED: usize = 1000;

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Choice,
    Sum,
    Product,
    Atom,
}

/// Gives statements that compute `results`, and the text of each. Sums need `sizes`, of support.h.
pub(crate) fn write<const N: usize>(code: &Code, results: [Expr; N]) -> (String, [String; N]) {
    let (nodes, results) = (code.nodes.borrow(), results.map(Expr::operand));
    let mut writer = Writer::default();
    for (at, uses) in uses(&nodes, &results).into_iter().enumerate() {
        let scope = code.scopes.borrow().get(&at).copied().unwrap_or_default();
        let value = writer.node(&nodes[at], scope, uses);
        writer.values.push(value);
    }
    let results = results.map(|result| writer.operand(result, Precedence::Sum));
    (writer.text, results)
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
            Form::Index { height, terms } => {
                return (self.open_sum(node, *height, *terms), Precedence::Atom);
            }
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

    fn open_sum(&mut self, node: &Node, height: u8, terms: u32) -> String {
        let [from, count] = [0, 1].map(|at| self.operand(node.operands[at], Precedence::Choice));
        let allowance = match self.open_sums.last() {
            Some(outer) => format!("{outer}.allowance"),
            None => literal(terms.into()),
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
        self.text += &wrapped(statement, 2 + 2 * self.open_sums.len());
    }
}

/// Spells a number so that C reads back the same one.
pub(crate) fn literal(number: f64) -> String {
    match number {
        f64::MIN_POSITIVE => "DBL_MIN".to_owned(),
        f64::INFINITY => "HUGE_VAL".to_owned(),
        f64::NEG_INFINITY => "-HUGE_VAL".to_owned(),
        _ if number.is_nan() => "NAN".to_owned(),
        _ => format!("{number:?}"),
    }
}
