//! A row of the table, and its cells.

use crate::recording::protocol::Range;

/// The first [`REQUIRED`] are those that every table has.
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

/// One piece of a program's work, as each device did it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LaunchRow {
    pub kernel: String,
    pub program: String,
    pub cpu: DeviceLaunch,
    pub gpu: DeviceLaunch,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DeviceLaunch {
    /// The IR, relative to the table.
    pub file: String,
    pub transfer: u64,
    pub range: Range,
    /// The integer scalars in order, each with its name or position.
    pub arguments: Vec<(String, i128)>,
    /// How often one run makes this launch.
    pub launches: u64,
    /// Milliseconds of one launch.
    pub kernel_time: f64,
    /// Milliseconds of one launch and of its working set's transfers.
    pub runtime: f64,
    /// The standard deviation of the launches' times over their mean, if there were several.
    pub spread: Option<f64>,
}

/// The part of a row that the classifiers learn from. Times are in milliseconds, and `file` is
/// relative to the table.
#[derive(Debug, Clone, PartialEq)]
pub struct RuntimeRow {
    pub file: String,
    pub kernel: String,
    pub transfer: u64,
    pub wgsize: u64,
    pub runtime_cpu: f64,
    pub runtime_gpu: f64,
    pub program: String,
}

impl From<&LaunchRow> for RuntimeRow {
    fn from(LaunchRow { kernel, program, cpu, gpu }: &LaunchRow) -> Self {
        Self {
            file: cpu.file.clone(),
            kernel: kernel.clone(),
            transfer: cpu.transfer,
            wgsize: cpu.range.work_group_size(),
            runtime_cpu: cpu.runtime,
            runtime_gpu: gpu.runtime,
            program: program.clone(),
        }
    }
}

impl LaunchRow {
    /// In the order of [`COLUMNS`]. No number has three decimals, which could be read as thousands.
    pub(crate) fn cells(&self, decimal_mark: &str) -> [String; COLUMNS.len()] {
        let (cpu, gpu) = (&self.cpu, &self.gpu);
        let number = |value: f64, digits| format!("{value:.digits$}").replace('.', decimal_mark);
        let time = |milliseconds| number(milliseconds, 6);
        let spread = |spread: Option<f64>| spread.map(|it| number(it, 4)).unwrap_or_default();
        let [global_gpu, local_gpu, args_gpu] = if_other(cpu.sizes(), gpu.sizes());
        let [global, local, args] = cpu.sizes();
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
        ]
    }
}

/// The GPU's cells are empty where they would repeat the CPU's.
fn if_other<T: PartialEq + Default>(cpu: T, gpu: T) -> T {
    if gpu == cpu { T::default() } else { gpu }
}

impl DeviceLaunch {
    /// The cells `global`, `local` and `args`.
    fn sizes(&self) -> [String; 3] {
        let Range { global, local } = self.range;
        let is_used = |&at: &usize| global[at] > 1 || local.is_some_and(|local| local[at] > 1);
        let last = (0..3).rfind(is_used).unwrap_or(0);
        let show = |sizes: [u64; 3]| sizes.map(|size| size.to_string())[..=last].join("x");
        let arguments = self.arguments.iter().map(|(name, value)| format!("{name}={value}"));
        [show(global), local.map(show).unwrap_or_default(), Vec::from_iter(arguments).join(" ")]
    }
}
