//! Times commands by their events.
//!
//! Finished commands are collected in every call through which a program can learn that one has
//! finished. Callbacks would not do: they may run late, after the program has ended.

use crate::clock::Stopwatch;
use crate::guarded::Guarded;
use crate::log;
use crate::query::ask;
use devmap_measure::recording::protocol::{Event, Id};
use opencl_sys::*;
use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

/// What a command's time is charged to.
#[derive(Clone, Copy)]
pub enum Account {
    Launch(Id),
    Memory(Id),
}

/// An enqueued command, which owns one reference to its event.
struct Command {
    event: cl_event,
    account: Option<Account>,
    stopwatch: Option<Stopwatch>,
}

// SAFETY: OpenCL's events may be used from any thread.
unsafe impl Send for Command {}
// SAFETY: as above.
unsafe impl Sync for Command {}

impl Drop for Command {
    fn drop(&mut self) {
        next!(clReleaseEvent(self.event));
    }
}

thread_local! {
    /// True while this thread is in one of the program's callbacks, where no event may be queried.
    pub static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// Each queue's unfinished commands, oldest first.
static PENDING: Guarded<BTreeMap<usize, VecDeque<Arc<Command>>>> = Guarded::new(BTreeMap::new());

/// Enqueues a command with an event, whether or not the program wants one. `accepted` runs only
/// where the driver took the command.
///
/// # Safety
/// `wanted` is null or writable, and `enqueue` passes its argument on as the command's event.
pub unsafe fn timed(
    queue: cl_command_queue,
    wanted: *mut cl_event,
    enqueue: impl FnOnce(*mut cl_event) -> cl_int,
    accepted: impl FnOnce() -> Option<Account>,
) -> cl_int {
    let (mut event, stopwatch) = (ptr::null_mut(), Stopwatch::start());
    let status = enqueue(if wanted.is_null() { &raw mut event } else { wanted });
    if status != CL_SUCCESS {
        return status;
    }
    if !wanted.is_null() {
        // SAFETY: the driver has just written it.
        event = unsafe { *wanted };
        if next!(clRetainEvent(event)) != CL_SUCCESS {
            return status;
        }
    }
    if !event.is_null() {
        stopwatch.iter().for_each(|stopwatch| stopwatch.stop_after(queue, event));
        let command = Arc::new(Command { event, account: accepted(), stopwatch });
        PENDING.with(|queues| queues.entry(queue.addr()).or_default().push_back(command));
    }
    collect();
    status
}

pub fn any_pending() -> bool {
    PENDING.with(|queues| !queues.is_empty())
}

/// Looks no further than each queue's oldest unfinished command, so a long queue costs no more.
pub fn collect() {
    if IN_CALLBACK.get() {
        return;
    }
    let queues: Vec<usize> = PENDING.with(|queues| queues.keys().copied().collect());
    for queue in queues {
        while collect_oldest(queue).is_some() {}
    }
}

fn collect_oldest(queue: usize) -> Option<()> {
    // Held until the lock is free again, as dropping the last one calls the driver.
    let oldest = PENDING.with(|queues| queues.get(&queue)?.front().cloned())?;
    let status = match &oldest.stopwatch {
        Some(stopwatch) if stopwatch.has_stopped() => Some(CL_COMPLETE),
        _ => ask!(clGetEventInfo(oldest.event, CL_EVENT_COMMAND_EXECUTION_STATUS) as cl_int),
    };
    let on_device = match status {
        Some(CL_QUEUED | CL_SUBMITTED | CL_RUNNING) => return None,
        Some(CL_COMPLETE) if oldest.stopwatch.is_none() => profiled_nanoseconds(oldest.event),
        _ => None,
    };
    PENDING.with(|queues| {
        let commands = queues.get_mut(&queue)?;
        // Another thread may have been quicker.
        if Arc::ptr_eq(commands.front()?, &oldest) {
            commands.pop_front();
            let stopwatch = oldest.stopwatch.as_ref().filter(|_| status == Some(CL_COMPLETE));
            let time = on_device.or(stopwatch.map(|stopwatch| stopwatch.nanoseconds(queue)));
            if let Some((account, nanoseconds)) = oldest.account.zip(time) {
                log::write(&match account {
                    Account::Launch(launch) => Event::Ran { launch, nanoseconds },
                    Account::Memory(memory) => Event::Transferred { memory, nanoseconds },
                });
            }
        }
        if commands.is_empty() {
            queues.remove(&queue);
        }
        Some(())
    })
}

fn profiled_nanoseconds(event: cl_event) -> Option<u64> {
    let start = ask!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START) as u64)?;
    let end = ask!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END) as u64)?;
    end.checked_sub(start)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clFinish(queue: cl_command_queue) -> cl_int {
    // Rusticl 22.3 does not wait for what was flushed before, and a stopwatch flushes.
    let flushed: Vec<_> = PENDING.with(|queues| {
        let commands = queues.get(&queue.addr()).into_iter().flatten();
        commands.take_while(|command| command.stopwatch.is_some()).cloned().collect()
    });
    let status = next!(clFinish(queue));
    for command in flushed {
        next!(clWaitForEvents(1, &raw const command.event));
    }
    collect();
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clWaitForEvents(count: cl_uint, events: *const cl_event) -> cl_int {
    let status = next!(clWaitForEvents(count, events));
    collect();
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetEventInfo(
    event: cl_event,
    name: cl_event_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let status = next!(clGetEventInfo(event, name, capacity, value, size));
    if name == CL_EVENT_COMMAND_EXECUTION_STATUS {
        collect();
    }
    status
}

// A held event keeps its queue and context alive, so these two let go of what they can.

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseCommandQueue(queue: cl_command_queue) -> cl_int {
    collect();
    next!(clReleaseCommandQueue(queue))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseContext(context: cl_context) -> cl_int {
    collect();
    next!(clReleaseContext(context))
}
