//! The two ways in, as a layer or a preloaded library, and the way on to the driver.

use crate::query::QueryOutput;
use crate::{
    callbacks, claims, device, events, extensions, kernels, memory, process, programs, queues, svm,
    transfers, within,
};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME};
use opencl_sys::*;
use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

/// Calls the next layer, the loader or the driver.
macro_rules! next {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match $crate::dispatch::next().$function {
            // SAFETY: the arguments are the program's own, or handles that the driver gave out.
            Some(function) => unsafe { function($($argument),*) },
            None => $crate::dispatch::Missing::MISSING,
        }
    };
}

/// What a function that the loader lacks returns.
pub trait Missing {
    const MISSING: Self;
}

impl Missing for cl_int {
    const MISSING: Self = CL_INVALID_OPERATION;
}

impl Missing for *mut c_void {
    const MISSING: Self = ptr::null_mut();
}

impl Missing for () {
    const MISSING: Self = ();
}

macro_rules! functions {
    (hooked { $($module:ident: $($hook:ident)*;)* } called { $($other:ident)* }) => {
        /// The table's types check each hook's signature against the OpenCL headers.
        fn with_hooks(mut table: cl_icd_dispatch) -> cl_icd_dispatch {
            $($(table.$hook = Some($module::$hook);)*)*
            table
        }

        fn loader_functions() -> cl_icd_dispatch {
            let mut table = EMPTY;
            $($(bind(&mut table.$hook, concat!(stringify!($hook), "\0"));)*)*
            $(bind(&mut table.$other, concat!(stringify!($other), "\0"));)*
            table
        }
    };
}

functions! {
    hooked {
        device: clGetPlatformIDs clGetDeviceIDs clCreateContextFromType;
        claims: clGetDeviceInfo clGetKernelWorkGroupInfo;
        queues: clCreateCommandQueue clCreateCommandQueueWithProperties clGetCommandQueueInfo
            clGetEventProfilingInfo;
        programs: clCreateProgramWithSource clCreateProgramWithBinary clCreateProgramWithIL
            clCreateProgramWithBuiltInKernels clBuildProgram clCompileProgram clLinkProgram
            clGetProgramInfo;
        kernels: clCreateKernel clCreateKernelsInProgram clCloneKernel clSetKernelArg
            clSetKernelArgSVMPointer clSetKernelExecInfo clEnqueueNDRangeKernel clEnqueueTask;
        memory: clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clCreateImage
            clCreateImageWithProperties clCreateImage2D clCreateImage3D;
        within: clEnqueueCopyBuffer clEnqueueCopyBufferRect clEnqueueCopyImage
            clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueFillBuffer
            clEnqueueFillImage;
        transfers: clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueReadBufferRect
            clEnqueueWriteBufferRect clEnqueueReadImage clEnqueueWriteImage clEnqueueMapBuffer
            clEnqueueMapImage clEnqueueUnmapMemObject;
        svm: clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMap
            clEnqueueSVMUnmap clEnqueueSVMMemFill;
        extensions: clGetExtensionFunctionAddress clGetExtensionFunctionAddressForPlatform
            clEnqueueAcquireGLObjects clEnqueueNativeKernel;
        events: clFinish clWaitForEvents clGetEventInfo clReleaseCommandQueue clReleaseContext;
        callbacks: clSetEventCallback;
    }
    called {
        clCreateContext clFlush clGetImageInfo clGetKernelInfo clGetMemObjectInfo clReleaseEvent
        clReleaseProgram clRetainEvent clSetMemObjectDestructorCallback
    }
}

// SAFETY: the table holds optional function pointers and integers, for which zero is valid.
const EMPTY: cl_icd_dispatch = unsafe { mem::zeroed() };

static NEXT: OnceLock<cl_icd_dispatch> = OnceLock::new();

/// Where no loader has called [`clInitLayer`], this library was preloaded.
pub fn next() -> &'static cl_icd_dispatch {
    NEXT.get_or_init(loader_functions)
}

fn bind<Function>(slot: &mut Option<Function>, name: &str) {
    let name = CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default().as_ptr();
    // SAFETY: both names end in NUL, and the slot has the named function's type.
    unsafe {
        let mut address = libc::dlsym(libc::RTLD_NEXT, name);
        if address.is_null() {
            // A loader that came with a plugin, such as a Python module, is not in global scope.
            let loader = libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_LAZY);
            if !loader.is_null() {
                address = libc::dlsym(loader, name);
            }
        }
        *slot = mem::transmute_copy(&address);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    name: cl_uint,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the loader passes the pointers of an ordinary query.
    let answer = unsafe { QueryOutput::new(capacity, value, size) };
    match name {
        CL_LAYER_API_VERSION => answer.give(&[CL_LAYER_API_VERSION_100]),
        CL_LAYER_NAME => answer.give(b"devmap recorder\0"),
        _ => CL_INVALID_VALUE,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    entries: cl_uint,
    target: *const cl_icd_dispatch,
    entries_out: *mut cl_uint,
    table_out: *mut *const cl_icd_dispatch,
) -> cl_int {
    static HOOKS: OnceLock<cl_icd_dispatch> = OnceLock::new();
    if target.is_null() || entries_out.is_null() || table_out.is_null() {
        return CL_INVALID_VALUE;
    }
    // An older loader has a shorter table.
    let entries = (entries as usize).min(size_of::<cl_icd_dispatch>() / size_of::<usize>());
    let mut table = EMPTY;
    // SAFETY: both tables hold at least `entries` pointers.
    unsafe { target.cast::<usize>().copy_to((&raw mut table).cast(), entries) };
    // Listed twice, or preloaded as well, the hooks would call themselves.
    if NEXT.set(table).is_err() {
        return CL_INVALID_OPERATION;
    }
    process::keep_the_loader();
    process::stay_among_the_layers();
    // SAFETY: neither pointer is null, and the table lives for ever.
    unsafe {
        *entries_out = entries as cl_uint;
        *table_out = HOOKS.get_or_init(|| with_hooks(table));
    }
    CL_SUCCESS
}

/// The Khronos loader calls this in place of [`clInitLayer`], since May 2026.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    entries: cl_uint,
    target: *const cl_icd_dispatch,
    entries_out: *mut cl_uint,
    table_out: *mut *const cl_icd_dispatch,
    properties: *const cl_properties,
) -> cl_int {
    // SAFETY: the list is null or ends in 0, and the other arguments mean the same to both calls.
    unsafe {
        match properties.as_ref() {
            None | Some(0) => clInitLayer(entries, target, entries_out, table_out),
            Some(_) => CL_INVALID_PROPERTY,
        }
    }
}
