//! A CUDA device, through the driver API.

mod api;
mod gate;

use super::{Description, Dispatch, Driver, Operand, ptx};
use crate::Range;
use anyhow::{Context, Result, bail, ensure};
use api::{Address, Api, Handle, call};
use gate::Gate;
use libloading::Library;
use std::ffi::{CStr, c_int, c_uint};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

// Values of `CUdevice_attribute`.
const MAX_BLOCK_THREADS: c_int = 1;
const MAX_BLOCK_SHARED_BYTES: c_int = 8;
const CLOCK_KHZ: c_int = 13;
const MULTIPROCESSORS: c_int = 16;
const INTEGRATED: c_int = 18;
const L2_CACHE_BYTES: c_int = 38;
const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;

/// A device whose context is current on the thread that opened it.
pub struct Cuda {
    api: Api,
    device: c_int,
    name: String,
    capability: u32,
    /// These mark the start and the end of a launch.
    events: [Handle; 2],
    gate: Result<Gate>,
}

impl Cuda {
    pub fn open(ordinal: u16) -> Result<Self> {
        // SAFETY: loading the driver runs only its own initialisers.
        let library = unsafe { Library::new("libcuda.so.1") };
        let api = Api(Box::leak(Box::new(library.context("cannot load the CUDA driver")?)));
        let (mut device, mut context, mut name) = (0, null_mut(), [0u8; 256]);
        let mut events = [null_mut(); 2];
        // SAFETY: the types are those of cuda.h, and each pointer is to a local of that type.
        unsafe {
            call!(api, cuInit(0 => c_uint))?;
            call!(api, cuDeviceGet(&mut device => *mut c_int, ordinal.into() => c_int))
                .with_context(|| format!("no CUDA device {ordinal}"))?;
            call!(api, cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => c_int, device => c_int))?;
            call!(api, cuDevicePrimaryCtxRetain(&mut context => *mut Handle, device => c_int))?;
            call!(api, cuCtxSetCurrent(context => Handle))?;
            for event in &mut events {
                call!(api, cuEventCreate(event => *mut Handle, 0 => c_uint))?;
            }
        }
        let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy().into_owned();
        let capability = api.attribute(device, CAPABILITY_MAJOR)? * 10
            + api.attribute(device, CAPABILITY_MINOR)?;
        Ok(Self { api, device, name, capability, events, gate: Gate::new(api) })
    }

    /// Says why its times include the host's launch latency, if they do.
    pub fn why_latency_counts(&self) -> Option<String> {
        self.gate.as_ref().err().map(|cause| format!("{cause:#}"))
    }

    pub fn load(&self, ptx: &str, kernel: &str) -> Result<Handle> {
        self.api.function(self.api.load(ptx).context("the driver refused its PTX")?, kernel)
    }

    pub fn describe(&self) -> Result<Description> {
        let (mut version, mut memory) = (0, 0);
        // SAFETY: the types are those of cuda.h.
        unsafe {
            call!(self.api, cuDriverGetVersion(&mut version => *mut c_int))?;
            call!(self.api, cuDeviceTotalMem_v2(&mut memory => *mut usize, self.device => c_int))?;
        }
        let attribute = |which| self.api.attribute(self.device, which);
        Ok(Description {
            name: self.name.clone(),
            kind: "GPU".into(),
            platform: "CUDA".into(),
            driver: format!("{}.{}", version / 1000, version % 1000 / 10),
            compute_units: attribute(MULTIPROCESSORS)?,
            clock_mhz: attribute(CLOCK_KHZ)? / 1000,
            cache_bytes: attribute(L2_CACHE_BYTES)?.into(),
            memory_bytes: memory as u64,
            shares_host_memory: attribute(INTEGRATED)? != 0,
            has_doubles: true,
            host_clock: false,
            board: None,
            architecture: Some(format!("sm_{}", self.capability)),
            max_work_group: Some(attribute(MAX_BLOCK_THREADS)?.into()),
            local_bytes: Some(attribute(MAX_BLOCK_SHARED_BYTES)?.into()),
        })
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        for event in self.events {
            // SAFETY: the type is that of cuda.h, and each event is released once.
            unsafe { call!(self.api, cuEventDestroy_v2(event => Handle)).ok() };
        }
    }
}

pub struct Memory {
    api: Api,
    address: Address,
    bytes: usize,
}

impl Memory {
    /// Times a copy by the host's clock, as copies from pageable memory pass through the host.
    fn copy(&self, bytes: usize, copy: impl FnOnce() -> Result<()>) -> Result<Duration> {
        ensure!(bytes <= self.bytes, "the buffer has {} bytes, not {bytes}", self.bytes);
        let start = Instant::now();
        copy()?;
        // A write may return before its last bytes have arrived.
        // SAFETY: the type is that of cuda.h.
        unsafe { call!(self.api, cuCtxSynchronize()) }.map(|()| start.elapsed())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the type is that of cuda.h, and the memory is released once.
        unsafe { call!(self.api, cuMemFree_v2(self.address => Address)).ok() };
    }
}

impl Driver for Cuda {
    type Function = Handle;
    type Buffer = Memory;

    fn compile(&self, names: &[&str], source: &str) -> Result<Vec<Handle>> {
        let module = ptx::compile_and_load(&ptx::as_cuda(source), self.capability, |ptx| {
            self.api.load(ptx)
        })?;
        names.iter().map(|name| self.api.function(module, name)).collect()
    }

    fn allocate(&self, words: usize) -> Result<Memory> {
        let (mut address, bytes) = (0, words * size_of::<u32>());
        // SAFETY: the types are those of cuda.h.
        unsafe { call!(self.api, cuMemAlloc_v2(&mut address => *mut Address, bytes => usize))? };
        Ok(Memory { api: self.api, address, bytes })
    }

    fn write(&self, memory: &mut Memory, words: &[u32]) -> Result<Duration> {
        let (from, bytes) = (words.as_ptr(), size_of_val(words));
        // SAFETY: the types are those of cuda.h, and both sides of the copy hold `bytes`.
        memory.copy(bytes, || unsafe {
            call!(self.api, cuMemcpyHtoD_v2(
                memory.address => Address, from => *const u32, bytes => usize
            ))
        })
    }

    fn read(&self, memory: &Memory, words: &mut [u32]) -> Result<Duration> {
        let (bytes, to) = (size_of_val(words), words.as_mut_ptr());
        // SAFETY: the types are those of cuda.h, and both sides of the copy hold `bytes`.
        memory.copy(bytes, || unsafe {
            call!(self.api, cuMemcpyDtoH_v2(
                to => *mut u32, memory.address => Address, bytes => usize
            ))
        })
    }

    unsafe fn launch(
        &self,
        &function: &Handle,
        Dispatch { range, offset, shared_bytes }: &Dispatch,
        operands: &[Operand<Memory>],
        is_queued: bool,
    ) -> Result<Duration> {
        ensure!(*offset == [0; 3], "CUDA has no global offset");
        let bytes = |operand: &Operand<Memory>| match *operand {
            Operand::Buffer(memory, first) => {
                Ok((memory.address + (first * size_of::<u32>()) as Address).to_ne_bytes().to_vec())
            }
            Operand::Value(bytes) => Ok(bytes.to_vec()),
            Operand::Local(_) => bail!("CUDA has no arguments in shared memory"),
        };
        let mut values = operands.iter().map(bytes).collect::<Result<Vec<_>>>()?;
        let mut pointers: Vec<Handle> =
            values.iter_mut().map(|it| it.as_mut_ptr().cast()).collect();
        let block = range.local.unwrap_or_else(|| choose_block(range));
        let grid = [0, 1, 2].map(|at| (range.global[at] / block[at]) as c_uint);
        let (block, [start, end]) = (block.map(|size| size as c_uint), self.events);
        let (stream, mut milliseconds) = (null_mut(), 0f32);
        // SAFETY: the types are those of cuda.h, and the caller vouches for the arguments.
        unsafe {
            let mut enqueue = || {
                call!(self.api, cuEventRecord(start => Handle, stream => Handle))?;
                self.api.enqueue(
                    function,
                    grid,
                    block,
                    c_uint::try_from(*shared_bytes)?,
                    &mut pointers,
                )?;
                call!(self.api, cuEventRecord(end => Handle, stream => Handle))
            };
            match &self.gate {
                Ok(gate) if is_queued => gate.hold(enqueue)?,
                _ => enqueue()?,
            }
            call!(self.api, cuEventSynchronize(end => Handle))?;
            call!(self.api, cuEventElapsedTime(
                &mut milliseconds => *mut f32, start => Handle, end => Handle
            ))?;
        }
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3)?)
    }
}

/// CUDA has no choice of its own. This is the widest block of up to 256 that divides the range.
fn choose_block(range: &Range) -> [u64; 3] {
    let mut room = 256;
    range.global.map(|items| {
        let size = (1 << items.trailing_zeros()).min(room);
        room /= size;
        size
    })
}

#[test]
fn a_chosen_block_divides_the_range() {
    let block = |global| choose_block(&Range { global, local: None });
    assert_eq!([[4096, 1, 1], [96, 64, 32]].map(block), [[256, 1, 1], [32, 8, 1]]);
}
