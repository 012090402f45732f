//! Defines a domain, and simplifies it by its own tests.

use crate::algebra::{Case, Expr, Facts, Kind, Term, Variable, Variables};
use crate::program::Parameter;

/// A domain is the integer points at which no test is negative, with a value at each.
#[derive(Clone)]
pub struct Domain<'a> {
    /// Any other variable in the tests or the value is a parameter.
    pub(super) variables: Variables,
    pub(super) tests: Vec<Expr<'a>>,
    pub(super) value: Expr<'a>,
}

impl<'a> Domain<'a> {
    /// Makes a domain of one point, which is there unless `test` is negative.
    pub fn of_point(test: Expr<'a>, value: Expr<'a>) -> Self {
        Self { variables: Variables::NONE, tests: vec![test], value }
    }

    /// Makes the domain of one work-item's iterations, in a loop nest of `depth`.
    pub fn of_work_item(case: &Case<'a>, depth: u32, value: Expr<'a>) -> Self {
        Self { variables: Variables::counters(depth), tests: case.tests.clone(), value }
    }

    /// Makes the domain of all the work-items of a launch, and of their iterations.
    pub fn of_launch(case: &Case<'a>, depth: u32, value: Expr<'a>) -> Self {
        let (mut domain, algebra) = (Self::of_work_item(case, depth, value), value.algebra());
        for dimension in 0..3 {
            let ids = Ids::new(dimension);
            let parts = domain.tests.iter_mut().chain([&mut domain.value]);
            for (variable, size) in ids.unify(parts.collect()) {
                domain.variables |= variable;
                domain.tests.push(algebra.parameter(size) - algebra.variable(variable) - 1);
            }
        }
        domain
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = Expr<'a>> {
        self.tests.iter().copied().chain([self.value])
    }

    /// This includes the variables that the domain takes as parameters.
    pub(super) fn variables_in_use(&self) -> Variables {
        self.parts().fold(self.variables, |all, part| all | part.variables())
    }

    pub(super) fn facts(&self) -> Facts<'a> {
        self.tests.iter().copied().collect()
    }

    /// Tells whether each variable runs through an interval of its own.
    pub(super) fn is_box(&self) -> bool {
        self.tests.iter().filter(|test| test.depends_on(self.variables)).all(|test| {
            test.as_affine(self.variables).is_some_and(|(slope, factor, _)| {
                slope.as_constant().is_some() && matches!(factor.kind(), Kind::Variable(_))
            })
        })
    }

    pub(super) fn map(&self, change: impl Fn(Expr<'a>) -> Expr<'a>) -> Self {
        let tests = self.tests.iter().map(|&test| change(test)).collect();
        Self { variables: self.variables, tests, value: change(self.value) }
    }

    pub(super) fn with(mut self, tests: impl IntoIterator<Item = Expr<'a>>) -> Self {
        self.tests.extend(tests);
        self
    }

    /// Removes the tests and choices that the other tests settle. Gives `None` if the domain is
    /// plainly empty.
    pub(super) fn simplified(mut self) -> Option<Self> {
        // A variable that can only be 0 is 0, whatever the sign of its slopes.
        for variable in self.variables.iter().filter(|it| !it.is_signed()) {
            let is_first = |test: &&Expr<'a>| matches!(test.terms(), [Term { coefficient: -1, factors: [only] }] if only.kind() == Kind::Variable(variable));
            if let Some(&test) = self.tests.iter().find(is_first) {
                let zero = test.algebra().constant(0);
                self = self
                    .map(|part| if part == test { part } else { part.substitute(variable, zero) });
            }
        }
        // A choice is made everywhere at once, so that equal expressions stay equal.
        while let Some((choice, test, arm)) = self.settled_choice() {
            self = self.map(|part| part.replace(choice, arm)).with([test]);
        }
        let mut pending = std::mem::take(&mut self.tests);
        while let Some(test) = pending.pop().map(Expr::as_test) {
            match test.extreme_cases(|extreme| extreme.depends_on(self.variables)) {
                _ if test.algebra().has_failed() => return None,
                Some((true, both)) => pending.extend(both),
                _ => {
                    match Facts::from_iter(self.tests.iter().chain(&pending).copied()).decide(test)
                    {
                        Some(true) => {}
                        Some(false) => return None,
                        None => self.tests.push(test),
                    }
                }
            }
        }
        Some(self)
    }

    /// Finds a piecewise function that takes one side throughout. Gives it with the test for that
    /// side, and its value there.
    fn settled_choice(&self) -> Option<(Expr<'a>, Expr<'a>, Expr<'a>)> {
        if !self.parts().any(Expr::is_piecewise) || self.value.algebra().has_failed() {
            return None;
        }
        let facts = self.facts();
        let enters = |part: Expr| {
            part.is_piecewise() && !matches!(part.kind(), Kind::Sum(..) | Kind::Unknown(..))
        };
        self.parts().find_map(|part| {
            part.find(&enters, &mut |choice| {
                let (test, a, b) = choice.cases().filter(|cases| !cases.0.has_unknown())?;
                let is_extreme =
                    matches!(choice.kind(), Kind::Apply(function, _) if function.is_extreme());
                let opposite = || if is_extreme { -test } else { test.negated() };
                let side = facts.prove(test).then_some((test, a));
                let (test, arm) =
                    side.or_else(|| Some((opposite(), b)).filter(|side| facts.prove(side.0)))?;
                Some((choice, test, arm))
            })
        })
    }
}

/// Spells `value` in global ids where it can, and else in group and local ids.
pub fn with_plain_ids(mut value: Expr) -> Expr {
    for ids in (0..3).map(Ids::new) {
        if value.depends_on(ids.group)
            || value.depends_on(ids.global) && value.depends_on(ids.local)
        {
            ids.unify(vec![&mut value]);
        }
    }
    value
}

/// These are the three ids of one dimension, any two of which tell the third.
pub(super) struct Ids {
    dimension: u8,
    global: Variable,
    group: Variable,
    local: Variable,
}

impl Ids {
    pub(super) fn new(dimension: u8) -> Self {
        let (global, group) = (Variable::global_id(dimension), Variable::group_id(dimension));
        Self { dimension, global, group, local: Variable::local_id(dimension) }
    }

    /// Spells `parts` in the global id alone, or else in the other two. Gives each with its size.
    pub(super) fn unify<'a>(&self, mut parts: Vec<&mut Expr<'a>>) -> Vec<(Variable, Parameter)> {
        let Self { dimension, global, group, local } = *self;
        let by_group = Variables::from(group) | local;
        let Some(algebra) =
            parts.iter().find(|part| part.depends_on(by_group)).map(|part| part.algebra())
        else {
            return vec![(global, Parameter::Global(dimension))];
        };
        let start = algebra.variable(group) * algebra.parameter(Parameter::Local(dimension));
        let within = algebra.variable(global) - start;
        let by_global: Vec<Expr> =
            parts.iter().map(|part| part.substitute(local, within)).collect();
        if by_global.iter().all(|part| !part.depends_on(group)) {
            parts.iter_mut().zip(by_global).for_each(|(part, new)| **part = new);
            return vec![(global, Parameter::Global(dimension))];
        }
        for part in parts {
            *part = part.substitute(global, start + algebra.variable(local));
        }
        vec![(group, Parameter::Groups(dimension)), (local, Parameter::Local(dimension))]
    }
}
