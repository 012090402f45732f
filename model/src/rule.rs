//! The launch rule: the least table that says what the ensemble says, at every launch.

use crate::trees::Surface;
use crate::{Device, LaunchFeatures};
use serde::{Deserialize, Serialize};

/// Bands of work-group size, from 0 upwards. Neighbours always differ.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Band>")]
pub struct Rule(Vec<Band>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Band {
    pub wgsize_from: u64,
    /// The answer at transfer 0.
    pub device: Device,
    /// The transfers from which the other device is the answer, in turn.
    pub switches: Vec<u64>,
}

impl Band {
    pub fn device_at(&self, transfer: u64) -> Device {
        let switched = self.switches.partition_point(|&from| from <= transfer);
        if switched % 2 == 0 { self.device } else { self.device.other() }
    }
}

impl Rule {
    pub fn new(surface: &Surface) -> Self {
        let band = |(index, &wgsize_from): (usize, &u64)| {
            let p_gpu = surface.band(index);
            let differs = |&t: &usize| Device::choose(p_gpu[t]) != Device::choose(p_gpu[t - 1]);
            let switches = (1..p_gpu.len()).filter(differs).map(|t| surface.transfers[t]).collect();
            Band { wgsize_from, device: Device::choose(p_gpu[0]), switches }
        };
        Self::merging(surface.wgsizes.iter().enumerate().map(band).collect())
    }

    /// Merges the neighbours that are equal. The bands and their switches must be in order.
    pub fn merging(mut bands: Vec<Band>) -> Self {
        bands.dedup_by(|next, kept| (next.device, &next.switches) == (kept.device, &kept.switches));
        Self(bands)
    }

    pub fn bands(&self) -> &[Band] {
        &self.0
    }

    pub fn band(&self, wgsize: u64) -> &Band {
        &self.0[self.0.partition_point(|band| band.wgsize_from <= wgsize) - 1]
    }

    pub fn device_at(&self, launch: LaunchFeatures) -> Device {
        self.band(launch.wgsize).device_at(launch.transfer)
    }
}

impl TryFrom<Vec<Band>> for Rule {
    type Error = &'static str;

    fn try_from(bands: Vec<Band>) -> Result<Self, Self::Error> {
        let is_ordered = bands.first().is_some_and(|band| band.wgsize_from == 0)
            && bands.is_sorted_by(|a, b| a.wgsize_from < b.wgsize_from)
            && bands.iter().all(|band| band.switches.first() != Some(&0))
            && bands.iter().all(|band| band.switches.is_sorted_by(|a, b| a < b));
        is_ordered
            .then_some(Self(bands))
            .ok_or("a rule's bands must rise from 0, and its switches from 1")
    }
}
