//! SVG plots in the manner of the paper's figures 2 to 7.

use super::style::{
    Area, BLUE, FONT, GREEN, LIGHT_LINES, ORANGE, VERMILION, anchored, framed, titled_svg,
};
use anyhow::Result;
use devmap_files::printable;
use devmap_interference::dataset::SlowdownRow;
use devmap_interference::evaluate::{Evaluation, MARGIN_PERCENT, Score};
use devmap_trainer::statistics::{distinct, mean, range};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};
use std::collections::BTreeMap;

type Measure = (&'static str, fn(&Score) -> f64);

const COLOURS: [RGBColor; 4] = [BLUE, ORANGE, VERMILION, GREEN];
const MAX_PANELS: usize = 40;

/// Gives each figure's file name and SVG. The PARKERNEL map is there only where the test rows have
/// its grid.
pub fn figures(
    training: &[SlowdownRow],
    evaluation: &Evaluation,
) -> Result<Vec<(&'static str, String)>> {
    let tested = &evaluation.test_rows;
    let scores = &evaluation.under_interference.methods;
    let errors: [Measure; 4] = [
        ("mean", |x| x.mean_error_pct),
        ("absolute", |x| x.absolute_error_pct),
        ("worst under", |x| x.worst_under_pct),
        ("worst over", |x| x.worst_over_pct),
    ];
    let counts: [Measure; 3] = [
        ("under", |x| x.under as f64),
        ("over", |x| x.over as f64),
        ("in range", |x| x.in_range as f64),
    ];
    let counts_title = format!("Estimates under interference (in range: within {MARGIN_PERCENT}%)");
    let mut figures = vec![
        ("slowdown-by-level.svg", curves(training)?),
        (
            "training-distribution.svg",
            histogram("Training slowdowns under interference", training)?,
        ),
        ("test-distribution.svg", histogram("Test slowdowns under interference", tested)?),
        ("errors.svg", bars("Prediction error under interference", "error (%)", scores, &errors)?),
        ("counts.svg", bars(&counts_title, "rows", scores, &counts)?),
    ];
    figures.extend(parameter_map(tested)?.map(|svg| ("parkernel-map.svg", svg)));
    Ok(figures)
}

/// The label of the category at a whole-numbered place on an axis.
fn category(labels: &[impl ToString], place: f64) -> String {
    let is_whole = (place - place.round()).abs() < 1e-6 && place > -0.5;
    labels.get(place.round() as usize).filter(|_| is_whole).map_or(String::new(), |x| x.to_string())
}

/// Draws a panel for each kernel: its rows as dots, and a line through each level's mean.
fn curves(rows: &[SlowdownRow]) -> Result<String> {
    let mut kernels: BTreeMap<&str, Vec<&SlowdownRow>> = BTreeMap::new();
    rows.iter().for_each(|row| kernels.entry(&row.kernel).or_default().push(row));
    let title = match kernels.len() {
        count if count > MAX_PANELS => {
            format!("Slowdown by level, {MAX_PANELS} of {count} kernels")
        }
        _ => "Slowdown by level of interference".to_owned(),
    };
    let lines = kernels.len().min(MAX_PANELS).div_ceil(5);
    let last_level = range(rows.iter().map(|row| row.level)).1.max(1e-6);
    let (low, high) = range(rows.iter().map(|row| row.slowdown));
    titled_svg(&title, (1000, 40 + 170 * lines as u32), |area| {
        for (panel, (kernel, rows)) in area.split_evenly((lines, 5)).iter().zip(&kernels) {
            let name: String = printable(kernel).chars().take(26).collect();
            let mut chart = framed(panel)
                .x_label_area_size(20)
                .y_label_area_size(32)
                .caption(name, (FONT, 15))
                .build_cartesian_2d(0.0..last_level * 1.05, low * 0.95..high * 1.05)?;
            chart.configure_mesh().max_light_lines(LIGHT_LINES).x_labels(4).y_labels(5).draw()?;
            let point = |level: f64| {
                (level, mean(rows.iter().filter(|x| x.level == level).map(|x| x.slowdown)))
            };
            let levels = distinct(rows.iter().map(|row| row.level));
            chart.draw_series(LineSeries::new(levels.into_iter().map(point), BLUE))?;
            let dot =
                |row: &&SlowdownRow| Circle::new((row.level, row.slowdown), 2, VERMILION.filled());
            chart.draw_series(rows.iter().map(dot))?;
        }
        Ok(())
    })
}

fn histogram(title: &str, rows: &[SlowdownRow]) -> Result<String> {
    const BINS: usize = 25;
    let slowdowns = || rows.iter().filter(|row| row.level > 0.0).map(|row| row.slowdown);
    let (low, high) = range(slowdowns());
    let width = (high - low).max(0.1) / BINS as f64;
    let mut counts = [0u32; BINS];
    slowdowns().for_each(|value| counts[(((value - low) / width) as usize).min(BINS - 1)] += 1);
    let edge = |bin: usize| low + width * bin as f64;
    let tallest = counts.into_iter().max().unwrap_or_default();
    titled_svg(title, (640, 360), |area| {
        let mut chart = framed(area).build_cartesian_2d(low..edge(BINS), 0..tallest + 1)?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(LIGHT_LINES)
            .disable_x_mesh()
            .x_desc("slowdown")
            .y_desc("rows")
            .draw()?;
        chart.draw_series(counts.into_iter().enumerate().map(|(bin, count)| {
            let corners = [(edge(bin), 0), (edge(bin + 1) - width / 10.0, count)];
            Rectangle::new(corners, BLUE.filled())
        }))?;
        Ok(())
    })
}

fn bars(title: &str, unit: &str, scores: &[Score], measures: &[Measure]) -> Result<String> {
    let values = scores.iter().flat_map(|score| measures.iter().map(|(_, value)| value(score)));
    let (low, high) = range(values.chain([0.0, 1.0]));
    let room = (high - low) * 0.08;
    let names: Vec<&str> = scores.iter().map(|score| score.method).collect();
    let width = 0.84 / measures.len() as f64;
    titled_svg(title, (900, 420), |area| {
        let heights = if low < 0.0 { low - room } else { 0.0 }..high + 6.0 * room;
        let mut chart = framed(area).build_cartesian_2d(-0.5..names.len() as f64 - 0.5, heights)?;
        let label = |place: &f64| category(&names, *place);
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(LIGHT_LINES)
            .disable_x_mesh()
            .x_labels(names.len())
            .x_label_formatter(&label);
        mesh.label_style((FONT, 15)).y_desc(unit).draw()?;
        for (place, ((name, measure), colour)) in measures.iter().zip(COLOURS).enumerate() {
            let left = |at: usize| at as f64 - 0.42 + width * place as f64;
            let tops = scores.iter().enumerate().map(|(at, score)| (left(at), measure(score)));
            let bar = |(x, y)| Rectangle::new([(x, 0.0), (x + width, y)], colour.filled());
            let key = move |(x, y)| Rectangle::new([(x, y - 5), (x + 12, y + 5)], colour.filled());
            chart.draw_series(tops.clone().map(bar))?.label(*name).legend(key);
            chart.draw_series(tops.map(|(x, y)| {
                let side = if y < 0.0 { VPos::Top } else { VPos::Bottom };
                let at = (x + width / 2.0, y + room * 0.15 * y.signum());
                Text::new(
                    format!("{}", (y * 10.0).round() / 10.0 + 0.0),
                    at,
                    anchored(12, HPos::Center, side),
                )
            }))?;
        }
        let mut legend = chart.configure_series_labels();
        Ok(legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, 14)).draw()?)
    })
}

/// Draws PARKERNEL's slowdown over p0 and p1, at the highest level.
fn parameter_map(rows: &[SlowdownRow]) -> Result<Option<String>> {
    let level = range(rows.iter().map(|row| row.level)).1;
    let cell = |row: &SlowdownRow| {
        let parameter =
            |name| row.variant.split(' ').find_map(|x| x.strip_prefix(name)?.parse().ok());
        Some(((parameter("p0=")?, parameter("p1=")?), row.slowdown))
    };
    let mut grid: BTreeMap<(u32, u32), Vec<f64>> = BTreeMap::new();
    for (place, slowdown) in rows.iter().filter(|row| row.level == level).filter_map(cell) {
        grid.entry(place).or_default().push(slowdown);
    }
    if grid.is_empty() {
        return Ok(None);
    }
    let p0s = distinct(grid.keys().map(|place| place.0.into()));
    let p1s = distinct(grid.keys().map(|place| place.1.into()));
    let (low, high) = range(grid.values().flatten().copied());
    let span = |values: &[f64]| -0.5..values.len() as f64 - 0.5;
    let draw = |area: &Area| {
        let mut chart = framed(area).build_cartesian_2d(span(&p0s), span(&p1s))?;
        let (p0_label, p1_label) = (|x: &f64| category(&p0s, *x), |y: &f64| category(&p1s, *y));
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh().x_labels(p0s.len() + 1).y_labels(p1s.len() + 1);
        mesh.x_label_formatter(&p0_label).y_label_formatter(&p1_label).label_style((FONT, 14));
        mesh.x_desc("p0 (arithmetic)").y_desc("p1 (divergence)").draw()?;
        for (&(p0, p1), slowdowns) in &grid {
            let place = |values: &[f64], p: u32| values.partition_point(|&x| x < p.into()) as f64;
            let (x, y, value) = (place(&p0s, p0), place(&p1s, p1), mean(slowdowns.iter().copied()));
            let shade = VERMILION.mix((value - low) / (high - low).max(0.1)).filled();
            let plot = chart.plotting_area();
            plot.draw(&Rectangle::new([(x - 0.5, y - 0.5), (x + 0.5, y + 0.5)], shade))?;
            plot.draw(&Text::new(
                format!("{value:.2}"),
                (x, y),
                anchored(13, HPos::Center, VPos::Center),
            ))?;
        }
        Ok(())
    };
    titled_svg(&format!("PARKERNEL's slowdown at level {level}"), (900, 420), draw).map(Some)
}
