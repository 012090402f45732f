//! A trained model: its file, and its answers.

use crate::baseline::BandwidthFit;
use crate::conformal::Calibration;
use crate::dataset::{MAX_FEATURES, MAX_LEVEL};
use crate::learn::{Regressor, forest::Forest, network::Network, require, svr::Svr};
use crate::method::Method;
use crate::recipe::Recipe;
use crate::scaling::Scaling;
use devmap_files::{Error, Result, parse_versioned, read_text, write_durable};
use devmap_machine::contention::{PhysicalModel, SLOWDOWN_FORMAT};
use serde::{Deserialize, Serialize};
use std::path::Path;

const MAX_LEVELS: usize = 64;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SlowdownModel {
    /// A model with a `choice` is of format 2, as a reader of format 1 would ignore the choice
    /// and pair its own answer with another method's bound.
    pub(crate) format: u32,
    pub recipe: Recipe,
    pub seed: u64,
    /// The coverage that `predict` gives a bound for unless it is told another.
    pub coverage: Option<f64>,
    /// The rising levels above 0 at which the regressors are asked.
    pub levels: Vec<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) choice: Option<Choice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) physical: Option<PhysicalModel>,
    pub(crate) scaling: Scaling,
    pub calibration: Calibration,
    pub svr: Svr,
    pub forest: Forest,
    pub network: Network,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Choice {
    pub method: Method,
    /// The position of the feature that `bandwidth_fit` takes.
    pub bandwidth: Option<usize>,
    pub bandwidth_fit: BandwidthFit,
}

impl SlowdownModel {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &read_text(path)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let model: Self = parse_versioned(path, text, SLOWDOWN_FORMAT)?;
        let damaged = |cause| Error::in_file(path, format!("the model is damaged: {cause}"));
        model.validate().map_err(damaged)?;
        Ok(model)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_string(self).map_err(|cause| Error::in_file(path, cause))?;
        write_durable(path, (json + "\n").as_bytes())
    }

    fn validate(&self) -> std::result::Result<(), String> {
        let features = self.scaling.features.len();
        require((1..=MAX_FEATURES).contains(&features), "too few or too many features")?;
        require(self.scaling.is_sound(), "scaling: a number is out of range")?;
        let rising = self.levels.windows(2).all(|pair| pair[0] < pair[1]);
        let in_range = self.levels.iter().all(|&level| level > 0.0 && level <= MAX_LEVEL);
        let counted = (1..=MAX_LEVELS).contains(&self.levels.len());
        require(rising && in_range && counted, "levels: they must be above 0 and rise")?;
        require(self.coverage.is_none_or(|x| x > 0.0 && x < 1.0), "coverage: not a share")?;
        let ratios = &self.calibration.0;
        let sound = |x: &Vec<f64>| !x.is_empty() && x.iter().all(|x| (0.0..=1e12).contains(x));
        require(!ratios.is_empty() && ratios.iter().all(sound), "calibration: a ratio is amiss")?;
        let is_whole = self.choice.is_some() && self.physical.is_some();
        require(is_whole || self.format == 1, "it lacks 'choice' or 'physical'")?;
        let bandwidth = self.choice.and_then(|choice| choice.bandwidth);
        require(bandwidth.is_none_or(|at| at < features), "choice: there is no such feature")?;
        if let Some(physical) = &self.physical {
            require(physical.is_sound(), "physical: a number is out of range")?;
            let is_known = |name: &String| self.position(name).is_some();
            require(physical.costs.keys().all(is_known), "physical: there is no such feature")?;
        }
        self.svr.validate(features + 1).map_err(|cause| format!("svr: {cause}"))?;
        self.forest.validate(features + 1).map_err(|cause| format!("forest: {cause}"))?;
        self.network.validate(features + 1).map_err(|cause| format!("network: {cause}"))
    }

    /// The features that the answers take, in order.
    pub fn features(&self) -> Vec<&str> {
        self.scaling.features.iter().map(|feature| feature.name.as_str()).collect()
    }

    fn position(&self, feature: &str) -> Option<usize> {
        self.scaling.features.iter().position(|known| known.name == feature)
    }

    /// Gives the method that the model answers by. A model of the paper's recipe, or of format 1,
    /// uses the paper's.
    pub fn method(&self) -> Method {
        self.choice.map_or(Method::Combined, |choice| choice.method)
    }

    pub fn level_name(&self) -> &str {
        &self.scaling.level.name
    }

    /// Refuses a level above those that were measured, where no bound would hold.
    pub fn check_level(&self, level: f64) -> std::result::Result<f64, String> {
        let highest = self.levels.iter().copied().fold(self.scaling.level.max, f64::max);
        (level <= highest).then_some(level).ok_or_else(|| {
            format!("level {level} is above {highest}, the highest that the model was trained on")
        })
    }

    /// Gives the answers of the SVR, the forest and the network.
    pub fn each(&self, features: &[f64], level: f64) -> [f64; 3] {
        if level == 0.0 {
            return [1.0; 3];
        }
        let input = self.scaling.input(features, level);
        let input = input.view();
        [self.svr.predict(input), self.forest.predict(input), self.network.predict(input)]
            .map(|output| self.scaling.slowdown(output))
    }

    /// Gives the answer of [`Self::method`]. It is 1 at level 0, and never falls as the level
    /// rises.
    pub fn slowdown(&self, features: &[f64], level: f64) -> f64 {
        self.slowdown_by(self.method(), features, level)
    }

    pub(crate) fn slowdown_by(&self, method: Method, features: &[f64], level: f64) -> f64 {
        self.answers(&[method], features, level)[0]
    }

    /// The regressors are asked once for all `methods`.
    pub(crate) fn answers(&self, methods: &[Method], features: &[f64], level: f64) -> Vec<f64> {
        let is_learnt = methods.iter().any(|method| method.regressors().contains(&true));
        let asked = self.levels.partition_point(|&own| own < level) + 1;
        let asked = self.levels.iter().take(if is_learnt { asked } else { 0 });
        let asked = Vec::from_iter(asked.map(|&own| (own, self.each(features, own))));
        let learnt = |method: Method| {
            rising(asked.iter().map(|&(own, each)| (own, method.combine(each))), level)
        };
        let physical = || {
            let feature = |name: &str| self.position(name).map_or(0.0, |at| features[at]);
            self.physical.as_ref().map_or(1.0, |physical| physical.slowdown(feature, level))
        };
        let answer = |&method: &Method| match method {
            Method::NoSlowdown => 1.0,
            Method::BandwidthFit => self.choice.map_or(1.0, |choice| {
                choice
                    .bandwidth_fit
                    .slowdown(choice.bandwidth.map_or(0.0, |at| features[at]), level)
            }),
            Method::Physical => physical(),
            Method::Blend => (physical() * learnt(method)).sqrt(),
            _ => learnt(method),
        };
        methods.iter().map(answer).collect()
    }

    /// Gives the bound on a `slowdown` from this model, given a [`Calibration::factor`].
    pub fn upper_bound(slowdown: f64, level: f64, factor: f64) -> f64 {
        if level == 0.0 { 1.0 } else { slowdown * factor }
    }

    /// Names the inputs that lie outside the range that the model was trained on.
    pub fn out_of_range(&self, features: &[f64], level: f64) -> Vec<&str> {
        let all = self.scaling.features.iter().zip(features);
        let outside = all.filter(|(input, value)| !(input.min..=input.max).contains(value));
        let too_high = (level > self.scaling.level.max).then_some(self.level_name());
        too_high.into_iter().chain(outside.map(|(input, _)| input.name.as_str())).collect()
    }
}

/// Takes the worst of the answers at the levels so far, with straight lines between them. Past the
/// last, the added time grows in proportion to the level.
fn rising(answers: impl Iterator<Item = (f64, f64)>, level: f64) -> f64 {
    let (mut previous, mut worst) = (0.0, 1.0);
    for (next, answer) in answers {
        let next_worst = answer.max(worst);
        if level <= next {
            let share = (level - previous) / (next - previous);
            return (worst + (next_worst - worst) * share).min(next_worst);
        }
        (previous, worst) = (next, next_worst);
    }
    (1.0 + (worst - 1.0) * level / previous).clamp(worst, 1e12)
}
