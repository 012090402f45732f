//! Makes the kernel that stands in for a region. `shim/openmp/` does the editing.

use super::launch::Launch;
use super::{Region, callees};
use crate::budget::Budget;
use crate::canonical::Canonical;
use crate::shim;
use crate::value::Value;
use std::ffi::{CStr, CString};

/// Each round frees the variables whose addresses the last one found in other variables.
pub(super) const PROMOTE: &CStr = c"sroa,early-cse,sroa,early-cse,sroa,early-cse,adce";

/// The run time passes the body of a `parallel` region this many arguments before its variables.
const THREAD_ARGUMENTS: usize = 2;

pub(crate) struct StandIn<'m> {
    pub kernel: Canonical<'m>,
    /// True if each of a team's threads does some work that the team does only once.
    pub repeats_work: bool,
}

impl<'m> Region<'m> {
    /// Fails, with the reason, on a region that cannot be judged.
    pub(crate) fn stand_in(self, budget: &Budget) -> Result<StandIn<'m>, String> {
        let (region, is_host_loop) = (self.function(), matches!(self, Self::HostLoop(_)));
        if region.result_type().is_some_and(|result| !result.is_void()) {
            return Err("it has an OpenMP region's name, but gives a result".into());
        }
        let mut copy = Canonical::of_region(region, budget)?;
        // SAFETY: we own the copy.
        let team = unsafe { shim::devmap_openmp_lower(copy.function, is_host_loop) };
        copy.simplify(PROMOTE);
        if let Some(unknown) = callees(copy.function()).find_map(|it| construct(&it.name())) {
            return Err(format!("it has {unknown}, whose work devmap cannot count"));
        }
        // SAFETY: we own the copy.
        let repeats_work = !unsafe { shim::devmap_openmp_leave_to_first(copy.function) };
        let names = self.variable_names(if is_host_loop { THREAD_ARGUMENTS } else { 0 });
        let names =
            Vec::from_iter(names.into_iter().map(|it| CString::new(it).unwrap_or_default()));
        let launch = Launch::of(self);
        let variable = |(at, name): (usize, &CString)| shim::Variable {
            name: name.as_ptr(),
            source: launch
                .as_ref()
                .and_then(|it| it.source_of_extent(at))
                .filter(|&it| it < names.len())
                .unwrap_or(at),
        };
        let variables = Vec::from_iter(names.iter().enumerate().map(variable));
        // SAFETY: we own the copy, which has the region's arguments, and these describe the last
        // of them. The shim gives another function of the same module.
        copy.function = unsafe {
            let (declared, count) = (declaring(region).raw(), variables.len());
            shim::devmap_openmp_make_kernel(
                copy.function,
                region.raw(),
                declared,
                variables.as_ptr(),
                count,
                team,
            )
        };
        Ok(StandIn { kernel: copy, repeats_work })
    }

    /// Names the arguments from the `first` on. A name is empty where the compiler has kept none.
    pub(super) fn variable_names(self, first: usize) -> Vec<String> {
        let declared = Vec::from_iter(declaring(self.function()).parameters());
        let mapped = Launch::of(self).map(|launch| launch.argument_names()).unwrap_or_default();
        let name = |(at, own): (usize, Value)| {
            let names = [Some(own.name().into()), declared.get(at).and_then(|it| it.debug_name())];
            let mut names = names.into_iter().chain([mapped.get(at).cloned()]).flatten();
            // clang's own variables start with a point.
            names.find(|name| !name.is_empty() && !name.starts_with('.')).unwrap_or_default()
        };
        self.function().parameters().enumerate().skip(first).map(name).collect()
    }
}

/// Under -g, a region's function only calls another, which has the source's types and names.
pub(super) fn declaring(function: Value) -> Value {
    let is_twin = |callee: &Value| callee.is_definition() && callee.name().contains("_debug__");
    callees(function).find(is_twin).unwrap_or(function)
}

/// Says what a call of OpenMP's run time stands for in the source.
pub(super) fn construct(callee: &str) -> Option<String> {
    let name = callee.strip_prefix("__kmpc_")?;
    let known = [
        ("critical", "a critical section"),
        ("task", "tasks"),
        ("ordered", "an ordered loop"),
        ("dispatch_fini", "an ordered loop"),
        ("alloc", "an allocator"),
        ("for_static_init", "a loop that was optimised before devmap saw it"),
    ];
    let words = known.iter().find(|(part, _)| name.contains(part));
    Some(words.map_or_else(|| format!("a call of '{callee}'"), |it| it.1.into()))
}
