//! Sums up the decisions on held-out rows.

use super::Seen;
use super::scores::{Scores, gpu_share, is_right};
use crate::Row;
use crate::classifiers::Classifier;
use crate::folds::Protocol;
use crate::statistics::mean;
use devmap_model::{Device, Known};
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Outcome {
    /// There is none if an existing model was scored.
    pub protocol: Option<Protocol>,
    pub repeats: usize,
    pub model: Scores,
    pub baselines: Vec<Scores>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classifiers: Vec<Scores>,
    pub familiar: Subset,
    pub unfamiliar: Subset,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recompiled: Option<Recompiled>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub predictions: Vec<HeldOutDecision>,
    /// What a given model, or the one that training started from, had seen of these rows.
    #[serde(flatten)]
    pub seen: Option<Seen>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Subset {
    pub share: f64,
    pub accuracy: Option<f64>,
}

/// The scores on those held-out rows whose source compiles.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Recompiled {
    pub rows: usize,
    pub accuracy_as_published: f64,
    pub accuracy: f64,
    pub same_decision: f64,
}

#[derive(Debug, Clone, Serialize)]
pub struct HeldOutDecision {
    /// The row's index in the table, from 0.
    pub row: usize,
    pub name: String,
    pub repeat: usize,
    pub fold: usize,
    pub oracle: Device,
    pub device: Device,
    pub p_gpu: f64,
    pub familiar: bool,
}

#[derive(Clone, Default)]
/// What one fold's model and baselines make of one held-out row.
pub struct Opinions {
    pub p_gpu: f64,
    pub familiar: bool,
    pub fold: usize,
    /// The probability for the kernel as today's compiler makes it.
    pub recompiled: Option<f64>,
    /// The probabilities from trees on the launch alone, and then from each classifier.
    pub baselines: Vec<f64>,
}

const BASELINES: [&str; 2] = ["better single device", "trees on the launch alone"];

/// `known` describes the training rows of a model that did not come from these folds.
pub fn outcome(
    rows: &[&Row],
    protocol: Option<Protocol>,
    repeats: &[Vec<Opinions>],
    known: Option<&Known>,
) -> Outcome {
    let pick_all = |pick: &dyn Fn(&Opinions) -> f64| -> Vec<Vec<f64>> {
        repeats.iter().map(|answers| answers.iter().map(pick).collect()).collect()
    };
    let scores =
        |name: &str, pick: &dyn Fn(&Opinions) -> f64| Scores::new(name, rows, &pick_all(pick));
    let answered = || repeats.iter().flat_map(|answers| rows.iter().zip(answers));
    let subset = |familiar: bool| {
        let share = mean(answered().map(|(_, answer)| (answer.familiar == familiar).into()));
        let members = answered().filter(|(_, answer)| answer.familiar == familiar);
        Subset {
            share,
            accuracy: (share > 0.0)
                .then(|| mean(members.map(|(row, answer)| is_right(row, answer.p_gpu).into()))),
        }
    };
    let pairs = || {
        answered().filter_map(|(row, answer)| {
            Some((is_right(row, answer.p_gpu), is_right(row, answer.recompiled?)))
        })
    };
    let recompiled = Recompiled {
        rows: pairs().count() / repeats.len(),
        accuracy_as_published: mean(pairs().map(|pair| pair.0.into())),
        accuracy: mean(pairs().map(|pair| pair.1.into())),
        same_decision: mean(pairs().map(|pair| (pair.0 == pair.1).into())),
    };
    let prediction = |(at, (row, answer)): (usize, (&&Row, &Opinions))| HeldOutDecision {
        row: at % rows.len(),
        name: row.entry.name.clone(),
        repeat: at / rows.len(),
        fold: answer.fold,
        oracle: row.entry.times.faster(),
        device: Device::choose(answer.p_gpu),
        p_gpu: answer.p_gpu,
        familiar: answer.familiar,
    };
    let single = gpu_share(rows);
    let classifiers = Classifier::ALL.iter().zip(1..repeats[0][0].baselines.len());
    Outcome {
        protocol,
        repeats: repeats.len(),
        model: scores("model", &|answer| answer.p_gpu),
        baselines: vec![
            scores(BASELINES[0], &|_| single),
            scores(BASELINES[1], &|answer| answer.baselines[0]),
        ],
        classifiers: classifiers
            .map(|(classifier, at)| scores(classifier.name(), &|answer| answer.baselines[at]))
            .collect(),
        familiar: subset(true),
        unfamiliar: subset(false),
        recompiled: (recompiled.rows > 0).then_some(recompiled),
        predictions: answered().enumerate().map(prediction).collect(),
        seen: known.map(|known| Seen::new(known, rows, protocol, &pick_all(&|it| it.p_gpu))),
    }
}
