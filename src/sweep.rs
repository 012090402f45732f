//! Both devices' times as one variable of a launch grows, and where they cross.

use devmap_judge::Timing;
use devmap_machine::{Prediction, Seconds};
use devmap_model::{Device, PerDevice};
use devmap_work::LaunchTemplate;
use serde::Serialize;

const POINTS_PER_DOUBLING: f64 = 4.0;
const MAX_VALUE: u64 = 1 << 40;
/// The sweep ends once the faster device takes this many seconds, or the data this many bytes.
const MAX_SECONDS: f64 = 30.0;
const MAX_BYTES: f64 = (16u64 << 30) as f64;

#[derive(Debug, Clone, Serialize)]
pub struct Sweep {
    pub variable: String,
    /// The faster device at the first point.
    pub first: Device,
    pub break_even: Vec<BreakEven>,
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct BreakEven {
    /// The least value from which `device` is faster.
    pub value: u64,
    pub device: Device,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Point {
    pub value: u64,
    pub seconds: PerDevice<Seconds>,
}

impl Point {
    pub fn device(&self) -> Device {
        self.seconds.map(|seconds| seconds.total).faster()
    }
}

/// `timing` is the kernel's at any one value. `None` if the launch has no variable.
pub fn sweep(timing: &Timing, template: &LaunchTemplate) -> Option<Sweep> {
    let point = |value: u64| {
        let launch = template.at(value).ok()?.or(&timing.launch);
        let Prediction { seconds, work, .. } = timing.predictor.predict(&launch).ok()?;
        let is_sensible = work.demand.footprint() <= MAX_BYTES
            && seconds.cpu.total.min(seconds.gpu.total) <= MAX_SECONDS;
        is_sensible.then_some(Point { value, seconds })
    };
    let variable = template.variable()?.to_owned();
    let values = (0..).map(|step| (f64::from(step) / POINTS_PER_DOUBLING).exp2().round() as u64);
    let points =
        values.take_while(|&value| value <= MAX_VALUE).map(point).skip_while(Option::is_none);
    let mut points: Vec<Point> = points.map_while(|point| point).collect();
    points.dedup_by_key(|point| point.value);
    let crossing = |pair: &[Point]| {
        let (mut before, mut after, device) = (pair[0].value, pair[1].value, pair[1].device());
        while after - before > 1 {
            let middle = before.midpoint(after);
            *(if point(middle)?.device() == device { &mut after } else { &mut before }) = middle;
        }
        Some(BreakEven { value: after, device })
    };
    let changes = points.windows(2).filter(|pair| pair[0].device() != pair[1].device());
    Some(Sweep {
        variable,
        first: points.first()?.device(),
        break_even: changes.filter_map(crossing).collect(),
        points,
    })
}
