//! What all plots share. Plotters escapes markup, but a user's text must first be made `printable`.

use anyhow::Result;
use devmap_files::printable;
use devmap_model::PerDevice;
use devmap_trainer::statistics::range;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub const FONT: &str = "sans-serif";
// These are from Okabe and Ito's palette, which colour-blind readers tell apart.
pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub const GREEN: RGBColor = RGBColor(0, 158, 115);
pub const DEVICE_COLOURS: PerDevice<RGBColor> = PerDevice { cpu: ORANGE, gpu: BLUE };
/// This draws no grid lines between the labelled ones. With 0, plotters loops for ever on an
/// integer axis.
pub const LIGHT_LINES: usize = 1;

/// Draws a panel of `size` for each item, one below another and each under its title.
pub fn panels<T>(
    items: &[T],
    (width, height): (u32, u32),
    title: impl Fn(&T) -> String,
    mut draw: impl FnMut(&Area, &T) -> Result<()>,
) -> Result<String> {
    let mut text = String::new();
    {
        let size = (width, height * items.len() as u32);
        let root = SVGBackend::with_string(&mut text, size).into_drawing_area();
        root.fill(&WHITE)?;
        for (area, item) in root.split_evenly((items.len(), 1)).iter().zip(items) {
            draw(&area.titled(&printable(&title(item)), (FONT, 22))?, item)?;
        }
        root.present()?;
    }
    Ok(text)
}

/// Draws a plot of one panel.
pub fn titled_svg(
    title: &str,
    size: (u32, u32),
    draw: impl Fn(&Area) -> Result<()>,
) -> Result<String> {
    panels(&[title], size, |title| title.to_string(), |area, _| draw(area))
}

/// Starts a chart, with room for its axes.
pub fn framed<'a, 'b>(area: &'a Area<'b>) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(12).x_label_area_size(42).y_label_area_size(56);
    builder
}

pub fn anchored(size: u32, across: HPos, up: VPos) -> TextStyle<'static> {
    TextStyle::from((FONT, size)).pos(Pos::new(across, up))
}

/// Gives the powers of ten that span the values. There are at least two.
pub fn decades(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let (least, most) = range(values.map(f64::log10));
    let first = least.floor() as i32;
    (first..=(most.ceil() as i32).max(first + 1)).map(|decade| 10f64.powi(decade)).collect()
}
