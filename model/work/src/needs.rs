//! What a formula's steps read of a launch. Every prediction asks, so it is worked out once.

use crate::program::{Parameter, Slot};
use crate::{Argument, Formula};
use std::collections::BTreeSet;
use std::sync::OnceLock;

#[derive(Debug)]
pub(crate) struct Needs {
    /// These are indices into the formula's arguments.
    pub arguments: Vec<usize>,
    uses_local: bool,
    /// The steps after this one only tell whether the counts and bytes hold.
    pub last_amount: Slot,
}

/// This is no part of a formula's value, so a copy starts empty and all are equal.
#[derive(Debug, Default)]
pub struct CachedNeeds(OnceLock<Needs>);

impl Clone for CachedNeeds {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for CachedNeeds {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Formula {
    /// The arguments that the work depends on, in order.
    pub fn needed_arguments(&self) -> Vec<&Argument> {
        self.needs().arguments.iter().map(|&at| &self.arguments[at]).collect()
    }

    /// True if the work depends on the work-group size.
    pub fn uses_local(&self) -> bool {
        self.needs().uses_local
    }

    pub(crate) fn needs(&self) -> &Needs {
        self.needs.0.get_or_init(|| {
            let read = BTreeSet::from_iter(self.steps.parameters().filter_map(Parameter::position));
            Needs {
                last_amount: self.amounts().fold(Slot(0), Slot::max),
                arguments: (0..self.arguments.len())
                    .filter(|&at| read.contains(&self.arguments[at].position))
                    .collect(),
                uses_local: self
                    .steps
                    .parameters()
                    .any(|it| matches!(it, Parameter::Local(_) | Parameter::Groups(_))),
            }
        })
    }
}
