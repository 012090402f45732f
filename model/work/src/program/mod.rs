//! Arithmetic as a list of steps, each of which uses the results of earlier ones.

mod convert;
mod evaluate;
mod function;
mod sampler;

pub use convert::Exporter;
pub(crate) use convert::import;
pub use evaluate::{Allowance, Evaluator, add_terms, unsigned_term};
pub use function::Function;
pub use sampler::{Effort, Sampler};

use serde::{Deserialize, Serialize};

pub const MAX_STEPS: usize = 200_000;
pub const MAX_NESTED_SUMS: usize = 8;

/// A step's place in its program, and so its result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(pub u32);

/// What a launch tells a formula. Sizes are of one dimension, from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parameter {
    /// An integer as it was given. A negative one wraps around if it is unsigned.
    Argument {
        position: u32,
        bits: u8,
        is_unsigned: bool,
    },
    /// An integer after a cast to this type.
    Cast {
        position: u32,
        bits: u8,
        is_unsigned: bool,
    },
    /// The float at this position is a whole number over a power of two.
    Numerator(u32),
    Denominator(u32),
    /// The trips of a loop that only data bounds.
    Trips,
    /// The trips after which data ends a loop early. Without the option `trips`, it never does.
    MaxTrips,
    /// These two are the same for the loop at this source line.
    TripsAt(u32),
    MaxTripsAt(u32),
    /// The trips of a loop that retries an atomic update at this line, which is 0 where it is not known.
    TriesAt(u32),
    Taken(Taken),
    Offset(u8),
    Groups(u8),
    Local(u8),
    Global(u8),
    /// In GPU code, this is the result of one of the formula's own steps.
    Counted(Slot),
}

/// The share of its runs in which a branch on data is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Taken {
    /// This tells it from the other branches, whose outcomes are their own.
    pub number: u32,
    /// This is 0 where it is not known.
    pub line: u32,
    /// Unless it is given, the share is this many 64ths.
    pub usual: u8,
}

impl Taken {
    /// Branches past a limit have this number in common, so their shares must not cancel.
    pub const UNNUMBERED: u32 = u32::MAX;
    pub const HALF: u8 = 32;
}

impl Parameter {
    /// The position of the argument that it reads.
    pub fn position(self) -> Option<u32> {
        match self {
            Self::Argument { position, .. }
            | Self::Cast { position, .. }
            | Self::Numerator(position)
            | Self::Denominator(position) => Some(position),
            _ => None,
        }
    }

    /// True if it is the trips of a loop that only data bounds.
    pub fn is_trips(self) -> bool {
        matches!(self, Self::Trips | Self::TripsAt(_))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Parameter(Parameter),
    /// Terms, each a coefficient and its factors, over a divisor.
    Polynomial(Vec<(f64, Vec<Slot>)>, f64),
    Apply(Function, Vec<Slot>),
    /// Takes `count` values in turn, and for each runs the steps up to its `sum`.
    /// `height` is 1 more than that of any sum inside.
    Index {
        from: Slot,
        count: Slot,
        sum: Slot,
        height: u8,
    },
    /// Adds up a step's results over the open `Index`.
    Sum(Slot),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Step>")]
pub struct Program(Vec<Step>);

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Step {
    pub fn operands(&self) -> Vec<Slot> {
        match self {
            Self::Parameter(_) => Vec::new(),
            Self::Polynomial(terms, _) => terms.iter().flat_map(|term| &term.1).copied().collect(),
            Self::Apply(_, operands) => operands.clone(),
            Self::Index { from, count, .. } => vec![*from, *count],
            Self::Sum(term) => vec![*term],
        }
    }

    fn is_well_formed(&self) -> bool {
        let is_whole = |number: f64| number.fract() == 0.0 && number.abs() < 2f64.powi(125);
        match *self {
            Self::Parameter(Parameter::Argument { bits, .. } | Parameter::Cast { bits, .. }) => {
                (1..=64).contains(&bits)
            }
            Self::Parameter(
                Parameter::Global(at)
                | Parameter::Local(at)
                | Parameter::Groups(at)
                | Parameter::Offset(at),
            ) => at < 3,
            Self::Polynomial(ref terms, divisor) => {
                divisor >= 1.0 && is_whole(divisor) && terms.iter().all(|term| is_whole(term.0))
            }
            Self::Apply(function, ref operands) => function.takes(operands.len()),
            Self::Index { height, .. } => height > 0,
            Self::Parameter(_) | Self::Sum(_) => true,
        }
    }
}

impl Program {
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub(crate) fn push_zero(&mut self) -> Slot {
        self.0.push(Step::Polynomial(Vec::new(), 1.0));
        Slot(self.0.len() as u32 - 1)
    }

    pub fn parameters(&self) -> impl Iterator<Item = Parameter> {
        self.0
            .iter()
            .filter_map(|step| if let Step::Parameter(it) = step { Some(*it) } else { None })
    }
}

impl TryFrom<Vec<Step>> for Program {
    type Error = String;

    fn try_from(steps: Vec<Step>) -> Result<Self, String> {
        if steps.len() > MAX_STEPS {
            return Err(format!("the formula has more than {MAX_STEPS} steps"));
        }
        let mut open = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            let is_nested = match step {
                Step::Index { sum, .. } => {
                    (open.push(sum.index()), open.len() <= MAX_NESTED_SUMS).1
                }
                Step::Sum(_) => open.pop() == Some(at),
                _ => true,
            };
            let cause = match () {
                _ if !is_nested => "is part of a sum that is not closed, or nested too deep",
                _ if !step.is_well_formed() => "has a number that is out of range",
                _ if step.operands().iter().any(|slot| slot.index() >= at) => "uses a later step",
                _ => continue,
            };
            return Err(format!("step {at} of the formula {cause}"));
        }
        open.is_empty().then_some(Self(steps)).ok_or("a sum of the formula is not closed".into())
    }
}
