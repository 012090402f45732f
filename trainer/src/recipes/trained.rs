//! A trained model, its inputs, and its export as files.

use crate::cnn::Extractor;
use crate::trees::to_stored;
use crate::{Row, Seed, classifiers};
use devmap_model::network::to_onnx;
use devmap_model::trees::{Input, StoredStage};
use devmap_model::{Known, MODEL_FORMAT, Manifest, Model, ModelFiles, Tokeniser};
use ndarray::Array2;

/// A trained model, still in memory.
pub struct Trained {
    /// The name of the recipe that made it.
    pub recipe: &'static str,
    pub tokeniser: Tokeniser,
    pub extractor: std::sync::Arc<Extractor>,
    pub inputs: Vec<Input>,
    pub stages: Vec<StoredStage>,
    pub known: Known,
}

pub(crate) fn labels(rows: &[&Row]) -> Vec<bool> {
    rows.iter().map(|row| row.entry.gpu_wins()).collect()
}

/// Gives a matrix with a line of `inputs` for each row.
pub(crate) fn matrix(extractor: &Extractor, inputs: &[Input], rows: &[&Row]) -> Array2<f64> {
    let network = extractor.features(rows);
    Array2::from_shape_fn((rows.len(), inputs.len()), |(row, input)| {
        inputs[input].value(&network[row], &rows[row].summary.features, rows[row].entry.launch)
    })
}

impl Trained {
    /// Gives the probabilities that the plugin will give.
    pub fn probabilities(&self, rows: &[&Row]) -> Vec<f64> {
        let files = self.export("", Seed(0), 0);
        let model =
            Model::from_files("".as_ref(), &files).expect("the trainer writes valid models");
        let answer = |row: &&Row| {
            let assessment = model.assess(&row.summary).expect("the folded table cannot fail");
            assessment.probability(row.entry.launch)
        };
        rows.iter().map(answer).collect()
    }

    /// Gives the trees' own probabilities, by a path that shares no tree code with the plugin's.
    pub fn tree_probabilities(&self, rows: &[&Row]) -> Vec<f64> {
        let lines = matrix(&self.extractor, &self.inputs, rows);
        lines
            .rows()
            .into_iter()
            .map(|line| classifiers::through_stages(&self.stages, &line.to_vec()))
            .collect()
    }

    pub fn export(&self, platform: &str, seed: Seed, rows: usize) -> ModelFiles {
        let files = |id: &str| {
            let ensemble =
                to_stored(Some(id), self.extractor.filters(), &self.inputs, &self.stages);
            let manifest = Manifest {
                format: MODEL_FORMAT,
                id: id.into(),
                platform: platform.into(),
                recipe: self.recipe.into(),
                seed: seed.0,
                rows,
                tokeniser: self.tokeniser,
                length: self.extractor.length,
                vocabulary: self.extractor.vocabulary.clone(),
                known: self.known.clone(),
            };
            ModelFiles::new(to_onnx(self.extractor.table.weights(), id), &ensemble, &manifest)
        };
        files(&files("").digest())
    }
}
