//! Keeps a coarse record of what a model was trained on, to tell a familiar case from a strange
//! one.

use crate::{Feature, Features};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Known {
    /// These features are the axes of each `point`.
    pub features: Vec<String>,
    /// One step along each axis makes this distance.
    pub weights: Vec<f32>,
    /// A doubling of transfer, and of work-group size, makes these distances.
    pub launch_weights: [f32; 2],
    /// A case within this distance of a training row is familiar.
    pub radius: f32,
    pub kernels: Vec<KnownKernel>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownKernel {
    pub name: String,
    /// This holds each feature's `level`.
    pub point: Vec<u8>,
    /// Each training row gives its transfer, rounded to a power of two, and its work-group size.
    pub launches: Vec<[u64; 2]>,
}

/// This holds one kernel's distance from each of the known ones.
pub struct Placed<'k> {
    known: &'k Known,
    distances: Vec<f32>,
}

impl Known {
    pub(crate) fn check(&self) -> Result<(), String> {
        let axes = self.features.len();
        if let Some(name) = self.features.iter().find(|name| Feature::named(name).is_none()) {
            Err(format!("'{name}' is not a feature that this devmap knows"))
        } else if self.weights.len() != axes
            || self.kernels.iter().any(|kernel| kernel.point.len() != axes)
        {
            Err(format!("'weights' and each 'point' must have {axes} numbers"))
        } else if self.launches().next().is_none() {
            Err("it lists no training launch".to_owned())
        } else {
            Ok(())
        }
    }

    pub fn launches(&self) -> impl Iterator<Item = [u64; 2]> {
        self.kernels.iter().flat_map(|kernel| kernel.launches.iter().copied())
    }

    pub fn point(&self, features: &Features) -> Vec<u8> {
        let axes = self.features.iter().filter_map(|name| Feature::named(name));
        axes.map(|feature| feature.level(features[feature])).collect()
    }

    pub fn place(&self, features: &Features) -> Placed<'_> {
        let point = self.point(features);
        let distance = |kernel: &KnownKernel| {
            let steps = kernel.point.iter().zip(&point).map(|(a, b)| f32::from(a.abs_diff(*b)));
            steps.zip(&self.weights).map(|(steps, weight)| steps * weight).sum()
        };
        Placed { known: self, distances: self.kernels.iter().map(distance).collect() }
    }
}

impl<'k> Placed<'k> {
    /// Gives the distance to the nearest training row of each kernel. A launch value that is not
    /// given adds nothing.
    pub fn distances(
        &self,
        given: [Option<u64>; 2],
    ) -> impl Iterator<Item = (&'k KnownKernel, f32)> {
        let with_launch = move |(kernel, distance): (&'k KnownKernel, &f32)| {
            (kernel, distance + self.launch_distance(kernel, given))
        };
        self.known.kernels.iter().zip(&self.distances).map(with_launch)
    }

    pub fn is_familiar(&self, given: [Option<u64>; 2]) -> bool {
        let radius = self.known.radius;
        let mut close = self
            .known
            .kernels
            .iter()
            .zip(&self.distances)
            .filter(|(_, distance)| **distance <= radius);
        close.any(|(kernel, distance)| distance + self.launch_distance(kernel, given) <= radius)
    }

    fn launch_distance(&self, kernel: &KnownKernel, given: [Option<u64>; 2]) -> f32 {
        let given = without_zero_wgsize(given);
        let along = |launch: &[u64; 2], axis: usize| {
            let doublings =
                |value: u64| ((value as f32 + 1.0) / (launch[axis] as f32 + 1.0)).log2().abs();
            given[axis].map_or(0.0, doublings) * self.known.launch_weights[axis]
        };
        kernel
            .launches
            .iter()
            .map(|launch| along(launch, 0) + along(launch, 1))
            .fold(f32::INFINITY, f32::min)
    }
}

/// Size 0 means that the driver chooses, which tells no more than no size.
pub(crate) fn without_zero_wgsize([transfer, wgsize]: [Option<u64>; 2]) -> [Option<u64>; 2] {
    [transfer, wgsize.filter(|&size| size > 0)]
}
