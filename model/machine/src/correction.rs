//! A network and trees that say what a device's formula leaves out. They read a kernel's code, never
//! the size of its problem.
//!
//! Those of a trained machine give the logarithm of measured over computed time for each device. The
//! shipped ones give that for any GPU, and the spread of its times.

use crate::{Adjustment, Method, Processor, Spread, code_counts};
use devmap_files::{Error, Result, decode, parse_versioned};
use devmap_model::network::Network;
use devmap_model::trees::{Ensemble, Input, StoredEnsemble};
use devmap_model::{
    Feature, Features, LaunchFeatures, PerDevice, Summary, TokensBuilder, Vocabulary, cached,
    digest,
};
use devmap_work::Formula;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub const CORRECTION_FORMAT: u32 = 2;
/// This name of the second stage says that the outputs are a GPU's factor and its spread.
pub const SPREAD_STAGE: &str = "spread";
const MAX_LENGTH: usize = 1 << 20;
/// No correction is by more than e to this power. The limit is a judgement.
const MAX_LOG_FACTOR: f64 = 4.0;

/// The contents of `correction.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredCorrection {
    pub format: u32,
    /// The training run, which the network and `machine.toml` must share.
    pub id: String,
    pub length: usize,
    pub vocabulary: Vocabulary,
    /// Each output has a weight for each of the network's features, then a constant.
    pub output_layer: [Vec<f64>; 2],
    /// Its two stages add to those two outputs.
    pub ensemble: StoredEnsemble,
    /// Without this, as in format 1, every kernel gets the whole outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shrinkage: Option<Shrinkage>,
}

/// What was learned of the measured kernels may say little of others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shrinkage {
    /// These are the digests of the measured kernels' outlines.
    pub outlines: BTreeSet<String>,
    /// A kernel with another outline gets these shares of the two outputs.
    pub shares: [f64; 2],
}

impl Shrinkage {
    pub fn outline(formula: &Formula) -> String {
        digest([formula.outline.join("\n").as_bytes()])
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CorrectionFiles {
    pub network: Vec<u8>,
    pub trees: Vec<u8>,
}

pub struct Correction {
    parsed: Parsed,
    network: Network,
}

#[derive(Serialize, Deserialize)]
struct Parsed {
    id: String,
    length: usize,
    vocabulary: Vocabulary,
    output_layer: [Vec<f64>; 2],
    ensemble: Ensemble,
    shrinkage: Option<Shrinkage>,
    has_spread: bool,
}

impl CorrectionFiles {
    pub const NETWORK: &str = "correction.onnx";
    pub const TREES: &str = "correction.json";

    pub fn new(network: Vec<u8>, stored: &StoredCorrection) -> Self {
        let json = serde_json::to_string(stored).expect("devmap's types have string keys");
        Self { network, trees: (json.replace("{\"input\":", "\n{\"input\":") + "\n").into_bytes() }
    }
}

impl Correction {
    /// Gives the one that was trained on published times, for the machines that have none of their own.
    pub fn shipped() -> Arc<Self> {
        static SHIPPED: OnceLock<Arc<Correction>> = OnceLock::new();
        let load = || {
            let files = CorrectionFiles {
                network: include_bytes!("../shipped/correction.onnx").into(),
                trees: include_bytes!("../shipped/correction.json").into(),
            };
            Self::uncached("shipped".as_ref(), &files)
                .expect("every test of a default reads it")
                .into()
        };
        SHIPPED.get_or_init(load).clone()
    }

    /// `folder` only names the files in errors.
    pub fn new(folder: &Path, files: &CorrectionFiles) -> Result<Self> {
        Self::with_network(
            folder,
            files,
            cached(&[&files.trees], || Parsed::new(folder, &files.trees))?,
        )
    }

    /// Leaves the cache alone, for files that no later compile will read.
    pub fn uncached(folder: &Path, files: &CorrectionFiles) -> Result<Self> {
        Self::with_network(folder, files, Parsed::new(folder, &files.trees)?)
    }

    fn with_network(folder: &Path, files: &CorrectionFiles, parsed: Parsed) -> Result<Self> {
        let fault = |cause: String| Error::in_file(&folder.join(CorrectionFiles::NETWORK), cause);
        let network =
            Network::load(&files.network, parsed.vocabulary.ids(), parsed.length).map_err(fault)?;
        if network.id.as_ref().is_some_and(|id| *id != parsed.id)
            || network.outputs + 1 != parsed.output_layer[0].len()
        {
            return Err(fault(format!(
                "it is from another machine than {}",
                CorrectionFiles::TREES
            )));
        }
        Ok(Self { parsed, network })
    }

    pub fn id(&self) -> &str {
        &self.parsed.id
    }

    /// True if it is for any GPU, as the shipped one is. Then it does not read the work-group size.
    pub fn has_spread(&self) -> bool {
        self.parsed.has_spread
    }

    /// What the network and the trees read of a kernel.
    pub fn summary(formula: &Formula) -> Summary {
        let mut tokens = TokensBuilder::default();
        for line in &formula.outline {
            tokens.start_line();
            line.split(' ').for_each(|word| tokens.push(word));
        }
        let value =
            |at: usize| formula.features.get(Feature::ALL[at].name()).map_or(0.0, |&it| it.into());
        Summary {
            tokens: tokens.finish(),
            features: Features(std::array::from_fn(value)),
            over_budget: false,
        }
    }

    /// `wgsize` is 0 where the driver chooses. It fails only where tract does.
    pub fn adjustments(
        &self,
        devices: &PerDevice<Processor>,
        formula: &Formula,
        wgsize: u64,
        is_exact: bool,
    ) -> std::result::Result<PerDevice<Adjustment>, String> {
        // A launch's doubts widen its range, but leave its time alone.
        let mut outputs = self.outputs(formula, wgsize, formula.is_exact())?;
        if self.has_spread() && is_exact != formula.is_exact() {
            outputs[1] = self.outputs(formula, wgsize, is_exact)?[1];
        }
        let factor = |log: f64| {
            if log.is_nan() { 1.0 } else { log.clamp(-MAX_LOG_FACTOR, MAX_LOG_FACTOR).exp() }
        };
        Ok(PerDevice::from_fn(|at| {
            let (log, learned) = match (self.has_spread(), devices[at].method()) {
                (false, _) => (outputs[at as usize], None),
                (true, Method::Warps) => (outputs[0], Some(factor(outputs[1]))),
                (true, Method::Sums) => (0.0, Some(factor(outputs[1]))),
            };
            Adjustment { factor: factor(log), spread: Spread::of(&devices[at], is_exact, learned) }
        }))
    }

    /// Each output is the sum of the network's and the trees'.
    pub fn outputs(
        &self,
        formula: &Formula,
        wgsize: u64,
        is_exact: bool,
    ) -> std::result::Result<[f64; 2], String> {
        let Parsed { vocabulary, output_layer, ensemble, shrinkage, .. } = &self.parsed;
        let (summary, counts) = (Self::summary(formula), code_counts(formula, is_exact));
        let features = self.network.run(&vocabulary.encode(&summary.tokens).ids)?.values;
        let value = |input: &Input| match *input {
            Input::Code(at) => counts[at],
            _ => input.value(&features, &summary.features, LaunchFeatures { transfer: 0, wgsize }),
        };
        let by_trees = ensemble.outputs(ensemble.inputs().iter().map(value).collect());
        let shrinkage =
            shrinkage.as_ref().filter(|it| !it.outlines.contains(&Shrinkage::outline(formula)));
        Ok([0, 1].map(|at| {
            let inputs = features.iter().map(|&value| f64::from(value)).chain([1.0]);
            let by_network: f64 =
                inputs.zip(&output_layer[at]).map(|(input, weight)| input * weight).sum();
            (by_network + by_trees[at]) * shrinkage.map_or(1.0, |it| it.shares[at])
        }))
    }
}

impl Parsed {
    fn new(folder: &Path, bytes: &[u8]) -> Result<Self> {
        let path = &folder.join(CorrectionFiles::TREES);
        let StoredCorrection { id, length, vocabulary, output_layer, ensemble, shrinkage, .. } =
            parse_versioned(path, &decode(bytes), CORRECTION_FORMAT)?;
        let has_spread = ensemble.stages.last().is_some_and(|it| it.name == SPREAD_STAGE);
        let cause = match () {
            _ if !(1..=MAX_LENGTH).contains(&length) => {
                format!("'length' must be 1 to {MAX_LENGTH}")
            }
            _ if ensemble.stages.len() != 2 => {
                "the ensemble must have a stage for each of two devices".into()
            }
            _ if output_layer
                .iter()
                .any(|weights| weights.len().checked_sub(1) != Some(ensemble.network_features)) =>
            {
                "'output_layer' must have a weight for each of the network's features, and one more"
                    .into()
            }
            _ if shrinkage.iter().flat_map(|it| it.shares).any(|it| !(0.0..=1.0).contains(&it)) => {
                "'shares' must be from 0 to 1".into()
            }
            _ => match Ensemble::new(&ensemble) {
                Ok(ensemble) => {
                    return Ok(Self {
                        id,
                        length,
                        vocabulary,
                        output_layer,
                        ensemble,
                        shrinkage,
                        has_spread,
                    });
                }
                Err(cause) => cause,
            },
        };
        Err(Error::in_file(path, cause))
    }
}
