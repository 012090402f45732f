//! From one run of a program to its times on both devices of any machine, and its best split.
//!
//! Each command of the run becomes a task for the planner, transfers too. So a plan with all tasks
//! on one device is the program as it is, and any other plan pays for the moves that it adds.

mod report;
mod tally;

pub use report::{ADVICE_FORMAT, Advice, CopyTotals, KernelAdvice, Skipped, Split, Transfers};

use devmap_machine::Copies;
use devmap_measure::recording::protocol::{Argument, Direction};
use devmap_measure::recording::trace::{Command, Trace, TracedLaunch};
use devmap_runtime::{
    Access, Buffer, Call, Device, Kernel, Machine, PerDevice, Prediction, Program, Task, plan,
};
use tally::Tally;

pub struct Run<'a> {
    pub trace: &'a Trace,
    /// For each of the trace's programs, its kernels on the machine, or why it has none.
    pub programs: &'a [Result<Program, String>],
    /// The name of the device that it was made on.
    pub device: &'a str,
    /// The trips of loops that depend on data, or 0 for the default.
    pub trips: u64,
}

/// One launch, as it was predicted.
struct Timed<'p> {
    kernel: &'p Kernel,
    task: Task,
    prediction: Prediction,
}

pub fn advise(machine: &Machine, run: &Run) -> Advice {
    let trace = run.trace;
    let buffers = trace.buffers.iter().map(|&bytes| Buffer { bytes, ..Buffer::default() });
    let buffers = Vec::from_iter(buffers);
    let timed = Vec::from_iter(trace.launches.iter().map(|launch| time(run, launch, &buffers)));
    let mut transfers = Transfers::default();
    let task = |command: &Command| match *command {
        Command::Launch { launch, count } => {
            launch_task(&trace.launches[launch], timed[launch].as_ref().ok(), count)
        }
        Command::Transfer { buffer, bytes, direction } => {
            let (copies, amounts, access) = match direction {
                Direction::ToHost => (&mut transfers.to_host, Copies::to_host(bytes), Access::Read),
                Direction::ToDevice => {
                    let is_whole = bytes >= trace.buffers[buffer];
                    let access = if is_whole { Access::Overwrite } else { Access::Update };
                    (&mut transfers.to_device, Copies::to_device(bytes), access)
                }
            };
            *copies =
                CopyTotals { count: copies.count + 1, bytes: copies.bytes.saturating_add(bytes) };
            let seconds = machine.devices.each_ref().map(|device| device.transfer(amounts));
            transfers.seconds += seconds;
            Task { seconds, accesses: vec![(buffer, access)] }
        }
        Command::Copy { from, to } => Task {
            seconds: PerDevice::both(0.0),
            accesses: vec![(from, Access::Read), (to, Access::Update)],
        },
    };
    let tasks = Vec::from_iter(trace.commands.iter().map(task));
    let mut seconds = PerDevice::default();
    tasks.iter().for_each(|task| seconds += task.seconds);
    let device = seconds.faster();

    let mut warnings = [machine.notes.clone(), warnings(trace)].concat();
    let planned = plan(&machine.devices, &tasks, &buffers);
    let planned = planned.map_err(|cause| warnings.push(format!("there is no split: {cause}")));
    let planned = planned.ok().map(|mut plan| {
        let is_timed = |command: &Command| {
            matches!(*command, Command::Launch { launch, .. } if timed[launch].is_ok())
        };
        let placed = || trace.commands.iter().zip(&plan.devices).filter(|it| is_timed(it.0));
        // A plan that only drops needless transfers is no split.
        if !Device::BOTH.into_iter().all(|device| placed().any(|it| *it.1 == device)) {
            plan.devices.fill(device);
            plan.move_seconds = 0.0;
        }
        plan
    });
    let split =
        planned.as_ref().map(|plan| split(trace, &tasks, &plan.devices, plan.move_seconds, &timed));
    let (kernels, skipped) =
        Tally::of(trace, &timed, planned.as_ref().map(|plan| &plan.devices[..])).finish();
    Advice {
        format: ADVICE_FORMAT,
        machine: machine.identity(),
        device_names: machine.devices.each_ref().map(|device| device.name.clone()),
        measured_on: run.device.to_owned(),
        device,
        seconds,
        kernels,
        transfers,
        split,
        skipped,
        warnings,
    }
}

fn time<'p>(run: &Run<'p>, traced: &TracedLaunch, buffers: &[Buffer]) -> Result<Timed<'p>, String> {
    let program = run.programs[traced.program].as_ref().map_err(String::clone)?;
    let kernel = program.kernel(&traced.kernel).map_err(|error| error.message)?;
    let value = |(position, argument): (u32, &Argument)| {
        let scalar = kernel.formula().argument(position);
        match (*argument, scalar.and_then(|scalar| scalar.bits)) {
            (Argument::Memory(memory), _) => memory.id as i64,
            // The formula knows which are unsigned.
            (Argument::Value(raw), Some(bits @ 1..=64)) => {
                (raw << (64 - bits)) as i64 >> (64 - bits)
            }
            _ => -1,
        }
    };
    let mut arguments = Vec::from_iter((0..).zip(&traced.arguments).map(value));
    // The recorder need not see a pointer that is set by an extension.
    let last_buffer = kernel.formula().buffers.iter().map(|it| it.position as usize + 1).max();
    arguments.resize(arguments.len().max(last_buffer.unwrap_or(0)), -1);
    let call = Call {
        global: traced.range.global,
        local: traced.range.local.unwrap_or_default(),
        arguments: &arguments,
        trips: (run.trips > 0).then_some(run.trips),
        ..Call::default()
    };
    let (task, prediction) = kernel.task(&call, buffers).map_err(|error| error.message)?;
    Ok(Timed { kernel, task, prediction })
}

/// Where the formula does not tell what becomes of a buffer, it is taken to be read and written.
fn launch_task(traced: &TracedLaunch, timed: Option<&Timed>, count: u64) -> Task {
    let direct = traced.arguments.iter().filter_map(|argument| match argument {
        Argument::Memory(memory) if timed.is_none() => Some(memory.id as usize),
        _ => None,
    });
    let unknown = direct.chain(traced.indirect.iter().copied()).map(|at| (at, Access::Update));
    let known = timed.iter().flat_map(|timed| timed.task.accesses.iter().copied());
    Task {
        seconds: timed
            .map_or(PerDevice::both(0.0), |timed| timed.task.seconds.map(|it| it * count as f64)),
        accesses: known.chain(unknown).collect(),
    }
}

fn split(
    trace: &Trace,
    tasks: &[Task],
    devices: &[Device],
    move_seconds: f64,
    timed: &[Result<Timed, String>],
) -> Split {
    let mut split = Split {
        seconds: move_seconds,
        transfer_seconds: move_seconds,
        launches: PerDevice::default(),
    };
    for ((command, task), &device) in trace.commands.iter().zip(tasks).zip(devices) {
        split.seconds += task.seconds[device];
        match *command {
            Command::Launch { launch, count } if timed[launch].is_ok() => {
                split.launches[device] += count;
            }
            _ => split.transfer_seconds += task.seconds[device],
        }
    }
    split
}

fn warnings(trace: &Trace) -> Vec<String> {
    let copies = trace.commands.iter().filter(|it| matches!(it, Command::Copy { .. })).count();
    let copies = (copies > 0)
        .then(|| format!("copies within the device are not timed; the program makes {copies}"));
    let shared = trace.has_fine_grained_memory.then(|| {
        "the transfers miss what the program reads and writes in fine-grained shared memory".into()
    });
    copies.into_iter().chain(shared).collect()
}
