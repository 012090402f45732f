//! `devmap explain --html`: each kernel's findings, its shaded source and its plots.

use super::times::Explanation;
use crate::html::{escape, page};
use devmap::plot;
use devmap_files::{read_text_within, show_seconds};
use devmap_judge::Timing;
use devmap_machine::{Finding, Machine};
use devmap_model::{Device, PerDevice};
use std::collections::BTreeSet;

/// A larger source file is not shown.
const MAX_SOURCE_BYTES: u64 = 16 << 20;
/// This many lines are shown before and after each one that has a finding.
const CONTEXT: u32 = 8;

pub(super) fn write(
    all: &[Explanation],
    machine: &Machine,
    min_confidence: f64,
) -> anyhow::Result<String> {
    let section = |Explanation { decision, sweep, findings }: &Explanation| {
        let heading = format!("<h1>{}</h1>\n", escape(decision.shown_name()));
        let sentence = format!(
            "<p>{}</p>\n",
            escape(&decision.sentence(min_confidence).naming(decision.shown_name()).to_string())
        );
        let Some((timing, findings)) = decision.timing().zip(findings.as_ref()) else {
            return Ok(heading + &sentence);
        };
        let files = BTreeSet::from_iter(
            findings.iter().flat_map(|it| it.1).filter_map(|it| it.file.as_deref()),
        );
        let sources = String::from_iter(files.into_iter().map(|file| source(file, findings)));
        let roofline = plot::roofline::draw(&timing.prediction, machine)?;
        let times = sweep
            .as_ref()
            .map(|sweep| plot::times::draw(&[(decision.shown_name(), sweep)], machine));
        let notes = timing
            .assumptions()
            .map(|it| format!("<p class=\"note\">Note: {}</p>\n", escape(&it.to_string())));
        anyhow::Ok(format!(
            "{heading}{sentence}{}{}{sources}<div class=\"plots\">\n{roofline}{}</div>\n",
            table(timing, findings),
            String::from_iter(notes),
            times.transpose()?.unwrap_or_default()
        ))
    };
    let sections = all.iter().map(section).collect::<anyhow::Result<String>>()?;
    let title = format!("devmap explain: {}", all.first().map_or("", |it| &it.decision.file));
    let machine = escape(&machine.name);
    Ok(page(
        &title,
        include_str!("page.css"),
        &format!("<p class=\"note\">Predicted times on {machine}</p>\n{sections}"),
    ))
}

/// Escapes a cause, and sets what it has between backticks as code.
fn with_code(text: &str) -> String {
    let tags = [("", ""), ("<code>", "</code>")].into_iter().cycle();
    text.split('`')
        .zip(tags)
        .map(|(part, (open, close))| [open, &escape(part), close].concat())
        .collect()
}

fn table(timing: &Timing, findings: &PerDevice<Vec<Finding>>) -> String {
    let of_device = |device: Device| {
        let seconds = timing.prediction.seconds[device].kernel;
        findings[device].iter().map(move |it| {
            let line = it.line.map_or_else(String::new, |line| line.to_string());
            let cells = [
                format!("{}, {}", device.name(), show_seconds(seconds)),
                line,
                percent(it.share),
                it.words(seconds),
            ];
            format!(
                "<tr>{}</tr>\n",
                cells.map(|cell| format!("<td>{}</td>", with_code(&cell))).concat()
            )
        })
    };
    let rows = String::from_iter([Device::Gpu, Device::Cpu].into_iter().flat_map(of_device));
    let head = ["Kernel time", "Line", "Share", "Cause"]
        .map(|name| format!("<th scope=\"col\">{name}</th>"))
        .concat();
    format!("<table class=\"findings\">\n<tr>{head}</tr>\n{rows}</table>\n")
}

/// Shades each line by its share of the GPU's time. A file that cannot be read is only named.
fn source(file: &str, findings: &PerDevice<Vec<Finding>>) -> String {
    let name = escape(file);
    let Ok(text) = read_text_within(file.as_ref(), MAX_SOURCE_BYTES) else {
        return format!("<p class=\"note\">The source of {name} could not be read.</p>\n");
    };
    let own =
        |device: Device| findings[device].iter().filter(|it| it.file.as_deref() == Some(file));
    let is_near = |number: u32| {
        Device::BOTH
            .into_iter()
            .flat_map(own)
            .filter_map(|it| it.line)
            .any(|it| it.abs_diff(number) <= CONTEXT)
    };
    let row = |(number, code): (u32, &str)| {
        let PerDevice { cpu, gpu } =
            PerDevice::from_fn(|it| own(it).find(|it| it.line == Some(number))?.share);
        format!(
            "<tr style=\"background: rgb(213 94 0 / {:.2})\"><td>{}</td><td>{}</td><td>{number}</td><td>{}</td></tr>\n",
            0.45 * gpu.unwrap_or(0.0).sqrt(),
            percent(gpu),
            percent(cpu),
            escape(&code.replace('\t', "    "))
        )
    };
    let rows = String::from_iter((1..).zip(text.lines()).filter(|it| is_near(it.0)).map(row));
    format!(
        "<div class=\"wide\"><table class=\"source\">\n<caption>{name}</caption>\n<tr><th>GPU</th><th>CPU</th><th></th><td></td></tr>\n{rows}</table></div>\n"
    )
}

pub(super) fn percent(share: Option<f64>) -> String {
    share.map_or_else(String::new, |share| format!("{:.0}%", 100.0 * share))
}
