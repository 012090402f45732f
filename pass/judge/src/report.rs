//! The JSON report.

use crate::report_file::{is_folder, report_file, write_report};
use crate::{Decision, Sentence};
use devmap_files::Result;
use devmap_model::report::{
    KernelFormula, KernelRule, REPORT_FORMAT, Rules, to_json_with_formulas,
};
use serde::Serialize;
use std::path::Path;

#[derive(Clone, Serialize)]
pub struct Report {
    pub format: u32,
    pub platform: String,
    /// This is `PLATFORM@DIGEST`, and is absent where no kernel made it worth loading the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    pub kernels: Vec<Decision>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    pub file: String,
    pub name: String,
    pub reason: String,
}

impl Report {
    pub(crate) fn empty(platform: String, model: Option<String>) -> Self {
        let (kernels, skipped, warnings) = Default::default();
        Self { format: REPORT_FORMAT, platform, model, kernels, skipped, warnings }
    }

    pub fn is_folder(path: &Path) -> bool {
        is_folder(path)
    }

    /// A folder gets a file named for the module's source, target and macros, so that compilers
    /// which run at once never write the same one.
    pub fn write(
        &self,
        formulas: &[KernelFormula],
        to: &Path,
        source: &Path,
        triple: &str,
    ) -> Result<()> {
        write_report(&report_file(to, source, triple), &to_json_with_formulas(self, formulas))
    }

    /// Gives the sentence for one of its decisions, which ends with the name of what decided.
    pub fn sentence(&self, decision: &Decision, min_confidence: f64) -> Sentence {
        decision
            .sentence(min_confidence)
            .by(decision.model(self.model.as_deref().unwrap_or_default()))
    }

    /// Gives the line that is printed for it. A classifier that the user named is not named again.
    pub fn line(&self, decision: &Decision, min_confidence: f64) -> Sentence {
        match decision.timing().is_some() || decision.fallback.is_some() {
            true => self.sentence(decision, min_confidence),
            false => decision.sentence(min_confidence),
        }
    }

    /// A kernel with several launches has the rule of its first, as in the metadata.
    pub fn rules(&self) -> Rules {
        let rule = |it: &Decision| KernelRule { name: it.name.clone(), rule: it.rule.clone() };
        let mut kernels = Vec::from_iter(self.kernels.iter().map(rule));
        kernels.dedup_by(|next, kept| next.name == kept.name);
        Rules { format: REPORT_FORMAT, model: self.model.clone(), kernels }
    }
}
