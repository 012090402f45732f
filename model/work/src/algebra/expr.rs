//! Defines expressions, and the algebra that owns them and limits the work that is spent on them.

use super::range::{ANY, Range};
use super::variable::{Variable, Variables};
use crate::MAX_SIZE;
use crate::program::{Function, Parameter};
use bumpalo::Bump;
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{Hash, Hasher};

/// Owns expressions, and bounds the work that is spent on them.
pub struct Algebra<'a> {
    pub(super) arena: &'a Bump,
    table: RefCell<FxHashMap<Kind<'a>, Expr<'a>>>,
    /// This many terms may still be made.
    fuel: Cell<u64>,
    first_fuel: u64,
    /// The fuel ran out or a coefficient overflowed, so results since then mean nothing.
    failed: Cell<bool>,
    pub(super) positive_arguments: bool,
    /// Every launch has work-groups of these sizes.
    group: Cell<Option<[u64; 3]>>,
}

#[derive(Clone, Copy)]
pub struct Expr<'a>(&'a Node<'a>);

struct Node<'a> {
    algebra: &'a Algebra<'a>,
    id: u32,
    kind: Kind<'a>,
    terms: OnceCell<&'a [Term<'a>]>,
    variables: Variables,
    range: Range,
    depth: u32,
    has_unknown: bool,
    is_piecewise: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind<'a> {
    /// The terms are in order of their factors, and their sum is divided by a positive number.
    Polynomial(&'a [Term<'a>], i128),
    Parameter(Parameter),
    Variable(Variable),
    Apply(Function, &'a [Expr<'a>]),
    /// The three operands are the variable's first value, its number of values, and the term to add
    /// up.
    Sum(Variable, [Expr<'a>; 3]),
    /// The launch does not tell this value. It has a number to name it, its bits, and the sum of
    /// the variables that it varies with.
    Unknown(u32, u8, Expr<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Term<'a> {
    pub coefficient: i128,
    /// The factors are sorted, and none of them is a polynomial.
    pub factors: &'a [Expr<'a>],
}

impl<'a> Algebra<'a> {
    /// Runs `work` with an algebra that may make `fuel` terms.
    pub fn with<T>(fuel: u64, work: impl for<'b> FnOnce(&'b Algebra<'b>) -> T) -> T {
        work(&Algebra::new(&Bump::new(), fuel, false))
    }

    /// Runs `work` as `with` does, but takes each kernel argument to be a positive `int`.
    pub(crate) fn with_positive_arguments<T>(
        fuel: u64,
        work: impl for<'b> FnOnce(&'b Algebra<'b>) -> T,
    ) -> T {
        work(&Algebra::new(&Bump::new(), fuel, true))
    }

    fn new(arena: &'a Bump, fuel: u64, positive_arguments: bool) -> Self {
        let (table, failed, group) = (RefCell::default(), false.into(), None.into());
        Self {
            arena,
            table,
            fuel: fuel.into(),
            first_fuel: fuel,
            failed,
            positive_arguments,
            group,
        }
    }

    /// Makes the work-group's sizes constants, in all that is made from now on.
    pub fn fix_group(&self, sizes: [u64; 3]) {
        self.group.set(Some(sizes));
    }

    pub fn fuel(&self) -> u64 {
        self.fuel.get()
    }

    /// Gives the share of the fuel that is left. Optional work is left out as it falls.
    pub fn fuel_share(&self) -> f64 {
        self.fuel() as f64 / self.first_fuel as f64
    }

    pub fn has_failed(&self) -> bool {
        self.failed.get()
    }

    /// Gives `work` at most `fuel`, and a quarter of what is left. Its failure spoils nothing else.
    pub fn attempt<T>(&self, fuel: u64, work: impl FnOnce() -> Option<T>) -> Option<T> {
        if self.has_failed() {
            return None;
        }
        let kept = self.fuel() - fuel.min(self.fuel() / 4);
        self.fuel.set(self.fuel() - kept);
        let result = work();
        self.fuel.set(self.fuel() + kept);
        result.filter(|_| !self.has_failed()).or_else(|| {
            self.failed.set(false);
            None
        })
    }

    /// Uses up fuel, and tells whether the work may go on.
    pub(crate) fn spend(&self, fuel: usize) -> bool {
        let left = self.fuel().checked_sub(fuel as u64);
        self.fuel.set(left.unwrap_or(0));
        self.checked(left);
        !self.has_failed()
    }

    pub(super) fn checked<T: Default>(&self, result: Option<T>) -> T {
        self.failed.set(self.has_failed() || result.is_none());
        result.unwrap_or_default()
    }

    pub fn constant(&'a self, value: i128) -> Expr<'a> {
        let term = [Term { coefficient: value, factors: &[] }];
        let terms = self.arena.alloc_slice_copy(&term[..usize::from(value != 0)]);
        self.intern(Kind::Polynomial(terms, 1))
    }

    pub fn parameter(&'a self, parameter: Parameter) -> Expr<'a> {
        match (parameter, self.group.get()) {
            (Parameter::Local(at), Some(sizes)) => self.constant(sizes[usize::from(at)].into()),
            _ => self.intern(Kind::Parameter(parameter)),
        }
    }

    pub fn variable(&'a self, variable: Variable) -> Expr<'a> {
        self.intern(Kind::Variable(variable))
    }

    pub(super) fn intern(&'a self, kind: Kind<'a>) -> Expr<'a> {
        if let Some(&known) = self.table.borrow().get(&kind) {
            return known;
        }
        let mut node = Node {
            algebra: self,
            id: self.table.borrow().len() as u32,
            kind,
            terms: OnceCell::new(),
            variables: Variables::NONE,
            range: kind.range(self.positive_arguments, &Expr::range),
            depth: 0,
            has_unknown: matches!(kind, Kind::Unknown(..)),
            is_piecewise: matches!(kind, Kind::Apply(function, _) if function.is_piecewise()),
        };
        for Expr(operand) in kind.operands() {
            node.variables |= operand.variables;
            node.depth = node.depth.max(operand.depth + 1);
            node.has_unknown |= operand.has_unknown;
            node.is_piecewise |= operand.is_piecewise;
        }
        match kind {
            Kind::Variable(variable) => node.variables = variable.into(),
            Kind::Sum(variable, _) => node.variables = node.variables.without(variable),
            _ => {}
        }
        let made = Expr(self.arena.alloc(node));
        self.table.borrow_mut().insert(kind, made);
        made
    }
}

impl<'a> Term<'a> {
    pub(super) fn range_of_sum(
        terms: impl Iterator<Item = Self>,
        of_factor: &dyn Fn(Expr<'a>) -> Range,
    ) -> Range {
        terms.fold(Range::new(0.0, 0.0), |sum, Term { coefficient, factors }| {
            let start = Range::new(coefficient as f64, coefficient as f64);
            let term = factors.iter().fold(start, |term, &factor| term.times(of_factor(factor)));
            Range::new(sum.least + term.least, sum.most + term.most)
        })
    }
}

impl<'a> Kind<'a> {
    /// Gives the range of the whole from those of its operands.
    pub(crate) fn range(
        self,
        positive_arguments: bool,
        of_operand: &dyn Fn(Expr<'a>) -> Range,
    ) -> Range {
        let size = MAX_SIZE as f64;
        match self {
            Self::Polynomial(terms, divisor) => {
                let Range { least, most } = Term::range_of_sum(terms.iter().copied(), of_operand);
                Range::new(least / divisor as f64, most / divisor as f64)
            }
            Self::Parameter(Parameter::Argument { .. } | Parameter::Cast { .. })
                if positive_arguments =>
            {
                Range::new(1.0, i32::MAX.into())
            }
            Self::Parameter(Parameter::Argument { bits, is_unsigned, .. }) => {
                let range = Range::of_bits(bits);
                Range { least: if is_unsigned { 0.0 } else { range.least }, ..range }
            }
            Self::Parameter(Parameter::Cast { bits, is_unsigned, .. }) => {
                let Range { least, most } = Range::of_bits(bits);
                if is_unsigned { Range::new(0.0, most) } else { Range::new(least, -least - 1.0) }
            }
            Self::Parameter(Parameter::Numerator(_)) => ANY,
            Self::Parameter(Parameter::Denominator(_)) => Range::new(1.0, f64::INFINITY),
            Self::Parameter(Parameter::Taken(_)) => Range::new(0.0, 1.0),
            Self::Parameter(
                Parameter::Trips
                | Parameter::MaxTrips
                | Parameter::TripsAt(_)
                | Parameter::MaxTripsAt(_)
                | Parameter::TriesAt(_)
                | Parameter::Offset(_),
            ) if !positive_arguments => Range::new(0.0, size),
            Self::Parameter(_) => Range::new(1.0, size),
            Self::Variable(variable) => {
                Range::new(if variable.is_signed() { -size } else { 0.0 }, size)
            }
            Self::Unknown(_, bits, _) => Range::of_bits(bits),
            Self::Sum(..) => ANY,
            Self::Apply(function, operands) => {
                let operand =
                    |at: usize| operands.get(at).map_or(ANY, |&operand| of_operand(operand));
                Range::of_function(function, [operand(0), operand(1), operand(2)])
            }
        }
    }

    pub(crate) fn operands(self) -> impl Iterator<Item = Expr<'a>> {
        let (terms, listed, own): (&[Term], &[Expr], _) = match self {
            Self::Polynomial(terms, _) => (terms, &[], [None; 3]),
            Self::Apply(_, operands) => (&[], operands, [None; 3]),
            Self::Sum(_, operands) => (&[], &[], operands.map(Some)),
            Self::Unknown(.., inputs) => (&[], &[], [Some(inputs), None, None]),
            Self::Parameter(_) | Self::Variable(_) => (&[], &[], [None; 3]),
        };
        let factors = terms.iter().flat_map(|term| term.factors);
        factors.chain(listed).copied().chain(own.into_iter().flatten())
    }
}

impl<'a> Expr<'a> {
    pub fn algebra(self) -> &'a Algebra<'a> {
        self.0.algebra
    }

    pub fn kind(self) -> Kind<'a> {
        self.0.kind
    }

    pub fn terms(self) -> &'a [Term<'a>] {
        self.0.terms.get_or_init(|| match self.kind() {
            Kind::Polynomial(terms, _) => terms,
            _ => {
                let arena = self.algebra().arena;
                arena.alloc([Term { coefficient: 1, factors: arena.alloc([self]) }])
            }
        })
    }

    /// Gives the variables that occur in it, other than those that its own sums run over.
    pub fn variables(self) -> Variables {
        self.0.variables
    }

    pub fn depends_on(self, variables: impl Into<Variables>) -> bool {
        self.variables().meets(variables.into())
    }

    pub fn range(self) -> Range {
        self.0.range
    }

    pub fn depth(self) -> u32 {
        self.0.depth
    }

    pub fn has_unknown(self) -> bool {
        self.0.has_unknown
    }

    /// Tells whether it holds a function that has `cases`.
    pub fn is_piecewise(self) -> bool {
        self.0.is_piecewise
    }

    pub fn as_constant(self) -> Option<i128> {
        match self.kind() {
            Kind::Polynomial([], _) => Some(0),
            Kind::Polynomial([Term { coefficient, factors: [] }], 1) => Some(*coefficient),
            _ => None,
        }
    }

    pub fn is_zero(self) -> bool {
        self.as_constant() == Some(0)
    }

    /// Gives the operands, if this is `function` applied to `N` of them.
    pub fn as_call<const N: usize>(self, function: Function) -> Option<[Self; N]> {
        match self.kind() {
            Kind::Apply(applied, operands) if applied == function => operands.try_into().ok(),
            _ => None,
        }
    }
}

impl PartialEq for Expr<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for Expr<'_> {}

impl Ord for Expr<'_> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.id.cmp(&other.0.id)
    }
}

impl PartialOrd for Expr<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Expr<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}
