//! A loaded model, and its view of one kernel.

use crate::folder::*;
use crate::known::{Placed, without_zero_wgsize};
use crate::network::{Network, Pooled};
use crate::trees::{Ensemble, Surface};
use crate::{Encoded, Features, LaunchFeatures, Summary, cached};
use devmap_files::{Error, Result};
use serde::{Deserialize, Serialize};
use std::path::Path;

const MAX_LENGTH: usize = 1 << 20;

pub struct Model {
    pub manifest: Manifest,
    pub network: Network,
    pub ensemble: Ensemble,
    /// A hash of the three files, which changes whenever the answers could.
    pub digest: String,
}

/// A model that was checked when devmap was built, and loads with next to no work.
pub struct Packed<Bytes> {
    pub header: Bytes,
    pub nodes: Bytes,
    pub onnx: Bytes,
}

/// All of a model but its network, once parsed and checked.
#[derive(Serialize, Deserialize)]
struct Parsed {
    manifest: Manifest,
    ensemble: Ensemble,
    ensemble_id: Option<String>,
    network_features: usize,
    digest: String,
}

impl Parsed {
    fn new(folder: &Path, files: &ModelFiles) -> Result<Self> {
        let fault = |file: &str, cause: String| Error::in_file(&folder.join(file), cause);
        let (manifest, stored) = files.parse(folder)?;
        manifest.known.check().map_err(|cause| fault(MANIFEST_FILE, cause))?;
        if !(1..=MAX_LENGTH).contains(&manifest.length) {
            return Err(fault(MANIFEST_FILE, format!("'length' must be 1 to {MAX_LENGTH}")));
        }
        Ok(Self {
            manifest,
            ensemble: Ensemble::new(&stored).map_err(|cause| fault(ENSEMBLE_FILE, cause))?,
            ensemble_id: stored.id,
            network_features: stored.network_features,
            digest: files.digest(),
        })
    }

    fn with_network(self, folder: &Path, onnx: &[u8]) -> Result<Model> {
        let fault = |file: &str, cause: String| Error::in_file(&folder.join(file), cause);
        let Self { manifest, ensemble, ensemble_id, network_features, digest } = self;
        let network = Network::load(onnx, manifest.vocabulary.ids(), manifest.length)
            .map_err(|cause| fault(NETWORK_FILE, cause))?;
        for (file, id) in [(NETWORK_FILE, &network.id), (ENSEMBLE_FILE, &ensemble_id)] {
            if let Some(id) = id.as_ref().filter(|&id| *id != manifest.id) {
                let cause =
                    format!("it is from another model ({id}) than model.json ({})", manifest.id);
                return Err(fault(file, cause));
            }
        }
        if network.outputs != network_features {
            let (gives, expects) = (network.outputs, network_features);
            return Err(fault(
                NETWORK_FILE,
                format!("it gives {gives} features, but ensemble.json expects {expects}"),
            ));
        }
        Ok(Model { manifest, network, ensemble, digest })
    }
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        Self::from_files_cached(folder, &ModelFiles::read(folder)?)
    }

    /// `folder` only names the files in errors.
    pub fn from_files(folder: &Path, files: &ModelFiles) -> Result<Self> {
        Parsed::new(folder, files)?.with_network(folder, &files.0[0])
    }

    /// Keeps the parsed model in the cache, for files that later compiles will read too.
    pub fn from_files_cached(folder: &Path, files: &ModelFiles) -> Result<Self> {
        let sources = files.0.each_ref().map(Vec::as_slice);
        cached(&sources, || Parsed::new(folder, files))?.with_network(folder, &files.0[0])
    }

    pub fn pack(folder: &Path) -> Result<Packed<Vec<u8>>> {
        let files = ModelFiles::read(folder)?;
        let mut model = Self::from_files(folder, &files)?;
        let nodes = std::mem::take(&mut model.ensemble.nodes).into_owned();
        let header = postcard::to_allocvec(&(&model.manifest, &model.ensemble, &model.digest));
        let [onnx, ..] = files.0;
        Ok(Packed { header: header.map_err(Error::new)?, nodes, onnx })
    }

    pub fn unpack(packed: &Packed<&'static [u8]>) -> Result<Self> {
        let (manifest, mut ensemble, digest): (Manifest, Ensemble, _) =
            postcard::from_bytes(packed.header).map_err(Error::new)?;
        ensemble.nodes = packed.nodes.into();
        let network = Network::load(packed.onnx, manifest.vocabulary.ids(), manifest.length)
            .map_err(Error::new)?;
        Ok(Self { manifest, network, ensemble, digest })
    }

    /// The model's name in outputs, as `PLATFORM@DIGEST`.
    pub fn identity(&self) -> String {
        format!("{}@{}", self.manifest.platform, self.digest)
    }

    /// Fails only where tract does.
    pub fn assess(&self, summary: &Summary) -> std::result::Result<Assessment<'_>, String> {
        let encoded = self.manifest.vocabulary.encode(&summary.tokens);
        Ok(Assessment {
            model: self,
            pooled: self.network.run(&encoded.ids)?,
            encoded,
            features: summary.features,
            placed: self.manifest.known.place(&summary.features),
        })
    }
}

/// All that a model makes of a kernel before it knows the launch.
pub struct Assessment<'m> {
    pub model: &'m Model,
    pub encoded: Encoded,
    pub pooled: Pooled,
    pub features: Features,
    pub placed: Placed<'m>,
}

impl Assessment<'_> {
    pub fn row(&self, launch: LaunchFeatures) -> Vec<f64> {
        self.model.ensemble.row(&self.pooled.values, &self.features, launch)
    }

    /// For many launches, `surface` is quicker.
    pub fn probability(&self, launch: LaunchFeatures) -> f64 {
        match self.model.ensemble.switches_once || launch.wgsize == 0 {
            true => self.surface().at(launch),
            false => self.model.ensemble.probability(self.row(launch)),
        }
    }

    /// The model's answer at every launch. Work-group size 0 leaves the size to the driver, so
    /// it gets the mean over the training sizes.
    pub fn surface(&self) -> Surface {
        let mut surface = self.model.ensemble.surface(self.row(LaunchFeatures::default()));
        let wgsizes = self.model.manifest.known.launches().map(|[_, wgsize]| wgsize);
        match self.model.ensemble.switches_once {
            true => surface.switch_once(self.placed.distances([None; 2]), wgsizes),
            false => surface.set_unknown(surface.mean_band(wgsizes)),
        }
        surface
    }

    /// The launches that `[transfer, wgsize]` stands for: itself, or else the training
    /// launches with the given value put in.
    pub fn launches(&self, given: [Option<u64>; 2]) -> impl Iterator<Item = LaunchFeatures> {
        let given = without_zero_wgsize(given);
        let count = if given.contains(&None) { usize::MAX } else { 1 };
        self.model.manifest.known.launches().take(count).map(move |[transfer, wgsize]| {
            LaunchFeatures {
                transfer: given[0].unwrap_or(transfer),
                wgsize: given[1].unwrap_or(wgsize),
            }
        })
    }

    pub fn mean_probability(&self, surface: &Surface, given: [Option<u64>; 2]) -> f64 {
        if let [Some(transfer), wgsize] = given {
            return surface.at(LaunchFeatures { transfer, wgsize: wgsize.unwrap_or(0) });
        }
        let add = |(sum, count), launch| (sum + surface.at_training_launch(launch), count + 1.0);
        let (sum, count) = self.launches(given).fold((0.0, 0.0), add);
        sum / count
    }

    /// A kernel with more than one unknown token in ten is never familiar.
    pub fn is_familiar(&self, given: [Option<u64>; 2]) -> bool {
        self.encoded.unknown * 10 <= self.encoded.ids.len() && self.placed.is_familiar(given)
    }
}
