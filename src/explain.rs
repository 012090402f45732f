//! Why a kernel got its decision.

use devmap_ir::Kernel;
use devmap_judge::{Basis, Decision};
use devmap_model::trees::{Input, Surface};
use devmap_model::{Assessment, Feature, LaunchFeatures, Model, Tokens};
use serde::Serialize;

const INFLUENCES: usize = 6;
const FILTERS: usize = 3;
const NEIGHBOURS: usize = 3;
/// Where the launch is assumed, influences are averaged over this many training launches.
const LAUNCHES_SAMPLED: usize = 24;

#[derive(Serialize)]
pub struct Explanation {
    #[serde(flatten)]
    pub decision: Decision,
    pub influences: Vec<Influence>,
    pub filters: Vec<Filter>,
    pub nearest: Vec<Neighbour>,
    #[serde(skip)]
    pub surface: Surface,
    /// The transfer and the work-group size, as far as they were given.
    #[serde(skip)]
    pub given: [Option<u64>; 2],
}

#[derive(Clone, Serialize)]
pub struct Influence {
    pub input: String,
    pub meaning: &'static str,
    pub value: f64,
    /// `p_gpu`, less what it would be if the trees could not ask about this input.
    pub effect: f64,
}

#[derive(Serialize)]
pub struct Filter {
    pub input: String,
    pub effect: f64,
    pub instructions: Vec<Instruction>,
}

#[derive(Serialize)]
pub struct Instruction {
    pub tokens: String,
    pub instruction: String,
    /// `FILE:LINE`, under -g.
    pub source: Option<String>,
}

#[derive(Serialize)]
pub struct Neighbour {
    pub name: String,
    /// 1 is the edge of what the model finds familiar.
    pub distance: f32,
}

pub fn explain(kernel: Kernel, model: &Model, decision: Decision) -> Result<Explanation, String> {
    let summary = kernel.summarise(model.manifest.tokeniser)?;
    let assessment = model.assess(&summary)?;
    let Basis::Classified(launch) = &decision.basis else { return Err("it was timed".into()) };
    let given = [launch.transfer, launch.wgsize];
    let influences = influences(&assessment, given);
    let strongest = influences.iter().filter_map(|(input, influence)| match input {
        Input::Network(index) if assessment.pooled.values[*index] != 0.0 => {
            Some((*assessment.pooled.positions.get(*index)?, influence))
        }
        _ => None,
    });
    let filter = |(start, influence): (u32, &Influence)| {
        let instructions = window(kernel, model, &summary.tokens, start as usize)?;
        Ok(Filter { input: influence.input.clone(), effect: influence.effect, instructions })
    };
    let mut filters = strongest.take(FILTERS).map(filter).collect::<Result<Vec<_>, String>>()?;
    filters.retain(|filter| !filter.instructions.is_empty());
    Ok(Explanation {
        filters,
        influences: influences
            .into_iter()
            .take(INFLUENCES)
            .map(|(_, influence)| influence)
            .collect(),
        nearest: nearest(&assessment, given),
        surface: assessment.surface(),
        given,
        decision,
    })
}

/// Every input that has an effect, the greatest first.
fn influences(assessment: &Assessment, given: [Option<u64>; 2]) -> Vec<(Input, Influence)> {
    let ensemble = &assessment.model.ensemble;
    let launches: Vec<LaunchFeatures> = assessment.launches(given).collect();
    let sampled = launches.iter().step_by(launches.len().div_ceil(LAUNCHES_SAMPLED));
    let rows: Vec<Vec<f64>> = sampled.map(|&launch| assessment.row(launch)).collect();
    let influence = |(at, &input): (usize, &Input)| {
        let meaning = match input {
            Input::Transfer => given[0].map(|_| "bytes moved between host and device")?,
            Input::Wgsize => given[1].map(|_| "work-items in a work-group")?,
            Input::Feature(index) => Feature::ALL[index].meaning(),
            Input::Network(_) => "a filter of the network",
            Input::Stage(_) | Input::Code(_) => return None,
        };
        let change = |row: &Vec<f64>| {
            ensemble.probability(row.clone())
                - ensemble.probability_without(row.clone(), |other| other == input)
        };
        let effect = rows.iter().map(change).sum::<f64>() / rows.len() as f64;
        (effect.abs() > 1e-6).then(|| {
            (input, Influence { input: input.name(), meaning, value: rows[0][at], effect })
        })
    };
    let mut all: Vec<_> = ensemble.inputs().iter().enumerate().filter_map(influence).collect();
    all.sort_by(|a, b| b.1.effect.abs().total_cmp(&a.1.effect.abs()));
    all
}

/// The instructions under the filter window that starts at token `start`.
fn window(
    kernel: Kernel,
    model: &Model,
    tokens: &Tokens,
    start: usize,
) -> Result<Vec<Instruction>, String> {
    let width = model.network.table().map_or(0, |table| table.weights().shape.width);
    let mut lines: Vec<usize> =
        (start..tokens.len().min(start + width)).map(|at| tokens.line_of(at)).collect();
    lines.dedup();
    let origins = kernel.origins(model.manifest.tokeniser, &lines)?;
    let described = lines.into_iter().zip(origins).map(|(line, origin)| Instruction {
        tokens: tokens.line(line),
        instruction: origin.instruction,
        source: origin.source_line.map(|(file, line)| format!("{file}:{line}")),
    });
    Ok(described.collect())
}

fn nearest(assessment: &Assessment, given: [Option<u64>; 2]) -> Vec<Neighbour> {
    let radius = assessment.model.manifest.known.radius;
    let mut all: Vec<_> = assessment.placed.distances(given).collect();
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut seen = std::collections::BTreeSet::new();
    let distinct = all.into_iter().filter(|(kernel, _)| seen.insert(&kernel.name)).take(NEIGHBOURS);
    distinct
        .map(|(kernel, distance)| Neighbour {
            name: kernel.name.clone(),
            distance: distance / radius,
        })
        .collect()
}
