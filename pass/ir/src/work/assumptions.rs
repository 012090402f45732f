//! Names what the formula takes for granted, and puts it into words.

use crate::body::{Body, Lowered, NodeId, Op};
use devmap_work::program::Taken;
use devmap_work::{Assumption, Construct, DEFAULT_TRIPS, Leeway};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// This is the size of a warp, which is assumed of any other sub-group too.
pub(super) const SUB_GROUP_SIZE: i128 = 32;

// These two limits are tuned by judgement.
/// This many assumptions are listed, and the rest are counted.
const MAX_LISTED: usize = 64;
/// This many nodes are searched for the data behind a branch.
const MAX_SEARCHED: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Guess {
    Trips,
    NoEarlyExit,
    Bisection,
    NoRetry,
    /// A branch is taken in this many of 64 runs.
    Share(u8),
    BothSides,
    Irreducible,
    /// No sum was found over the loops and guards around a node.
    Unguarded,
    NoWork,
    Length,
    SubGroupSize,
    NoBuffer,
    /// The last four are made only at some launches.
    NoEnd,
    NoOverflow,
    PositiveDivisor,
    NoCollision,
}

/// Each guess is kept with the node that caused it, whose source line the user is told.
pub(super) type Guesses = BTreeSet<(NodeId, Guess)>;

pub(super) fn assumptions(guesses: &Guesses, lowered: &Lowered) -> Vec<Assumption> {
    let mut all: Vec<Assumption> = Vec::new();
    let mut guesses = guesses.iter();
    for &(node, guess) in guesses.by_ref() {
        let assumption = assumption(node, guess, lowered);
        if !all.contains(&assumption) {
            all.push(assumption);
        }
        if all.len() == MAX_LISTED {
            break;
        }
    }
    all.sort();
    let text = Some(guesses.len())
        .filter(|&more| more > 0)
        .map(|more| format!("and up to {more} more assumptions"));
    all.extend(text.map(|text| Assumption {
        file: None,
        line: None,
        construct: Construct::Branch,
        text,
    }));
    all
}

pub(super) fn assumption(node: NodeId, guess: Guess, lowered: &Lowered) -> Assumption {
    let (construct, text) = describe(node, guess, lowered);
    let (file, line) = lowered.sources[node].source_line().unzip();
    Assumption { file, line, construct, text }
}

/// Tells how far the guesses may miss, beyond what their parameters' ranges cover.
pub(super) fn leeway(guesses: &Guesses) -> Leeway {
    use Guess::*;
    let any = |is_one: fn(Guess) -> bool| guesses.iter().any(|it| is_one(it.1));
    Leeway {
        may_be_less: any(|it| matches!(it, BothSides | Unguarded | SubGroupSize)),
        may_be_more: any(|it| matches!(it, Irreducible | NoWork | SubGroupSize)),
    }
}

fn describe(node: NodeId, guess: Guess, lowered: &Lowered) -> (Construct, String) {
    let cause = || {
        if depends_on_data(node, &lowered.body) {
            "data"
        } else {
            "arithmetic that devmap cannot solve"
        }
    };
    match guess {
        Guess::Trips => (
            Construct::Loop,
            format!(
                "a loop depends on {}; assumed {DEFAULT_TRIPS} trips, unless 'trips' is given",
                cause()
            ),
        ),
        Guess::NoEarlyExit => (
            Construct::Loop,
            format!(
                "a loop may end early, depending on {}; assumed to reach its bound, or 'trips' if that is less",
                cause()
            ),
        ),
        Guess::Share(usual) => (
            Construct::Branch,
            format!(
                "a branch depends on {}; {}, unless 'taken' is given",
                cause(),
                match usual {
                    Taken::HALF => "each of its tests is assumed to hold half the time",
                    ..Taken::HALF => "it is assumed to be taken rarely",
                    _ => "it is assumed to be taken nearly always",
                }
            ),
        ),
        Guess::Bisection => (
            Construct::Loop,
            "a loop halves an interval, as data chooses; assumed to make the most trips that this takes".into(),
        ),
        Guess::NoRetry => (
            Construct::Loop,
            "a loop repeats until an atomic update succeeds; assumed one trip, unless 'trips' is given".into(),
        ),
        Guess::NoBuffer => (
            Construct::Buffer,
            "an access goes to memory that is no known buffer; assumed to need no transfer".into(),
        ),
        Guess::NoEnd => (
            Construct::Loop,
            "at this launch a loop steps away from its end, or wraps around; assumed to stop at once".into(),
        ),
        Guess::NoOverflow => (
            Construct::Branch,
            "at this launch an integer may overflow its type; assumed that it does not".into(),
        ),
        Guess::PositiveDivisor => (
            Construct::Branch,
            "at this launch a divisor is not positive, which devmap does not follow".into(),
        ),
        Guess::NoCollision => (
            Construct::Buffer,
            "at this launch accesses may overlap in a way that devmap cannot count; their buffer's bytes are an upper bound".into(),
        ),
        Guess::BothSides => (
            Construct::Branch,
            "a branch has too many cases or guards; all its sides count in full".into(),
        ),
        Guess::Irreducible => {
            (Construct::Loop, "a cycle has several entries; assumed to run once".into())
        }
        Guess::Unguarded => (
            Construct::Branch,
            format!(
                "the guards here are too intricate to sum; assumed to hold, and each loop around to make {DEFAULT_TRIPS} trips, unless 'trips' is given"
            ),
        ),
        Guess::NoWork => {
            let callee = lowered.sources[node].called_function();
            let name = callee.filter(|callee| !callee.name().is_empty()).map(|callee| {
                format!("'{}'", callee.demangled_name().unwrap_or(callee.name().into()))
            });
            let name = name.unwrap_or("a pointer or assembly".into());
            (
                Construct::Call,
                format!(
                    "a call to {name} was not followed; assumed to do no work, but to reach one element of each buffer that it is given"
                ),
            )
        }
        Guess::Length => (
            Construct::Call,
            format!(
                "a copy's length depends on data; assumed {DEFAULT_TRIPS} elements, unless 'trips' is given"
            ),
        ),
        Guess::SubGroupSize => (
            Construct::Call,
            format!("the device sets the size of a sub-group; assumed {SUB_GROUP_SIZE}"),
        ),
    }
}

fn depends_on_data(branch: NodeId, body: &Body) -> bool {
    let (mut pending, mut seen) = (vec![branch], FxHashSet::default());
    while let Some(id) = pending.pop().filter(|_| seen.len() < MAX_SEARCHED) {
        match body.nodes[id].op {
            Op::Load(_) | Op::Atomic(_) | Op::ReadImage | Op::Call | Op::Opaque => return true,
            _ if seen.insert(id) => pending.extend(body.inputs(id)),
            _ => {}
        }
    }
    seen.len() >= MAX_SEARCHED
}
