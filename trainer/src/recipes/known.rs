//! Records where the training rows lie, and how far from them a case is still familiar.

use super::features::FEATURES;
use crate::Row;
use devmap_model::{Known, KnownKernel};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The share of training rows that would be familiar if their own program were unknown. The value
/// is tuned by judgement.
const FAMILIAR_SHARE: f64 = 0.7;
/// The radius is estimated from this many rows at most, which keeps training linear. The value is
/// tuned by judgement.
const PROBES: usize = 256;
/// This exceeds the rounding of a transfer, so that a training row is always familiar.
const LEAST_RADIUS: f32 = 2.0;
const LAUNCH_WEIGHTS: [f32; 2] = [1.0, 1.0];

pub fn describe(rows: &[&Row]) -> Known {
    let mut known = Known {
        features: FEATURES.iter().map(|feature| feature.name().to_owned()).collect(),
        weights: Vec::new(),
        launch_weights: LAUNCH_WEIGHTS,
        radius: LEAST_RADIUS,
        kernels: Vec::new(),
    };
    let points: Vec<Vec<u8>> = rows.iter().map(|row| known.point(&row.summary.features)).collect();
    known.weights = (0..known.features.len()).map(|axis| 1.0 / spread(&points, axis)).collect();

    let mut kernels: BTreeMap<_, Vec<[u64; 2]>> = BTreeMap::new();
    for (row, point) in rows.iter().zip(points) {
        let transfer = rounded_transfer(row.entry.launch.transfer);
        kernels
            .entry((&row.entry.name, &row.entry.program, point))
            .or_default()
            .push([transfer, row.entry.launch.wgsize]);
    }
    // A table of one program has only its other kernels to compare with.
    let has_programs = rows.iter().any(|row| row.entry.program != rows[0].entry.program);
    let groups: Vec<&String> =
        kernels.keys().map(|key| if has_programs { key.1 } else { key.0 }).collect();
    let kernel = |((name, _, point), launches): ((&String, _, _), _)| KnownKernel {
        name: name.clone(),
        point,
        launches,
    };
    known.kernels = kernels.into_iter().map(kernel).collect();

    let to_others = |row: &&Row| {
        let group = if has_programs { &row.entry.program } else { &row.entry.name };
        let placed = known.place(&row.summary.features);
        let launch = [row.entry.launch.transfer, row.entry.launch.wgsize].map(Some);
        let others = placed.distances(launch).zip(&groups).filter(|(_, other)| **other != group);
        others.map(|((_, distance), _)| distance).min_by(f32::total_cmp)
    };
    let mut distances: Vec<f32> =
        rows.par_iter().step_by(rows.len().div_ceil(PROBES)).filter_map(to_others).collect();
    distances.sort_by(f32::total_cmp);
    let radius = distances.get((distances.len() as f64 * FAMILIAR_SHARE) as usize);
    known.radius = radius.map_or(LEAST_RADIUS, |radius| radius.max(LEAST_RADIUS));
    known
}

pub fn rounded_transfer(bytes: u64) -> u64 {
    (bytes as f64).log2().round().exp2() as u64
}

/// Gives the standard deviation of a feature's levels. It has a floor, so that a feature that never
/// varied in training still counts.
fn spread(points: &[Vec<u8>], axis: usize) -> f32 {
    let levels: ndarray::Array1<f32> = points.iter().map(|point| f32::from(point[axis])).collect();
    levels.std(0.0).max(2.0)
}
