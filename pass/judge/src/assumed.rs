//! Says how far an answer depends on the values of a launch that were assumed.

use devmap_machine::{BreakEven, Crossovers, Limit, Prediction, Predictor};
use devmap_model::Device;
use devmap_work::{ArgumentKey, ArgumentValue, DEFAULT_TRIPS, Launch, Scalar, Scaling, SizeSource};
use serde::{Serialize, Serializer, ser::SerializeMap};

/// A value that nothing fixes is taken to lie anywhere from 1 to the square of its usual value,
/// evenly in the logarithm. `p_gpu` is the mean over this many points of that range.
const DOUBT_POINTS: u32 = 7;
/// Such a value is searched for a change of the answer up to here.
const MAX_REPEATS: u64 = 1 << 20;

#[derive(Clone)]
pub struct Assumed {
    pub scaling: Scaling,
    /// Where the answer changes with the size, unless that was given.
    pub by_size: Option<Crossovers>,
    /// True if the CPU wins, but would not with the data in place.
    pub needs_resident_data: bool,
    /// Where the answer changes with each value that nothing fixes.
    pub doubts: Vec<Doubt>,
}

#[derive(Clone, Serialize)]
pub struct Doubt {
    pub name: String,
    #[serde(flatten)]
    pub change: BreakEven,
}

/// A value that nothing fixes, with its usual value.
#[derive(Clone, Copy)]
enum OpenValue<'s> {
    Argument { position: u32, name: &'s str, usual: f64 },
    Trips,
}

impl Assumed {
    /// `prediction` is for the launch at the scaling's own size.
    pub(crate) fn new(predictor: &Predictor, scaling: Scaling, prediction: &Prediction) -> Self {
        let launch = scaling.at(scaling.size);
        let device_at = |launch: &Launch| predictor.estimate(launch).map(|it| it.device());
        let doubt = |open: OpenValue| {
            let at = |value| device_at(&open.set(launch.clone(), value as f64));
            let change = *Crossovers::find(powers_of_four(MAX_REPEATS), at)?.break_even.first()?;
            Some(Doubt { name: open.name().to_owned(), change })
        };
        let resident = Launch { resident: Some(true), ..launch.clone() };
        Self {
            by_size: (scaling.source != SizeSource::Given)
                .then(|| by_size(predictor, &scaling))
                .flatten(),
            needs_resident_data: prediction.device() == Device::Cpu
                && device_at(&resident) == Some(Device::Gpu),
            doubts: open_values(predictor, &scaling).into_iter().filter_map(doubt).collect(),
            scaling,
        }
    }

    /// The mean over the values that nothing fixes. It stays on the side of the times that are shown.
    pub(crate) fn p_gpu(&self, predictor: &Predictor, prediction: &Prediction) -> f64 {
        let open = open_values(predictor, &self.scaling);
        if open.is_empty() {
            return prediction.p_gpu();
        }
        let at_point = |point: u32| {
            let power = f64::from(2 * point + 1) / f64::from(DOUBT_POINTS);
            let set = |launch, open: &OpenValue| open.set(launch, open.usual().powf(power).round());
            let launch = open.iter().fold(self.scaling.at(self.scaling.size), set);
            predictor.estimate(&launch).as_ref().unwrap_or(prediction).p_gpu()
        };
        let mean = (0..DOUBT_POINTS).map(at_point).sum::<f64>() / f64::from(DOUBT_POINTS);
        if prediction.device() == Device::Gpu { mean.max(0.51) } else { mean.min(0.49) }
    }

    /// Spells the launch at a size by what grows with it, as in `n = 99` or `global 64x64`.
    pub fn show_size(&self, size: u64) -> String {
        match (self.scaling.size_name(), self.scaling.at(size).global) {
            (None, Some(global)) => format!("global {global}"),
            (name, _) => format!("{} = {size}", name.unwrap_or_default()),
        }
    }
}

/// Finds where the faster device changes with the size, as far as the buffers fit the devices.
fn by_size(predictor: &Predictor, scaling: &Scaling) -> Option<Crossovers> {
    Crossovers::find(powers_of_four(scaling.largest_size()), |size| {
        let prediction = predictor.estimate(&scaling.at(size))?;
        let fits = prediction.obstacles.into_iter().flatten().all(|it| it.limit != Limit::Memory);
        fits.then(|| prediction.device())
    })
}

/// Gives 1, 4, 16 and so on, and last `most`.
pub(crate) fn powers_of_four(most: u64) -> impl Iterator<Item = u64> {
    (0..32).map(|power| 1 << (2 * power)).take_while(move |&value| value < most).chain([most])
}

fn open_values<'s>(predictor: &Predictor, scaling: &'s Scaling) -> Vec<OpenValue<'s>> {
    let arguments = scaling.arguments().filter(|it| it.is_open);
    let arguments = arguments.map(|it| OpenValue::Argument {
        position: it.position,
        name: it.name,
        usual: it.value,
    });
    let given = scaling.at(1);
    let lacks_trips = predictor
        .formula()
        .steps
        .parameters()
        .any(|it| it.is_trips() && given.stated(it).is_none());
    arguments.chain(lacks_trips.then_some(OpenValue::Trips)).collect()
}

impl OpenValue<'_> {
    fn name(&self) -> &str {
        if let Self::Argument { name, .. } = self { name } else { "trips" }
    }

    fn usual(self) -> f64 {
        if let Self::Argument { usual, .. } = self { usual } else { DEFAULT_TRIPS as f64 }
    }

    fn set(self, mut launch: Launch, value: f64) -> Launch {
        match self {
            Self::Argument { position, .. } => launch
                .arguments
                .push(ArgumentValue { key: ArgumentKey::Position(position), value: value.into() }),
            Self::Trips => launch.trips = Some(value as u64),
        }
        launch
    }
}

impl Serialize for Assumed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let arguments = self.scaling.arguments().map(|it| (it.name, Scalar::from(it.value)));
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("arguments", &std::collections::BTreeMap::from_iter(arguments))?;
        map.serialize_entry("size", &self.scaling.size)?;
        map.serialize_entry("by_size", &self.by_size)?;
        map.serialize_entry("needs_resident_data", &self.needs_resident_data)?;
        map.serialize_entry("doubts", &self.doubts)?;
        map.end()
    }
}
