//! Follows `cl_khr_command_buffer`: keeps each buffer's commands, and logs them at every replay.
//! A replay has one event for all its commands, so they get no times.

use crate::extensions::Words;
use crate::guarded::Guarded;
use crate::transfers::{image_bytes, volume};
use crate::within::{copied, filled};
use crate::{device, kernels, log};
use devmap_measure::recording::protocol::Event;
use opencl_sys::*;
use std::collections::BTreeMap;

/// From this revision on, every command takes a list of properties, as only launches did before.
const PROPERTIES_EVERYWHERE: cl_version = make_version(0, 9, 5);

static COMMANDS: Guarded<BTreeMap<usize, Vec<Event>>> = Guarded::new(BTreeMap::new());

/// Notes a call that has returned `result`. It gives `None` if it cannot follow that call.
///
/// # Safety
/// The words begin with the arguments of the function of this name.
pub unsafe fn follow(name: &str, words: &Words, result: usize) -> Option<()> {
    match name {
        // The handle may be that of a released buffer.
        "clCreateCommandBufferKHR" => drop(COMMANDS.with(|buffers| buffers.remove(&result))),
        _ if !name.contains("Command") => return None,
        _ if result as cl_int != CL_SUCCESS && name != "clRemapCommandBufferKHR" => {}
        "clEnqueueCommandBufferKHR" => COMMANDS.with(|buffers| {
            buffers.get(&words[2]).into_iter().flatten().for_each(log::write);
        }),
        _ => {
            // SAFETY: the driver has accepted the arguments.
            let event = unsafe { command(name, words) }?;
            COMMANDS.with(|buffers| buffers.entry(words[0]).or_default().push(event));
        }
    }
    Some(())
}

/// # Safety
/// The words begin with arguments that the function of this name has accepted.
unsafe fn command(name: &str, words: &Words) -> Option<Event> {
    let has_properties = name == "clCommandNDRangeKernelKHR"
        || device::extension_version("cl_khr_command_buffer") >= Some(PROPERTIES_EVERYWHERE);
    // The command buffer and a queue come first. The rest are as in the `clEnqueue` function.
    let own = &words[2 + usize::from(has_properties)..];
    let (object, sizes) = (|at: usize| own[at] as cl_mem, |at: usize| own[at] as *const usize);
    let (whole, from) =
        (|at| (object(at), None), |at, offset: usize| (object(at), Some(own[offset])));
    // SAFETY: each list of sizes is read at the place that the extension gives it.
    unsafe {
        match name.strip_prefix("clCommand")?.strip_suffix("KHR")? {
            "NDRangeKernel" => {
                let grid = kernels::grid(own[1] as cl_uint, sizes(2), sizes(3), sizes(4))?;
                kernels::prepared(own[0] as cl_kernel, grid, false).map(Event::Launched)
            }
            "CopyBuffer" => copied(from(0, 2), from(1, 3), own[4] as u64),
            "CopyBufferRect" => copied(whole(0), whole(1), volume(sizes(4))),
            "CopyImage" => copied(whole(0), whole(1), image_bytes(object(0), sizes(4))),
            "CopyImageToBuffer" => copied(whole(0), from(1, 4), image_bytes(object(0), sizes(3))),
            "CopyBufferToImage" => copied(from(0, 2), whole(1), image_bytes(object(1), sizes(4))),
            "FillBuffer" => filled(from(0, 3), own[4] as u64),
            "FillImage" => filled(whole(0), image_bytes(object(0), sizes(3))),
            _ => None,
        }
    }
}
