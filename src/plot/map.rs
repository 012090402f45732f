//! The decision map: `p_gpu` over transfer and work-group size.

use super::style::{Area, DEVICE_COLOURS, FONT, anchored, framed, panels};
use crate::explain::Explanation;
use anyhow::Result;
use devmap_files::show_size;
use devmap_model::{Device, LaunchFeatures};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};
use std::f64::consts::SQRT_2;

/// The ends of each axis. Work-group sizes have half a doubling to spare, so that 1 and 1024 show.
const TRANSFER: [f64; 2] = [256.0, (16u64 << 30) as f64];
const WGSIZE: [f64; 2] = [1.0 / SQRT_2, 1024.0 * SQRT_2];

/// Draws a panel for each kernel.
pub fn draw(kernels: &[Explanation], platform: &str) -> Result<String> {
    panels(kernels, (760, 400), |it| format!("{} on {platform}", it.decision.name), panel)
}

/// Gives each visible cell's least value and its two edges, which lie between integers.
fn cells(starts: &[u64], [low, high]: [f64; 2]) -> Vec<(u64, [f64; 2])> {
    let edge = |at: usize| starts.get(at).map_or(high, |&it| (it as f64 - 0.5).clamp(low, high));
    let all = (0..starts.len()).map(|at| (starts[at], [edge(at), edge(at + 1)]));
    all.filter(|(_, [from, to])| from != to).collect()
}

fn panel(area: &Area, Explanation { surface, given, .. }: &Explanation) -> Result<()> {
    let axis = |[low, high]: [f64; 2], octaves: &[i32]| {
        (low..high).log_scale().with_key_points(octaves.iter().map(|&it| 2f64.powi(it)).collect())
    };
    let (across, up) =
        (axis(TRANSFER, &[10, 14, 18, 22, 26, 30]), axis(WGSIZE, &[0, 2, 4, 6, 8, 10]));
    let mut chart = framed(area).margin_bottom(20).build_cartesian_2d(across, up)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .x_label_formatter(&|&bytes| show_size(bytes as u64))
        .y_label_formatter(&|size| size.to_string())
        .label_style((FONT, 15))
        .x_desc("transfer")
        .y_desc("work-group size")
        .draw()?;

    let (columns, rows) = (cells(&surface.transfers, TRANSFER), cells(&surface.wgsizes, WGSIZE));
    let p_gpu = |row: usize, column: usize| {
        surface.at(LaunchFeatures { transfer: columns[column].0, wgsize: rows[row].0 })
    };
    let (plot, mut borders) = (chart.plotting_area(), Vec::new());
    for (row, &(_, [bottom, top])) in rows.iter().enumerate() {
        for (column, &(_, [left, right])) in columns.iter().enumerate() {
            let p = p_gpu(row, column);
            plot.draw(&Rectangle::new([(left, top), (right, bottom)], colour(p).filled()))?;
            let differs = |row, column| Device::choose(p) != Device::choose(p_gpu(row, column));
            if column > 0 && differs(row, column - 1) {
                borders.push([(left, bottom), (left, top)]);
            }
            if row > 0 && differs(row - 1, column) {
                borders.push([(left, bottom), (right, bottom)]);
            }
        }
    }
    for border in borders {
        plot.draw(&PathElement::new(border, BLACK.stroke_width(2)))?;
    }

    // The launch that was asked about is a point, or a line if only one value was given.
    let within = |value: Option<u64>, [low, high]: [f64; 2]| Some((value? as f64).clamp(low, high));
    let dashed = |ends: [(f64, f64); 2]| plot.draw(&DashedPathElement::new(ends, 4, 4, BLACK));
    match (within(given[0], TRANSFER), within(given[1], WGSIZE)) {
        (Some(x), Some(y)) => {
            plot.draw(&Circle::new((x, y), 5, WHITE.filled()))?;
            plot.draw(&Circle::new((x, y), 5, BLACK.stroke_width(2)))?;
        }
        (Some(x), None) => dashed(WGSIZE.map(|y| (x, y)))?,
        (None, Some(y)) => dashed(TRANSFER.map(|x| (x, y)))?,
        (None, None) => {}
    }
    legend(area)
}

/// Draws the scale of colours in the lower right corner.
fn legend(area: &Area) -> Result<()> {
    let (width, height) = area.dim_in_pixel();
    let (left, top) = (width as i32 - 200, height as i32 - 34);
    for step in 0..10 {
        let (x, fill) = (left + 15 * step, colour((f64::from(step) + 0.5) / 10.0).filled());
        area.draw(&Rectangle::new([(x, top), (x + 15, top + 12)], fill))?;
    }
    for (words, x, y, side) in [
        ("CPU", -5, 6, HPos::Right),
        ("GPU", 155, 6, HPos::Left),
        ("p_gpu, from 0 to 1", 75, 22, HPos::Center),
    ] {
        area.draw(&Text::new(words, (left + x, top + y), anchored(15, side, VPos::Center)))?;
    }
    Ok(())
}

/// The colour fades towards 0.5, but never to white, so that the side stays visible.
fn colour(p_gpu: f64) -> RGBAColor {
    DEVICE_COLOURS[Device::choose(p_gpu)].mix(0.15 + 1.7 * (p_gpu - 0.5).abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_visible_cells_fill_the_axis() {
        let expected = [(2, [16.0, 63.5]), (64, [63.5, 256.0])];
        assert_eq!(cells(&[0, 2, 64, 1000], [16.0, 256.0]), expected);
    }

    #[test]
    fn the_two_sides_differ_even_at_the_border() {
        let [cpu, gpu] = [0.5, 0.500_001].map(colour);
        assert!(cpu.rgb() != gpu.rgb() && cpu.alpha().min(gpu.alpha()) >= 0.15);
    }
}
