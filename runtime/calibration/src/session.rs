//! Works through the plan until the budget is spent.

use crate::folder::{Folder, file};
use crate::ladder::{FEWEST_SIZES, next_work};
use crate::plan::{Task, plan};
use crate::probes::time_empty_launches;
use crate::{Coverage, Probes};
use anyhow::{Context, Result, ensure};
use devmap_measure::recording::direct::Range;
use devmap_measure::recording::{DeviceLaunch, LaunchRow};
use devmap_measure::timing::{Data, Launch, Stopwatch, TimedKernel};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const SIDES: [&str; 2] = ["CPU", "GPU"];
/// Enough to train on. They are timed on any budget.
const FEWEST_KERNELS: usize = 10;
const KERNELS_PER_BUILD: usize = 10;
/// Interpreted statements for the results of a kernel's first size, and of each later one.
const CHECK_STEPS: [u64; 2] = [2_000_000, 200_000];
/// Short launches vary most, so they repeat for this long, up to five times as often as asked.
const SHORT_LAUNCHES: Duration = Duration::from_millis(8);
/// On a quiet machine, launches of over a millisecond have a median spread well below this.
const NOISY_SPREAD: f64 = 0.15;
const NOISE_SAMPLES: usize = 24;

#[derive(Debug, Clone)]
pub struct Settings {
    pub output: PathBuf,
    /// The budget counts from here, so that it can include opening the devices.
    pub start: Instant,
    pub budget: Duration,
    /// Timed launches of each size.
    pub repeat: usize,
    pub seed: u64,
    /// Programs, families or kernels. Empty for all.
    pub only: Vec<String>,
}

pub enum Progress<'a> {
    /// A kernel is about to start.
    Timing {
        kernel: &'a str,
        rows: usize,
        elapsed: Duration,
    },
    Warning(String),
}

/// Adds to the folder what it lacks. Rows are stored after each kernel.
pub fn time_kernels(
    settings: &Settings,
    mut stopwatches: [Stopwatch; 2],
    progress: &mut dyn FnMut(Progress),
) -> Result<Coverage> {
    let devices = stopwatches.each_ref().map(|stopwatch| stopwatch.description().clone());
    let mut tasks = plan(settings, devices[0].memory_bytes.min(devices[1].memory_bytes))?;
    let mut folder = Folder::open(&settings.output, devices.each_ref())?;
    let rows_before = folder.rows;
    let mut warn = |text: String| progress(Progress::Warning(text));
    for (side, device) in SIDES.into_iter().zip(&devices) {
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
    if rows_before > 0 && settings.output.join(Probes::FILE).exists() {
        Probes::read(&settings.output)?;
    } else {
        Probes::measure(&mut stopwatches)?.write(&settings.output)?;
    }

    let mut session = Session { settings, stopwatches, data: Data::new() };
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
        let (name, elapsed) = (kernel.name(), settings.start.elapsed());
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
    Ok(Coverage::of(&folder, &tasks, folder.rows.saturating_sub(rows_before), is_unfinished))
}

struct Session<'a> {
    settings: &'a Settings,
    stopwatches: [Stopwatch; 2],
    data: Data,
}

impl Session<'_> {
    fn has_time_for(&self, cost: Duration) -> bool {
        self.settings.start.elapsed() + cost < self.settings.budget
    }

    /// After some failures, a device refuses all further work.
    fn check_devices(&mut self) -> Result<()> {
        SIDES.into_iter().zip(&mut self.stopwatches).try_for_each(|(side, stopwatch)| {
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
            let time = |side: usize| {
                let stopwatch = &mut self.stopwatches[side];
                time(stopwatch, kernel, &launch, self.settings.repeat, limits.seconds)
                    .with_context(|| format!("on the {}", SIDES[side]))
            };
            let [cpu, gpu] = [0, 1].map(time);
            let row = LaunchRow::new(kernel.name(), kernel.program(), [cpu?, gpu?]);
            let seconds = row.cpu.kernel_time.max(row.gpu.kernel_time) / 1e3;
            // The sizes of a bundled kernel have a floor that its work does not show.
            let is_new = |last: &LaunchRow| last.cpu.transfer != row.cpu.transfer;
            if !kernel.is_bundled() || rows.last().is_none_or(is_new) {
                rows.push(row);
            }
            next = next_work(limits, rows.len(), (work, seconds), within)?.filter(|next| {
                let launches = (self.settings.repeat + 1) as f64;
                self.has_time_for(Duration::from_secs_f64(launches * seconds * next / work))
            });
        }
        Ok(rows)
    }
}

fn time(
    stopwatch: &mut Stopwatch,
    kernel: &TimedKernel,
    launch: &Launch,
    repeat: usize,
    limit_seconds: f64,
) -> Result<DeviceLaunch> {
    let timing = stopwatch.time(launch, &mut |times| {
        let has_overshot =
            times.iter().min().is_some_and(|it| it.as_secs_f64() > 4.0 * limit_seconds);
        let is_short = times.iter().sum::<Duration>() < SHORT_LAUNCHES;
        !has_overshot && times.len() < if is_short { 5 * repeat } else { repeat }
    })?;
    let (range, wide) = (launch.range(), |sizes: [usize; 3]| sizes.map(|size| size as u64));
    Ok(DeviceLaunch::median_of(
        file(kernel),
        Range { global: wide(range.global), local: range.local.map(wide) },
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
        let mut latest = *self.spreads.last_chunk::<NOISE_SAMPLES>()?;
        latest.sort_by(f64::total_cmp);
        let median = latest[NOISE_SAMPLES / 2];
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
        let (range, times) =
            (Range { global: [1; 3], local: None }, microseconds.map(Duration::from_micros));
        let launch =
            DeviceLaunch::median_of("k.cl".into(), range, vec![], &times, Default::default());
        let (mut noise, rows) =
            (Noise::default(), [LaunchRow::new("k", "p", [launch.clone(), launch])]);
        (0..40).filter_map(|_| noise.add(&rows)).count()
    };
    assert_eq!([[2000, 2100], [2000, 3000], [20, 30]].map(warnings), [0, 1, 0]);
}
