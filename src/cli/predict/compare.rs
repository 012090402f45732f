//! One table of kernels by machines.

use super::Judgement;
use crate::output::{print, print_json};
use devmap_files::{align_columns, printable, show_seconds};
use devmap_judge::Decision;

pub fn print_comparison(each: &[Judgement], json: bool) -> anyhow::Result<()> {
    let reports = Vec::from_iter(each.iter().map(|it| &it.report));
    if json {
        return Ok(print_json(&serde_json::json!({"format": 1, "reports": reports}))?);
    }
    // An architecture's macros can give each machine other kernels.
    let is_same =
        |a: &Decision, b: &Decision| (&a.file, &a.name, a.row) == (&b.file, &b.name, b.row);
    let mut kernels: Vec<&Decision> = Vec::new();
    for decision in reports.iter().flat_map(|report| &report.kernels) {
        if !kernels.iter().any(|known| is_same(known, decision)) {
            kernels.push(decision);
        }
    }
    let has_files = kernels.iter().any(|it| it.file != kernels[0].file);
    let row = |kernel: &&Decision| {
        let file = if has_files { format!("{}: ", kernel.file) } else { String::new() };
        let global = kernel.timing().map_or("-".into(), |it| it.prediction.work.global.to_string());
        let cells =
            reports.iter().map(|report| cell(report.kernels.iter().find(|it| is_same(it, kernel))));
        Vec::from_iter([printable(&(file + kernel.shown_name())), global].into_iter().chain(cells))
    };
    let names = reports.iter().map(|report| printable(&report.platform));
    let heading = Vec::from_iter(["kernel".into(), "global".into()].into_iter().chain(names));
    let rows = Vec::from_iter([heading].into_iter().chain(kernels.iter().map(row)));
    let is_guessed = rows.iter().flat_map(|row| &row[2..]).any(|cell| cell.contains('*'));
    let guessed = if is_guessed { " * marks guessed counts." } else { "" };
    let note = "Each cell has the faster device, and its time with transfers.";
    Ok(print(format!("{}\n{note}{guessed}\n", align_columns("", &rows, 1)))?)
}

fn cell(decision: Option<&Decision>) -> String {
    let Some((decision, timing)) = decision.and_then(|it| Some((it, it.timing()?))) else {
        return "-".into();
    };
    let prediction = &timing.prediction;
    let device = decision.device.map_or("unsure", |it| it.name());
    let seconds = show_seconds(prediction.seconds[prediction.device()].total);
    format!("{device} {seconds}{}", if prediction.is_exact() { "" } else { "*" })
}
