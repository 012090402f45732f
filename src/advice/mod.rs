//! From runs of a program to its times on both devices of any machine, and its best split.

mod buffers;
mod driver;
mod report;
mod tally;
mod tasks;
mod timeline;

pub use report::{ADVICE_FORMAT, Advice, CopyTotals, KernelAdvice, Skipped, Split, Transfers};

use anyhow::{bail, ensure};
use buffers::Buffers;
use devmap_ir::Purpose;
use devmap_measure::recording::Run;
use devmap_measure::recording::trace::Command;
use devmap_runtime::{Device, Machine, PerDevice};
use driver::{Driver, load};
use rayon::prelude::*;
use std::sync::Arc;
use timeline::Timeline;

pub struct Request<'a> {
    /// A run that stands for both devices, unless `other` is there.
    pub run: &'a Run,
    /// The run that one of the devices would get instead.
    pub other: Option<(Device, &'a Run)>,
    /// The name of the device that they were made on.
    pub measured_on: &'a str,
    /// The trips of loops that depend on data.
    pub trips: Option<u64>,
}

pub fn advise(machine: &Arc<Machine>, request: &Request) -> anyhow::Result<Advice> {
    let mut advice = judge(machine, request.run, request)?;
    if let Some((device, run)) = request.other {
        let mut other = judge(machine, run, request)?;
        advice.take_times(device, &other);
        other.take_times(device.other(), &advice);
        // The transfers and the split are those of the run that the chosen device would get.
        if advice.faster() == device {
            advice = other;
        }
    }
    if let PerDevice { cpu: Some(cpu), gpu: Some(gpu) } = &advice.obstacles {
        bail!("neither device can run the program: {cpu}; {gpu}");
    }
    advice.settle();
    Ok(advice)
}

/// Times one run on both devices. The advice is not settled yet.
fn judge(machine: &Arc<Machine>, run: &Run, request: &Request) -> anyhow::Result<Advice> {
    let unfollowed = Vec::from_iter(run.trace.unfollowed.iter().map(String::as_str)).join(", ");
    ensure!(
        unfollowed.is_empty(),
        "there is no verdict, as devmap cannot follow what the program does through {unfollowed}"
    );
    ensure!(run.trace.has_launches, "the program launched no kernel");
    let mut purpose = Purpose::Decision;
    run.trace.replay(|command| {
        if matches!(command, Command::Prepare(launch) if launch.offset != [0; 3]) {
            purpose = Purpose::Offsets;
        }
    })?;
    let programs = run.programs.par_iter();
    let programs: Vec<_> = programs
        .map(|ir| load(machine, ir.as_ref().map_err(ToString::to_string)?, purpose))
        .collect();
    let (driver, buffers) = (Driver::new(machine)?, Buffers::of(&run.trace)?);
    let mut timeline = Timeline::new(&driver, &programs, &buffers, request.trips);
    let mut added = Ok(());
    run.trace.replay(|command| added = added.clone().and_then(|()| timeline.add(command)))?;
    added?;

    let mut warnings = machine.notes.clone();
    warnings.extend(run.trace.has_fine_grained_memory.then(|| {
        "the transfers miss what the program reads and writes in fine-grained shared memory".into()
    }));
    let Timeline { tasks, mut tally, transfers, obstacles, .. } = { timeline };
    let split = tasks.split(machine, &buffers.into_list(), &mut tally);
    let split = split.map_err(|cause| warnings.push(format!("there is no split: {cause}"))).ok();
    let (kernels, skipped) = tally.finish();
    let mut seconds = transfers.seconds;
    kernels.iter().for_each(|kernel| seconds += kernel.seconds);
    Ok(Advice {
        format: ADVICE_FORMAT,
        machine: machine.identity(),
        device_names: machine.devices.each_ref().map(|device| device.name.clone()),
        measured_on: request.measured_on.to_owned(),
        device: None,
        seconds,
        obstacles,
        kernels,
        transfers,
        split,
        skipped,
        warnings,
    })
}

impl Advice {
    /// Gives the faster of the devices that can run the launches.
    fn faster(&self) -> Device {
        let can_run = |device: Device| self.obstacles[device].is_none();
        PerDevice::from_fn(|it| if can_run(it) { self.seconds[it] } else { f64::INFINITY }).faster()
    }

    /// Takes one device's figures from the advice on the run that this device would get.
    fn take_times(&mut self, device: Device, from: &Self) {
        self.seconds[device] = from.seconds[device];
        self.transfers.seconds[device] = from.transfers.seconds[device];
        self.obstacles[device].clone_from(&from.obstacles[device]);
        for kernel in &mut self.kernels {
            (kernel.device_launches[device], kernel.seconds[device]) = (0, 0.0);
        }
        for theirs in &from.kernels {
            let known = self.kernels.iter().position(|own| own.name == theirs.name);
            let at = known.unwrap_or_else(|| {
                let measured_seconds = theirs.measured_seconds;
                let new = KernelAdvice::new(theirs.name.clone());
                self.kernels.push(KernelAdvice { measured_seconds, ..new });
                self.kernels.len() - 1
            });
            let own = &mut self.kernels[at];
            own.device_launches[device] = theirs.device_launches[device];
            own.seconds[device] = theirs.seconds[device];
            own.bound[device] = theirs.bound[device];
            own.exact &= theirs.exact;
            own.assume(theirs.assumptions.iter().cloned());
        }
        for theirs in &from.skipped {
            if !self.skipped.iter().any(|own| own.name == theirs.name) {
                self.skipped.push(theirs.clone());
            }
        }
        let warnings = from.warnings.iter().filter(|warning| !self.warnings.contains(warning));
        self.warnings.append(&mut warnings.cloned().collect());
    }

    /// Chooses the device. A plan that only drops needless transfers is no split, so it becomes
    /// that device alone.
    fn settle(&mut self) {
        let device = self.faster();
        self.device = Some(device);
        let Some(split) = &mut self.split else { return };
        let is_split = split.launches.into_iter().all(|count| count > 0);
        let all_there = |count| PerDevice::from_fn(|it| if it == device { count } else { 0 });
        for kernel in self.kernels.iter_mut().filter(|it| !is_split || it.split.is_none()) {
            kernel.split = Some(all_there(kernel.launches));
        }
        if !is_split {
            *split = Split {
                seconds: self.seconds[device],
                transfer_seconds: self.transfers.seconds[device],
                launches: all_there(split.launches.cpu + split.launches.gpu),
            };
        }
    }
}
