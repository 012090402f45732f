//! Decides by each device's predicted time.

use devmap_machine::{Copies, Prediction, PredictionError, Predictor};
use devmap_model::{Band, PerDevice, Rule};
use devmap_work::{Assumption, Launch, Sizes};
use std::sync::Arc;

/// No rule switches at a larger transfer.
const MAX_TRANSFER: u64 = 1 << 50;

/// What a machine's decision rests on.
#[derive(Clone)]
pub struct Timing {
    pub predictor: Arc<Predictor>,
    pub launch: Launch,
    pub prediction: Prediction,
}

impl Timing {
    pub(crate) fn new(predictor: &Arc<Predictor>, launch: Launch) -> Result<Self, PredictionError> {
        Ok(Self { prediction: predictor.predict(&launch)?, predictor: predictor.clone(), launch })
    }

    /// The work-group, unless the driver chooses it.
    pub fn local(&self) -> Option<Sizes> {
        let work = &self.prediction.work;
        (work.demand.group_size > 0.0).then_some(work.local)
    }

    /// The bytes that cross the machine's links.
    pub fn transfer(&self) -> u64 {
        let has_link = self.predictor.machine().devices.iter().any(|(_, it)| it.link.is_some());
        if has_link { self.prediction.copies.bytes() as u64 } else { 0 }
    }

    pub fn assumptions(&self) -> impl Iterator<Item = &Assumption> {
        self.predictor.formula().assumptions.iter().chain(&self.prediction.work.assumptions)
    }

    /// The device for this very launch, by the bytes that it moves.
    pub(crate) fn rule(&self) -> Rule {
        let device_at = |bytes| {
            let total = |device| {
                let (seconds, processor) =
                    (self.prediction.seconds[device], &self.predictor.machine().devices[device]);
                seconds.total - seconds.transfer + processor.transfer(Copies::both_ways(bytes))
            };
            PerDevice::from_fn(total).faster()
        };
        let (device, mut same, mut other) = (device_at(0), 0, MAX_TRANSFER);
        while other - same > 1 {
            let middle = same.midpoint(other);
            *(if device_at(middle) == device { &mut same } else { &mut other }) = middle;
        }
        let switches = (device_at(other) != device).then_some(other).into_iter().collect();
        vec![Band { wgsize_from: 0, device, switches }]
            .try_into()
            .expect("one band from 0, with a switch above 0")
    }
}
