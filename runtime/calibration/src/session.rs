//! Works through the plan until the budget is spent.

use crate::folder::{Folder, file};
use crate::ladder::{FEWEST_SIZES, next_work};
use crate::plan::{Task, plan};
use crate::probes::time_empty_launches;
use crate::{Flags, Probes, coverage};
use anyhow::{Context, Result, ensure};
use devmap_files::median;
use devmap_measure::recording::{DeviceLaunch, LaunchRow, Side};
use devmap_measure::timing::{Data, PreparedLaunch, Stopwatch, TimedKernel};
use std::time::{Duration, Instant};

/// This many kernels are timed on any budget, so that there are enough rows to train on.
const FEWEST_KERNELS: usize = 10;
/// This many kernels are compiled as one program. The value is tuned by judgement.
const KERNELS_PER_BUILD: usize = 10;
/// The host interprets this many statements to check a kernel's first size, and each later one. The
/// values are tuned by judgement.
const CHECK_STEPS: [u64; 2] = [2_000_000, 200_000];
/// Short launches vary most, so they repeat for this long, up to five times as often as asked. The
/// value is tuned by judgement.
const SHORT_LAUNCHES: Duration = Duration::from_millis(8);
/// On a quiet machine, launches of over a millisecond have a median spread well below this. The
/// value is tuned by judgement.
const NOISY_SPREAD: f64 = 0.15;
/// Noise is judged on this many of the latest long launches. The value is tuned by judgement.
const NOISE_SAMPLES: usize = 24;

pub enum Progress<'a> {
    /// A kernel is about to start.
    Timing {
        kernel: &'a str,
        rows: usize,
        elapsed: Duration,
    },
    Warning(String),
}

/// Adds to the folder what it lacks. Rows are stored after each kernel. The budget counts from
/// `start`. Returns lines that say what the table now covers.
pub fn time_kernels(
    flags: &Flags,
    start: Instant,
    mut stopwatches: [Stopwatch; 2],
    progress: &mut dyn FnMut(Progress),
) -> Result<Vec<String>> {
    let devices = stopwatches.each_ref().map(|stopwatch| stopwatch.description.clone());
    let mut tasks = plan(flags, devices[0].memory_bytes.min(devices[1].memory_bytes))?;
    let mut folder = Folder::open(&flags.output, devices.each_ref())?;
    let rows_before = folder.rows;
    let mut warn = |text: String| progress(Progress::Warning(text));
    for (side, device) in Side::BOTH.into_iter().zip(&devices) {
        if device.host_clock {
            warn(format!(
                "the {side}'s clock disagrees with the host's, so its times are the host's"
            ));
        }
        if !device.has_doubles {
            warn(format!("the {side} has no doubles, so the kernels that need them are left out"));
            tasks.retain(|task| !task.kernel.needs_doubles());
        }
    }
    if let Some(name) = folder.unfinished() {
        // A kernel that crashes a driver would otherwise end every run.
        warn(format!("the last run ended in {name}, which now comes last"));
        tasks.sort_by_key(|task| task.kernel.name() == name);
    }
    if rows_before > 0 && flags.output.join(Probes::FILE).exists() {
        Probes::read(&flags.output)?;
    } else {
        Probes::measure(&mut stopwatches)?.write(&flags.output)?;
    }

    let mut session = Session { flags, start, stopwatches, data: Data::default() };
    let (mut noise, mut failures, mut is_unfinished) = (Noise::default(), 0, false);
    let mut covered = tasks.iter().filter(|task| !folder.rows_of(&task.kernel).is_empty()).count();
    let (first_start, mut begun) = (Instant::now(), 0);
    let lacks_sizes = |task: &&Task| folder.rows_of(&task.kernel).len() < FEWEST_SIZES;
    let (queue, mut prepared) = (Vec::from_iter(tasks.iter().filter(lacks_sizes)), 0);
    for (at, task @ Task { kernel, .. }) in queue.iter().enumerate() {
        let sizes_before = folder.rows_of(kernel).len();
        let is_late = !session.has_time_for(first_start.elapsed() / begun.max(1));
        is_unfinished |= is_late;
        if is_late && covered.max(failures) >= FEWEST_KERNELS {
            break;
        } else if is_late && sizes_before > 0 {
            continue;
        }
        let (name, elapsed) = (kernel.name(), start.elapsed());
        progress(Progress::Timing { kernel: name, rows: folder.rows, elapsed });
        folder.begin(kernel)?;
        begun += 1;
        if at >= prepared {
            prepared = queue.len().min(at + KERNELS_PER_BUILD);
            session.prepare(&queue[at..prepared]);
        }
        let timed = session.climb(task);
        folder.end();
        match timed {
            Ok(rows) => {
                noise.add(&rows).into_iter().for_each(|text| progress(Progress::Warning(text)));
                folder.add(kernel, rows)?;
                covered += usize::from(sizes_before == 0);
            }
            Err(error) => {
                progress(Progress::Warning(format!("left out {name}: {error:#}")));
                failures += 1;
                session.check_devices()?;
            }
        }
    }
    ensure!(folder.rows > 0, "no kernel could be timed");
    Ok(coverage::describe(&folder, &tasks, folder.rows.saturating_sub(rows_before), is_unfinished))
}

struct Session<'a> {
    flags: &'a Flags,
    start: Instant,
    stopwatches: [Stopwatch; 2],
    data: Data,
}

impl Session<'_> {
    fn has_time_for(&self, cost: Duration) -> bool {
        self.start.elapsed() + cost < Duration::from_secs(self.flags.budget.into())
    }

    /// After some failures, a device refuses all further work.
    fn check_devices(&mut self) -> Result<()> {
        Side::BOTH.into_iter().zip(&mut self.stopwatches).try_for_each(|(side, stopwatch)| {
            let stopped =
                || format!("the {side} has stopped working; run the command again to go on");
            time_empty_launches(stopwatch, 0).map(drop).with_context(stopped)
        })
    }

    fn prepare(&mut self, tasks: &[&Task]) {
        let kernels = Vec::from_iter(tasks.iter().map(|task| &task.kernel));
        for stopwatch in &mut self.stopwatches {
            // Each kernel then compiles alone, which shows the one at fault.
            stopwatch.prepare(&kernels).ok();
        }
    }

    /// Times a kernel at growing sizes. A failure at any size casts doubt on all of them.
    fn climb(&mut self, Task { kernel, limits }: &Task) -> Result<Vec<LaunchRow>> {
        let within = |work| kernel.work_within(work, limits.bytes);
        let (mut rows, mut next) = (Vec::new(), Some(within(limits.first_work)?));
        while let Some(work) = next {
            let launch = kernel.launch(work, &mut self.data, CHECK_STEPS[rows.len().min(1)])?;
            let time = |side: Side| {
                let stopwatch = &mut self.stopwatches[side as usize];
                time(stopwatch, kernel, &launch, self.flags.repeat as usize, limits.seconds)
                    .with_context(|| format!("on the {side}"))
            };
            let [cpu, gpu] = Side::BOTH.map(time);
            let (name, program) = (kernel.name().into(), kernel.program().into());
            let row = LaunchRow { kernel: name, program, cpu: cpu?, gpu: gpu? };
            let seconds = row.cpu.kernel_time.max(row.gpu.kernel_time) / 1e3;
            // The sizes of a bundled kernel have a floor that its work does not show.
            let is_new = |last: &LaunchRow| last.cpu.transfer != row.cpu.transfer;
            if !kernel.is_bundled() || rows.last().is_none_or(is_new) {
                rows.push(row);
            }
            next = next_work(limits, rows.len(), (work, seconds), within)?.filter(|next| {
                let launches = f64::from(self.flags.repeat) + 1.0;
                self.has_time_for(Duration::from_secs_f64(launches * seconds * next / work))
            });
        }
        Ok(rows)
    }
}

fn time(
    stopwatch: &mut Stopwatch,
    kernel: &TimedKernel,
    launch: &PreparedLaunch,
    repeat: usize,
    limit_seconds: f64,
) -> Result<DeviceLaunch> {
    let timing = stopwatch.time(launch, &mut |times| {
        let has_overshot =
            times.iter().min().is_some_and(|it| it.as_secs_f64() > 4.0 * limit_seconds);
        let is_short = times.iter().sum::<Duration>() < SHORT_LAUNCHES;
        !has_overshot && times.len() < if is_short { 5 * repeat } else { repeat }
    })?;
    Ok(DeviceLaunch::median_of(
        file(kernel),
        launch.range(),
        launch.integers().iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        &timing.launches,
        (launch.transfer() as u64, timing.transfers),
    ))
}

/// The spreads of the latest long launches.
#[derive(Default)]
struct Noise {
    spreads: Vec<f64>,
    has_warned: bool,
}

impl Noise {
    /// Gives a warning, the first time that the machine seems noisy.
    fn add(&mut self, rows: &[LaunchRow]) -> Option<String> {
        let launches = rows.iter().flat_map(|row| [&row.cpu, &row.gpu]);
        self.spreads.extend(launches.filter(|it| it.kernel_time > 1.0).filter_map(|it| it.spread));
        let median = median(self.spreads.last_chunk::<NOISE_SAMPLES>()?);
        (median > NOISY_SPREAD && !std::mem::replace(&mut self.has_warned, true)).then(|| {
            format!(
                "the machine is noisy: repeats of a launch differ by {:.0}%; \
                 stop other programs, or raise --repeat",
                100.0 * median
            )
        })
    }
}

#[test]
fn noise_is_told_once_and_only_for_long_launches() {
    let warnings = |microseconds: [u64; 2]| {
        let (range, times) = (
            devmap_measure::Range { global: [1; 3], local: None },
            microseconds.map(Duration::from_micros),
        );
        let launch =
            DeviceLaunch::median_of("k.cl".into(), range, vec![], &times, Default::default());
        let (mut noise, rows) = (
            Noise::default(),
            [LaunchRow {
                kernel: "k".into(),
                program: "p".into(),
                cpu: launch.clone(),
                gpu: launch,
            }],
        );
        (0..40).filter_map(|_| noise.add(&rows)).count()
    };
    assert_eq!([[2000, 2100], [2000, 3000], [20, 30]].map(warnings), [0, 1, 0]);
}
