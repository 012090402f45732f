//! `devmap eval`'s scores as text.

use crate::output::columns;
use devmap_trainer::eval::{Outcome, Report, Scores, Seen, Subset};
use devmap_trainer::timing::{TimingOutcome, TimingScores};

pub fn report(Report { name, rows, results, times, .. }: &Report) -> String {
    let results = results.iter().map(|outcome| of_classifier(outcome, name, *rows));
    Vec::from_iter(times.iter().map(of_times).chain(results)).join("\n")
}

fn of_times(outcome: &TimingOutcome) -> String {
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

fn of_classifier(outcome: &Outcome, subject: &str, rows: usize) -> String {
    let mut text = match outcome.protocol {
        Some(protocol) => {
            format!("{}: {rows} rows, repeats: {}\n", protocol.name(), outcome.repeats)
        }
        None => format!("{rows} rows\n"),
    };
    let mut scores = vec![Scores { name: subject.to_owned(), ..outcome.model.clone() }];
    if let Some(Seen { seen_rows, unseen }) = &outcome.seen {
        let who = if outcome.protocol.is_some() { "the --from model" } else { "the model" };
        text += &format!("  {who} has seen {seen_rows} of the {rows} rows in training");
        text += match (seen_rows, unseen) {
            (0, _) => "\n",
            (_, None) => ", so nothing here is a fair test\n",
            (_, Some(_)) => ", so only the others are a fair test\n",
        };
        if *seen_rows > 0 {
            scores[0].name += ", seen rows included";
            let name = format!("{subject}, on the {} unseen rows", rows - seen_rows);
            scores.splice(..0, unseen.clone().map(|unseen| Scores { name, ..unseen }));
        }
    }
    text += &table(scores.iter().chain(&outcome.baselines).chain(&outcome.classifiers));
    let confusion = outcome.model.confusion;
    text += &format!(
        "  where the CPU is faster: chose CPU {}, GPU {}; where the GPU is: chose CPU {}, GPU {}\n",
        confusion.cpu_as_cpu, confusion.cpu_as_gpu, confusion.gpu_as_cpu, confusion.gpu_as_gpu
    );
    text += &format!(
        "  familiar: {}; unfamiliar: {}\n",
        subset(outcome.familiar),
        subset(outcome.unfamiliar)
    );
    if let Some(again) = outcome.recompiled {
        let [before, after, same] =
            [again.accuracy_as_published, again.accuracy, again.same_decision].map(percent);
        text += &format!(
            "  {} rows recompiled: accuracy {before} before, {after} after; same decision {same}\n",
            again.rows
        );
    }
    let predictions = outcome.predictions.iter().map(|row| {
        let place = format!("repeat {} fold {} row {}", row.repeat, row.fold, row.row);
        [
            place,
            row.name.clone(),
            format!("faster {}", row.oracle.name()),
            format!("chose {}", row.device.name()),
            format!("p_gpu {:.3}", row.p_gpu),
        ]
    });
    text + &columns("  ", &predictions.collect::<Vec<_>>())
}

fn table<'a>(scores: impl Iterator<Item = &'a Scores>) -> String {
    let heading = ["", "accuracy", "spread", "F1", "speed-up", "of oracle", "calibration error"]
        .map(String::from);
    let line = |scores: &Scores| {
        [
            scores.name.clone(),
            percent(scores.accuracy),
            format!("{:.1}", 100.0 * scores.accuracy_spread),
            format!("{:.3}", scores.f1),
            format!("{:.2}x", scores.speedup),
            percent(scores.share_of_oracle),
            format!("{:.3}", scores.calibration_error),
        ]
    };
    columns("  ", &[heading].into_iter().chain(scores.map(line)).collect::<Vec<_>>())
}

fn subset(subset: Subset) -> String {
    subset.accuracy.map_or("no rows".to_owned(), |accuracy| {
        format!("{} of rows, accuracy {}", percent(subset.share), percent(accuracy))
    })
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
