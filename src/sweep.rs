//! Both devices' times as one variable of a launch grows, and where they cross.

use devmap_judge::Timing;
use devmap_machine::{Crossovers, Prediction, Seconds};
use devmap_model::{Device, PerDevice};
use devmap_work::{Launch, LaunchTemplate, SizeSource, Sizes};
use serde::Serialize;

const POINTS_PER_DOUBLING: f64 = 4.0;
const MAX_VALUE: u64 = 1 << 40;
/// The sweep ends once the faster device takes this many seconds, or the data this many bytes.
const MAX_SECONDS: f64 = 30.0;
const MAX_BYTES: f64 = (16u64 << 30) as f64;

#[derive(Debug, Clone, Serialize)]
pub struct Sweep {
    pub variable: String,
    #[serde(flatten)]
    pub crossovers: Crossovers,
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Point {
    pub value: u64,
    pub seconds: PerDevice<Seconds>,
    /// The faster of the devices that can run the launch.
    pub device: Device,
}

/// Sweeps the variable of `template`, or else the size that `timing` has assumed.
pub fn sweep(timing: &Timing, template: &LaunchTemplate) -> Option<Sweep> {
    let scaling = timing.assumed.as_ref().map(|assumed| &assumed.scaling);
    let Some(variable) = template.variable() else {
        let scaling = scaling.filter(|it| it.source != SizeSource::Given)?;
        let launch_at = |size| (size <= scaling.largest_size()).then(|| scaling.at(size));
        return sweep_over(timing, scaling.size_name().unwrap_or("size"), launch_at);
    };
    sweep_over(timing, variable, |value| {
        let formula = timing.predictor.formula();
        let mut launch = formula.complete(&template.at(value).ok()?.or(&timing.given));
        // A host rounds its launch up to whole work-groups.
        let local = formula.stated_local(&launch).map_or([1; 3], Sizes::get);
        let global = launch.global?.get();
        launch.global = Sizes::new([0, 1, 2].map(|at| global[at].next_multiple_of(local[at])));
        Some(launch)
    })
}

fn sweep_over(
    timing: &Timing,
    variable: &str,
    launch_at: impl Fn(u64) -> Option<Launch>,
) -> Option<Sweep> {
    let point = |value: u64| {
        let prediction = timing.predictor.predict(&launch_at(value)?).ok()?;
        let (device, Prediction { seconds, work, .. }) = (prediction.device(), prediction);
        (work.demand.footprint() <= MAX_BYTES && seconds[device].total <= MAX_SECONDS)
            .then_some(Point { value, seconds, device })
    };
    let values = (0..).map(|step| (f64::from(step) / POINTS_PER_DOUBLING).exp2().round() as u64);
    let points =
        values.take_while(|&value| value <= MAX_VALUE).map(point).skip_while(Option::is_none);
    let mut points: Vec<Point> = points.map_while(|point| point).collect();
    points.dedup_by_key(|point| point.value);
    let values = points.iter().map(|point| point.value);
    let crossovers = Crossovers::find(values, |value| Some(point(value)?.device))?;
    Some(Sweep { variable: variable.to_owned(), crossovers, points })
}
