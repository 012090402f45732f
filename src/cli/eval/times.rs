//! `devmap eval`'s scores of predicted times.

use super::percent;
use crate::output::{columns, progress_bar};
use devmap_trainer::eval::Protocol;
use devmap_trainer::timing::{self, TimedRow, TimingOutcome, TimingRecipe, TimingScores};

/// Under each protocol that splits the rows.
pub fn cross_validate(
    recipe: &TimingRecipe,
    rows: &[TimedRow],
    protocols: &[Protocol],
) -> anyhow::Result<Vec<TimingOutcome>> {
    let protocols =
        if protocols.is_empty() { &[Protocol::Kernels, Protocol::Programs] } else { protocols };
    let (rows, bar): (Vec<&TimedRow>, _) = (
        rows.iter().collect(),
        progress_bar(protocols.len() * TimingOutcome::STEPS, "fitting times"),
    );
    let outcomes = protocols
        .iter()
        .map(|&protocol| timing::cross_validate(recipe, &rows, protocol, &|| bar.inc(1)));
    Ok(outcomes.filter_map(Result::transpose).collect::<Result<_, _>>()?)
}

pub fn text(outcome: &TimingOutcome) -> String {
    let unseen = outcome
        .protocol
        .map(|protocol| format!(", on unseen {}", protocol.name()))
        .unwrap_or_default();
    let heading =
        ["", "median factor", "CPU", "GPU", "within a factor of 2", "log error", "of oracle"]
            .map(String::from);
    let line = |scores: &TimingScores| {
        let [both, cpu, gpu] = [scores.both, scores.cpu, scores.gpu]
            .map(|device| format!("{:.2}", device.median_factor));
        let log_error = format!("{:.3}", scores.both.log_error);
        [
            scores.name.into(),
            both,
            cpu,
            gpu,
            percent(scores.both.within_factor_2),
            log_error,
            percent(scores.share_of_oracle),
        ]
    };
    let always = ["always the CPU", "always the GPU"].into_iter().zip(outcome.always);
    let always =
        always.map(|(name, share)| [name, "", "", "", "", "", &percent(share)].map(String::from));
    let lines: Vec<_> =
        [heading].into_iter().chain(outcome.models.iter().map(line)).chain(always).collect();
    let predictions = outcome.predictions.iter().enumerate().map(|(row, seconds)| {
        let [cpu, gpu] = seconds.map(devmap_files::show_seconds);
        [format!("timed row {row}"), format!("CPU {cpu}"), format!("GPU {gpu}")]
    });
    let predictions = columns("  ", &predictions.collect::<Vec<_>>());
    format!("kernel times of {} rows{unseen}\n{}{predictions}", outcome.rows, columns("  ", &lines))
}
