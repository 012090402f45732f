//! Compares a report's decisions with those of an earlier report.

use devmap_files::{Error, Result, printable, read_versioned, show_seconds};
use devmap_judge::{Decision, Report, Timing};
use devmap_machine::{Finding, Predictor, diagnose};
use devmap_model::report::{KernelFormula, REPORT_FORMAT};
use devmap_model::{Device, PerDevice};
use devmap_work::{Count, Formula, Launch};
use serde::Deserialize;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

#[derive(Deserialize)]
pub struct Baseline {
    platform: String,
    kernels: Vec<Earlier>,
    #[serde(default)]
    formulas: Vec<KernelFormula>,
}

#[derive(Deserialize)]
struct Earlier {
    file: String,
    name: String,
    plain_name: Option<String>,
    device: Option<Device>,
    seconds: Option<BothTimes>,
    assumed: Option<AssumedSize>,
}

#[derive(Clone, Copy, Deserialize)]
struct BothTimes {
    cpu: Times,
    gpu: Times,
}

#[derive(Clone, Copy, Deserialize)]
struct Times {
    kernel: f64,
    total: f64,
}

#[derive(Deserialize)]
struct AssumedSize {
    size: u64,
}

pub struct Regression {
    pub file: String,
    pub name: String,
    pub change: Change,
}

pub enum Change {
    Vanished,
    Unjudged(String),
    OtherDevice {
        before: Option<Device>,
        after: Option<Device>,
    },
    /// `part` says which of the device's times grew.
    Slower {
        device: Device,
        part: &'static str,
        before: f64,
        after: f64,
        /// This is the dearest line that has changed, or else a new cause in the launch.
        culprit: Option<Finding>,
    },
}

impl Baseline {
    /// `only` keeps the kernels of one name. `platform` is what decides now.
    pub fn read(path: &Path, only: Option<&str>, platform: &str) -> Result<Self> {
        let mut baseline: Self = read_versioned(path, REPORT_FORMAT)?;
        let is_wanted =
            |it: &Earlier| only.is_none_or(|only| it.name == only || it.shown_name() == only);
        baseline.kernels.retain(is_wanted);
        if baseline.platform != platform {
            let [then, now] = [&baseline.platform, platform].map(printable);
            let cause =
                format!("it is for {then}, not {now}; name the same machine, or make it anew");
            return Err(Error::in_file(path, cause));
        } else if baseline.kernels.is_empty() {
            return Err(Error::in_file(path, "it has no kernel to compare with"));
        }
        Ok(baseline)
    }

    /// A kernel is found by its symbol, or else by its plain name, as its parameters may have
    /// changed. Its file must match too, where that is still among the inputs. Several launches of
    /// one kernel pair up in their order.
    pub fn regressions(&self, report: &Report, max_slowdown: f64) -> Vec<Regression> {
        let files: HashSet<&str> = report.kernels.iter().map(|it| &*it.file).collect();
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, Decision { name, plain_name, .. }) in report.kernels.iter().enumerate() {
            [name]
                .into_iter()
                .chain(plain_name)
                .for_each(|it| by_name.entry(it).or_default().push(at));
        }
        let (mut regressions, mut unpaired) =
            (Vec::new(), Vec::from_iter(report.kernels.iter().map(Some)));
        for earlier in &self.kernels {
            let is_it =
                |it: &mut &Decision| it.file == earlier.file || !files.contains(&*earlier.file);
            let names = [&earlier.name].into_iter().chain(&earlier.plain_name);
            let mut places = names.filter_map(|name| by_name.get(&**name)).flatten();
            let now = places.find_map(|&at| unpaired[at].take_if(is_it));
            let changes = match (now, report.skipped.iter().find(|it| it.name == earlier.name)) {
                (Some(now), _) => {
                    let stored = self.formulas.iter().find(|it| it.name == earlier.name);
                    earlier.changes(now, stored.and_then(|it| it.formula().ok()), max_slowdown)
                }
                (None, Some(skipped)) => vec![Change::Unjudged(skipped.reason.clone())],
                (None, None) => vec![Change::Vanished],
            };
            let (file, name) = (now.map_or(&earlier.file, |it| &it.file), earlier.shown_name());
            let regression = |change| Regression { file: file.clone(), name: name.into(), change };
            regressions.extend(changes.into_iter().map(regression));
        }
        regressions
    }
}

impl Earlier {
    fn shown_name(&self) -> &str {
        self.plain_name.as_ref().unwrap_or(&self.name)
    }

    fn changes(
        &self,
        now: &Decision,
        formula: Option<&Arc<Formula>>,
        max_slowdown: f64,
    ) -> Vec<Change> {
        let moved = |after| {
            (after != self.device).then_some(Change::OtherDevice { before: self.device, after })
        };
        let Some(BothTimes { cpu, gpu }) = self.seconds else {
            return Vec::from_iter(moved(now.device));
        };
        let Some(timing) = now.timing() else {
            let reason = now.fallback.as_ref().map_or("it has no time", |it| &it.reason);
            return vec![Change::Unjudged(reason.into())];
        };
        // The size that devmap assumes follows the code, so a heavier kernel could get a smaller one.
        let sizes = self.assumed.as_ref().zip(timing.assumed.as_ref());
        let resized = sizes.filter(|(then, now)| then.size != now.scaling.size);
        let resized =
            resized.map(|(then, now)| timing.predictor.predict(&now.scaling.at(then.size)));
        let (prediction, chosen) = match &resized {
            None => (&timing.prediction, now.device),
            Some(Ok(prediction)) => (prediction, now.device.map(|_| prediction.device())),
            Some(Err(cause)) => return vec![Change::Unjudged(cause.to_string())],
        };
        let before = PerDevice { cpu, gpu };
        let device = self.device.unwrap_or(before.map(|it| it.total).faster());
        let (before, after) = (before[device], prediction.seconds[device]);
        // A transfer can hide a slower launch, and a launch does not show a larger transfer.
        let parts =
            [("a launch", before.kernel, after.kernel), ("the total", before.total, after.total)];
        let slower = parts.into_iter().find(|&(_, before, after)| after > before * max_slowdown);
        let slower = slower.map(|(part, before, after)| Change::Slower {
            device,
            part,
            before,
            after,
            culprit: culprit(formula, timing, device),
        });
        slower.into_iter().chain(moved(chosen)).collect()
    }
}

/// Lines move, so one is taken to be unchanged if the `earlier` formula has a line with the same counts
/// and cause at the same launch.
fn culprit(earlier: Option<&Arc<Formula>>, now: &Timing, device: Device) -> Option<Finding> {
    let counted = |predictor: &Predictor, launch: &Launch| {
        let (formula, prediction) = (predictor.formula(), predictor.predict(launch).ok()?);
        let (lines, findings) =
            (formula.line_counts(launch), diagnose(predictor, launch, &prediction));
        let with_counts = |finding: &Finding| {
            let own = lines
                .iter()
                .filter(|it| finding.share.is_some() && it.0.map(|it| it.line) == finding.line);
            (
                Vec::from_iter(own.flat_map(|it| Count::ALL.iter().map(|&count| it.1[count]))),
                finding.clone(),
            )
        };
        Some(Vec::from_iter(findings[device].iter().map(with_counts)))
    };
    let before = earlier.and_then(|formula| {
        let predictor = Predictor::new(now.predictor.machine().clone(), formula.clone());
        counted(&predictor, &formula.complete(&now.launch))
    });
    let is_old = |(counts, finding): &(Vec<f64>, Finding)| {
        before.iter().flatten().any(|it| it.0 == *counts && it.1.cause == finding.cause)
    };
    let mut changed = counted(&now.predictor, &now.launch)?;
    changed.retain(|it| !is_old(it));
    let first_line = changed.iter().position(|it| it.1.line.is_some());
    changed.into_iter().nth(first_line.unwrap_or(0)).map(|it| it.1)
}

impl fmt::Display for Regression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: kernel '{}' ", self.file, self.name)?;
        match &self.change {
            Change::Vanished => write!(f, "is in the baseline, but is gone"),
            Change::Unjudged(reason) => write!(f, "can no longer be judged: {reason}"),
            Change::OtherDevice { before, after } => {
                let [before, after] =
                    [before, after].map(|it| it.map_or("no device", Device::name));
                write!(f, "changed its device from {before} to {after}")
            }
            &Change::Slower { device, part, before, after, ref culprit } => {
                let ([then, now], device) = ([before, after].map(show_seconds), device.name());
                write!(
                    f,
                    "is {:.2} times slower on the {device}: {part} takes {now}, up from {then}",
                    after / before
                )?;
                match culprit {
                    Some(Finding { file: Some(file), line: Some(line), cause, .. }) => {
                        write!(f, "; {}:{line} grew: {cause}", printable(file))
                    }
                    Some(Finding { share: None, cause, .. }) => write!(f, "; {cause}"),
                    _ => Ok(()),
                }
            }
        }
    }
}
