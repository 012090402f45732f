//! OpenCL, with ordinary buffer writes and reads.

use super::driver::{Driver, LoadedKernel, Operand, Range};
use super::{Device, Loaded};
use crate::opencl::opencl3;
use crate::suite::{Kernel, Workload};
use anyhow::{Context as _, Result, anyhow};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

pub struct OpenCl {
    name: String,
    uses_host_clock: bool,
    programs: RefCell<HashMap<&'static str, Program>>,
    queue: CommandQueue,
    context: Context,
}

impl OpenCl {
    /// `device` is an index from `devmap devices`, or part of a name.
    pub fn select(device: &str) -> Result<Self> {
        Self::open(&crate::opencl::select(device)?)
    }

    /// Launches are timed by the device's clock, or by the host's where that does not work.
    pub fn open(device: &crate::opencl::Device) -> Result<Self> {
        let opened = Self::open_on_host_clock(device)?;
        Ok(Self { uses_host_clock: !crate::opencl::has_sound_clock(device)?, ..opened })
    }

    /// Launches no kernel of its own, which a recording would take for one of the program's.
    pub fn open_on_host_clock(device: &crate::opencl::Device) -> Result<Self> {
        let unusable = || format!("cannot use the OpenCL device '{}'", device.name);
        let context = Context::from_device(&device.handle).with_context(unusable)?;
        // Its successor needs OpenCL 2.0.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
            .with_context(unusable)?;
        let (name, programs) = (device.name.clone(), RefCell::default());
        Ok(Self { name, uses_host_clock: true, programs, queue, context })
    }

    pub fn uses_host_clock(&self) -> bool {
        self.uses_host_clock
    }

    fn build(&self, name: &str, source: &str) -> Result<Program> {
        Program::create_and_build_from_source(&self.context, source, "")
            .map_err(|log| anyhow!("cannot compile {name}:\n{log}"))
    }

    fn time(&self, enqueue: impl FnOnce() -> opencl3::Result<Event>) -> Result<Duration> {
        let enqueued = Instant::now();
        let event = enqueue()?;
        event.wait()?;
        if self.uses_host_clock {
            return Ok(enqueued.elapsed());
        }
        let (start, end) = (event.profiling_command_start()?, event.profiling_command_end()?);
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }
}

impl Device for OpenCl {
    fn name(&self) -> &str {
        &self.name
    }

    fn load<'a>(&'a self, kernel: &Kernel, workload: &Workload) -> Result<Box<dyn Loaded + 'a>> {
        workload.check_bounds(kernel)?;
        let mut programs = self.programs.borrow_mut();
        let program = match programs.entry(kernel.name) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(self.build(kernel.name, kernel.source)?),
        };
        let function = opencl3::kernel::Kernel::create(program, kernel.name)?;
        // SAFETY: the bounds were checked above.
        Ok(Box::new(unsafe { LoadedKernel::new(self, function, workload) }?))
    }
}

impl Driver for OpenCl {
    type Function = opencl3::kernel::Kernel;
    type Buffer = Buffer<u32>;

    fn compile(&self, names: &[&str], source: &str) -> Result<Vec<Self::Function>> {
        let program = self.build(&names.join(", "), source)?;
        names.iter().map(|name| Ok(opencl3::kernel::Kernel::create(&program, name)?)).collect()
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
        range: &Range,
        operands: &[Operand<&Self::Buffer>],
    ) -> Result<Duration> {
        let (dimensions, global) = (range.dimensions as u32, range.global.as_ptr());
        let local = range.local.as_ref().map_or(null(), |local| local.as_ptr());
        // SAFETY: the caller vouches for the operands, and both sizes have all three dimensions.
        unsafe {
            for (at, operand) in (0..).zip(operands) {
                match operand {
                    Operand::Scalar(word) => function.set_arg(at, word)?,
                    Operand::Buffer(buffer) => function.set_arg(at, &buffer.get())?,
                }
            }
            let (queue, function) = (&self.queue, function.get());
            self.time(|| {
                queue.enqueue_nd_range_kernel(function, dimensions, null(), global, local, &[])
            })
        }
    }
}
