//! Adds up launches by their kernel's name.

use crate::advice::{KernelAdvice, Skipped, Timed};
use devmap_machine::Bound;
use devmap_measure::recording::trace::{Command, Trace};
use devmap_runtime::{Device, PerDevice};
use std::collections::HashMap;

#[derive(Default)]
pub(crate) struct Tally<'a> {
    /// Each comes with each device's seconds for each of `Bound::ALL`.
    kernels: Vec<(KernelAdvice, PerDevice<[f64; Bound::ALL.len()]>)>,
    skipped: Vec<Skipped>,
    /// Indices into the first list for a name alone, and into the second with a reason.
    indices: HashMap<(&'a str, Option<&'a str>), usize>,
}

impl<'a> Tally<'a> {
    /// `devices` has one for each command.
    pub(crate) fn of(
        trace: &'a Trace,
        timed: &'a [Result<Timed, String>],
        devices: Option<&[Device]>,
    ) -> Self {
        let (mut tally, mut is_met) = (Self::default(), vec![false; timed.len()]);
        for (at, command) in trace.commands.iter().enumerate() {
            let Command::Launch { launch, count } = *command else { continue };
            let (name, is_first) = (&*trace.launches[launch].kernel, !is_met[launch]);
            is_met[launch] = true;
            let measured = if is_first { trace.launches[launch].measured_seconds } else { 0.0 };
            match &timed[launch] {
                Ok(timed) => tally.add(name, timed, count, measured, devices.map(|all| all[at])),
                Err(reason) => tally.skip(name, reason, count, measured),
            }
        }
        tally
    }

    fn add(
        &mut self,
        name: &'a str,
        timed: &Timed,
        count: u64,
        measured: f64,
        device: Option<Device>,
    ) {
        let index = *self.indices.entry((name, None)).or_insert(self.kernels.len());
        if index == self.kernels.len() {
            let assumptions = &timed.kernel.formula().assumptions;
            let new = KernelAdvice {
                name: name.to_owned(),
                launches: 0,
                seconds: PerDevice::default(),
                bound: PerDevice::both(Bound::Launch),
                exact: true,
                assumptions: assumptions.iter().map(ToString::to_string).collect(),
                measured_seconds: 0.0,
                split: None,
            };
            self.kernels.push((new, Default::default()));
        }
        let (kernel, parts) = &mut self.kernels[index];
        let both = timed.prediction.seconds;
        kernel.launches += count;
        kernel.seconds += both.map(|seconds| seconds.total * count as f64);
        kernel.exact &= timed.prediction.is_exact();
        kernel.measured_seconds += measured;
        if let Some(device) = device {
            kernel.split.get_or_insert_default()[device] += count;
        }
        for (device, seconds) in both.iter() {
            parts[device]
                .iter_mut()
                .zip(seconds.parts)
                .for_each(|(sum, part)| *sum += part * count as f64);
        }
    }

    fn skip(&mut self, name: &'a str, reason: &'a str, count: u64, measured: f64) {
        let index = *self.indices.entry((name, Some(reason))).or_insert(self.skipped.len());
        if index == self.skipped.len() {
            let (name, reason) = (name.to_owned(), reason.to_owned());
            self.skipped.push(Skipped { name, launches: 0, measured_seconds: 0.0, reason });
        }
        self.skipped[index].launches += count;
        self.skipped[index].measured_seconds += measured;
    }

    pub(crate) fn finish(self) -> (Vec<KernelAdvice>, Vec<Skipped>) {
        let bounded = |(kernel, parts): (KernelAdvice, PerDevice<_>)| KernelAdvice {
            bound: parts.map(Bound::greatest),
            ..kernel
        };
        (self.kernels.into_iter().map(bounded).collect(), self.skipped)
    }
}
