//! Adds launches to a recording's folder that the caller has timed itself.

pub use crate::recording::folder::StoredDevice;
pub use crate::recording::protocol::Range;

use crate::recording::folder::Folder;
use crate::recording::times::Times;
use crate::recording::{DeviceLaunch, LaunchRow};
use devmap_files::Result;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub struct RowWriter(Folder);

impl RowWriter {
    /// Makes the folder, and checks that it can take rows from this CPU and GPU.
    pub fn open(path: &Path, devices: [StoredDevice; 2]) -> Result<Self> {
        Folder::open_for(path, devices).map(Self)
    }

    pub fn table(&self) -> PathBuf {
        self.0.table()
    }

    /// The files that the rows name must be in place. Returns the new number of rows.
    pub fn add(&self, rows: &[LaunchRow]) -> Result<usize> {
        self.0.add(rows, &[])
    }
}

impl LaunchRow {
    pub fn new(kernel: &str, program: &str, [cpu, gpu]: [DeviceLaunch; 2]) -> Self {
        Self { kernel: kernel.into(), program: program.into(), cpu, gpu }
    }
}

impl DeviceLaunch {
    /// One launch that was timed several times. The median counts: a program seldom meets the least.
    pub fn median_of(
        file: String,
        range: Range,
        arguments: Vec<(String, i128)>,
        times: &[Duration],
        (transfer, transfer_time): (u64, Duration),
    ) -> Self {
        let mut all = Times::default();
        times.iter().for_each(|time| all.add(Times::of(time.as_nanos() as u64)));
        let mut sorted = times.to_vec();
        sorted.sort();
        let median = sorted.get(times.len().saturating_sub(1) / 2).copied().unwrap_or_default();
        // A time of 0 would break every ratio that is taken of the table.
        let median = median.max(Duration::from_nanos(1));
        let [kernel_time, runtime] =
            [median, median + transfer_time].map(|it| it.as_secs_f64() * 1e3);
        let spread = all.spread();
        Self { file, transfer, range, arguments, launches: 1, kernel_time, runtime, spread }
    }
}

#[test]
fn a_launch_takes_its_median_time() {
    let milliseconds = |times: &[u64]| {
        let times = Vec::from_iter(times.iter().copied().map(Duration::from_millis));
        let range = Range { global: [1; 3], local: None };
        DeviceLaunch::median_of("k.cl".into(), range, vec![], &times, Default::default())
            .kernel_time
    };
    assert_eq!([&[500, 125, 250][..], &[500, 125]].map(milliseconds), [250.0, 125.0]);
}
