//! Decides by a classifier.

use crate::guard::guarded;
use devmap_ir::{Budget, Kernel, Module, Reading};
use devmap_model::trees::Surface;
use devmap_model::{Assessment, Model, Rule, Summary, Tokeniser};
use devmap_work::Launch;
use serde::Serialize;

/// What a classifier's decision rests on.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Classification {
    /// True if the kernel and its launch are like those of the training.
    pub familiar: bool,
    pub transfer: Option<u64>,
    pub wgsize: Option<u64>,
    pub launch_assumed: bool,
    pub tokens: usize,
    pub unknown_tokens: usize,
    pub unknown_words: Vec<String>,
    /// True if the network read only the first tokens.
    pub truncated: bool,
}

/// A model's view of one kernel, at any launch.
pub(crate) struct Classifier<'a> {
    reading: &'a Reading,
    assessment: Assessment<'a>,
    surface: Surface,
    required_wgsize: Option<u64>,
    pub rule: Rule,
}

impl<'a> Classifier<'a> {
    pub fn new(model: &'a Model, kernel: Kernel, reading: &'a Reading) -> Result<Self, String> {
        let assessment = model.assess(&reading.summary)?;
        let required_wgsize = kernel.required_work_group_size();
        let surface = assessment.surface().requiring(required_wgsize);
        Ok(Self { reading, rule: Rule::new(&surface), assessment, surface, required_wgsize })
    }

    /// Gives `p_gpu` and what it rests on.
    pub fn classify(&self, launch: &Launch) -> (f64, Classification) {
        let (Reading { summary, missing_bodies, .. }, assessment) =
            (self.reading, &self.assessment);
        let is_whole = !summary.over_budget && missing_bodies.is_empty();
        let wgsize = launch.group_size().filter(|&size| size > 0).or(self.required_wgsize);
        let given = [launch.transfer, wgsize];
        let classification = Classification {
            familiar: is_whole && assessment.is_familiar(given),
            transfer: launch.transfer,
            wgsize,
            launch_assumed: given.contains(&None),
            tokens: summary.tokens.len(),
            unknown_tokens: assessment.encoded.unknown,
            unknown_words: assessment.encoded.unknown_words.clone(),
            truncated: summary.tokens.len() > assessment.model.manifest.length,
        };
        (assessment.mean_probability(&self.surface, given), classification)
    }
}

/// Gives each kernel's name, and its summary or the reason that it has none.
pub fn summarise(module: Module, tokeniser: Tokeniser) -> Vec<(String, Result<Summary, String>)> {
    let budget = Budget::of(module);
    let summary = |kernel: Kernel| {
        (kernel.name().into_owned(), guarded(|| Ok(kernel.read(tokeniser, &budget)?.summary)))
    };
    module.kernels().into_iter().map(summary).collect()
}
