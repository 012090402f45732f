//! Follows kernels, their arguments and their launches.

use crate::events::{Account, timed};
use crate::guarded::Guarded;
use crate::query::ask_text;
use crate::{contents, log, memory, programs, svm};
use devmap_measure::Range;
use devmap_measure::recording::protocol::{Argument, Event, Id, MAX_VALUE_BYTES, Memory};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};

#[derive(Clone)]
struct Kernel {
    program: usize,
    name: String,
    arguments: Vec<Argument>,
    indirect: Vec<Memory>,
    /// The latest launch and its arguments: a loop logs it only once.
    latest: Option<(Grid, Vec<Argument>, Id)>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    range: Range,
    offset: [u64; 3],
}

static KERNELS: Guarded<BTreeMap<usize, Kernel>> = Guarded::new(BTreeMap::new());

fn created(kernel: cl_kernel, program: cl_program) {
    let name = ask_text(|capacity, value, size| {
        next!(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, capacity, value, size))
    });
    let new = Kernel {
        program: program.addr(),
        name,
        arguments: Vec::new(),
        indirect: Vec::new(),
        latest: None,
    };
    KERNELS.with(|kernels| kernels.insert(kernel.addr(), new));
}

fn set_argument(kernel: cl_kernel, index: cl_uint, argument: Argument) {
    KERNELS.with(|kernels| {
        let Some(kernel) = kernels.get_mut(&kernel.addr()) else { return };
        let (arguments, index) = (&mut kernel.arguments, index as usize);
        arguments.resize(arguments.len().max(index + 1), Argument::Other);
        arguments[index] = argument;
    });
}

/// Gives the id of a launch with the kernel's present arguments, and logs it if it is new.
/// `is_now` is false for one that a command buffer keeps for later.
pub fn prepared(kernel: cl_kernel, grid: Grid, is_now: bool) -> Option<Id> {
    KERNELS.with(|kernels| {
        let kernel = kernels.get_mut(&kernel.addr())?;
        let program = programs::logged(kernel.program);
        let taken = |(at, argument)| {
            contents::taken(argument, is_now.then_some((program, &*kernel.name, at)))
        };
        let arguments = Vec::from_iter(kernel.arguments.iter().enumerate().map(taken));
        if kernel.latest.as_ref().is_none_or(|it| (it.0, &it.1) != (grid, &arguments)) {
            let launch = log::new_id();
            log::write(&Event::Prepared {
                launch,
                program,
                kernel: kernel.name.clone(),
                range: grid.range,
                offset: grid.offset,
                arguments: arguments.clone(),
                indirect: kernel.indirect.clone(),
            });
            kernel.latest = Some((grid, arguments, launch));
        }
        kernel.latest.as_ref().map(|(.., launch)| *launch)
    })
}

fn launched(kernel: cl_kernel, grid: Grid) -> Option<Account> {
    let launch = prepared(kernel, grid, true)?;
    log::write(&Event::Launched(launch));
    Some(Account::Launch(launch))
}

/// Since OpenCL 2.1, a launch of no work-items succeeds and does nothing. It has no grid.
///
/// # Safety
/// Each list is null, or has a size for each dimension.
pub unsafe fn grid(
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
) -> Option<Grid> {
    let sizes = |first: *const usize, unused: u64| {
        let size = |at| match at < dimensions {
            // SAFETY: as the caller promises.
            true => unsafe { *first.add(at as usize) as u64 },
            false => unused,
        };
        (!first.is_null()).then(|| [0, 1, 2].map(size))
    };
    let global = sizes(global, 1).filter(|global| !global.contains(&0))?;
    let offset = sizes(offset, 0).unwrap_or_default();
    Some(Grid { range: Range { global, local: sizes(local, 1) }, offset })
}

/// # Safety
/// `value` is null or has `size` bytes.
unsafe fn argument(size: usize, value: *const c_void) -> Argument {
    if value.is_null() {
        return Argument::Local(size as u64);
    } else if size > MAX_VALUE_BYTES {
        return Argument::Other;
    }
    // SAFETY: as the caller promises.
    let bytes = unsafe { std::slice::from_raw_parts(value.cast::<u8>(), size) };
    // Drivers need not tell an argument's type, so a memory object is known by its handle.
    let handle = bytes.try_into().ok().map(|address| usize::from_ne_bytes(address) as cl_mem);
    handle.and_then(memory::as_argument).unwrap_or_else(|| Argument::Value(bytes.into()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateKernel(
    program: cl_program,
    name: *const c_char,
    error: *mut cl_int,
) -> cl_kernel {
    let kernel = next!(clCreateKernel(program, name, error));
    if !kernel.is_null() {
        created(kernel, program);
    }
    kernel
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateKernelsInProgram(
    program: cl_program,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    let mut own_count = 0;
    let count = if count.is_null() { &raw mut own_count } else { count };
    let status = next!(clCreateKernelsInProgram(program, room, kernels, count));
    if status == CL_SUCCESS && !kernels.is_null() {
        // SAFETY: the driver has written the count, and that many kernels.
        let kernels = unsafe { std::slice::from_raw_parts(kernels, room.min(*count) as usize) };
        kernels.iter().for_each(|&kernel| created(kernel, program));
    }
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCloneKernel(original: cl_kernel, error: *mut cl_int) -> cl_kernel {
    let clone = next!(clCloneKernel(original, error));
    if !clone.is_null() {
        KERNELS
            .with(|kernels| kernels.insert(clone.addr(), kernels.get(&original.addr())?.clone()));
    }
    clone
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetKernelArg(
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    let status = next!(clSetKernelArg(kernel, index, size, value));
    if status == CL_SUCCESS {
        // SAFETY: the driver has read as many bytes.
        set_argument(kernel, index, unsafe { argument(size, value) });
    }
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetKernelArgSVMPointer(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: *const c_void,
) -> cl_int {
    let status = next!(clSetKernelArgSVMPointer(kernel, index, pointer));
    if status == CL_SUCCESS {
        set_argument(kernel, index, svm::shared(pointer).map_or(Argument::Other, Argument::Memory));
    }
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetKernelExecInfo(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> cl_int {
    let status = next!(clSetKernelExecInfo(kernel, name, size, value));
    if status == CL_SUCCESS && name == CL_KERNEL_EXEC_INFO_SVM_PTRS {
        let count = if value.is_null() { 0 } else { size / size_of::<*const c_void>() };
        // SAFETY: the driver has read as many pointers.
        let pointer = |at| unsafe { value.cast::<*const c_void>().add(at).read_unaligned() };
        let indirect: Vec<_> = (0..count).map(pointer).filter_map(svm::shared).collect();
        // Each call replaces the whole set.
        KERNELS.with(|kernels| {
            let kernel = kernels.get_mut(&kernel.addr())?;
            (kernel.indirect, kernel.latest) = (indirect, None);
            Some(())
        });
    }
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueNDRangeKernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let enqueue = |event| {
        next!(clEnqueueNDRangeKernel(
            queue, kernel, dimensions, offset, global, local, waits, wait_list, event
        ))
    };
    // SAFETY: `event` is the call's own, and the lists are read once the driver accepts them.
    unsafe {
        timed(queue, event, enqueue, || launched(kernel, grid(dimensions, offset, global, local)?))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueTask(
    queue: cl_command_queue,
    kernel: cl_kernel,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let enqueue = |event| next!(clEnqueueTask(queue, kernel, waits, wait_list, event));
    let range = Range { global: [1; 3], local: Some([1; 3]) };
    // SAFETY: `event` is the call's own.
    unsafe { timed(queue, event, enqueue, || launched(kernel, Grid { range, offset: [0; 3] })) }
}
