//! The CUDA driver API.

use super::driver::{Driver, LoadedKernel, Operand, Range};
use super::{Description, Device, Loaded, ptx};
use crate::suite::{Kernel, Workload};
use anyhow::{Context, Result, bail, ensure};
use gate::Gate;
use libloading::Library;
use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

type Handle = *mut c_void;
type Address = u64;

// Values of `CUdevice_attribute`.
const CLOCK_KHZ: c_int = 13;
const MULTIPROCESSORS: c_int = 16;
const INTEGRATED: c_int = 18;
const L2_CACHE_BYTES: c_int = 38;
const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;

/// Calls a driver function whose parameters have the given types, and checks its status.
macro_rules! call {
    ($api:expr, $name:ident($($value:expr => $type:ty),*)) => {{
        let name = stringify!($name);
        let function = $api.0.get::<unsafe extern "C" fn($($type),*) -> c_int>(name.as_bytes());
        function.map_err(anyhow::Error::from).and_then(|f| $api.check(name, f($($value),*)))
    }};
}

mod gate;

/// Never unloaded, as the driver keeps threads of its own.
#[derive(Clone, Copy)]
struct Api(&'static Library);

impl Api {
    fn check(&self, function: &str, status: c_int) -> Result<()> {
        type Name = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;
        if status == 0 {
            return Ok(());
        }
        let mut name = null();
        // SAFETY: the type is that of cuda.h, and the name is a static string or stays null.
        unsafe {
            self.0.get::<Name>(b"cuGetErrorName")?(status, &mut name);
            ensure!(!name.is_null(), "{function} failed with status {status}");
            bail!("{function} failed: {}", CStr::from_ptr(name).to_string_lossy())
        }
    }

    fn attribute(&self, device: c_int, which: c_int) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the types are those of cuda.h.
        unsafe {
            call!(self, cuDeviceGetAttribute(&mut value => *mut c_int, which => c_int, device => c_int))?;
        }
        Ok(value.try_into()?)
    }

    /// Gives a module.
    fn load(&self, ptx: &str) -> Result<Handle> {
        let (ptx, mut module) = (CString::new(ptx)?, null_mut());
        // SAFETY: the types are those of cuda.h, and the text outlives the call.
        unsafe {
            call!(self, cuModuleLoadData(&mut module => *mut Handle, ptx.as_ptr() => *const c_char))?;
        }
        Ok(module)
    }

    fn function(&self, module: Handle, name: &str) -> Result<Handle> {
        let (name, mut function) = (CString::new(name)?, null_mut());
        // SAFETY: the types are those of cuda.h, and the name outlives the call.
        unsafe {
            call!(self, cuModuleGetFunction(
                &mut function => *mut Handle, module => Handle, name.as_ptr() => *const c_char
            ))?;
        }
        Ok(function)
    }

    /// Puts a launch in the default stream.
    ///
    /// # Safety
    /// `parameters` must point to values that suit the kernel.
    unsafe fn enqueue(
        &self,
        function: Handle,
        grid: [c_uint; 3],
        block: [c_uint; 3],
        parameters: &mut [Handle],
    ) -> Result<()> {
        // SAFETY: the types are those of cuda.h, and the caller vouches for the parameters.
        unsafe {
            call!(self, cuLaunchKernel(
                function => Handle,
                grid[0] => c_uint, grid[1] => c_uint, grid[2] => c_uint,
                block[0] => c_uint, block[1] => c_uint, block[2] => c_uint,
                0 => c_uint, null_mut() => Handle,
                parameters.as_mut_ptr() => *mut Handle, null_mut() => *mut Handle
            ))
        }
    }
}

/// A device whose context is current on the thread that opened it.
pub struct Cuda {
    api: Api,
    device: c_int,
    name: String,
    capability: u32,
    /// For the start and the end of a launch.
    events: [Handle; 2],
    gate: Result<Gate>,
    functions: RefCell<HashMap<&'static str, Handle>>,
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
        let (gate, functions) = (Gate::new(api), RefCell::default());
        Ok(Self { api, device, name, capability, events, gate, functions })
    }

    /// Why its times include the host's launch latency, if they do.
    pub fn why_latency_counts(&self) -> Option<&anyhow::Error> {
        self.gate.as_ref().err()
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

impl Device for Cuda {
    fn name(&self) -> &str {
        &self.name
    }

    fn load<'a>(&'a self, kernel: &Kernel, workload: &Workload) -> Result<Box<dyn Loaded + 'a>> {
        workload.check_bounds(kernel)?;
        let function = match self.functions.borrow_mut().entry(kernel.name) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(self.compile(&[kernel.name], kernel.source)?[0]),
        };
        // SAFETY: the bounds were checked above.
        Ok(Box::new(unsafe { LoadedKernel::new(self, function, workload) }?))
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
        function: &Handle,
        range: &Range,
        operands: &[Operand<&Memory>],
    ) -> Result<Duration> {
        // SAFETY: the caller vouches for the operands.
        unsafe { self.time(None, *function, range, operands) }
    }

    unsafe fn launch_queued(
        &self,
        function: &Handle,
        range: &Range,
        operands: &[Operand<&Memory>],
    ) -> Result<Duration> {
        // SAFETY: the caller vouches for the operands.
        unsafe { self.time(self.gate.as_ref().ok(), *function, range, operands) }
    }
}

impl Cuda {
    /// # Safety
    /// As for [`Driver::launch`].
    unsafe fn time(
        &self,
        gate: Option<&Gate>,
        function: Handle,
        range: &Range,
        operands: &[Operand<&Memory>],
    ) -> Result<Duration> {
        // The driver only reads through these.
        let pointer = |operand: &Operand<&Memory>| match operand {
            Operand::Buffer(memory) => std::ptr::from_ref(&memory.address).cast_mut().cast(),
            Operand::Scalar(word) => std::ptr::from_ref(word).cast_mut().cast(),
        };
        let mut pointers: Vec<Handle> = operands.iter().map(pointer).collect();
        let block = range.local.unwrap_or_else(|| choose_block(range));
        let grid = [0, 1, 2].map(|at| (range.global[at] / block[at]) as c_uint);
        let (block, [start, end]) = (block.map(|size| size as c_uint), self.events);
        let (stream, mut milliseconds) = (null_mut(), 0f32);
        // SAFETY: the types are those of cuda.h, and the caller vouches for the operands.
        unsafe {
            let mut enqueue = || {
                call!(self.api, cuEventRecord(start => Handle, stream => Handle))?;
                self.api.enqueue(function, grid, block, &mut pointers)?;
                call!(self.api, cuEventRecord(end => Handle, stream => Handle))
            };
            match gate {
                Some(gate) => gate.hold(enqueue)?,
                None => enqueue()?,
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
fn choose_block(range: &Range) -> [usize; 3] {
    let mut room = 256;
    range.global.map(|items| {
        let size = (1 << items.trailing_zeros()).min(room);
        room /= size;
        size
    })
}

#[test]
fn a_chosen_block_divides_the_range() {
    let block = |global| choose_block(&Range { dimensions: 3, global, local: None });
    assert_eq!([[4096, 1, 1], [96, 64, 32]].map(block), [[256, 1, 1], [32, 8, 1]]);
}
