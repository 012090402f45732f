//! Keeps each program's source and build options.

use crate::guarded::Guarded;
use crate::log;
use crate::query::{ask_bytes, set};
use devmap_measure::recording::protocol::{Event, Id, Origin, Unit};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

struct Program {
    origin: Origin,
    /// It is set once a launch has put the program in the log.
    id: Option<Id>,
    /// True if it came as a binary, so that the options of its first build still hold.
    is_compiled: bool,
}

impl Program {
    fn new(origin: Origin) -> Self {
        Self { origin, id: None, is_compiled: false }
    }
}

static PROGRAMS: Guarded<BTreeMap<usize, Program>> = Guarded::new(BTreeMap::new());

/// Gives the program's id in the log. A program with kernels cannot be built again, so this is
/// final.
pub fn logged(program: usize) -> Id {
    PROGRAMS.with(|programs| {
        let program = programs.entry(program).or_insert(Program::new(Origin::Binary));
        *program.id.get_or_insert_with(|| {
            let id = log::new_id();
            log::write(&Event::Program { id, origin: program.origin.clone() });
            id
        })
    })
}

fn remember(program: cl_program, origin: Origin) -> cl_program {
    if !program.is_null() {
        PROGRAMS.with(|programs| programs.insert(program.addr(), Program::new(origin)));
    }
    program
}

fn units(program: cl_program) -> Option<Vec<Unit>> {
    PROGRAMS.with(|programs| match &programs.get(&program.addr())?.origin {
        Origin::Source(units) => Some(units.clone()),
        Origin::Binary => None,
    })
}

/// # Safety
/// `text` is null or ends in NUL.
unsafe fn string(text: *const c_char) -> String {
    // SAFETY: as the caller promises.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

/// # Safety
/// `first` is null or points to `count` items.
unsafe fn items<'a, T>(first: *const T, count: cl_uint) -> &'a [T] {
    // SAFETY: as the caller promises.
    if first.is_null() { &[] } else { unsafe { slice::from_raw_parts(first, count as usize) } }
}

/// Notes the options first, as the build's callback may lead to a launch before the call returns.
fn build(
    program: cl_program,
    options: String,
    headers: Vec<(String, String)>,
    build: impl FnOnce() -> cl_int,
) -> cl_int {
    if PROGRAMS.with(|programs| programs.get(&program.addr()).is_some_and(|it| it.is_compiled)) {
        return build();
    }
    let before = units(program);
    if let Some([unit]) = before.as_deref() {
        let directory = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
        let unit = Unit { source: unit.source.clone(), options, directory, headers };
        remember(program, Origin::Source(vec![unit]));
    }
    let status = build();
    if let Some(before) = before.filter(|_| status != CL_SUCCESS) {
        remember(program, Origin::Source(before));
    }
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithSource(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
    error: *mut cl_int,
) -> cl_program {
    let program = next!(clCreateProgramWithSource(context, count, strings, lengths, error));
    if program.is_null() {
        return program;
    }
    let mut bytes = Vec::new();
    // SAFETY: the driver accepted the strings. One with no length, or a length of 0, ends in NUL.
    unsafe {
        for (at, &part) in items(strings, count).iter().enumerate() {
            bytes.extend_from_slice(match items(lengths, count).get(at) {
                None | Some(0) => CStr::from_ptr(part).to_bytes(),
                Some(&length) => slice::from_raw_parts(part.cast(), length),
            });
        }
    }
    // Many programs count the final NUL in the length.
    let source = String::from_utf8_lossy(&bytes).replace('\0', "");
    remember(program, Origin::Source(vec![Unit { source, ..Unit::default() }]))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithBinary(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    statuses: *mut cl_int,
    error: *mut cl_int,
) -> cl_program {
    let program = next!(clCreateProgramWithBinary(
        context, count, devices, lengths, binaries, statuses, error
    ));
    let Some(settings) = log::settings().filter(|_| !program.is_null()) else { return program };
    // SAFETY: the driver accepted at least one binary, of this length.
    let binary = unsafe { slice::from_raw_parts(*binaries, *lengths) };
    if let Some(units) = settings.source_cache.as_ref().and_then(|cache| cache.find(binary)) {
        let known = Program { is_compiled: true, ..Program::new(Origin::Source(units)) };
        PROGRAMS.with(|programs| programs.insert(program.addr(), known));
        return program;
    }
    log::write(&Event::UnknownBinary);
    if !settings.refuses_unknown_binaries {
        return remember(program, Origin::Binary);
    }
    next!(clReleaseProgram(program));
    // SAFETY: these are the call's own outputs, with a status for each device.
    unsafe {
        (0..items(statuses, count).len()).for_each(|at| set(statuses.add(at), CL_INVALID_BINARY));
        set(error, CL_INVALID_BINARY);
    }
    ptr::null_mut()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetProgramInfo(
    program: cl_program,
    name: cl_program_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let status = next!(clGetProgramInfo(program, name, capacity, value, size));
    if (status, name) == (CL_SUCCESS, CL_PROGRAM_BINARIES)
        && let Some(cache) = log::settings().and_then(|settings| settings.source_cache.as_ref())
        && let Some(units) = units(program)
    {
        let lengths = ask_bytes(|capacity, value, size| {
            next!(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, capacity, value, size))
        });
        let lengths = lengths.as_chunks().0.iter().map(|&length| usize::from_ne_bytes(length));
        // SAFETY: the list is null or has a pointer for each length, and the driver has filled
        // those that are not null.
        unsafe {
            let binaries = items(value.cast::<*const u8>(), lengths.len() as cl_uint);
            for (&binary, length) in binaries.iter().zip(lengths).filter(|it| !it.0.is_null()) {
                cache.store(slice::from_raw_parts(binary, length), &units);
            }
        }
    }
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithIL(
    context: cl_context,
    module: *const c_void,
    length: usize,
    error: *mut cl_int,
) -> cl_program {
    remember(next!(clCreateProgramWithIL(context, module, length, error)), Origin::Binary)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithBuiltInKernels(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    names: *const c_char,
    error: *mut cl_int,
) -> cl_program {
    let program = next!(clCreateProgramWithBuiltInKernels(context, count, devices, names, error));
    remember(program, Origin::Binary)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clBuildProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: Notify,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the options are null or a C string.
    let text = unsafe { string(options) };
    build(program, text, Vec::new(), || {
        next!(clBuildProgram(program, count, devices, options, notify, data))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCompileProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    names: *mut *const c_char,
    notify: Notify,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: each list is null or has `header_count` items, and the strings are null or C strings.
    let (text, embedded) = unsafe {
        let named = items(names, header_count).iter().zip(items(headers, header_count));
        let embedded =
            named.filter_map(|(&name, &header)| Some((string(name), units(header)?.pop()?.source)));
        (string(options), embedded.collect())
    };
    build(program, text, embedded, || {
        next!(clCompileProgram(
            program,
            count,
            devices,
            options,
            header_count,
            headers,
            names,
            notify,
            data
        ))
    })
}

type LinkCallback = (unsafe extern "C" fn(cl_program, *mut c_void), *mut c_void, Origin);

unsafe extern "C" fn remember_first(program: cl_program, wrapped: *mut c_void) {
    // SAFETY: this is the box made below, and a link calls back once.
    unsafe {
        let (notify, data, origin) = *Box::from_raw(wrapped.cast::<LinkCallback>());
        notify(remember(program, origin), data);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clLinkProgram(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    notify: Notify,
    data: *mut c_void,
    error: *mut cl_int,
) -> cl_program {
    // SAFETY: the list is null or has `input_count` items.
    let parts = unsafe { items(inputs, input_count) }.iter().map(|&input| units(input));
    let parts: Option<Vec<_>> = parts.collect();
    let origin = parts.map_or(Origin::Binary, |parts| Origin::Source(parts.concat()));
    // The callback may launch the new program's kernels before this call returns. The box is left
    // behind where the driver refuses the call, as some call back all the same.
    let (notify, data) = match notify {
        None => (None, data),
        Some(notify) => {
            let wrapped: Box<LinkCallback> = Box::new((notify, data, origin.clone()));
            (Some(remember_first as _), Box::into_raw(wrapped).cast())
        }
    };
    let program = next!(clLinkProgram(
        context,
        count,
        devices,
        options,
        input_count,
        inputs,
        notify,
        data,
        error
    ));
    remember(program, origin)
}
