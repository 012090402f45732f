//! Keeps conditions as binary decision diagrams, in which paths that part and meet again cancel.

use super::expr::{Algebra, Expr, Kind};
use super::proof::Facts;
use super::variable::{Variable, Variables};
use crate::program::Function;
use rustc_hash::{FxHashMap, FxHashSet};

/// A condition with more cases than this is not spelled out. It is tuned by judgement.
const MAX_CASES: usize = 96;

/// A condition names a node of its `Logic`'s diagram. The default one is false.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Condition(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Test<'a> {
    NotNegative(Expr<'a>),
    Zero(Expr<'a>),
}

/// A case is one way in which a condition holds.
#[derive(Clone)]
pub struct Case<'a> {
    /// The case holds where none of these is negative.
    pub tests: Vec<Expr<'a>>,
    /// The tests on data are taken to allow the case this share of the time.
    pub share: Expr<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    /// Newer tests lie nearer the root, so that a further guard is one more node.
    test: u32,
    if_true: Condition,
    if_false: Condition,
}

pub struct Logic<'a> {
    algebra: &'a Algebra<'a>,
    tests: Vec<Test<'a>>,
    test_numbers: FxHashMap<Test<'a>, u32>,
    /// Each decision is kept with the length of its longest path.
    decisions: Vec<(Decision, u32)>,
    known: FxHashMap<Decision, Condition>,
    choices: FxHashMap<[Condition; 3], Condition>,
}

impl Condition {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn constant(holds: bool) -> Self {
        Self(holds.into())
    }
}

impl<'a> Test<'a> {
    pub fn value(self) -> Expr<'a> {
        let (Self::NotNegative(value) | Self::Zero(value)) = self;
        value
    }

    /// Tells whether the test depends on a value that the launch does not give.
    pub fn is_on_data(&self) -> bool {
        self.value().has_unknown()
    }

    pub fn with_value(self, value: Expr<'a>) -> Self {
        if let Self::Zero(_) = self { Self::Zero(value) } else { Self::NotNegative(value) }
    }
}

impl<'a> Logic<'a> {
    pub fn new(algebra: &'a Algebra<'a>) -> Self {
        let leaf = |same| (Decision { test: 0, if_true: same, if_false: same }, 0);
        Self {
            algebra,
            // Number 0 is below every test, and stands for the leaves.
            tests: vec![Test::Zero(algebra.constant(0))],
            test_numbers: FxHashMap::default(),
            decisions: vec![leaf(Condition::FALSE), leaf(Condition::TRUE)],
            known: FxHashMap::default(),
            choices: FxHashMap::default(),
        }
    }

    pub fn algebra(&self) -> &'a Algebra<'a> {
        self.algebra
    }

    pub fn not_negative(&mut self, value: Expr<'a>) -> Condition {
        self.test(Test::NotNegative(value))
    }

    pub fn test(&mut self, test: Test<'a>) -> Condition {
        let (value, facts) = (test.value(), Facts::default());
        // A choice between constants stands for a condition.
        if let Some(choice) = value.factors().find(|&factor| is_choice_of_constants(factor))
            && let (Some((asked, a, b)), &[rest, slope]) =
                (choice.cases(), &value.coefficients(choice)[..])
            && rest.as_constant().is_some()
        {
            let asked = self.not_negative(asked);
            let [a, b] = [a, b].map(|arm| self.test(test.with_value(slope * arm + rest)));
            return self.choose(asked, a, b);
        }
        let is_flipped = value.terms().last().is_some_and(|term| term.coefficient < 0);
        let (test, holds) = match test {
            Test::Zero(_) if value.is_zero() => return Condition::TRUE,
            Test::Zero(_) if facts.prove(value.negated()) || facts.prove((-value).negated()) => {
                return Condition::FALSE;
            }
            Test::Zero(_) if facts.prove(value) => return self.not_negative(-value),
            Test::Zero(_) if (-value).range().least >= 0.0 => return self.not_negative(value),
            Test::Zero(_) => (Test::Zero(if is_flipped { -value } else { value }), true),
            Test::NotNegative(_) => match facts.decide(value) {
                Some(holds) => return Condition::constant(holds),
                None if is_flipped => (Test::NotNegative(value.negated().as_test()), false),
                None => (Test::NotNegative(value.as_test()), true),
            },
        };
        self.literal(test, holds)
    }

    /// Gives the condition that a test, as `tests` lists it, comes out as `holds`.
    pub fn literal(&mut self, test: Test<'a>, holds: bool) -> Condition {
        let number = *self.test_numbers.entry(test).or_insert_with(|| {
            self.tests.push(test);
            self.tests.len() as u32 - 1
        });
        self.decision(number, Condition::constant(holds), Condition::constant(!holds))
    }

    pub fn and(&mut self, a: Condition, b: Condition) -> Condition {
        self.choose(a, b, Condition::FALSE)
    }

    pub fn or(&mut self, a: Condition, b: Condition) -> Condition {
        self.choose(a, Condition::TRUE, b)
    }

    pub fn not(&mut self, a: Condition) -> Condition {
        self.choose(a, Condition::FALSE, Condition::TRUE)
    }

    pub fn implies(&mut self, a: Condition, b: Condition) -> bool {
        self.choose(a, b, Condition::TRUE) == Condition::TRUE
    }

    pub fn choose(&mut self, asked: Condition, a: Condition, b: Condition) -> Condition {
        match (asked, a, b) {
            (Condition::TRUE, ..) => return a,
            (Condition::FALSE, ..) => return b,
            (_, Condition::TRUE, Condition::FALSE) => return asked,
            _ if a == b || !self.algebra.spend(1) => return a,
            _ => {}
        }
        let all = [asked, a, b];
        if let Some(&known) = self.choices.get(&all) {
            return known;
        }
        let test = all.map(|part| self.top(part).test).into_iter().fold(0, u32::max);
        let [if_true, if_false] = [true, false].map(|holds| {
            let [asked, a, b] = all.map(|part| self.branch(part, test, holds));
            self.choose(asked, a, b)
        });
        let made = self.decision(test, if_true, if_false);
        if !self.algebra.has_failed() {
            self.choices.insert(all, made);
        }
        made
    }

    /// Gives a simpler condition that agrees with `condition` wherever `known` holds.
    pub fn given(&mut self, condition: Condition, known: Condition) -> Condition {
        let test = self.top(condition).test.max(self.top(known).test);
        if self.top(condition).test == 0 || self.top(known).test == 0 || !self.algebra.spend(1) {
            return condition;
        }
        let [a, b] = [true, false]
            .map(|holds| [condition, known].map(|part| self.branch(part, test, holds)));
        match (a, b) {
            ([_, Condition::FALSE], [rest, known]) | ([rest, known], [_, Condition::FALSE]) => {
                self.given(rest, known)
            }
            _ if a[0] == b[0] => {
                let either = self.or(a[1], b[1]);
                self.given(condition, either)
            }
            _ => {
                let [a, b] = [a, b].map(|[rest, known]| self.given(rest, known));
                self.decision(test, a, b)
            }
        }
    }

    /// Puts a condition in the place of each test for which `replace` has one.
    pub fn map(
        &mut self,
        condition: Condition,
        mut replace: impl FnMut(&mut Self, Test<'a>) -> Option<Condition>,
    ) -> Condition {
        let leaves = [Condition::FALSE, Condition::TRUE];
        self.fold(condition, leaves, |logic, test, a, b| {
            let asked = replace(logic, test).unwrap_or_else(|| logic.literal(test, true));
            logic.choose(asked, *a, *b)
        })
    }

    pub fn substitute(
        &mut self,
        condition: Condition,
        variable: Variable,
        value: Expr<'a>,
    ) -> Condition {
        self.map(condition, |logic, test| {
            let old = Some(test.value()).filter(|old| old.depends_on(variable))?;
            Some(logic.test(test.with_value(old.substitute(variable, value))))
        })
    }

    /// Gives the condition that `condition` holds for some outcome of the tests that `is_free`
    /// accepts.
    pub fn possible(
        &mut self,
        condition: Condition,
        is_free: impl Fn(Test<'a>) -> bool,
    ) -> Condition {
        self.fold(condition, [Condition::FALSE, Condition::TRUE], |logic, test, a, b| {
            let asked = if is_free(test) { *a } else { logic.literal(test, true) };
            logic.choose(asked, *a, *b)
        })
    }

    /// Combines the results for each test's outcomes, true first. `leaves` has false first.
    pub fn fold<T>(
        &mut self,
        condition: Condition,
        leaves: [T; 2],
        mut combine: impl FnMut(&mut Self, Test<'a>, &T, &T) -> T,
    ) -> T {
        let mut results: FxHashMap<Condition, T> =
            [Condition::FALSE, Condition::TRUE].into_iter().zip(leaves).collect();
        for part in self.parts(condition) {
            let Decision { test, if_true, if_false } = self.top(part);
            let test = self.tests[test as usize];
            let result = combine(self, test, &results[&if_true], &results[&if_false]);
            results.insert(part, result);
        }
        results.remove(&condition).expect("it is a leaf or its own last part")
    }

    pub fn tests(&self, condition: Condition) -> Vec<Test<'a>> {
        let mut numbers: Vec<u32> =
            self.parts(condition).iter().map(|&part| self.top(part).test).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().map(|number| self.tests[number as usize]).collect()
    }

    pub fn variables(&self, condition: Condition) -> Variables {
        self.tests(condition)
            .iter()
            .fold(Variables::NONE, |all, test| all | test.value().variables())
    }

    /// Counts the tests on the condition's longest path.
    pub fn depth(&self, condition: Condition) -> u32 {
        self.decisions[condition.0 as usize].1
    }

    pub fn select(
        &mut self,
        condition: Condition,
        if_true: Expr<'a>,
        if_false: Expr<'a>,
    ) -> Expr<'a> {
        self.fold(condition, [if_false, if_true], |_, test, &a, &b| match test {
            Test::NotNegative(value) => value.select(a, b),
            Test::Zero(value) => value.select((-value).select(a, b), b),
        })
    }

    /// Splits a condition into cases that exclude each other. `taken` gives the share of the time
    /// in which a test on data has the outcome that it gives too.
    pub fn cases(
        &mut self,
        condition: Condition,
        mut taken: impl FnMut(Test<'a>) -> (Expr<'a>, bool),
    ) -> Option<Vec<Case<'a>>> {
        let always = Case { tests: Vec::new(), share: self.algebra.constant(1) };
        self.fold(condition, [Some(Vec::new()), Some(vec![always])], |_, test, a, b| {
            let (a, b, value) = (a.as_ref()?, b.as_ref()?, test.value());
            let cases = match test {
                _ if value.has_unknown() => match taken(test) {
                    (share, true) => averaged(share, a, b),
                    (share, false) => averaged(share, b, a),
                },
                Test::NotNegative(_) => {
                    [within(a, &[value]), within(b, &[value.negated()])].concat()
                }
                Test::Zero(_) => {
                    let [below, above] = [value, -value].map(|side| within(b, &[side.negated()]));
                    [within(a, &[value, -value]), below, above].concat()
                }
            };
            (cases.len() <= MAX_CASES).then_some(cases)
        })
    }

    /// Lists the decisions in a condition, each after those that it leads to.
    fn parts(&self, condition: Condition) -> Vec<Condition> {
        let (mut parts, mut pending, mut seen) =
            (Vec::new(), vec![condition], FxHashSet::default());
        while let Some(part) = pending.pop() {
            let Decision { test, if_true, if_false } = self.top(part);
            if test != 0 && seen.insert(part) {
                parts.push(part);
                pending.extend([if_true, if_false]);
            }
        }
        self.algebra.spend(parts.len());
        parts.sort_unstable_by_key(|part| part.0);
        parts
    }

    fn top(&self, condition: Condition) -> Decision {
        self.decisions[condition.0 as usize].0
    }

    fn branch(&self, condition: Condition, test: u32, holds: bool) -> Condition {
        match self.top(condition) {
            top if top.test != test => condition,
            top if holds => top.if_true,
            top => top.if_false,
        }
    }

    fn decision(&mut self, test: u32, if_true: Condition, if_false: Condition) -> Condition {
        if if_true == if_false {
            return if_true;
        }
        let decision = Decision { test, if_true, if_false };
        let depth = 1 + self.depth(if_true).max(self.depth(if_false));
        *self.known.entry(decision).or_insert_with(|| {
            self.decisions.push((decision, depth));
            Condition(self.decisions.len() as u32 - 1)
        })
    }
}

fn is_choice_of_constants(value: Expr) -> bool {
    let is_arm = |arm: &Expr| arm.as_constant().is_some() || is_choice_of_constants(*arm);
    let is_small = value.depth() < 10;
    is_small
        && matches!(value.kind(), Kind::Apply(Function::Select, [_, arms @ ..]) if arms.iter().all(is_arm))
}

/// Keeps the cases that can hold together with `tests`, and adds those tests to them.
fn within<'a>(cases: &[Case<'a>], tests: &[Expr<'a>]) -> Vec<Case<'a>> {
    let is_possible = |case: &&Case<'a>| {
        let facts: Facts = case.tests.iter().copied().collect();
        !tests.iter().any(|test| facts.prove(test.negated()))
    };
    let extended = |case: &Case<'a>| Case { tests: [&case.tests, tests].concat(), ..*case };
    cases.iter().filter(is_possible).map(extended).collect()
}

fn averaged<'a>(share: Expr<'a>, taken: &[Case<'a>], other: &[Case<'a>]) -> Vec<Case<'a>> {
    let mut all: Vec<Case> = Vec::new();
    for Case { tests, .. } in taken.iter().chain(other) {
        let within = |side: &[Case<'a>]| {
            let same = side.iter().filter(|case| case.tests == *tests);
            share.algebra().total(same.map(|case| case.share))
        };
        if all.iter().all(|case| case.tests != *tests) {
            all.push(Case {
                tests: tests.clone(),
                share: share.mean(within(taken), within(other)),
            });
        }
    }
    all
}
