//! A row of the table, and its cells.

use super::times::Times;
use crate::Range;
use devmap_files::median;
use std::time::Duration;

/// Every table has the first [`REQUIRED`] of these columns.
pub const COLUMNS: [&str; 21] = [
    "file",
    "kernel",
    "transfer",
    "wgsize",
    "runtime_cpu",
    "runtime_gpu",
    "program",
    "global",
    "local",
    "args",
    "kernel_cpu",
    "kernel_gpu",
    "launches",
    "spread_cpu",
    "spread_gpu",
    "global_gpu",
    "local_gpu",
    "args_gpu",
    "launches_gpu",
    "transfer_gpu",
    "file_gpu",
];
pub const REQUIRED: usize = 6;
/// A table gets these columns with its first launch that has an offset.
pub const OFFSET_COLUMNS: [&str; 2] = ["offset", "offset_gpu"];

/// One piece of a program's work, as each device did it.
#[derive(Debug, Clone, PartialEq)]
pub struct LaunchRow {
    pub kernel: String,
    pub program: String,
    pub cpu: DeviceLaunch,
    pub gpu: DeviceLaunch,
}

#[derive(Debug, Clone, PartialEq)]
pub struct DeviceLaunch {
    /// The IR, relative to the table.
    pub file: String,
    pub transfer: u64,
    pub range: Range,
    /// The integer scalars in order, each with its name or position.
    pub arguments: Vec<(String, i128)>,
    pub values: LaunchValues,
    /// How often one run makes this launch.
    pub launches: u64,
    /// The time of one launch, in milliseconds.
    pub kernel_time: f64,
    /// The time of one launch and its working set's transfers, in milliseconds.
    pub runtime: f64,
    /// The standard deviation of the launches' times over their mean, if there were several.
    pub spread: Option<f64>,
}

/// What a launch's work depends on, besides its sizes and its integer scalars.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct LaunchValues {
    /// Each name and number is spelled as the option `arg` takes it.
    pub arguments: Vec<(String, String)>,
    pub offset: [u64; 3],
}

/// A time is at least 1 ns, as 0 would break every ratio that is taken of the table.
pub fn to_milliseconds(nanoseconds: f64) -> f64 {
    nanoseconds.round().max(1.0) / 1e6
}

impl LaunchRow {
    /// The cells are in the order of [`COLUMNS`] and [`OFFSET_COLUMNS`]. No number has three decimals, which could be read
    /// as thousands.
    pub(crate) fn cells(
        &self,
        decimal_mark: &str,
    ) -> [String; COLUMNS.len() + OFFSET_COLUMNS.len()] {
        let (cpu, gpu) = (&self.cpu, &self.gpu);
        let number = |value: f64, digits| format!("{value:.digits$}").replace('.', decimal_mark);
        let time = |milliseconds| number(milliseconds, 6);
        let spread = |spread: Option<f64>| spread.map(|it| number(it, 4)).unwrap_or_default();
        let [on_cpu, on_gpu] = [cpu, gpu].map(|launch| launch.sizes(decimal_mark));
        let [global_gpu, local_gpu, args_gpu, offset_gpu] = if_other(on_cpu.clone(), on_gpu);
        let [global, local, args, offset] = on_cpu;
        [
            cpu.file.clone(),
            self.kernel.clone(),
            cpu.transfer.to_string(),
            cpu.range.work_group_size().to_string(),
            time(cpu.runtime),
            time(gpu.runtime),
            self.program.clone(),
            global,
            local,
            args,
            time(cpu.kernel_time),
            time(gpu.kernel_time),
            cpu.launches.to_string(),
            spread(cpu.spread),
            spread(gpu.spread),
            global_gpu,
            local_gpu,
            args_gpu,
            if_other(cpu.launches.to_string(), gpu.launches.to_string()),
            if_other(cpu.transfer.to_string(), gpu.transfer.to_string()),
            if_other(cpu.file.clone(), gpu.file.clone()),
            offset,
            offset_gpu,
        ]
    }
}

/// The GPU's cells are empty where they would repeat the CPU's.
fn if_other<T: PartialEq + Default>(cpu: T, gpu: T) -> T {
    if gpu == cpu { T::default() } else { gpu }
}

impl DeviceLaunch {
    /// Sums up a launch that was timed at least once. The median counts: a program seldom meets the
    /// least.
    pub fn median_of(
        file: String,
        range: Range,
        arguments: Vec<(String, i128)>,
        times: &[Duration],
        (transfer, transfer_time): (u64, Duration),
    ) -> Self {
        let mut all = Times::default();
        times.iter().for_each(|time| all.add(Times::of(time.as_nanos() as u64)));
        let typical = median(&Vec::from_iter(times.iter().map(|time| time.as_nanos() as f64)));
        let kernel_time = to_milliseconds(typical);
        let runtime = kernel_time + transfer_time.as_secs_f64() * 1e3;
        let spread = all.spread();
        let values = LaunchValues::default();
        Self { file, transfer, range, arguments, values, launches: 1, kernel_time, runtime, spread }
    }

    /// Gives the cells `global`, `local`, `args` and `offset`.
    fn sizes(&self, decimal_mark: &str) -> [String; 4] {
        let Range { global, local } = self.range;
        let used = self.range.dimensions();
        let show = |sizes: [u64; 3]| sizes.map(|size| size.to_string())[..used].join("x");
        let arguments = self.arguments.iter().map(|(name, value)| format!("{name}={value}"));
        let LaunchValues { arguments: others, offset } = &self.values;
        let others =
            others.iter().map(|(name, it)| format!("{name}={}", it.replace('.', decimal_mark)));
        let offset = (*offset != [0; 3]).then(|| offset.map(|it| it.to_string()).join("x"));
        [
            show(global),
            local.map(show).unwrap_or_default(),
            Vec::from_iter(arguments.chain(others)).join(" "),
            offset.unwrap_or_default(),
        ]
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
    assert_eq!([&[500, 125, 250][..], &[500, 125]].map(milliseconds), [250.0, 312.5]);
}
