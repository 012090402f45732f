//! `libdevmap_runtime.so`. `include/devmap/runtime.h` documents each function.

mod openmp;
mod pointers;
mod status;
mod types;
mod values;

use devmap_runtime::{Error, ErrorKind, Kernel, MAX_TASKS, Program, Result, plan};
use pointers::{Array, Out, Text, null};
use status::status;
use std::ffi::{CString, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use types::{Buffer, CAnswer, CCall, Machine, PlanTimes};
use values::{CValues, with_values};

#[unsafe(no_mangle)]
extern "C" fn devmap_machine_open(name: Text, machine: Out<Option<Box<Machine>>>) -> c_int {
    let open = || {
        let shared =
            devmap_runtime::open_machine(name.optional().map(|_| name.utf8("name")).transpose()?)?;
        let device_names =
            shared.devices.each_ref().map(|it| CString::new(it.name.clone()).unwrap_or_default());
        Ok(Box::new(Machine { shared, device_names }))
    };
    status(|| machine.make("machine", open))
}

#[unsafe(no_mangle)]
extern "C" fn devmap_machine_close(_: Option<Box<Machine>>) {}

#[unsafe(no_mangle)]
extern "C" fn devmap_machine_device_name(
    machine: Option<&Machine>,
    device: c_int,
) -> *const c_char {
    let name = machine.zip(types::device(device).ok()).map(|(it, at)| &it.device_names[at]);
    name.map_or(std::ptr::null(), |name| name.as_ptr())
}

fn make_program(
    machine: Option<&Machine>,
    program: Out<Option<Box<Program>>>,
    load: impl FnOnce(&Arc<devmap_runtime::Machine>) -> Result<Program>,
) -> c_int {
    let load = || load(&machine.ok_or_else(|| null("machine"))?.shared).map(Box::new);
    status(|| program.make("program", load))
}

#[unsafe(no_mangle)]
extern "C" fn devmap_program_from_file(
    machine: Option<&Machine>,
    path: Text,
    program: Out<Option<Box<Program>>>,
) -> c_int {
    make_program(machine, program, |machine| {
        Program::from_file(machine, OsStr::from_bytes(path.bytes("path")?).as_ref())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn devmap_program_from_memory(
    machine: Option<&Machine>,
    bytes: Array<u8>,
    size: usize,
    program: Out<Option<Box<Program>>>,
) -> c_int {
    make_program(machine, program, |machine| {
        // SAFETY: that is its count.
        Program::from_bytes(machine, "the bytes".as_ref(), unsafe { bytes.items(size, "bytes") }?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn devmap_program_from_source(
    machine: Option<&Machine>,
    source: Text,
    options: Text,
    program: Out<Option<Box<Program>>>,
) -> c_int {
    make_program(machine, program, |machine| {
        let options = OsStr::from_bytes(options.optional().unwrap_or_default());
        Program::from_source(machine, source.bytes("source")?, options)
    })
}

#[unsafe(no_mangle)]
extern "C" fn devmap_program_close(_: Option<Box<Program>>) {}

#[unsafe(no_mangle)]
extern "C" fn devmap_program_kernel<'p>(
    program: Option<&'p Program>,
    name: Text,
    kernel: Out<Option<&'p Kernel>>,
) -> c_int {
    let find = || program.ok_or_else(|| null("program"))?.kernel(name.utf8("name")?);
    status(|| kernel.make("kernel", find))
}

#[unsafe(no_mangle)]
extern "C" fn devmap_kernel_argument(kernel: Option<&Kernel>, position: usize) -> c_int {
    let Some((kernel, position)) = kernel.zip(u32::try_from(position).ok()) else { return 0 };
    let formula = kernel.formula();
    if formula.buffers.iter().any(|buffer| buffer.position == position) {
        return types::BUFFER_ARGUMENT;
    }
    formula.argument(position).and_then(|scalar| scalar.bits).map_or(0, c_int::from)
}

#[unsafe(no_mangle)]
extern "C" fn devmap_predict(call: Option<&CCall>, answer: Out<CAnswer>) -> c_int {
    devmap_predict_with(call, None, answer)
}

#[unsafe(no_mangle)]
extern "C" fn devmap_predict_with(
    call: Option<&CCall>,
    values: Option<&CValues>,
    answer: Out<CAnswer>,
) -> c_int {
    status(|| {
        let (kernel, call) = call.ok_or_else(|| null("call"))?.parts()?;
        answer.set(with_values(call, values, |call| kernel.predict(call))?.into(), "answer")
    })
}

#[unsafe(no_mangle)]
extern "C" fn devmap_observe(call: Option<&CCall>, device: c_int, seconds: f64) -> c_int {
    devmap_observe_with(call, None, device, seconds)
}

#[unsafe(no_mangle)]
extern "C" fn devmap_observe_with(
    call: Option<&CCall>,
    values: Option<&CValues>,
    device: c_int,
    seconds: f64,
) -> c_int {
    status(|| {
        let (kernel, call) = call.ok_or_else(|| null("call"))?.parts()?;
        with_values(call, values, |call| kernel.observe(call, types::device(device)?, seconds))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn devmap_plan(
    machine: Option<&Machine>,
    calls: Array<CCall>,
    call_count: usize,
    buffers: Array<Buffer>,
    buffer_count: usize,
    devices: Out<c_int>,
    times: Out<PlanTimes>,
) -> c_int {
    // SAFETY: the caller makes the same promises for both functions.
    unsafe {
        devmap_plan_with(
            machine,
            calls,
            Array::NULL,
            call_count,
            buffers,
            buffer_count,
            devices,
            times,
        )
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn devmap_plan_with(
    machine: Option<&Machine>,
    calls: Array<CCall>,
    values: Array<CValues>,
    call_count: usize,
    buffers: Array<Buffer>,
    buffer_count: usize,
    devices: Out<c_int>,
    times: Out<PlanTimes>,
) -> c_int {
    status(|| {
        let machine = &machine.ok_or_else(|| null("machine"))?.shared;
        if call_count.max(buffer_count) > MAX_TASKS {
            let cause = format!("a plan has at most {MAX_TASKS} calls, and as many buffers");
            return Err(ErrorKind::Usage.because(cause));
        }
        // SAFETY: those are their counts.
        let (calls, buffers) =
            unsafe { (calls.items(call_count, "calls")?, buffers.items(buffer_count, "buffers")?) };
        let buffers = buffers.iter().map(Buffer::checked).collect::<Result<Vec<_>>>()?;
        // SAFETY: there is a list for each call, or none at all.
        let values =
            unsafe { values.items(if values.is_null() { 0 } else { call_count }, "values") }?;
        let task = |at: usize, call: &CCall| {
            let (kernel, call) = call.parts()?;
            if !Arc::ptr_eq(kernel.machine(), machine) {
                return Err(ErrorKind::Usage.because("its kernel is of another machine"));
            }
            with_values(call, values.get(at), |call| Ok(kernel.task(call, &buffers)?.0))
        };
        let tasks = calls.iter().enumerate().map(|(at, call)| {
            task(at, call).map_err(|error: Error| error.kind.because(format!("call {at}: {error}")))
        });
        let plan = plan(&machine.devices, &tasks.collect::<Result<Vec<_>>>()?, &buffers)?;
        // SAFETY: the plan has a device for each call, and the caller room for as many.
        unsafe { devices.set_all(plan.devices.iter().map(|&device| device as c_int), "devices") }?;
        let found =
            PlanTimes { total: plan.seconds, moves: plan.move_seconds, alone: plan.alone.into() };
        // The caller need not want them.
        times.set(found, "times").or(Ok(()))
    })
}
