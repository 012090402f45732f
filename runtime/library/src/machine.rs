//! Opens the machine that the program runs on.

use crate::{ErrorKind, Machine, Result};
use devmap_machine::DEFAULT_MACHINE;
use std::sync::Arc;

/// This variable names the machine where the program does not.
pub(crate) const VARIABLE: &str = "DEVMAP_MACHINE";

/// `name` is as for the option `machine`. Without it, `DEVMAP_MACHINE` gives it, or else it is the
/// default machine.
pub fn open_machine(name: Option<&str>) -> Result<Arc<Machine>> {
    let from_variable = || std::env::var(VARIABLE).ok().filter(|name| !name.is_empty());
    let name = name.map(str::to_owned).or_else(from_variable).unwrap_or(DEFAULT_MACHINE.into());
    let machine = Machine::named(&name).map_err(|cause| ErrorKind::Machine.because(cause))?;
    // The slowdown models are read now, as the program may change its working folder.
    machine.contention().ok();
    Ok(machine.into())
}
