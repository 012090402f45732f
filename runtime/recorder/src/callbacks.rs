//! Wraps the program's event callbacks, since one may be all that it waits for.
//!
//! A driver may hold an event's lock while it calls back, as Rusticl does. So no event is queried
//! on a thread that is in a callback.

use crate::events::{self, IN_CALLBACK};
use crate::process;
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::Duration;

type Callback = unsafe extern "C" fn(cl_event, cl_int, *mut c_void);

/// Waits for another thread to collect. If the driver holds that one up, it is not tried again.
fn collect_elsewhere() {
    /// A wait of this length is taken for a deadlock. The value is tuned by judgement.
    const PATIENCE: Duration = Duration::from_secs(1);
    static DRIVER_LOCKS: AtomicBool = AtomicBool::new(false);
    if DRIVER_LOCKS.load(Relaxed) || !events::any_pending() {
        return;
    }
    let (finished, wait) = mpsc::channel();
    let spawned = process::spawn(move || {
        events::collect();
        let _ = finished.send(());
    });
    if spawned.is_ok() && wait.recv_timeout(PATIENCE).is_err() {
        DRIVER_LOCKS.store(true, Relaxed);
    }
}

unsafe extern "C" fn call_back(event: cl_event, status: cl_int, wrapped: *mut c_void) {
    // SAFETY: this is the box made below, and a callback runs once.
    let (callback, data) = *unsafe { Box::from_raw(wrapped.cast::<(Callback, *mut c_void)>()) };
    if status <= CL_COMPLETE {
        collect_elsewhere();
    }
    let outer = IN_CALLBACK.replace(true);
    // SAFETY: this is the call that the program asked for.
    unsafe { callback(event, status, data) };
    IN_CALLBACK.set(outer);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetEventCallback(
    event: cl_event,
    trigger: cl_int,
    callback: Option<Callback>,
    data: *mut c_void,
) -> cl_int {
    let Some(callback) = callback else {
        return next!(clSetEventCallback(event, trigger, None, data));
    };
    let wrapped = Box::into_raw(Box::new((callback, data)));
    let status = next!(clSetEventCallback(event, trigger, Some(call_back), wrapped.cast()));
    if status != CL_SUCCESS {
        // SAFETY: the driver did not take the box.
        drop(unsafe { Box::from_raw(wrapped) });
    }
    status
}
