//! Which cores a thread runs on.

use anyhow::{Context, Result, ensure};
use std::io::Error;
use std::mem::{size_of, zeroed};

/// The cores that the calling thread may use.
pub fn allowed() -> Result<Vec<usize>> {
    // SAFETY: all zeros is the empty set, its size goes with it, and every index is within it.
    unsafe {
        let mut set: libc::cpu_set_t = zeroed();
        if libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut set) != 0 {
            return Err(Error::last_os_error()).context("cannot list the cores");
        }
        Ok((0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &set)).collect())
    }
}

/// Checks that `cores` are distinct and usable.
pub fn check(cores: &[usize]) -> Result<()> {
    let allowed = allowed()?;
    for (at, core) in cores.iter().enumerate() {
        ensure!(allowed.contains(core), "core {core} is not among the usable cores {allowed:?}");
        ensure!(!cores[..at].contains(core), "core {core} is named twice");
    }
    Ok(())
}

/// Pins the calling thread, and so every thread and process that it starts later.
pub fn pin(core: usize) -> Result<()> {
    ensure!(core < libc::CPU_SETSIZE as usize, "there is no core {core}");
    // SAFETY: all zeros is the empty set, its size goes with it, and `core` is within it.
    let status = unsafe {
        let mut set: libc::cpu_set_t = zeroed();
        libc::CPU_SET(core, &mut set);
        libc::sched_setaffinity(0, size_of::<libc::cpu_set_t>(), &set)
    };
    ensure!(status == 0, "cannot pin to core {core}: {}", Error::last_os_error());
    Ok(())
}
