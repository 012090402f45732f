//! The devices for a sequence of launches that share buffers.
//!
//! Launches run one after another. A buffer moves whole, through the host, when a device needs
//! contents that it lacks, and a copy stays good until the buffer is written. So each version of a
//! buffer's contents costs one move if any of its readers is on another device than its writer.
//! Such costs are those of a cut in a graph, and the best plan is a minimum cut.

use crate::min_cut::Network;
use crate::{Device, ErrorKind, PerDevice, Result};
use devmap_machine::{Copies, Processor};
use std::borrow::Borrow;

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
struct Version<'a> {
    /// What the buffer holds at the start has no writer.
    writer: Option<u32>,
    readers: &'a [u32],
}

/// What a version costs once its writer has a device.
struct MoveCosts {
    read_back: f64,
    /// What it costs if any reader is on each device.
    readers: PerDevice<f64>,
}

/// The plan of the least total time. Where plans tie, a task gets the CPU. The tasks are gone
/// through several times, so a caller may make each on demand.
pub fn plan(
    processors: &PerDevice<Processor>,
    tasks: impl IntoIterator<Item: Borrow<Task>> + Clone,
    buffers: &[Buffer],
) -> Result<Plan> {
    let devices = best_devices(processors, tasks.clone(), buffers)?;
    // These are for the plan, for the CPU alone, and for the GPU alone.
    let choices = |task: u32| [devices[task as usize], Device::Cpu, Device::Gpu];
    let mut moves = [0.0; 3];
    for_each_version(tasks.clone(), buffers, |Version { writer, readers }, buffer| {
        for (way, sum) in moves.iter_mut().enumerate() {
            let costs = MoveCosts::new(processors, &buffer, writer.map(|task| choices(task)[way]));
            let is_read_on =
                |&device: &Device| readers.iter().any(|&it| choices(it)[way] == device);
            let sent = Device::BOTH.into_iter().filter(is_read_on);
            *sum = sent.fold(*sum + costs.read_back, |sum, device| sum + costs.readers[device]);
        }
    });
    let mut totals = moves;
    for (at, task) in (0..).zip(tasks) {
        for (sum, device) in totals.iter_mut().zip(choices(at)) {
            *sum += task.borrow().seconds[device];
        }
    }
    let [seconds, cpu, gpu] = totals;
    Ok(Plan { devices, seconds, move_seconds: moves[0], alone: PerDevice { cpu, gpu } })
}

fn best_devices(
    processors: &PerDevice<Processor>,
    tasks: impl IntoIterator<Item: Borrow<Task>> + Clone,
    buffers: &[Buffer],
) -> Result<Vec<Device>> {
    // The source's side is the CPU. The first nodes are the tasks.
    let (mut supplies, mut forced, mut all_costs) = (Vec::new(), Vec::new(), 0.0);
    for (at, task) in (0..).zip(tasks.clone()) {
        check(at as usize, task.borrow(), buffers)?;
        let mut supply = task.borrow().seconds.gpu - task.borrow().seconds.cpu;
        if supply.is_infinite() {
            forced.push((at, std::mem::take(&mut supply).signum()));
        }
        supplies.push(supply);
        all_costs += supply.abs();
    }
    let count = supplies.len();
    let mut network = Network::new(supplies);
    for_each_version(tasks, buffers, |Version { writer, readers }, buffer| {
        let PerDevice { cpu: from_cpu, gpu: from_gpu } =
            Device::BOTH.map(|device| MoveCosts::new(processors, &buffer, writer.map(|_| device)));
        let read_back = from_gpu.read_back - from_cpu.read_back;
        writer.into_iter().for_each(|writer| network.add_supply(writer, read_back));
        network.charge(writer, readers, from_cpu.readers.gpu, from_gpu.readers.cpu);
        all_costs += read_back.abs() + from_cpu.readers.gpu + from_gpu.readers.cpu;
    });
    // Where a device cannot run a task, it costs more than all other tasks and moves together.
    for (task, sign) in forced {
        network.add_supply(task, sign * (1.0 + 2.0 * all_costs));
    }
    let sides = network.sink_side().take(count);
    Ok(sides.map(|is_sink| if is_sink { Device::Gpu } else { Device::Cpu }).collect())
}

fn check(at: usize, task: &Task, buffers: &[Buffer]) -> Result<()> {
    let is_time = |seconds: f64| (0.0..1e290).contains(&seconds);
    let is_sound = task.seconds.into_iter().any(is_time)
        && task.seconds.into_iter().all(|seconds| is_time(seconds) || seconds == f64::INFINITY)
        && task.accesses.iter().all(|it| it.0 < buffers.len());
    Err(ErrorKind::Usage.because(match is_sound {
        _ if at == MAX_TASKS => format!("a plan has at most {MAX_TASKS} launches"),
        false => format!("launch {at} has no finite time, or a buffer that the plan lacks"),
        true => return Ok(()),
    }))
}

/// Visits each version once its last reader is known. Only a buffer's last version is read back.
fn for_each_version(
    tasks: impl IntoIterator<Item: Borrow<Task>>,
    buffers: &[Buffer],
    mut visit: impl FnMut(Version, Buffer),
) {
    /// A read of a version, with the index of the one before it.
    type Read = (u32, u32);
    const NO_READ: u32 = u32::MAX;
    // Each buffer's last writer, and its last read since then. A list for each would be far larger.
    let mut latest = vec![(None, NO_READ); buffers.len()];
    let (mut reads, mut readers) = (Vec::new(), Vec::new());
    let mut close = |reads: &[Read], (writer, last): (Option<u32>, u32), buffer| {
        let at = |index: u32| reads.get(index as usize);
        readers.clear();
        readers.extend(std::iter::successors(at(last), |read| at(read.1)).map(|read| read.0));
        readers.reverse();
        readers.dedup();
        visit(Version { writer, readers: &readers }, buffer);
    };
    for (at, task) in (0..).zip(tasks) {
        let accesses = &task.borrow().accesses;
        // All reads come first, as a kernel may get one buffer twice.
        for &(buffer, _) in accesses.iter().filter(|it| it.1 != Access::Overwrite) {
            let before = std::mem::replace(&mut latest[buffer].1, reads.len() as u32);
            reads.push((at, before));
        }
        for &(buffer, _) in accesses.iter().filter(|it| it.1 != Access::Read) {
            let old = std::mem::replace(&mut latest[buffer], (Some(at), NO_READ));
            close(&reads, old, Buffer { is_read_back: false, ..buffers[buffer] });
        }
    }
    latest.into_iter().zip(buffers).for_each(|(last, &buffer)| close(&reads, last, buffer));
}

impl MoveCosts {
    fn new(processors: &PerDevice<Processor>, buffer: &Buffer, writer: Option<Device>) -> Self {
        let Buffer { bytes, is_read_back, .. } = *buffer;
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
