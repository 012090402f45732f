//! Both devices' times over one variable of a launch.

use super::style::{Area, DEVICE_COLOURS, FONT, anchored, decades, framed, panels};
use crate::sweep::Sweep;
use anyhow::Result;
use devmap_files::{printable, show_seconds};
use devmap_machine::{Machine, Seconds};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};

/// Draws a panel for each kernel, given its name and its sweep.
pub fn draw(kernels: &[(&str, &Sweep)], machine: &Machine) -> Result<String> {
    let title = |(name, _): &(&str, _)| format!("{name}: predicted time");
    panels(kernels, (760, 420), title, |area, (_, sweep)| panel(area, sweep, machine))
}

fn panel(area: &Area, sweep: &Sweep, machine: &Machine) -> Result<()> {
    let (points, variable) = (&sweep.points, printable(&sweep.variable));
    let without_transfer = |seconds: Seconds| seconds.total - seconds.transfer;
    let times = points.iter().flat_map(|point| point.seconds);
    let up = decades(times.flat_map(|seconds| [seconds.total, without_transfer(seconds)]));
    let across = decades(points.iter().map(|point| point.value as f64));
    let (bottom, top, right) = (up[0], up[up.len() - 1], across[across.len() - 1]);
    let axis =
        |ticks: Vec<f64>| (ticks[0]..ticks[ticks.len() - 1]).log_scale().with_key_points(ticks);
    let middle = (across[0] * right).sqrt();
    let mut chart = framed(area).margin_right(28).build_cartesian_2d(axis(across), axis(up))?;
    chart
        .configure_mesh()
        .x_label_formatter(&|&value| {
            if value < 1e5 { value.to_string() } else { format!("{value:e}") }
        })
        .y_label_formatter(&|&time| show_seconds(time).replace(".00 ", " ").replace(".0 ", " "))
        .label_style((FONT, 15))
        .x_desc(&variable)
        .draw()?;

    for (device, processor) in machine.devices.iter() {
        let style = DEVICE_COLOURS[device].stroke_width(2);
        let line = |time: fn(Seconds) -> f64| {
            Vec::from_iter(points.iter().map(|it| (it.value as f64, time(it.seconds[device]))))
        };
        let name = printable(&processor.name.chars().take(22).collect::<String>());
        chart
            .draw_series(LineSeries::new(line(|seconds| seconds.total), style))?
            .label(format!("{}: {name}", device.name()))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        if points.iter().any(|point| point.seconds[device].transfer > 0.0) {
            chart
                .draw_series(DashedLineSeries::new(line(without_transfer), 4, 4, style))?
                .label(format!("{} without the transfer", device.name()))
                .legend(move |(x, y)| DashedPathElement::new([(x, y), (x + 20, y)], 4, 4, style));
        }
    }
    for (at, even) in (1..).zip(&sweep.crossovers.break_even) {
        let value = even.value as f64;
        let (side, shift) = if value > middle { (HPos::Right, -6) } else { (HPos::Left, 6) };
        let words = format!("{} from {variable} = {}", even.device.name(), even.value);
        let label = Text::new(words, (shift, -16 * at), anchored(15, side, VPos::Center));
        let plot = chart.plotting_area();
        plot.draw(&PathElement::new([(value, bottom), (value, top)], BLACK))?;
        plot.draw(&(EmptyElement::at((value, bottom)) + label))?;
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperLeft).background_style(WHITE.mix(0.85));
    Ok(legend.label_font((FONT, 15)).draw()?)
}
