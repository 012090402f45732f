//! The launch rule that follows from a machine's times.

use crate::assumed::powers_of_four;
use devmap_machine::{Copies, Crossovers, Predictor};
use devmap_model::{Band, Device, PerDevice, Rule};
use devmap_work::{Launch, Scaling, SizeSource};

/// No rule switches at a larger transfer.
const MAX_TRANSFER: u64 = 1 << 50;
/// Each band starts at the first size, and is timed at the second. A group below a warp leaves a
/// GPU's lanes idle, and larger ones are all much like the driver's choice.
const BANDS: [(u64, u64); 4] = [(0, 0), (1, 1), (3, 8), (24, 0)];

/// Where `given` leaves the size open, each transfer stands for the size at which the buffers come
/// to that many bytes. Otherwise the rule is for this very launch, at any transfer.
pub fn rule(predictor: &Predictor, given: &Launch) -> Rule {
    let formula = predictor.formula();
    // The transfer and the work-group size are the rule's own arguments.
    let open = Launch { transfer: None, resident: None, ..given.clone() };
    let scaling = Scaling::new(formula, &Launch { wgsize: None, ..open.clone() });
    let mut bands =
        match scaling.filter(|it| it.source == SizeSource::Usual && it.follows_transfer(formula)) {
            Some(scaling)
                if formula.uses_local()
                    || formula.required_local.is_some()
                    || given.local.is_some() =>
            {
                vec![over_sizes(predictor, &scaling, 0)]
            }
            Some(scaling) => {
                let usual = over_sizes(predictor, &scaling, 0);
                let band = |(wgsize_from, wgsize)| match wgsize {
                    0 => Band { wgsize_from, ..usual.clone() },
                    _ => over_sizes(predictor, &scaling.with_wgsize(formula, wgsize), wgsize_from),
                };
                BANDS.map(band).into()
            }
            None => vec![over_transfers(predictor, &formula.complete(&open))],
        };
    if let Some(most) = predictor.machine().devices.gpu.limits.work_group_size {
        bands.retain(|band| band.wgsize_from <= most);
        bands.push(Band {
            wgsize_from: most.saturating_add(1),
            device: Device::Cpu,
            switches: Vec::new(),
        });
    }
    Rule::merging(bands)
}

fn over_sizes(predictor: &Predictor, scaling: &Scaling, wgsize_from: u64) -> Band {
    let device_at = |size| Some(predictor.estimate(&scaling.at(size))?.device());
    let crossovers = Crossovers::find(powers_of_four(scaling.largest_size()), device_at);
    band(wgsize_from, crossovers, |size| {
        scaling.transfer_at(predictor.formula(), size - 1).saturating_add(1)
    })
}

fn over_transfers(predictor: &Predictor, launch: &Launch) -> Band {
    let crossovers = predictor.predict(launch).ok().and_then(|prediction| {
        let total = |device: Device, bytes| {
            let transfer = predictor.machine().devices[device].transfer(Copies::both_ways(bytes));
            prediction.totals()[device] - prediction.seconds[device].transfer + transfer
        };
        let device_at = |bytes| Some(PerDevice::from_fn(|it| total(it, bytes)).faster());
        Crossovers::find([0, MAX_TRANSFER], device_at)
    });
    band(0, crossovers, |bytes| bytes)
}

/// `transfer` gives the least transfer that stands for a break-even value.
fn band(wgsize_from: u64, crossovers: Option<Crossovers>, transfer: impl Fn(u64) -> u64) -> Band {
    let device = crossovers.as_ref().map_or(Device::Cpu, |it| it.first);
    let mut switches: Vec<u64> = Vec::new();
    for even in crossovers.iter().flat_map(|it| &it.break_even) {
        // Two switches at one transfer undo each other.
        match (transfer(even.value), switches.last()) {
            (from, Some(&last)) if from <= last => drop(switches.pop()),
            (from, _) => switches.push(from),
        }
    }
    Band { wgsize_from, device, switches }
}
