//! What only a small kernel can tell of a device: how its clock runs, and what its compiler
//! defines.

use crate::opencl::Device;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot run a test kernel on the OpenCL device '{device}': {cause}")]
pub struct ProbeError {
    device: String,
    cause: String,
}

/// Whether the device's time for a command agrees with the host's. Some drivers give constants.
///
/// A busy host waits longer than the kernel runs, so one agreement is enough, and only several
/// long launches without one condemn the clock.
pub fn has_sound_clock(device: &Device) -> Result<bool, ProbeError> {
    const SOURCE: &str = "kernel void probe(global uint *words) {
        uint state = 1;
        for (uint trips = words[0]; trips; trips--) state = (state ^ state >> 7) * 69069 + 1;
        words[0] = state;
    }";
    const MEASURABLE: Duration = Duration::from_millis(2);
    const LONG: Duration = Duration::from_millis(100);
    with_probe(device, SOURCE, "", 1, |probe| {
        // The first launch may compile.
        probe.run(&mut [1])?;
        let (mut trips, mut long_disagreements) = (1 << 14, 0);
        while long_disagreements < 3 {
            let (event, on_host) = probe.run(&mut [trips])?;
            let stamps =
                event.profiling_command_start().ok().zip(event.profiling_command_end().ok());
            let on_device = stamps.map_or(0, |(start, end)| end.saturating_sub(start));
            let ratio = Duration::from_nanos(on_device).div_duration_f64(on_host);
            if on_host >= MEASURABLE && (0.5..1.1).contains(&ratio) {
                return Ok(true);
            }
            match trips.checked_mul(2) {
                Some(more) if on_host < LONG => trips = more,
                _ => long_disagreements += 1,
            }
        }
        Ok(false)
    })
}

/// The value that the device's compiler gives each of these integer macros, if it defines it.
///
/// Queries do not tell: PoCL reports OpenCL C 1.2, and compiles as 3.0.
pub fn macro_values(
    device: &Device,
    options: &str,
    names: &[&str],
) -> Result<Vec<Option<u32>>, ProbeError> {
    const UNDEFINED: u32 = u32::MAX;
    let store = |(at, name)| format!("#ifdef {name}\nwords[{at}] = {name} + 0;\n#endif\n");
    let stores: String = names.iter().enumerate().map(store).collect();
    let source = format!("kernel void probe(global uint *words) {{\n{stores}}}\n");
    let mut words = vec![UNDEFINED; names.len()];
    with_probe(device, &source, options, words.len(), |probe| probe.run(&mut words))?;
    Ok(words.into_iter().map(|word| (word != UNDEFINED).then_some(word)).collect())
}

/// A kernel of one work-item, and the buffer that is its only argument.
struct Probe {
    kernel: Kernel,
    buffer: Buffer<u32>,
    queue: CommandQueue,
}

fn with_probe<T>(
    device: &Device,
    source: &str,
    options: &str,
    words: usize,
    work: impl FnOnce(&mut Probe) -> Result<T, ClError>,
) -> Result<T, ProbeError> {
    let run = || {
        let context = Context::from_device(&device.handle)?;
        // Its successor needs OpenCL 2.0.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
        let mut program = Program::create_from_source(&context, source)?;
        program.build(context.devices(), options)?;
        let kernel = Kernel::create(&program, "probe")?;
        // SAFETY: no host pointer is given.
        let buffer = unsafe { Buffer::create(&context, CL_MEM_READ_WRITE, words, null_mut()) }?;
        // SAFETY: the parameter is a global pointer, and the probe keeps the buffer.
        unsafe { kernel.set_arg(0, &buffer.get()) }?;
        work(&mut Probe { kernel, buffer, queue })
    };
    run().map_err(|cause| ProbeError { device: device.name.clone(), cause: cause.to_string() })
}

impl Probe {
    /// Runs the kernel on `words`, and gives its event and the time that the host waited for it.
    fn run(&mut self, words: &mut [u32]) -> Result<(Event, Duration), ClError> {
        let (queue, one) = (&self.queue, [1].as_ptr());
        // SAFETY: the transfers block while `words` is borrowed, and OpenCL checks their length.
        // This file's kernels stay within the buffer.
        unsafe {
            queue.enqueue_write_buffer(&mut self.buffer, CL_BLOCKING, 0, words, &[])?;
            let start = Instant::now();
            let event =
                queue.enqueue_nd_range_kernel(self.kernel.get(), 1, null(), one, one, &[])?;
            queue.finish()?;
            let on_host = start.elapsed();
            queue.enqueue_read_buffer(&self.buffer, CL_BLOCKING, 0, words, &[])?;
            Ok((event, on_host))
        }
    }
}
