//! Refuses the launches that no device accepts.

use crate::program::Parameter;
use crate::{Argument, Formula, IdSpan, Launch, PartPlace, Scalar, ScalarType, Sizes};
use devmap_files::printable;
use std::collections::BTreeSet;
use std::fmt;

/// A message names this many arguments at most.
const MAX_NAMED: usize = 12;

#[derive(Debug, Clone, PartialEq)]
pub enum LaunchError {
    /// The formula needs the global size or these arguments, which were not given.
    Missing { global: bool, arguments: Vec<String> },
    /// An argument is an integer that lies from `least` to `most`.
    OutOfRange { name: String, value: Scalar, least: i128, most: i128 },
    /// The work-group is not the one that the kernel requires.
    OtherGroup { given: Sizes, required: Sizes },
    /// The work-group does not divide the global size, and the kernel's language demands that.
    PartialGroup { local: Sizes, global: Sizes },
    /// `wgsize` and `local` disagree.
    TwoGroups { wgsize: u64, local: Sizes },
}

impl Formula {
    /// Checks the values that `launch` has. It need not have all.
    pub fn validate(&self, launch: &Launch) -> Result<(), LaunchError> {
        for argument in &self.arguments {
            let Some((value, (least, most))) = launch.argument(argument).zip(limits(argument))
            else {
                continue;
            };
            if !matches!(value, Scalar::Whole(whole) if (least..=most).contains(&whole)) {
                let name = argument.name.clone();
                return Err(LaunchError::OutOfRange { name, value, least, most });
            }
        }
        let wgsize = launch.wgsize.filter(|&size| size > 0);
        if let Some((wgsize, local)) = wgsize.zip(launch.local).filter(|it| it.0 != it.1.product())
        {
            return Err(LaunchError::TwoGroups { wgsize, local });
        }
        let required = self.required_local.and_then(Sizes::new);
        if let Some((given, required)) = launch.local.zip(required).filter(|it| it.0 != it.1) {
            return Err(LaunchError::OtherGroup { given, required });
        }
        let Some((local, global)) = self.stated_local(launch).zip(launch.global) else {
            return Ok(());
        };
        if local.divides(global) || self.allows_partial_groups {
            return Ok(());
        }
        Err(LaunchError::PartialGroup { local, global })
    }

    /// Says what is legal in `launch`, but may well be a mistake.
    pub fn oddities(&self, launch: &Launch) -> Vec<String> {
        let read = self.id_spans().iter().rposition(|&span| span == IdSpan::Launch).unwrap_or(0);
        let is_flat = launch.global.is_some_and(|it| it.get()[0] > 1 && it.get()[1..] == [1, 1]);
        let flat = (is_flat && read > 0)
            .then(|| format!("it reads {} dimensions, but the launch has one", read + 1));
        let required = self.required_local.and_then(Sizes::new);
        let differs =
            |it: &Sizes| launch.wgsize.is_some_and(|size| size > 0 && size != it.product());
        let group = required
            .filter(differs)
            .map(|it| format!("it requires a work-group of {it}, whatever 'wgsize' says"));
        flat.into_iter().chain(group).collect()
    }

    /// Names the first value of `launch` that none of these kernels can use, or that two keys give.
    pub fn misfit(formulas: &[&Self], launch: &Launch) -> Option<String> {
        if let Some(key) = launch.unknown_arguments(formulas.iter().copied()).next() {
            let names =
                formulas.iter().flat_map(|it| it.needed_arguments()).map(|it| printable(&it.name));
            let names =
                Vec::from_iter(BTreeSet::from_iter(names).into_iter().take(MAX_NAMED)).join(", ");
            let hint = if names.is_empty() { "no argument" } else { &names };
            return Some(format!(
                "there is no argument '{}'; the work depends on {hint}",
                printable(&key.to_string())
            ));
        }
        let keys = |argument| launch.arguments.iter().filter(|it| it.key.is_for(argument)).count();
        if let Some(twice) = formulas.iter().flat_map(|it| &it.arguments).find(|it| keys(it) > 1) {
            return Some(format!("argument '{}' is given twice", printable(&twice.name)));
        }
        let parameters = || formulas.iter().flat_map(|it| it.steps.parameters());
        let is_loop = |&line: &u32| {
            parameters().any(|it| {
                [Parameter::TripsAt, Parameter::MaxTripsAt, Parameter::TriesAt]
                    .map(|of| of(line))
                    .contains(&it)
            })
        };
        let is_branch = |&line: &u32| {
            parameters().any(|it| matches!(it, Parameter::Taken(it) if it.line == line))
        };
        let of_loop = launch.trips_at.keys().find(|line| !is_loop(line)).map(|line| ("loop", line));
        let (kind, line) = of_loop
            .or_else(|| Some(("branch", launch.taken_at.keys().find(|line| !is_branch(line))?)))?;
        Some(format!(
            "no count depends on a {kind} on data at line {line}; `devmap work` gives their lines"
        ))
    }
}

/// An integer of unknown sign may be written either way, and so may an unsigned one, as -1 often is.
fn limits(argument: &Argument) -> Option<(i128, i128)> {
    let bits = match argument.part.as_ref().map(|part| (part.place, part.ty)) {
        Some((PartPlace::Within(_) | PartPlace::Behind(_), ScalarType::Integer(bits))) => bits,
        Some((_, ScalarType::Integer(_))) => return Some((0, i64::MAX.into())),
        _ => argument.bits?,
    };
    let half = 1 << (bits - 1);
    Some((-half, if argument.is_signed { half - 1 } else { 2 * half - 1 }))
}

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing { global, arguments } => {
                let options =
                    arguments.iter().map(|name| format!("'arg' {}=VALUE", printable(name)));
                let needed: Vec<_> =
                    global.then(|| "'global'".to_owned()).into_iter().chain(options).collect();
                write!(f, "its work depends on values that were not given: {}", needed.join(", "))
            }
            Self::OutOfRange { name, value, least, most } => write!(
                f,
                "argument '{}' is an integer of {} bits, from {least} to {most}, which cannot be {value}",
                printable(name),
                (most - least + 1).ilog2()
            ),
            Self::OtherGroup { given, required } => {
                write!(f, "it requires a work-group of {required}, not {given}")
            }
            Self::PartialGroup { local, global } => write!(
                f,
                "a work-group of {local} does not divide the global size {global}, as its language \
                 demands; round the global size up"
            ),
            Self::TwoGroups { wgsize, local } => {
                write!(f, "'wgsize' is {wgsize}, but 'local' is {local}; give one of them")
            }
        }
    }
}

impl std::error::Error for LaunchError {}
