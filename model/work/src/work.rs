//! A formula's value at one launch.

use crate::program::{Parameter, Sampler};
use crate::{Assumption, Construct, Demand, Formula, Launch, Sizes};
use devmap_files::printable;
use std::fmt;

#[derive(Debug, Clone, PartialEq)]
pub struct Work {
    pub global: Sizes,
    /// The work-group that was given, or that the kernel requires, or else a usual one.
    pub local: Sizes,
    pub demand: Demand,
    /// What was assumed of this launch, besides the formula's own assumptions.
    pub assumptions: Vec<Assumption>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum LaunchError {
    /// The formula needs the global size or these arguments, which were not given.
    Missing { global: bool, arguments: Vec<String> },
    /// An argument's integer type of this many bits cannot hold its value.
    OutOfRange { name: String, value: f64, bits: u8 },
}

impl Formula {
    pub fn evaluate(&self, launch: &Launch) -> Result<Work, LaunchError> {
        self.work(launch, false)
    }

    /// Evaluates with fewer terms of any sum that has no closed form, for a search over launches.
    pub fn estimate(&self, launch: &Launch) -> Result<Work, LaunchError> {
        self.work(launch, true)
    }

    fn work(&self, launch: &Launch, is_rough: bool) -> Result<Work, LaunchError> {
        let arguments = self.argument_values(launch)?;
        let global = launch.global.expect("checked with the arguments");
        let stated = launch.stated_local().or(self.required_local.and_then(Sizes::new));
        let local = stated.unwrap_or_else(|| global.usual_local());
        let parameter = |parameter| match parameter {
            Parameter::Global(at) => global.get()[usize::from(at)] as f64,
            Parameter::Local(at) => local.get()[usize::from(at)] as f64,
            Parameter::Groups(at) => {
                global.get()[usize::from(at)].div_ceil(local.get()[usize::from(at)]) as f64
            }
            Parameter::Trips => launch.data_trips(),
            Parameter::MaxTrips => launch.max_trips(),
            Parameter::Argument { position, .. } => {
                arguments.iter().find(|given| given.0 == position).map_or(0.0, |given| given.1)
            }
        };
        let mut sampler =
            if is_rough { Sampler::rough(parameter) } else { Sampler::new(parameter) };
        let mut demand = Demand::of(self, &mut sampler, stated.map_or(0, Sizes::product) as f64);
        let guessed_local = stated.is_none().then_some(local);
        let assumptions = self.assumed_at_launch(sampler.has_sampled, guessed_local);
        demand.is_exact &= assumptions.is_empty();
        Ok(Work { global, local, demand, assumptions })
    }

    /// The position and value of each argument that the steps use.
    fn argument_values(&self, launch: &Launch) -> Result<Vec<(u32, f64)>, LaunchError> {
        let (mut values, mut missing) = (Vec::new(), Vec::new());
        for parameter in self.steps.parameters() {
            let Parameter::Argument { position, bits, is_unsigned } = parameter else { continue };
            let name = self.argument(position).map_or("", |argument| &argument.name);
            let Some(value) = launch.argument(position, name) else {
                missing.push((position, name.to_owned()));
                continue;
            };
            let modulus = (1u128 << bits) as f64;
            if value.fract() != 0.0 || !(-modulus / 2.0..=modulus - 1.0).contains(&value) {
                return Err(LaunchError::OutOfRange { name: name.to_owned(), value, bits });
            }
            values
                .push((position, if is_unsigned && value < 0.0 { value + modulus } else { value }));
        }
        if launch.global.is_some() && missing.is_empty() {
            return Ok(values);
        }
        missing.sort();
        let arguments = missing.into_iter().map(|(_, name)| name).collect();
        Err(LaunchError::Missing { global: launch.global.is_none(), arguments })
    }

    /// True if the work depends on the work-group size.
    pub fn uses_local(&self) -> bool {
        self.steps.parameters().any(|it| matches!(it, Parameter::Local(_) | Parameter::Groups(_)))
    }

    fn assumed_at_launch(
        &self,
        has_sampled: bool,
        guessed_local: Option<Sizes>,
    ) -> Vec<Assumption> {
        let local = guessed_local.filter(|_| self.uses_local()).map(|local| {
            format!("the work depends on the work-group size, which the driver chooses; assumed {local}, unless 'local' is given")
        });
        let sampled = has_sampled.then(|| {
            "a sum with no closed form was estimated from a sample of its terms".to_owned()
        });
        let assumption =
            |text| Assumption { file: None, line: None, construct: Construct::Launch, text };
        local.into_iter().chain(sampled).map(assumption).collect()
    }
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
            Self::OutOfRange { name, value, bits } => {
                write!(
                    f,
                    "argument '{}' is an integer of {bits} bits, which cannot be {value}",
                    printable(name)
                )
            }
        }
    }
}

impl std::error::Error for LaunchError {}
