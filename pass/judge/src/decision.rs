//! The answer for one launch of a kernel, and its JSON.

use crate::{Assumed, Classification, Timing};
use devmap_machine::contention::Load;
use devmap_machine::{Obstacle, Seconds};
use devmap_model::report::Slowdown;
use devmap_model::{Device, PerDevice, Rule};
use devmap_work::{Assumption, Sizes};
use serde::{Serialize, Serializer};
use std::borrow::Cow;

#[derive(Clone)]
pub struct Decision {
    pub file: String,
    pub name: String,
    /// A C++ kernel's name without its parameters, unless overloads share it.
    pub plain_name: Option<String>,
    /// This is `None` below `min-confidence`.
    pub device: Option<Device>,
    pub p_gpu: f64,
    pub rule: Rule,
    pub slowdown: Option<Slowdown>,
    /// The number of its row in the `launches` table.
    pub row: Option<usize>,
    pub basis: Basis,
    pub fallback: Option<Fallback>,
}

/// Says why a classifier decided where times were to.
#[derive(Debug, Clone, Serialize)]
pub struct Fallback {
    /// The classifier's name, as `PLATFORM@DIGEST`.
    pub model: String,
    /// Why the kernel has no formula.
    pub reason: String,
}

#[derive(Clone)]
pub enum Basis {
    Classified(Classification),
    Timed(Box<Timing>),
}

impl Decision {
    /// The name of what decided, in a report by `model`.
    pub fn model<'a>(&'a self, model: &'a str) -> &'a str {
        self.fallback.as_ref().map_or(model, |fallback| &fallback.model)
    }

    /// The name that people know the kernel by.
    pub fn shown_name(&self) -> &str {
        self.plain_name.as_ref().unwrap_or(&self.name)
    }

    pub fn timing(&self) -> Option<&Timing> {
        if let Basis::Timed(timing) = &self.basis { Some(timing) } else { None }
    }

    /// Reports and metadata have a classifier's fields for every decision. A timed one is familiar
    /// where its counts are exact, and has no tokens.
    pub(crate) fn stored_fields(&self) -> Cow<'_, Classification> {
        match &self.basis {
            Basis::Classified(classification) => Cow::Borrowed(classification),
            Basis::Timed(timing) => Cow::Owned(Classification {
                familiar: timing.prediction.is_exact(),
                transfer: Some(timing.transfer()),
                wgsize: timing.local().map(Sizes::product),
                launch_assumed: timing.assumed.is_some(),
                ..Classification::default()
            }),
        }
    }
}

#[derive(Serialize)]
struct Stored<'a> {
    file: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    plain_name: &'a Option<String>,
    device: Option<Device>,
    p_gpu: f64,
    #[serde(flatten)]
    fields: Cow<'a, Classification>,
    rule: &'a Rule,
    #[serde(skip_serializing_if = "Option::is_none")]
    slowdown: &'a Option<Slowdown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: &'a Option<Fallback>,
    #[serde(flatten)]
    timing: Option<StoredTiming<'a>>,
}

#[derive(Serialize)]
struct StoredTiming<'a> {
    seconds: PerDevice<Seconds>,
    global: Sizes,
    local: Option<Sizes>,
    resident: bool,
    launch_count: u64,
    exact: bool,
    assumptions: Vec<&'a Assumption>,
    correction: [f64; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    load: Option<Load>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assumed: &'a Option<Assumed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cannot_run: Option<PerDevice<Option<Obstacle>>>,
}

impl Serialize for Decision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { file, name, plain_name, device, p_gpu, rule, slowdown, fallback, .. } = self;
        let timing = self.timing().map(|timing @ Timing { launch, prediction, .. }| StoredTiming {
            seconds: prediction.seconds,
            global: prediction.work.global,
            local: timing.local(),
            resident: launch.is_resident(),
            launch_count: launch.launches(),
            exact: prediction.is_exact(),
            assumptions: timing.assumptions().collect(),
            correction: prediction.correction.into(),
            load: prediction.load,
            assumed: &timing.assumed,
            cannot_run: Some(prediction.obstacles).filter(|it| *it != PerDevice::default()),
        });
        let fields = self.stored_fields();
        Stored {
            file,
            name,
            plain_name,
            device: *device,
            p_gpu: *p_gpu,
            fields,
            rule,
            slowdown,
            fallback,
            timing,
        }
        .serialize(serializer)
    }
}
