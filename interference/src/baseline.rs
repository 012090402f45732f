//! The line through bandwidth that a model has to beat.

use crate::dataset::SlowdownRow;
use devmap_trainer::statistics::mean;
use serde::{Deserialize, Serialize};

/// The slowdown is `1 + level * (base + slope * bandwidth)`, fitted by least squares on the
/// relative error.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct BandwidthFit {
    base: f64,
    slope: f64,
}

impl BandwidthFit {
    pub fn of(rows: &[SlowdownRow], bandwidth: impl Fn(&SlowdownRow) -> f64) -> Self {
        let loaded = || rows.iter().filter(|row| row.level > 0.0);
        let weight = |row: &SlowdownRow| (row.level / row.slowdown).powi(2);
        let average = |value: &dyn Fn(&SlowdownRow) -> f64| {
            mean(loaded().map(|row| weight(row) * value(row))) / mean(loaded().map(weight))
        };
        let per_level = |row: &SlowdownRow| (row.slowdown - 1.0) / row.level;
        let centre = average(&bandwidth);
        let variance = average(&|row| (bandwidth(row) - centre).powi(2));
        let covariance = average(&|row| (bandwidth(row) - centre) * per_level(row));
        let slope = if variance > 1e-18 * centre * centre { covariance / variance } else { 0.0 };
        let base = average(&per_level) - slope * centre;
        if base.is_finite() { Self { base, slope } } else { Self { base: 0.0, slope: 0.0 } }
    }

    pub fn slowdown(self, bandwidth: f64, level: f64) -> f64 {
        1.0 + level * (self.base + self.slope * bandwidth).clamp(0.0, 1e12)
    }
}
