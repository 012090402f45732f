//! Guards a region's launch, unless its host version might give other results than the device's.
//!
//! The host version works on the host's own data, where the device's works on copies. So it may
//! reach only what its own map clauses copy, and write only what they copy back. The run-time
//! library checks the rest at each launch: that none of that data is mapped already, or twice.

mod body;
mod clauses;

use super::Region;
use super::launch::Launch;
use super::stand_in::declaring;
use crate::budget::Budget;
use crate::kernel::Kernel;
use crate::shim;
use crate::value::Value;
use devmap_files::printable;
use std::ffi::CString;

/// The launch of a region whose host version may stand in for it, as far as the module shows.
pub struct Guardable<'m> {
    launch: Value<'m>,
    host_version: Value<'m>,
    has_implicit_parts: bool,
}

impl<'m> Guardable<'m> {
    /// Fails, with the reason, where the region must stay on the device.
    pub fn new(kernel: Kernel<'m>, budget: &Budget) -> Result<Self, String> {
        let region = Region::of(kernel.0).ok_or("it is no OpenMP region")?;
        region.id().ok_or("the compile offloads to no device")?;
        let launch = Launch::of(region).ok_or("devmap does not know the code that launches it")?;
        let names = region.variable_names(0);
        let has_implicit_parts = !has_guard(launch.call) && {
            clauses::check(region, &launch, &names)?;
            body::check(region, &launch, &names, budget)?
        };
        Ok(Self {
            launch: launch.call,
            host_version: declaring(region.function()),
            has_implicit_parts,
        })
    }

    /// Has the run-time library choose at each launch, by this stored formula and by default on this
    /// machine. A launch that has a guard keeps it.
    pub fn guard(self, formula: &str, machine: &str) {
        if has_guard(self.launch) {
            return;
        }
        let [formula, machine] =
            [formula, machine].map(|text| CString::new(text).unwrap_or_default());
        let (launch, host_version) = (self.launch.raw(), self.host_version.raw());
        // SAFETY: both are live, and the call has the six arguments of a launch. Nothing is erased.
        unsafe {
            shim::devmap_openmp_guard(
                launch,
                host_version,
                formula.as_ptr(),
                machine.as_ptr(),
                self.has_implicit_parts,
            )
        };
    }
}

fn has_guard(launch: Value) -> bool {
    let is_guard =
        |user: Value| user.callee().is_some_and(|it| it.name() == "devmap_openmp_prefers_host");
    launch.operand(5).is_some_and(|arguments| arguments.users().any(is_guard))
}

fn refuse_if(condition: bool, reason: impl Into<String>) -> Result<(), String> {
    if condition { Err(reason.into()) } else { Ok(()) }
}

/// Spells a variable for a remark.
fn quoted(name: Option<&String>) -> String {
    name.filter(|name| !name.is_empty())
        .map_or("a variable".into(), |name| format!("'{}'", printable(name)))
}
