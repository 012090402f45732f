//! The function that the guards of OpenMP regions call. Only the pass writes such calls.

use crate::pointers::Text;
use crate::status::{devmap_error, status};
use devmap_runtime::openmp::{KernelArguments, Region, Routines};
use std::ffi::{CStr, c_int};
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

/// A program has one of these for each guarded region. Another layout needs another function, as
/// programs outlive the library that they were built with.
#[repr(C)]
struct Descriptor {
    /// This is null until the first launch. A region that could not be set up stays `None`.
    region: AtomicPtr<Option<Region>>,
    formula: Text,
    machine: Text,
    routines: Routines,
    has_implicit_parts: bool,
}

impl Descriptor {
    /// Threads that meet a region first together each set it up, so that none waits on a lock.
    fn region(&self) -> Option<&Region> {
        let mut kept = self.region.load(Ordering::Acquire);
        if kept.is_null() {
            kept = Box::into_raw(Box::new(self.set_up()));
            self.region.store(kept, Ordering::Release);
        }
        // SAFETY: it came from a box that is never freed.
        unsafe { (*kept).as_ref() }
    }

    fn set_up(&self) -> Option<Region> {
        static HAS_WARNED: AtomicBool = AtomicBool::new(false);
        let mut region = None;
        let failure = status(|| {
            let (formula, machine) =
                (self.formula.bytes("formula")?, self.machine.utf8("machine")?);
            Region::new(formula, machine, self.routines, self.has_implicit_parts)
                .map(|made| region = Some(made))
        });
        if failure != 0 && !HAS_WARNED.swap(true, Ordering::Relaxed) {
            // SAFETY: the message is a C string, which lives until this thread's next failure.
            let cause = unsafe { CStr::from_ptr(devmap_error()) }.to_string_lossy();
            let _ = writeln!(
                std::io::stderr(),
                "devmap: warning: OpenMP regions stay on the device: {cause}"
            );
        }
        region
    }
}

/// Gives 1 if the region's host version is to run, and 0 for the launch that the program asked for.
#[unsafe(no_mangle)]
unsafe extern "C" fn devmap_openmp_prefers_host(
    descriptor: &Descriptor,
    arguments: &KernelArguments,
) -> c_int {
    let mut is_host = false;
    if let Some(region) = descriptor.region() {
        status(|| {
            // SAFETY: the guard passes the arguments of the launch that follows it.
            is_host = unsafe { region.prefers_host(arguments) };
            Ok(())
        });
    }
    is_host.into()
}
