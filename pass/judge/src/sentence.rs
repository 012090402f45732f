//! The sentence that remarks and the command give for a decision.

use crate::{Assumed, Basis, Classification, Decision, Timing};
use devmap_files::{printable, show_seconds, show_size};
use devmap_machine::contention::Stretch;
use devmap_model::Device;
use devmap_work::{Buffer, Sizes};
use std::fmt;

/// Pieces of text with their keys. Plain words have the key `String`, as in LLVM's own remarks.
#[derive(Default)]
pub struct Sentence(pub Vec<(&'static str, String)>);

impl Sentence {
    pub(crate) fn about(kernel: &str, device: Option<Device>) -> Self {
        let mut sentence = Self(vec![("Kernel", printable(kernel))]);
        sentence.add(": ", "Device", device.map_or("no device", Device::name));
        sentence
    }

    /// Calls the kernel by this name.
    pub fn naming(mut self, kernel: &str) -> Self {
        self.0[0].1 = printable(kernel);
        self
    }

    /// Adds plain words, and then a value under its key.
    pub(crate) fn add(&mut self, words: &str, key: &'static str, value: impl ToString) {
        self.0.extend([("String", words.to_owned()), (key, value.to_string())]);
    }

    fn add_some(&mut self, words: &str, key: &'static str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.add(words, key, value);
        }
    }

    /// Ends the sentence with the name of the machine or the classifier.
    pub fn by(mut self, model: &str) -> Self {
        self.add(" by ", "Model", printable(model));
        self
    }

    pub(crate) fn closed(mut self) -> Self {
        self.0.push(("String", ")".to_owned()));
        self
    }

    fn add_launch(&mut self, transfer: Option<u64>, wgsize: Option<u64>) {
        self.add_some(", transfer ", "Transfer", transfer.map(show_size));
        self.add_some(", wgsize ", "Wgsize", wgsize);
    }

    fn add_classification(&mut self, it: &Classification) {
        self.add_launch(it.transfer, it.wgsize);
        self.add_some(", ", "Launch", it.launch_assumed.then_some("launch assumed"));
        self.add(", ", "Familiarity", if it.familiar { "familiar" } else { "unfamiliar" });
        let unknown = Some(it.unknown_tokens).filter(|&count| count > 0);
        self.add_some(", unknown tokens ", "UnknownTokens", unknown);
    }

    fn add_timing(&mut self, timing @ Timing { launch, prediction, .. }: &Timing) {
        self.add(", CPU ", "CpuTime", show_seconds(prediction.seconds.cpu.total));
        self.add(", GPU ", "GpuTime", show_seconds(prediction.seconds.gpu.total));
        self.add(", global ", "Global", prediction.work.global);
        self.add_some(", launches ", "LaunchCount", launch.launch_count.filter(|&it| it != 1));
        if let Some(load) = prediction.load {
            self.add(", interferers ", "Interferers", load.interferers);
            self.add(", CPU ", "CpuBound", show_bound(load.stretches.cpu));
            self.add(", GPU ", "GpuBound", show_bound(load.stretches.gpu));
        }
        self.add_launch(Some(timing.transfer()), timing.local().map(Sizes::product));
        let counts = if prediction.is_exact() { "exact counts" } else { "guessed counts" };
        self.add(", ", "Counts", counts);
        if let Some(assumed) = &timing.assumed {
            self.add_assumed(assumed, prediction.device());
        }
        for oddity in timing.predictor.formula().oddities(&timing.given) {
            self.add("; ", "Note", oddity);
        }
        let buffers = timing.predictor.formula().buffers.iter();
        let is_unknown = |it: &&Buffer| {
            it.unknown_size().is_some_and(|it| prediction.work.assumptions.contains(&it))
        };
        let unknown = buffers.filter(is_unknown).map(|it| printable(&it.name)).next();
        let is_moved = !launch.is_resident() && timing.given.transfer.is_none();
        self.add_some(
            "; ",
            "UnknownSize",
            unknown.filter(|_| is_moved).map(|it| format!("the size of {it} is unknown")),
        );
        for (device, obstacle) in prediction.obstacles.iter() {
            let words = obstacle.map(|obstacle| format!("the {} {obstacle}", device.name()));
            self.add_some("; ", "CannotRun", words);
        }
    }

    fn add_assumed(&mut self, assumed: &Assumed, device: Device) {
        self.add(", ", "Launch", "launch assumed");
        let values = assumed.scaling.arguments().map(|it| format!("{} = {}", it.name, it.value));
        let values = Some(Vec::from_iter(values).join(", ")).filter(|text| !text.is_empty());
        self.add_some(" with ", "Arguments", values.as_deref().map(printable));
        let changes = assumed.by_size.iter().flat_map(|it| &it.break_even);
        let changes =
            changes.map(|it| format!("{} from {}", it.device.name(), assumed.show_size(it.value)));
        let by_size = match Vec::from_iter(changes).join(", ") {
            changes if !changes.is_empty() => Some(printable(&changes)),
            _ if assumed.needs_resident_data => Some("CPU unless the data is resident".to_owned()),
            _ => assumed.by_size.as_ref().map(|_| format!("{} at any size", device.name())),
        };
        self.add_some("; ", "BreakEven", by_size);
        let doubts = assumed.doubts.iter().map(|it| {
            format!(
                "{} from {} = {}",
                it.change.device.name(),
                printable(&it.name),
                it.change.value
            )
        });
        let doubts = Some(Vec::from_iter(doubts).join(", ")).filter(|text| !text.is_empty());
        self.add_some("; ", "Doubt", doubts);
    }
}

impl Decision {
    pub fn sentence(&self, min_confidence: f64) -> Sentence {
        let mut sentence = Sentence::about(&self.name, self.device);
        sentence.add(" (p_gpu ", "PGpu", format!("{:.3}", self.p_gpu));
        let least = self.device.is_none().then_some(min_confidence);
        sentence.add_some(", confidence below min-confidence ", "MinConfidence", least);
        match &self.basis {
            Basis::Classified(classification) => sentence.add_classification(classification),
            Basis::Timed(timing) => sentence.add_timing(timing),
        }
        let reason = self.fallback.as_ref().map(|fallback| printable(&fallback.reason));
        sentence.add_some("; classified, as it has no formula: ", "NoFormula", reason);
        let worst = self.slowdown.as_ref().map(|slowdown| format!("{:.2}", slowdown.worst));
        sentence.add_some(", slowdown up to ", "Slowdown", worst);
        sentence.closed()
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(_, text)| f.write_str(text))
    }
}

fn show_bound(stretch: Stretch) -> String {
    match stretch.upper_bound {
        Some(bound) => format!("up to {}", show_seconds(bound)),
        None if stretch.stretched => {
            format!("{:.2} times by the untrained model", stretch.slowdown)
        }
        None => "unstretched".into(),
    }
}
