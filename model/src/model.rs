//! A loaded model, and its view of one kernel.

use crate::folder::*;
use crate::known::Placed;
use crate::network::{Network, Pooled};
use crate::trees::{Ensemble, Surface};
use crate::{Encoded, Features, Launch, Summary};
use devmap_files::{Error, Result};
use std::path::Path;

const MAX_LENGTH: usize = 1 << 20;

pub struct Model {
    pub manifest: Manifest,
    pub network: Network,
    pub ensemble: Ensemble,
    /// Of the three files: it changes whenever the answers could.
    pub digest: String,
}

/// A model that was checked when devmap was built, and loads with next to no work.
pub struct Packed<Bytes> {
    pub header: Bytes,
    pub nodes: Bytes,
    pub onnx: Bytes,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        Self::from_files(folder, &ModelFiles::read(folder)?)
    }

    /// `folder` only names the files in errors.
    pub fn from_files(folder: &Path, files: &ModelFiles) -> Result<Self> {
        let fault = |file: &str, cause: String| Error::in_file(&folder.join(file), cause);
        let (manifest, stored) = files.parse(folder)?;
        manifest.known.check().map_err(|cause| fault(MANIFEST_FILE, cause))?;
        if !(1..=MAX_LENGTH).contains(&manifest.length) {
            return Err(fault(MANIFEST_FILE, format!("'length' must be 1 to {MAX_LENGTH}")));
        }
        let ensemble = Ensemble::new(&stored).map_err(|cause| fault(ENSEMBLE_FILE, cause))?;
        let network = Network::load(&files.0[0], manifest.vocabulary.ids(), manifest.length)
            .map_err(|cause| fault(NETWORK_FILE, cause))?;
        for (file, id) in [(NETWORK_FILE, &network.id), (ENSEMBLE_FILE, &stored.id)] {
            if let Some(id) = id.as_ref().filter(|&id| *id != manifest.id) {
                let cause =
                    format!("it is from another model ({id}) than model.json ({})", manifest.id);
                return Err(fault(file, cause));
            }
        }
        if network.outputs != stored.network_features {
            let (gives, expects) = (network.outputs, stored.network_features);
            return Err(fault(
                NETWORK_FILE,
                format!("it gives {gives} features, but ensemble.json expects {expects}"),
            ));
        }
        Ok(Self { manifest, network, ensemble, digest: files.digest() })
    }

    pub fn pack(folder: &Path) -> Result<Packed<Vec<u8>>> {
        let files = ModelFiles::read(folder)?;
        let model = Self::from_files(folder, &files)?;
        let header = postcard::to_allocvec(&(&model.manifest, &model.ensemble, &model.digest));
        let [onnx, ..] = files.0;
        Ok(Packed {
            header: header.map_err(Error::new)?,
            nodes: model.ensemble.nodes.into_owned(),
            onnx,
        })
    }

    pub fn unpack(packed: &Packed<&'static [u8]>) -> Result<Self> {
        let (manifest, mut ensemble, digest): (Manifest, Ensemble, _) =
            postcard::from_bytes(packed.header).map_err(Error::new)?;
        ensemble.nodes = packed.nodes.into();
        let network = Network::load(packed.onnx, manifest.vocabulary.ids(), manifest.length)
            .map_err(Error::new)?;
        Ok(Self { manifest, network, ensemble, digest })
    }

    /// `PLATFORM@DIGEST`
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
    pub fn row(&self, launch: Launch) -> Vec<f64> {
        self.model.ensemble.row(&self.pooled.values, &self.features, launch)
    }

    pub fn probability(&self, launch: Launch) -> f64 {
        self.model.ensemble.probability(self.row(launch))
    }

    pub fn surface(&self) -> Surface {
        self.model.ensemble.surface(self.row(Launch::default()))
    }

    /// The launches that `[transfer, wgsize]` stands for: itself, or else the training
    /// launches with the given value put in.
    pub fn launches(&self, given: [Option<u64>; 2]) -> impl Iterator<Item = Launch> {
        let count = if given.contains(&None) { usize::MAX } else { 1 };
        self.model.manifest.known.launches().take(count).map(move |[transfer, wgsize]| Launch {
            transfer: given[0].unwrap_or(transfer),
            wgsize: given[1].unwrap_or(wgsize),
        })
    }

    pub fn mean_probability(&self, surface: &Surface, given: [Option<u64>; 2]) -> f64 {
        let add = |(sum, count), launch| (sum + surface.at(launch), count + 1.0);
        let (sum, count) = self.launches(given).fold((0.0, 0.0), add);
        sum / count
    }

    /// A kernel with more than one unknown token in ten is never familiar.
    pub fn is_familiar(&self, given: [Option<u64>; 2]) -> bool {
        self.encoded.unknown * 10 <= self.encoded.ids.len() && self.placed.is_familiar(given)
    }
}
