//! `devmap explain` with a machine: what bounds each device, and where the faster one changes.

use super::page;
use crate::output::{columns, print, print_json};
use anyhow::ensure;
use devmap::plot;
use devmap::sweep::{Sweep, sweep};
use devmap_files::{printable, show_seconds, write_atomic};
use devmap_judge::{Decision, Timing};
use devmap_machine::{Bound, Finding, Machine, Prediction};
use devmap_model::{Device, PerDevice};
use devmap_work::LaunchTemplate;
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
pub(super) struct Explanation<'a> {
    #[serde(flatten)]
    pub decision: &'a Decision,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<Sweep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<PerDevice<Vec<Finding>>>,
}

pub fn run(
    decisions: &[Decision],
    machine: &Machine,
    template: &LaunchTemplate,
    min_confidence: f64,
    [svg, html]: [Option<&Path>; 2],
    json: bool,
) -> anyhow::Result<()> {
    let explain = |decision| Explanation {
        decision,
        sweep: decision.timing().and_then(|timing| sweep(timing, template)),
        findings: decision.timing().map(Timing::findings),
    };
    let all: Vec<Explanation> = decisions.iter().map(explain).collect();
    if let Some(svg) = svg {
        let panels: Vec<_> = all
            .iter()
            .filter_map(|it| Some((it.decision.shown_name(), it.sweep.as_ref()?)))
            .collect();
        ensure!(
            !panels.is_empty(),
            "--svg plots a launch whose size is left out, or is written in one variable, such as --global NxN --arg n=N"
        );
        write_atomic(svg, plot::times::draw(&panels, machine)?.as_bytes())?;
    }
    if let Some(html) = html {
        write_atomic(html, page::write(&all, machine, min_confidence)?.as_bytes())?;
    }
    if json {
        let (platform, model) = (&machine.name, machine.identity());
        return Ok(print_json(
            &serde_json::json!({"format": 1, "platform": platform, "model": model, "kernels": all}),
        )?);
    }
    let text = |Explanation { decision, sweep, findings }: &Explanation| {
        let (sentence, model) =
            (decision.sentence(min_confidence).naming(decision.shown_name()), machine.identity());
        let Some(timing) = decision.timing() else {
            return format!("{}\n", sentence.by(decision.model(&model)));
        };
        let why =
            findings.as_ref().map_or_else(String::new, |it| dearest_lines(decision, timing, it));
        let (title, body) = match sweep {
            Some(sweep) if template.variable().is_none() => (
                sentence.to_string(),
                breakdown(machine, timing) + &why + "\n" + &sweep_table(sweep),
            ),
            Some(sweep) => (
                format!("{}: {}", printable(decision.shown_name()), break_even(sweep)),
                sweep_table(sweep),
            ),
            None => (sentence.to_string(), breakdown(machine, timing) + &why),
        };
        let notes: String =
            timing.assumptions().map(|assumption| format!("\nnote: {assumption}")).collect();
        format!(
            "{title} by {}\n\n{body}{notes}{}",
            printable(&model),
            if notes.is_empty() { "" } else { "\n" }
        )
    };
    Ok(print(all.iter().map(text).collect::<Vec<_>>().join("\n"))?)
}

fn breakdown(machine: &Machine, timing: &Timing) -> String {
    let Prediction { seconds, correction, load, .. } = &timing.prediction;
    let line = |name: &str, cell: &dyn Fn(Device) -> String| {
        [name.to_owned(), cell(Device::Cpu), cell(Device::Gpu)]
    };
    let mut lines = vec![
        line("", &|it| format!("{}: {}", it.name(), machine.devices[it].name)),
        line("bound by", &|it| seconds[it].bound.name().to_owned()),
        line("total", &|it| show_seconds(seconds[it].total)),
        line("  9 times in 10", &|it| {
            format!("{} to {}", show_seconds(seconds[it].low), show_seconds(seconds[it].high))
        }),
    ];
    for bound in Bound::ALL {
        let share = |it: Device| {
            format!("{:.0}%", 100.0 * seconds[it].parts[bound as usize] / seconds[it].total)
        };
        lines.push(line(&format!("  {}", bound.name()), &share));
    }
    lines.push(line("one kernel", &|it| show_seconds(seconds[it].kernel)));
    if machine.correction.is_some() {
        lines.push(line("  corrected by", &|it| format!("{:.2} times", correction[it])));
    }
    if let Some(load) = load {
        let stretch = |it: Device| match load.stretches[it] {
            stretch if stretch.stretched => format!("{:.2} times", stretch.slowdown),
            _ => "unstretched".to_owned(),
        };
        lines.push(line("  under load", &stretch));
    }
    columns("  ", &lines)
}

fn dearest_lines(
    decision: &Decision,
    timing: &Timing,
    findings: &PerDevice<Vec<Finding>>,
) -> String {
    let of_device = |device: Device| {
        let row = |finding: &Finding| {
            let place = match (finding.file.as_deref(), finding.line) {
                (Some(file), Some(line)) if Path::new(&decision.file).ends_with(file) => {
                    format!("line {line}")
                }
                (Some(file), Some(line)) => format!("{}:{line}", printable(file)),
                _ if finding.share.is_some() => "no line".to_owned(),
                _ => "launch".to_owned(),
            };
            [
                place,
                page::percent(finding.share),
                finding.words(timing.prediction.seconds[device].kernel),
            ]
        };
        let rows = Vec::from_iter(findings[device].iter().map(row));
        (!rows.is_empty()).then(|| {
            format!("\nWhere the {}'s kernel time goes:\n{}", device.name(), columns("  ", &rows))
        })
    };
    [Device::Gpu, Device::Cpu].into_iter().filter_map(of_device).collect()
}

/// Gives text such as `CPU, then GPU from N = 412`
fn break_even(sweep: &Sweep) -> String {
    let variable = &sweep.variable;
    let changes = sweep
        .crossovers
        .break_even
        .iter()
        .map(|even| format!(", then {} from {variable} = {}", even.device.name(), even.value));
    let last = sweep.points.last().map_or(0, |point| point.value);
    let always = sweep
        .crossovers
        .break_even
        .is_empty()
        .then(|| format!(" at every {variable} up to {last}"));
    [sweep.crossovers.first.name().to_owned()].into_iter().chain(changes).chain(always).collect()
}

fn sweep_table(sweep: &Sweep) -> String {
    let heading =
        [&sweep.variable, "faster", "CPU", "bound by", "GPU", "bound by"].map(String::from);
    // The powers of four.
    let shown = sweep
        .points
        .iter()
        .filter(|point| point.value.is_power_of_two() && point.value.ilog2() % 2 == 0);
    let lines = shown.map(|point| {
        let [cpu, gpu] = [point.seconds.cpu, point.seconds.gpu];
        let faster = point.device.name().to_owned();
        [
            point.value.to_string(),
            faster,
            show_seconds(cpu.total),
            cpu.bound.name().into(),
            show_seconds(gpu.total),
            gpu.bound.name().into(),
        ]
    });
    columns("  ", &[heading].into_iter().chain(lines).collect::<Vec<_>>())
}
