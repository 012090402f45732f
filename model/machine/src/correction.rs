//! What a driver makes of a kernel, beyond its counts: for each device, the logarithm of measured
//! over computed time. It reads the code and the work-group size, never the size of the problem.

use devmap_files::{Error, Result, decode, parse_versioned};
use devmap_model::network::Network;
use devmap_model::trees::{Ensemble, StoredEnsemble};
use devmap_model::{
    Feature, Features, LaunchFeatures, PerDevice, Summary, TokensBuilder, Vocabulary, cached,
};
use devmap_work::Formula;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const CORRECTION_FORMAT: u32 = 1;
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
    /// The CPU and the GPU each have a weight for each of the network's features, then a constant.
    pub output_layer: [Vec<f64>; 2],
    /// Its two stages add to those two outputs.
    pub ensemble: StoredEnsemble,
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

    /// Gives what to multiply each device's time by. `wgsize` is 0 where the driver chooses. It
    /// fails only where tract does.
    pub fn factors(
        &self,
        formula: &Formula,
        wgsize: u64,
    ) -> std::result::Result<PerDevice<f64>, String> {
        let Parsed { vocabulary, output_layer, ensemble, .. } = &self.parsed;
        let summary = Self::summary(formula);
        let features = self.network.run(&vocabulary.encode(&summary.tokens).ids)?.values;
        let by_trees = ensemble.outputs(ensemble.row(
            &features,
            &summary.features,
            LaunchFeatures { transfer: 0, wgsize },
        ));
        Ok(PerDevice::from_fn(|device| {
            let at = device as usize;
            let inputs = features.iter().map(|&value| f64::from(value)).chain([1.0]);
            let by_network: f64 =
                inputs.zip(&output_layer[at]).map(|(input, weight)| input * weight).sum();
            let log_factor = (by_network + by_trees[at]).clamp(-MAX_LOG_FACTOR, MAX_LOG_FACTOR);
            if log_factor.is_nan() { 1.0 } else { log_factor.exp() }
        }))
    }
}

impl Parsed {
    fn new(folder: &Path, bytes: &[u8]) -> Result<Self> {
        let path = &folder.join(CorrectionFiles::TREES);
        let StoredCorrection { id, length, vocabulary, output_layer, ensemble, .. } =
            parse_versioned(path, &decode(bytes), CORRECTION_FORMAT)?;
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
            _ => match Ensemble::new(&ensemble) {
                Ok(ensemble) => {
                    return Ok(Self { id, length, vocabulary, output_layer, ensemble });
                }
                Err(cause) => cause,
            },
        };
        Err(Error::in_file(path, cause))
    }
}
