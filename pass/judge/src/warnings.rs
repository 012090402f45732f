//! What a user is told where part of a kernel went unread, or an option unused.

use crate::{Decision, Fallback, Options};
use devmap_files::printable;
use devmap_ir::{Kernel, MAX_CALL_DEPTH, MAX_REPEATED_INSTRUCTIONS, MODULE_INLINING, Reading};
use devmap_machine::Machine;
use devmap_machine::contention::SLOWDOWN_FILES;
use devmap_model::report::Slowdowns;
use devmap_work::{Argument, ArgumentKey, Formula, Launch};

/// A warning names this many functions at most.
const NAMED: usize = 3;

pub(crate) fn of_kernel(
    name: &str,
    reading: &Reading,
    fallback: Option<&Fallback>,
) -> impl Iterator<Item = String> {
    let cut_short = (reading.summary.over_budget && !reading.over_module_budget).then(|| {
        format!(
            "kernel '{name}' was judged on part of its calls: inlining stops at \
             {MAX_REPEATED_INSTRUCTIONS} repeated instructions or {MAX_CALL_DEPTH} levels"
        )
    });
    let missing = of_missing_bodies(name, &reading.missing_bodies);
    let classified = fallback.map(|Fallback { model, reason }| {
        format!("kernel '{name}' has no formula, so the classifier {model} decides: {reason}")
    });
    classified.into_iter().chain(cut_short).chain(missing)
}

pub(crate) fn of_formula(
    kernel: Kernel,
    formula: &Formula,
    launch: &Launch,
) -> impl Iterator<Item = String> {
    let name = printable(&kernel.name());
    of_missing_bodies(&name, &formula.missing_bodies)
        .into_iter()
        .chain(of_dropped_names(&name, formula, launch))
}

fn of_missing_bodies(name: &str, missing: &[String]) -> Option<String> {
    (!missing.is_empty()).then(|| {
        format!(
            "kernel '{name}' was judged without the body of {}; for a plain `inline` function, \
             write `static inline` or pass -fgnu89-inline, and otherwise link the body in first, or give the \
             command its file too",
            listed(missing)
        )
    })
}

/// Plain clang drops the arguments' names, and an `arg` that goes by one would then do nothing.
fn of_dropped_names(name: &str, formula: &Formula, launch: &Launch) -> Option<String> {
    let lacks_value =
        |it: &&Argument| !it.is_named() && it.part.is_none() && launch.argument(it).is_none();
    let mut unknown = launch.unknown_arguments([formula].into_iter());
    let key = unknown.find(|key| matches!(key, ArgumentKey::Name(_)))?;
    let first = formula.needed_arguments().into_iter().find(lacks_value)?;
    Some(format!(
        "kernel '{name}' has no names for its arguments, so '{}' matches none; compile with \
         -fno-discard-value-names, or give a position, as in arg={}=VALUE",
        printable(&key.to_string()),
        first.position
    ))
}

/// `cut_short` has the kernels that found the module's budget spent.
pub(crate) fn of_module(cut_short: &[String]) -> Option<String> {
    (!cut_short.is_empty()).then(|| {
        format!(
            "the module's budget is spent, so calls were not followed in {}: inlining stops at \
             {MODULE_INLINING} instructions plus four times the module's; split the module",
            listed(cut_short)
        )
    })
}

/// `names` are all that the kernels go by.
pub(crate) fn of_options(
    options: &Options,
    machine: Option<&Machine>,
    slowdowns: &Slowdowns,
    decisions: &[Decision],
    names: &[String],
) -> Vec<String> {
    let mut warnings = Vec::new();
    let slowdown_file = options.slowdown.as_ref().map(|path| path.display());
    if let Some(path) = &slowdown_file
        && decisions.iter().all(|decision| decision.slowdown.is_none())
    {
        warnings.push(format!("{path}: it names none of these kernels"));
    }
    match machine {
        Some(machine) if !decisions.is_empty() => {
            let contention = options
                .launch
                .interferers
                .filter(|&it| it > 0)
                .and_then(|_| machine.contention().ok());
            warnings.extend(contention.iter().flat_map(|it| it.untrained()).map(|device| {
                format!(
                    "'interferers' stretches the {} by the physical model, untrained and with no \
                     bound; `devmap interference train` writes {} for a machine's folder",
                    device.name(),
                    SLOWDOWN_FILES[device]
                )
            }));
        }
        _ => {}
    }
    if let Some(path) = slowdown_file {
        let unmatched = slowdowns.unmatched(names).into_iter();
        warnings.extend(
            unmatched.map(|it| format!("{path}: the prediction for '{it}' matches no kernel")),
        );
    }
    warnings
}

/// Names an option that has changed none of the decisions, and could not have.
pub(crate) fn unused_option(options: &Options, decisions: &[Decision]) -> Option<String> {
    const FOR_TIMES: [&str; 11] = [
        "global",
        "grid",
        "offset",
        "shared-bytes",
        "arg",
        "trips",
        "taken",
        "resident",
        "pinned",
        "launch-count",
        "interferers",
    ];
    let launch = &options.launch;
    if options.timing_machine().is_none() {
        let (name, _) = options.list().into_iter().find(|(name, _)| FOR_TIMES.contains(name))?;
        return Some(format!(
            "a classifier has no use for '{name}'; leave it out, or let a machine's times decide"
        ));
    } else if launch.is_resident() && (launch.transfer.is_some() || launch.is_pinned()) {
        let idle = if launch.is_pinned() { "pinned" } else { "transfer" };
        return Some(format!(
            "'resident' says that nothing is moved, so '{idle}' would do nothing"
        ));
    }
    let formulas = decisions.iter().map(|it| Some(&**it.timing()?.predictor.formula()));
    let formulas = formulas.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?;
    Formula::misfit(&formulas, launch)
}

fn listed(names: &[String]) -> String {
    let quoted: Vec<String> =
        names.iter().take(NAMED).map(|name| format!("'{}'", printable(name))).collect();
    match names.len().saturating_sub(NAMED) {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_cut_and_its_names_are_escaped() {
        let names = ["a", "b\n", "c", "d", "e"].map(String::from);
        assert_eq!(listed(&names[..2]), r"'a', 'b\n'");
        assert_eq!(listed(&names), r"'a', 'b\n', 'c' and 2 more");
    }
}
