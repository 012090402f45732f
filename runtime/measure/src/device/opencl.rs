//! OpenCL, with ordinary buffer writes and reads.

use super::{Dispatch, Driver, Operand};
use crate::opencl::Device;
use anyhow::{Context as _, Result, anyhow};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

pub struct OpenCl {
    uses_host_clock: bool,
    queue: CommandQueue,
    context: Context,
}

impl OpenCl {
    /// With `uses_host_clock`, commands are timed by how long the host waits for them.
    pub fn open(device: &Device, uses_host_clock: bool) -> Result<Self> {
        let unusable = || format!("cannot use the OpenCL device '{}'", device.name);
        let context = Context::from_device(&device.handle).with_context(unusable)?;
        // Its successor needs OpenCL 2.0.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
            .with_context(unusable)?;
        Ok(Self { uses_host_clock, queue, context })
    }

    /// Gives the named kernels of one source, built with these options.
    pub fn build(&self, names: &[&str], source: &str, options: &str) -> Result<Vec<Kernel>> {
        let program = Program::create_and_build_from_source(&self.context, source, options)
            .map_err(|log| anyhow!("cannot compile {}:\n{log}", names.join(", ")))?;
        names.iter().map(|name| Ok(Kernel::create(&program, name)?)).collect()
    }

    /// Starts a launch, and does not wait for it.
    ///
    /// # Safety
    /// The conditions of [`Driver::launch`] hold.
    pub unsafe fn enqueue(
        &self,
        kernel: &Kernel,
        Dispatch { range, offset, .. }: &Dispatch,
        operands: &[Operand<Buffer<u32>>],
    ) -> opencl3::Result<Event> {
        let narrow = |sizes: [u64; 3]| sizes.map(|size| size as usize);
        let (global, local) = (narrow(range.global), range.local.map(narrow));
        let (global, local) = (global.as_ptr(), local.as_ref().map_or(null(), |it| it.as_ptr()));
        let moved = offset.iter().rposition(|&it| it > 0).map_or(0, |at| at + 1);
        let (dimensions, offset) = (range.dimensions().max(moved) as u32, narrow(*offset));
        // Setting an argument does not keep a sub-buffer alive.
        let mut parts = Vec::new();
        // SAFETY: the caller vouches for the arguments, and all sizes have all three dimensions.
        unsafe {
            for (at, operand) in (0..).zip(operands) {
                match *operand {
                    Operand::Value(bytes) => {
                        set_kernel_arg(kernel.get(), at, bytes.len(), bytes.as_ptr().cast())?
                    }
                    Operand::Local(bytes) => kernel.set_arg_local_buffer(at, bytes)?,
                    Operand::Buffer(buffer, 0) => kernel.set_arg(at, &buffer.get())?,
                    Operand::Buffer(buffer, first) => {
                        let words = buffer.size()? / size_of::<u32>() - first;
                        let part = buffer.create_sub_buffer(CL_MEM_READ_WRITE, first, words)?;
                        kernel.set_arg(at, &part.get())?;
                        parts.push(part);
                    }
                }
            }
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                dimensions,
                offset.as_ptr(),
                global,
                local,
                &[],
            )
        }
    }

    fn time(&self, enqueue: impl FnOnce() -> opencl3::Result<Event>) -> Result<Duration> {
        let enqueued = Instant::now();
        let event = enqueue()?;
        event.wait()?;
        if self.uses_host_clock { Ok(enqueued.elapsed()) } else { time_on_device(&event) }
    }
}

/// How long a finished command took by the device's own clock.
pub fn time_on_device(event: &Event) -> Result<Duration> {
    let (start, end) = (event.profiling_command_start()?, event.profiling_command_end()?);
    Ok(Duration::from_nanos(end.saturating_sub(start)))
}

impl Driver for OpenCl {
    type Function = Kernel;
    type Buffer = Buffer<u32>;

    fn compile(&self, names: &[&str], source: &str) -> Result<Vec<Kernel>> {
        self.build(names, source, "")
    }

    fn allocate(&self, words: usize) -> Result<Self::Buffer> {
        // SAFETY: no host pointer is given.
        Ok(unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, words, null_mut()) }?)
    }

    fn write(&self, buffer: &mut Self::Buffer, words: &[u32]) -> Result<Duration> {
        // SAFETY: the write blocks while `words` is borrowed, and OpenCL checks its length.
        self.time(|| unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, words, &[]) })
    }

    fn read(&self, buffer: &Self::Buffer, words: &mut [u32]) -> Result<Duration> {
        // SAFETY: the read blocks while `words` is borrowed, and OpenCL checks its length.
        self.time(|| unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, words, &[]) })
    }

    unsafe fn launch(
        &self,
        function: &Self::Function,
        dispatch: &Dispatch,
        operands: &[Operand<Self::Buffer>],
        _is_queued: bool,
    ) -> Result<Duration> {
        // SAFETY: the caller vouches for the arguments.
        self.time(|| unsafe { self.enqueue(function, dispatch, operands) })
    }
}
