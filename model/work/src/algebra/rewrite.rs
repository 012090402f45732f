//! Searches expressions, and replaces their parts.

use super::expr::{Expr, Kind, Term};
use super::variable::Variable;
use crate::program::Function;
use rustc_hash::{FxHashMap, FxHashSet};

impl<'a> Expr<'a> {
    /// Rebuilds the parts that `enters` accepts, from the inside out. `replace` sees each factor.
    pub fn rewrite(
        self,
        enters: &dyn Fn(Self) -> bool,
        replace: &mut dyn FnMut(Self) -> Option<Self>,
    ) -> Self {
        Rewriter { enters, replace, done: FxHashMap::default() }.rewritten(self)
    }

    pub fn substitute(self, variable: Variable, value: Self) -> Self {
        self.replace(self.algebra().variable(variable), value)
    }

    pub fn replace(self, factor: Self, value: Self) -> Self {
        let enters = |part: Self| {
            factor.variables().without(part.variables()).is_empty()
                && part.depth() >= factor.depth()
        };
        self.rewrite(&enters, &mut |found| (found == factor).then_some(value))
    }

    /// Rewrites this as if no unsigned value that depends on `variable` ever wrapped around.
    pub fn without_wrapping(self, variable: Variable) -> Self {
        self.rewrite(&|part| part.depends_on(variable), &mut |factor| match factor.kind() {
            Kind::Apply(Function::Unsigned(_), &[inner]) => Some(inner),
            _ => None,
        })
    }

    /// Tells whether it leaves a sum to be added up at the launch.
    pub fn has_sum(self) -> bool {
        self.find(&|_| true, &mut |part| matches!(part.kind(), Kind::Sum(..)).then_some(()))
            .is_some()
    }

    /// Gives the first answer of `ask` among the parts that `enters` accepts, from the inside out.
    pub fn find<T>(
        self,
        enters: &dyn Fn(Self) -> bool,
        ask: &mut dyn FnMut(Self) -> Option<T>,
    ) -> Option<T> {
        let (mut pending, mut seen) = (vec![(self, false)], FxHashSet::default());
        while let Some((part, is_expanded)) = pending.pop() {
            if is_expanded {
                if let Some(answer) = ask(part) {
                    return Some(answer);
                }
            } else if enters(part) && seen.insert(part) {
                pending.push((part, true));
                pending.extend(part.kind().operands().map(|operand| (operand, false)));
            }
        }
        None
    }
}

struct Rewriter<'r, 'a> {
    enters: &'r dyn Fn(Expr<'a>) -> bool,
    replace: &'r mut dyn FnMut(Expr<'a>) -> Option<Expr<'a>>,
    done: FxHashMap<Expr<'a>, Expr<'a>>,
}

impl<'a> Rewriter<'_, 'a> {
    fn rewritten(&mut self, value: Expr<'a>) -> Expr<'a> {
        if !(self.enters)(value) {
            return value;
        }
        if let Some(&known) = self.done.get(&value) {
            return known;
        }
        let rebuilt = self.rebuilt(value);
        let result = match rebuilt.kind() {
            Kind::Polynomial(..) => rebuilt,
            _ if matches!(value.kind(), Kind::Polynomial(..)) => rebuilt,
            _ => (self.replace)(rebuilt).unwrap_or(rebuilt),
        };
        self.done.insert(value, result);
        result
    }

    fn rebuilt(&mut self, value: Expr<'a>) -> Expr<'a> {
        let algebra = value.algebra();
        let operands: Vec<Expr> = value.kind().operands().map(|old| self.rewritten(old)).collect();
        if value.kind().operands().eq(operands.iter().copied()) {
            return value;
        }
        match value.kind() {
            Kind::Polynomial(terms, divisor) => {
                let mut operands = operands.into_iter();
                let term = |term: &Term| {
                    (term.coefficient, algebra.product(operands.by_ref().take(term.factors.len())))
                };
                let total = algebra.combination(terms.iter().map(term));
                if divisor == 1 { total } else { total.over(divisor) }
            }
            Kind::Apply(function, _) => Expr::apply(function, &operands),
            Kind::Sum(variable, _) => operands[2].sum_at_launch(variable, operands[0], operands[1]),
            Kind::Unknown(number, bits, _) => {
                algebra.unknown(number, bits, operands[0].variables())
            }
            Kind::Parameter(_) | Kind::Variable(_) => value,
        }
    }
}
