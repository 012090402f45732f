//! Decides by each device's predicted time.

use crate::Assumed;
use devmap_machine::{Finding, Prediction, PredictionError, Predictor, diagnose};
use devmap_model::PerDevice;
use devmap_work::{Assumption, Launch, Scaling, Sizes};
use std::sync::Arc;

/// What a machine's decision rests on.
#[derive(Clone)]
pub struct Timing {
    pub predictor: Arc<Predictor>,
    /// The whole launch, with what was assumed.
    pub launch: Launch,
    pub prediction: Prediction,
    /// There is none where the launch had every value.
    pub assumed: Option<Assumed>,
    pub given: Launch,
}

impl Timing {
    pub(crate) fn new(predictor: &Arc<Predictor>, given: &Launch) -> Result<Self, PredictionError> {
        let scaling = Scaling::new(predictor.formula(), given);
        let launch = scaling.as_ref().map_or_else(|| given.clone(), |it| it.at(it.size));
        let prediction = predictor.predict(&launch)?;
        let assumed = scaling.map(|scaling| Assumed::new(predictor, scaling, &prediction));
        Ok(Self { predictor: predictor.clone(), launch, prediction, assumed, given: given.clone() })
    }

    pub(crate) fn p_gpu(&self) -> f64 {
        match &self.assumed {
            Some(assumed) => assumed.p_gpu(&self.predictor, &self.prediction),
            None => self.prediction.p_gpu(),
        }
    }

    /// Says which lines take each device's time, if the judge was storing its formulas.
    pub fn findings(&self) -> PerDevice<Vec<Finding>> {
        diagnose(&self.predictor, &self.launch, &self.prediction)
    }

    /// The work-group, unless the driver chooses it.
    pub fn local(&self) -> Option<Sizes> {
        let work = &self.prediction.work;
        (work.demand.group_size > 0.0).then_some(work.local)
    }

    /// The bytes that cross the machine's links.
    pub fn transfer(&self) -> u64 {
        let has_link = self.predictor.machine().devices.iter().any(|(_, it)| it.link.is_some());
        let given = self.given.transfer.filter(|_| !self.launch.is_resident());
        if has_link { given.unwrap_or(self.prediction.copies.bytes() as u64) } else { 0 }
    }

    pub fn assumptions(&self) -> impl Iterator<Item = &Assumption> {
        self.predictor.formula().assumptions.iter().chain(&self.prediction.work.assumptions)
    }
}
