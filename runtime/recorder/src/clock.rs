//! Times commands by the host's clock, for a device whose own does not work.
//!
//! A command starts when it is enqueued or when the one before it in its queue ends, whichever is
//! later. It ends when the driver calls back.

use crate::guarded::Guarded;
use devmap_measure::recording::protocol::HOST_CLOCK_VARIABLE;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Instant;

/// When each queue's latest finished command ended.
static IDLE_SINCE: Guarded<BTreeMap<usize, Instant>> = Guarded::new(BTreeMap::new());

pub struct Stopwatch {
    enqueued: Instant,
    ended: Arc<OnceLock<Instant>>,
}

impl Stopwatch {
    /// Gives `None` if the device's own clock works.
    pub fn start() -> Option<Self> {
        static IN_USE: LazyLock<bool> =
            LazyLock::new(|| std::env::var_os(HOST_CLOCK_VARIABLE).is_some());
        IN_USE.then(|| Self { enqueued: Instant::now(), ended: Arc::default() })
    }

    pub fn stop_after(&self, queue: cl_command_queue, event: cl_event) {
        unsafe extern "C" fn stop(_: cl_event, status: cl_int, ended: *mut c_void) {
            // SAFETY: this is the reference made below, and a callback runs once.
            let ended = unsafe { Arc::from_raw(ended.cast::<OnceLock<Instant>>()) };
            if status == CL_COMPLETE {
                ended.get_or_init(Instant::now);
            }
        }
        let ended = Arc::into_raw(Arc::clone(&self.ended)).cast_mut();
        next!(clSetEventCallback(event, CL_COMPLETE, Some(stop), ended.cast()));
        // Otherwise the driver may hold the command back until the program waits.
        next!(clFlush(queue));
    }

    pub fn has_stopped(&self) -> bool {
        self.ended.get().is_some()
    }

    /// Call this for each of a queue's commands once it has finished, oldest first.
    pub fn nanoseconds(&self, queue: usize) -> u64 {
        let ended = *self.ended.get_or_init(Instant::now);
        let idle_since = IDLE_SINCE.with(|queues| queues.insert(queue, ended));
        let started = idle_since.map_or(self.enqueued, |idle| idle.max(self.enqueued));
        ended.saturating_duration_since(started).as_nanos() as u64
    }
}
