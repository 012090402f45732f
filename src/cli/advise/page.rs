//! The advice as one HTML page.

use super::words;
use crate::html::{escape, page};
use devmap::advice::Advice;
use devmap_files::show_seconds;
use devmap_model::{Device, PerDevice};

const STYLE: &str = include_str!("page.css");
/// The column of each device's time.
const TIME_COLUMNS: PerDevice<usize> = PerDevice { cpu: 2, gpu: 4 };

pub fn write(advice: &Advice, command: &str) -> String {
    let title = format!("devmap advise: {command}");
    let (command, machine) = (escape(command), escape(&advice.machine));
    let answer = escape(&words::answer(advice).join(" "));
    let paragraphs = |class: &str, lines: Vec<String>| -> String {
        lines.iter().map(|line| format!("<p class=\"{class}\">{}</p>\n", escape(line))).collect()
    };
    let warnings = words::warnings(advice).into_iter().map(|it| format!("Warning: {it}")).collect();
    let (warnings, notes) =
        (paragraphs("warning", warnings), paragraphs("note", words::notes(advice)));
    let (totals, table) = (totals(advice), table(advice));
    let body = format!(
        r#"<p class="note">Predicted times of <code>{command}</code> on {machine}</p>
<h1>{answer}</h1>
{warnings}<h2>Whole program</h2>
{totals}<h2>Kernels</h2>
<div class="wide">
{table}</div>
{notes}"#
    );
    page(&title, STYLE, &body)
}

/// Draws a bar for each device and for the split, with the transfers at its end.
fn totals(advice: &Advice) -> String {
    let (seconds, transfers) = (advice.seconds, advice.transfers.seconds);
    let alone = [
        ("CPU alone", "cpu", seconds.cpu, transfers.cpu),
        ("GPU alone", "gpu", seconds.gpu, transfers.gpu),
    ];
    let split =
        advice.split.iter().filter(|split| split.launches.into_iter().all(|count| count > 0));
    let split = split.map(|it| ("Best split", "split", it.seconds, it.transfer_seconds));
    let longest = seconds.cpu.max(seconds.gpu);
    let line = |(name, class, total, transfer): (&str, &str, f64, f64)| {
        let bars = bar(class, (total - transfer) / longest) + &bar("transfer", transfer / longest);
        format!(
            "<span>{name}</span><span class=\"track\">{bars}</span><b>{}</b>\n",
            show_seconds(total)
        )
    };
    let lines: String = alone.into_iter().chain(split).map(line).collect();
    let key = "<p class=\"note\"><i class=\"key transfer\"></i> is the time of transfers.</p>\n";
    let has_transfers = transfers.cpu + transfers.gpu > 0.0;
    format!("<div class=\"totals\">\n{lines}</div>\n{}", if has_transfers { key } else { "" })
}

fn table(advice: &Advice) -> String {
    let times = Vec::from_iter(advice.kernels.iter().map(|kernel| kernel.seconds));
    let longest = times.iter().copied().flatten().fold(0.0, f64::max);
    let row = |(at, cells): (usize, &[String; words::HEADINGS.len()])| {
        let cell = |(column, text): (usize, &String)| {
            let device = Device::BOTH.into_iter().find(|&it| TIME_COLUMNS[it] == column);
            let bar = device.zip(times.get(at)).map_or_else(String::new, |(device, times)| {
                let bar = bar(&device.name().to_lowercase(), times[device] / longest);
                format!("<span class=\"track\">{bar}</span>")
            });
            format!("<td>{}{bar}</td>", escape(text))
        };
        format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
    };
    let rows = Vec::from_iter(words::rows(advice).iter().enumerate().map(row));
    let (body, foot) = (rows[..times.len()].concat(), rows[times.len()..].concat());
    let head = words::HEADINGS.map(|name| format!("<th scope=\"col\">{name}</th>")).concat();
    format!(
        "<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n\
         <tfoot>\n{foot}</tfoot>\n</table>\n"
    )
}

fn bar(class: &str, share: f64) -> String {
    format!("<i class=\"{class}\" style=\"width: {:.2}%\"></i>", 100.0 * share.max(0.0))
}
