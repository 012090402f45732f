//! Reads the OpenMP regions of a host module, and guards their launches.
//!
//! `stand_in` makes an ordinary kernel of a region's host version. `variables` follows the host's
//! unoptimised code, in which `launch` finds what the run time is told. `residence` tells which of
//! that data is on the device already, and `transfer` puts the rest into the formula.
//!
//! `guard` lets the program choose the host version, where that gives the same results.

mod guard;
mod launch;
mod names;
mod residence;
mod sizes;
mod stand_in;
mod transfer;
mod variables;

use crate::budget::Budget;
use crate::kernel::Kernel;
use crate::module::Module;
use crate::value::Value;
use crate::work::{self, Purpose};
use devmap_work::{Assumption, Construct, Formula};
use launch::Launch;
use names::{OUTLINED, target_name};

pub use guard::Guardable;
pub(crate) use residence::MappedObjects;

/// This is the host's version of a region.
#[derive(Clone, Copy)]
pub(crate) enum Region<'m> {
    Target(Value<'m>),
    /// A `parallel for` that is not offloaded.
    HostLoop(Value<'m>),
}

impl<'m> Module<'m> {
    pub fn has_openmp(self) -> bool {
        self.has_flag("openmp")
    }

    /// True if this is the half of an offloading compile that is for the device. The host's half
    /// judges its regions.
    pub fn is_openmp_device(self) -> bool {
        self.has_flag("openmp-device")
    }

    /// True if `function` is a region that is to be judged.
    pub(crate) fn is_region(self, function: Value) -> bool {
        match Region::of(function) {
            Some(Region::Target(_)) => true,
            Some(Region::HostLoop(body)) => self.judges_host_loops() && is_host_loop(body),
            None => false,
        }
    }

    /// Gives the name and the launch of each region that has no host version, as offloading is
    /// mandatory.
    pub fn mandatory_regions(self) -> Vec<(String, Place<'m>)> {
        let launcher = self.has_openmp().then(|| self.function(c"__tgt_target_kernel"));
        let mandatory = |call: Value<'m>| {
            let id = call.operand(4)?.name();
            let symbol = id.strip_prefix('.')?.strip_suffix(".region_id")?;
            let name = target_name(symbol)?.to_owned();
            call.function()?.sibling(symbol).is_none().then_some((name, Place(call)))
        };
        let calls = launcher.flatten().into_iter().flat_map(Value::users);
        let mut all = Vec::from_iter(calls.filter_map(mandatory));
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all
    }
}

/// A function or an instruction, at whose source line a remark is made.
#[derive(Clone, Copy)]
pub struct Place<'m>(Value<'m>);

impl Place<'_> {
    pub fn raw(self) -> crate::LLVMValueRef {
        self.0.raw()
    }
}

impl<'m> Kernel<'m> {
    /// A region's own function starts at its loop, but its call is at the pragma.
    pub fn place(self) -> Place<'m> {
        Place(Region::of(self.0).and_then(Region::call).unwrap_or(self.0))
    }

    pub fn is_region(self) -> bool {
        Region::of(self.0).is_some()
    }

    pub fn is_target_region(self) -> bool {
        matches!(Region::of(self.0), Some(Region::Target(_)))
    }
}

impl<'m> Region<'m> {
    pub(crate) fn of(function: Value<'m>) -> Option<Self> {
        let symbol = function.name();
        if symbol.starts_with(names::TARGET_PREFIX) {
            target_name(&symbol).map(|_| Self::Target(function))
        } else {
            symbol.contains(OUTLINED).then_some(Self::HostLoop(function))
        }
    }

    fn function(self) -> Value<'m> {
        let (Self::Target(function) | Self::HostLoop(function)) = self;
        function
    }

    fn call(self) -> Option<Value<'m>> {
        self.function().users().find(|user| user.is_call())
    }

    /// This variable stands for a `target` region even after its host version has been inlined.
    pub(crate) fn id(self) -> Option<Value<'m>> {
        self.function().sibling_variable(&format!(".{}.region_id", self.function().name()))
    }

    pub(crate) fn formula(self, budget: &Budget, purpose: Purpose) -> Result<Formula, String> {
        let stand_in = self.stand_in(budget)?;
        let mut formula = work::formula(stand_in.kernel.function(), budget, purpose)?;
        if stand_in.repeats_work {
            let text = "some work that a team does once is counted for each of its threads";
            formula.leeway.may_be_less = true;
            formula.assumptions.push(assumption(self.call(), Construct::Branch, text));
        }
        let is_defined =
            |name: &str| self.function().sibling(name).is_some_and(Value::is_definition);
        formula.missing_bodies.retain(|name| !is_defined(name));
        if let Some(launch) = Launch::of(self) {
            transfer::add_maps(&mut formula, &launch, &budget.mapped);
        }
        Ok(formula)
    }
}

fn assumption(place: Option<Value>, construct: Construct, text: &str) -> Assumption {
    let (file, line) = place.and_then(Value::source_line).unzip();
    Assumption { file, line, construct, text: text.into() }
}

/// True if a `parallel` region forks this function, and it shares out a loop.
fn is_host_loop(body: Value) -> bool {
    let is_fork = |call: Value| call.callee().is_some_and(|it| it.name() == "__kmpc_fork_call");
    let shares_loop = |callee: Value| {
        ["__kmpc_for_static_init", "__kmpc_dispatch_init"]
            .iter()
            .any(|it| callee.name().starts_with(it))
    };
    body.users().any(is_fork) && callees(stand_in::declaring(body)).any(shares_loop)
}

fn callees(function: Value) -> impl Iterator<Item = Value> {
    function.blocks().flat_map(Value::instructions).filter_map(Value::called_function)
}
