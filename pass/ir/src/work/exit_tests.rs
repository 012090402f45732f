//! Works out what the condition for staying in a loop says of the loop's counter.

use devmap_work::algebra::{Condition, Expr, Facts, Kind, Logic, Test, Trend, Variable};
use devmap_work::domain::{Bound, solve};
use devmap_work::program::Function;

/// Rewrites `stay` so that it holds up to some iteration and not after. A counter is taken to hit
/// the value at which its main test ends it. The second condition is that it will not.
pub(super) fn monotone(
    logic: &mut Logic,
    stay: Condition,
    counter: Variable,
    is_main: bool,
) -> (Condition, Condition) {
    let zero = logic.algebra().constant(0);
    let stay = logic.map(stay, |logic, test| split_by_sign(logic, test, counter));
    let mut tests = logic.tests(stay);
    tests.retain(|test| test.value().depends_on(counter));
    // An optimiser joins a `break` to the main test, and the counter may miss the break's value.
    let is_main = is_main && tests.iter().all(|test| matches!(test, Test::Zero(_)));
    let mut starts = Vec::new();
    let (mut falling, mut all_reached, mut misses) =
        (Vec::new(), Condition::TRUE, Condition::FALSE);
    let stay = logic.map(stay, |logic, test| {
        let old = Some(test.value()).filter(|old| old.depends_on(counter))?;
        // An unsigned value starts where the machine has it, and is taken not to wrap from there.
        let value = old.rewrite(&|part| part.depends_on(counter), &mut |factor| {
            let Kind::Apply(Function::Unsigned(bits), &[inner]) = factor.kind() else {
                return None;
            };
            let first = inner.substitute(counter, zero);
            let is_main_test = is_main && matches!(test, Test::Zero(_));
            // A start that differs between work-items would leave the sums no closed form.
            let is_followed = !is_main_test && first.variables().is_empty();
            let moved = if is_followed { inner - first + first.unsigned(bits) } else { inner };
            starts.extend((!is_followed && !is_main_test).then_some(first));
            falling.extend((inner.trend(counter) == Trend::Falling).then_some(moved));
            Some(moved)
        });
        let rising = match (test, value.trend(counter)) {
            (Test::Zero(_), Trend::Rising) => value,
            (Test::Zero(_), Trend::Falling) => -value,
            _ => return Some(logic.test(test.with_value(value))),
        };
        let [if_equal, if_unequal] = outcomes(logic, stay, test);
        if !logic.implies(if_equal, if_unequal) {
            // A value that moves can be equal only once.
            let (step, start) =
                rising.as_linear(counter).filter(|_| if_unequal == Condition::FALSE)?;
            let once = [Test::Zero(start), Test::NotNegative(-logic.algebra().variable(counter))];
            let [at_first, is_first] = once.map(|test| logic.test(test));
            return Facts::default().prove(step - 1).then(|| logic.and(at_first, is_first));
        }
        let reached = logic.not_negative(rising);
        all_reached = logic.and(all_reached, reached);
        let is_hit = rising.as_linear(counter).map(|(step, start)| {
            let [from_below, in_step] = [Test::NotNegative(-start), Test::Zero(start.modulo(step))]
                .map(|test| logic.test(test));
            logic.and(from_below, in_step)
        });
        if is_main && (tests.len() == 1 || is_hit.is_none()) {
            misses = is_hit.map_or(misses, |is_hit| logic.not(is_hit));
            return Some(reached);
        }
        Some(logic.and(reached, is_hit?))
    });
    // Of several values, it hits one at least.
    let is_linear = tests
        .iter()
        .all(|test| test.value().without_wrapping(counter).as_linear(counter).is_some());
    let stay = match is_main && is_linear && tests.len() > 1 && all_reached != Condition::TRUE {
        true => logic.choose(all_reached, Condition::FALSE, stay),
        false => stay,
    };
    let stay = falling.into_iter().fold(stay, |stay, value| {
        let is_natural = logic.not_negative(value);
        logic.and(stay, is_natural)
    });
    for start in starts.into_iter().filter(|start| !start.has_unknown()) {
        let has_wrapped = logic.not_negative(start.negated());
        misses = logic.or(misses, has_wrapped);
    }
    (stay, misses)
}

/// A counter that is halved rises or falls by the sign that it starts with, so the test is asked of
/// each sign apart.
fn split_by_sign<'a>(
    logic: &mut Logic<'a>,
    test: Test<'a>,
    counter: Variable,
) -> Option<Condition> {
    let value = Some(test.value()).filter(|it| it.trend(counter) == Trend::Mixed)?;
    let (choice, [asked, a, b]) = value.find(&|part| part.depends_on(counter), &mut |part| {
        Some((
            part,
            part.as_call::<3>(Function::Select).filter(|[asked, ..]| !asked.depends_on(counter))?,
        ))
    })?;
    let asked = logic.not_negative(asked);
    let [a, b] = [a, b].map(|arm| logic.test(test.with_value(value.replace(choice, arm))));
    Some(logic.choose(asked, a, b))
}

/// Gives what is left of `condition` where `test` holds, and where it fails.
pub(super) fn outcomes<'a>(
    logic: &mut Logic<'a>,
    condition: Condition,
    test: Test<'a>,
) -> [Condition; 2] {
    [true, false].map(|holds| {
        logic.map(condition, |_, other| (other == test).then(|| Condition::constant(holds)))
    })
}

/// Removes from `repeats` the tests that could pass again once they have failed, and tells whether
/// it had none.
pub(super) fn solvable_part(
    logic: &mut Logic,
    mut repeats: Condition,
    counter: Variable,
) -> (Condition, bool) {
    let mut is_solved = true;
    for test in logic.tests(repeats) {
        let value = test.value();
        if !value.depends_on(counter) && !value.has_unknown() {
            continue;
        }
        let [if_true, if_false] = outcomes(logic, repeats, test);
        // These are what is left of the condition before the test changes, and after.
        let phases = match (test, value.trend(counter)) {
            _ if value.has_unknown() => None,
            (Test::NotNegative(_), Trend::Falling) => Some((if_true, if_false)),
            (Test::NotNegative(_), Trend::Rising) => Some((if_false, if_true)),
            _ => None,
        };
        match phases {
            Some((before, after)) if logic.implies(after, before) => {}
            // It only gets easier to pass, so the first iteration decides.
            Some((Condition::FALSE, _)) => {
                let at_first =
                    logic.not_negative(value.substitute(counter, value.algebra().constant(0)));
                repeats = logic.choose(at_first, if_true, if_false);
            }
            _ => (repeats, is_solved) = (logic.or(if_true, if_false), false),
        }
    }
    (repeats, is_solved)
}

/// Gives what is left of a condition once the counter has passed every bound.
pub(super) fn beyond_all_bounds(
    logic: &mut Logic,
    condition: Condition,
    counter: Variable,
) -> Condition {
    logic.map(condition, |_, test| match test.value().trend(counter) {
        Trend::Flat => None,
        trend => Some(Condition::constant(trend == Trend::Rising)),
    })
}

/// Gives the condition that each step of unknown sign leads towards the end. Any other would not
/// get there.
pub(super) fn positive_steps(
    logic: &mut Logic,
    repeats: Condition,
    counter: Variable,
) -> Condition {
    let tests = logic.tests(repeats);
    let slopes = tests
        .into_iter()
        .filter_map(|test| test.value().as_affine(counter))
        .map(|(slope, ..)| slope);
    let steps = slopes.map(|slope| if slope.looks_negative() { -slope } else { slope });
    let open: Vec<Expr> = steps.filter(|&step| !Facts::default().prove(step - 1)).collect();
    open.into_iter().fold(Condition::TRUE, |all, step| {
        let is_positive = logic.not_negative(step - 1);
        logic.and(all, is_positive)
    })
}

/// Gives the first iteration that is not followed by another.
pub(super) fn last_iteration<'a>(
    logic: &mut Logic<'a>,
    repeats: Condition,
    counter: Variable,
) -> Option<Expr<'a>> {
    let algebra = logic.algebra();
    let endless = algebra.constant(devmap_work::MAX_SIZE.into());
    logic.fold(repeats, [Some(algebra.constant(0)), Some(endless)], |_, test, &a, &b| {
        let (a, b, value) = (a?, b?, test.value());
        let lesser = |bound: Expr<'a>, other: Expr<'a>| {
            if other == endless { bound } else { bound.lesser(other) }
        };
        Some(match test {
            Test::Zero(_) => value.select((-value).select(a, b), b),
            Test::NotNegative(_) if !value.depends_on(counter) => value.select(a, b),
            Test::NotNegative(_) => {
                match solve(value, counter, &|slope| Some(slope.looks_negative()))? {
                    Bound::Upper(most) => lesser(most + 1, a).greater(b),
                    Bound::Lower(least) => lesser(least, b).greater(a),
                }
            }
        })
    })
}
