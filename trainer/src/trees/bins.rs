//! Each input cut into at most 256 bins.

use ndarray::{ArrayView1, ArrayView2};

pub struct Binned {
    pub columns: Vec<Column>,
}

pub struct Column {
    /// Each row's bin.
    pub bins: Vec<u8>,
    /// Each bin's least and greatest value.
    ranges: Vec<[f64; 2]>,
}

impl Binned {
    /// Makes a bin for each distinct value, or for each quantile where there are too many.
    pub fn by_value(rows: ArrayView2<f64>) -> Self {
        Self { columns: rows.columns().into_iter().map(Column::by_value).collect() }
    }
}

impl Column {
    fn by_value(values: ArrayView1<f64>) -> Self {
        // Thresholds are stored in single precision, so values must differ by more than that.
        let mut distinct = values.to_vec();
        distinct.sort_by(f64::total_cmp);
        let mut ranges: Vec<[f64; 2]> = Vec::new();
        for value in distinct {
            match ranges.last_mut() {
                Some(last) if value as f32 <= (last[1] as f32).next_up().next_up() => {
                    last[1] = value
                }
                _ => ranges.push([value; 2]),
            }
        }
        let merged = ranges.chunks(ranges.len().div_ceil(256).max(1));
        Self::new(values, merged.map(|group| [group[0][0], group[group.len() - 1][1]]).collect())
    }

    /// Makes bins on a fixed scale, where `boundary(i)` divides bin `i` from bin `i + 1`.
    pub fn on_scale(values: ArrayView1<f64>, boundary: impl Fn(f64) -> f64) -> Self {
        let edge = |bin: i32| f64::from(boundary(bin.into()) as f32);
        Self::new(values, (0..256).map(|bin| [edge(bin - 1), edge(bin)]).collect())
    }

    fn new(values: ArrayView1<f64>, ranges: Vec<[f64; 2]>) -> Self {
        let bin = |value: &f64| ranges.partition_point(|range| range[1] < *value).min(255) as u8;
        Self { bins: values.iter().map(bin).collect(), ranges }
    }

    /// Gives the value midway between a bin and a later one.
    pub fn threshold(&self, left: u8, right: u8) -> f32 {
        self.ranges[usize::from(left)][1].midpoint(self.ranges[usize::from(right)][0]) as f32
    }
}
