//! The devices for a sequence of launches that share buffers.
//!
//! Launches run one after another. A buffer moves whole, through the host, when a device needs
//! contents that it lacks, and a copy stays good until the buffer is written. So each version of a
//! buffer's contents costs one move if any of its readers is on another device than its writer.
//! Such costs are those of a cut in a graph, and the best plan is a minimum cut.

use crate::min_cut::Network;
use crate::{Device, ErrorKind, PerDevice, Result};
use devmap_machine::{Copies, Processor};

pub const MAX_TASKS: usize = 1 << 20;

/// A buffer that is nowhere has no contents yet.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Buffer {
    pub bytes: u64,
    pub is_on_host: bool,
    pub is_on_device: PerDevice<bool>,
    /// The host needs it after the last task.
    pub is_read_back: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// It is written, and what it held before still matters.
    Update,
    Overwrite,
}

/// A launch, or anything else that either device can do.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    /// The task's time on each device, with its buffers in place. It is infinite on one that cannot
    /// run it.
    pub seconds: PerDevice<f64>,
    /// Each access comes with its buffer's index.
    pub accesses: Vec<(usize, Access)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    /// There is one device for each task.
    pub devices: Vec<Device>,
    /// The time of all tasks and moves.
    pub seconds: f64,
    pub move_seconds: f64,
    /// What `seconds` would be with every task on one device.
    pub alone: PerDevice<f64>,
}

/// What a buffer holds from one write to the next.
struct Version {
    buffer: usize,
    /// What the buffer holds at the start has no writer.
    writer: Option<usize>,
    readers: Vec<usize>,
    is_read_back: bool,
}

/// What a version costs once its writer has a device.
struct MoveCosts {
    read_back: f64,
    /// What it costs if any reader is on each device.
    readers: PerDevice<f64>,
}

/// The plan of the least total time. Where plans tie, a task gets the CPU.
pub fn plan(processors: &PerDevice<Processor>, tasks: &[Task], buffers: &[Buffer]) -> Result<Plan> {
    check(tasks, buffers)?;
    let versions = versions(tasks, buffers);
    let costs = |version: &Version, writer: Option<Device>| {
        MoveCosts::new(processors, &buffers[version.buffer], version.is_read_back, writer)
    };

    // The source's side is the CPU. The first nodes are the tasks.
    let mut network = Network::default();
    // Where a device cannot run a task, it costs more than all other tasks and moves together.
    let finite = tasks.iter().flat_map(|task| task.seconds).filter(|seconds| seconds.is_finite());
    let moves = versions.iter().flat_map(|version| Device::BOTH.map(|it| costs(version, Some(it))));
    let moves = moves.map(|costs| costs.read_back + costs.readers.cpu + costs.readers.gpu);
    let forbidden = 1.0 + 2.0 * finite.chain(moves).sum::<f64>();
    for task in tasks {
        network.add_node(task.seconds.gpu.min(forbidden) - task.seconds.cpu.min(forbidden));
    }
    for version in &versions {
        let readers = &version.readers;
        let Some(writer) = version.writer else {
            let PerDevice { cpu: to_cpu, gpu: to_gpu } = costs(version, None).readers;
            network.charge_any_at_sink(None, readers, to_gpu);
            network.charge_any_at_source(None, readers, to_cpu);
            continue;
        };
        let PerDevice { cpu: from_cpu, gpu: from_gpu } =
            Device::BOTH.map(|device| costs(version, Some(device)));
        network.add_supply(writer, from_gpu.read_back - from_cpu.read_back);
        network.charge_any_at_sink(Some(writer), readers, from_cpu.readers.gpu);
        network.charge_any_at_source(Some(writer), readers, from_gpu.readers.cpu);
    }
    let sides = network.sink_side().into_iter().take(tasks.len());
    let devices =
        Vec::from_iter(sides.map(|is_sink| if is_sink { Device::Gpu } else { Device::Cpu }));

    let times = |device_of: &dyn Fn(usize) -> Device| {
        let moves = versions.iter().fold(0.0, |sum, version| {
            let costs = costs(version, version.writer.map(device_of));
            let is_read_on = |device| version.readers.iter().any(|&at| device_of(at) == device);
            let sent = Device::BOTH.into_iter().filter(|&device| is_read_on(device));
            sent.fold(sum + costs.read_back, |sum, device| sum + costs.readers[device])
        });
        let each = tasks.iter().enumerate().map(|(at, task)| task.seconds[device_of(at)]);
        (each.fold(moves, |sum, seconds| sum + seconds), moves)
    };
    let (seconds, move_seconds) = times(&|at| devices[at]);
    Ok(Plan {
        seconds,
        move_seconds,
        alone: Device::BOTH.map(|device| times(&|_| device).0),
        devices,
    })
}

fn check(tasks: &[Task], buffers: &[Buffer]) -> Result<()> {
    let is_time = |seconds: &f64| (0.0..1e290).contains(seconds);
    let is_sound = |task: &Task| {
        let PerDevice { cpu, gpu } = task.seconds;
        (is_time(&cpu) && (is_time(&gpu) || gpu == f64::INFINITY)
            || is_time(&gpu) && cpu == f64::INFINITY)
            && task.accesses.iter().all(|it| it.0 < buffers.len())
    };
    let cause = match tasks.iter().position(|task| !is_sound(task)) {
        _ if tasks.len() > MAX_TASKS => format!("a plan has at most {MAX_TASKS} launches"),
        Some(at) => format!("launch {at} has no finite time, or a buffer that the plan lacks"),
        None => return Ok(()),
    };
    Err(ErrorKind::Usage.because(cause))
}

fn versions(tasks: &[Task], buffers: &[Buffer]) -> Vec<Version> {
    let new = |buffer, writer| Version { buffer, writer, readers: Vec::new(), is_read_back: false };
    let mut all = Vec::from_iter((0..buffers.len()).map(|buffer| new(buffer, None)));
    let mut latest = Vec::from_iter(0..buffers.len());
    for (at, task) in tasks.iter().enumerate() {
        // All reads come first, as a kernel may get one buffer twice.
        for &(buffer, _) in task.accesses.iter().filter(|it| it.1 != Access::Overwrite) {
            all[latest[buffer]].readers.push(at);
        }
        for &(buffer, _) in task.accesses.iter().filter(|it| it.1 != Access::Read) {
            latest[buffer] = all.len();
            all.push(new(buffer, Some(at)));
        }
    }
    for (buffer, last) in buffers.iter().zip(latest) {
        all[last].is_read_back = buffer.is_read_back;
    }
    all
}

impl MoveCosts {
    fn new(
        processors: &PerDevice<Processor>,
        buffer: &Buffer,
        is_read_back: bool,
        writer: Option<Device>,
    ) -> Self {
        let bytes = buffer.bytes;
        let (is_on_host, is_on_device) = match writer {
            Some(writer) => (false, Device::BOTH.map(|device| device == writer)),
            None => (buffer.is_on_host, buffer.is_on_device),
        };
        let holders =
            processors.each_ref().into_iter().zip(is_on_device).filter(|(_, holds)| *holds);
        let fetches = holders.map(|(holder, _)| holder.transfer(Copies::to_host(bytes)));
        let Some(fetch) = fetches.chain(is_on_host.then_some(0.0)).reduce(f64::min) else {
            return Self { read_back: 0.0, readers: PerDevice::both(0.0) };
        };
        // One fetch serves both the host and the other device.
        let (read_back, fetch) = if is_read_back { (fetch, 0.0) } else { (0.0, fetch) };
        let send = |at: Device| fetch + processors[at].transfer(Copies::to_device(bytes));
        Self {
            read_back,
            readers: PerDevice::from_fn(|at| if is_on_device[at] { 0.0 } else { send(at) }),
        }
    }
}
