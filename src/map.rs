//! The decision map: `p_gpu` over the two launch values, as SVG.

use crate::explain::Explanation;
use devmap_files::{printable, show_size};
use devmap_model::{Device, LaunchFeatures};

const WIDTH: f64 = 760.0;
const PANEL_HEIGHT: f64 = 400.0;
const TRANSFER: Axis = Axis { octaves: [8.0, 34.0], pixels: [70.0, 730.0] };
const WGSIZE: Axis = Axis { octaves: [-0.5, 10.5], pixels: [335.0, 45.0] };
/// Orange and blue, which colour-blind readers tell apart too.
const CPU_COLOUR: [f64; 3] = [230.0, 130.0, 30.0];
const GPU_COLOUR: [f64; 3] = [50.0, 120.0, 200.0];

struct Axis {
    octaves: [f64; 2],
    pixels: [f64; 2],
}

impl Axis {
    fn place(&self, value: f64) -> f64 {
        let share = (value.max(f64::MIN_POSITIVE).log2() - self.octaves[0])
            / (self.octaves[1] - self.octaves[0]);
        self.pixels[0] + share.clamp(0.0, 1.0) * (self.pixels[1] - self.pixels[0])
    }

    /// The visible cells, as each one's least value and its two edges, which lie between integers.
    fn cells(&self, starts: &[u64]) -> Vec<(u64, [f64; 2])> {
        let edge = |at: usize| {
            starts.get(at).map_or(self.pixels[1], |&start| self.place(start as f64 - 0.5))
        };
        let all = (0..starts.len()).map(|at| (starts[at], [edge(at), edge(at + 1)]));
        all.filter(|(_, [from, to])| from != to).collect()
    }
}

/// A panel for each kernel, one below another.
pub fn draw(kernels: &[Explanation], platform: &str) -> String {
    let height = PANEL_HEIGHT * kernels.len() as f64;
    let panel = |(index, kernel)| {
        format!(
            "<g transform='translate(0 {})'>\n{}</g>\n",
            PANEL_HEIGHT * index as f64,
            panel(kernel, platform)
        )
    };
    let panels: String = kernels.iter().enumerate().map(panel).collect();
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{panels}</svg>\n"
    )
}

fn panel(kernel: &Explanation, platform: &str) -> String {
    let title = escape(&format!("{} on {platform}", kernel.decision.name));
    let title = format!(
        "<text x='{}' y='28' font-size='16' font-weight='bold'>{title}</text>\n",
        TRANSFER.pixels[0]
    );
    [title, cells(kernel), axes(), marker(kernel), legend()].concat()
}

fn cells(kernel: &Explanation) -> String {
    let surface = &kernel.surface;
    let (columns, rows) = (TRANSFER.cells(&surface.transfers), WGSIZE.cells(&surface.wgsizes));
    let p_gpu = |row: usize, column: usize| {
        surface.at(LaunchFeatures { transfer: columns[column].0, wgsize: rows[row].0 })
    };
    let (mut fills, mut border) = (String::new(), String::new());
    for (row, &(_, [bottom, top])) in rows.iter().enumerate() {
        for (column, &(_, [left, right])) in columns.iter().enumerate() {
            let p = p_gpu(row, column);
            fills += &format!(
                "<path d='M{left:.1} {top:.1}H{right:.1}V{bottom:.1}H{left:.1}' fill='{}'/>\n",
                colour(p)
            );
            if column > 0 && Device::choose(p) != Device::choose(p_gpu(row, column - 1)) {
                border += &format!("M{left:.1} {top:.1}V{bottom:.1}");
            }
            if row > 0 && Device::choose(p) != Device::choose(p_gpu(row - 1, column)) {
                border += &format!("M{left:.1} {bottom:.1}H{right:.1}");
            }
        }
    }
    format!(
        "<g shape-rendering='crispEdges'>\n{fills}</g>\n<path d='{border}' stroke='black' stroke-width='1.5' stroke-linecap='square'/>\n"
    )
}

fn axes() -> String {
    let ([left, right], [bottom, top]) = (TRANSFER.pixels, WGSIZE.pixels);
    let mut svg =
        format!("<path d='M{left} {top}H{right}V{bottom}H{left}Z' fill='none' stroke='#555'/>\n");
    for bytes in (10..=33).step_by(4).map(|octave| 1u64 << octave) {
        let x = TRANSFER.place(bytes as f64);
        svg += &format!(
            "<path d='M{x:.1} {bottom}v5' stroke='#555'/>{}",
            label(x, bottom + 18.0, "middle", &show_size(bytes))
        );
    }
    for size in (0..=10).step_by(2).map(|octave| 1u32 << octave) {
        let y = WGSIZE.place(size.into());
        svg += &format!(
            "<path d='M{left} {y:.1}h-5' stroke='#555'/>{}",
            label(left - 8.0, y + 4.0, "end", &size.to_string())
        );
    }
    let turned = label(-top.midpoint(bottom), 22.0, "middle", "work-group size");
    svg + &label(left.midpoint(right), bottom + 36.0, "middle", "transfer")
        + &format!("<g transform='rotate(-90)'>{turned}</g>\n")
}

/// The launch that was asked about: a point, or a line where only one value was given.
fn marker(kernel: &Explanation) -> String {
    let x = kernel.given[0].map(|bytes| TRANSFER.place(bytes as f64));
    let y = kernel.given[1].map(|size| WGSIZE.place(size as f64));
    let dashed =
        |path: String| format!("<path d='{path}' stroke='black' stroke-dasharray='4 4'/>\n");
    match (x, y) {
        (Some(x), Some(y)) => format!(
            "<circle cx='{x:.1}' cy='{y:.1}' r='5' fill='white' stroke='black' stroke-width='2'/>\n"
        ),
        (Some(x), None) => dashed(format!("M{x:.1} {}V{}", WGSIZE.pixels[0], WGSIZE.pixels[1])),
        (None, Some(y)) => dashed(format!("M{} {y:.1}H{}", TRANSFER.pixels[0], TRANSFER.pixels[1])),
        (None, None) => String::new(),
    }
}

fn legend() -> String {
    const STEPS: u32 = 10;
    let (left, top) = (TRANSFER.pixels[1] - 185.0, WGSIZE.pixels[0] + 30.0);
    let swatch = |step: u32| {
        let fill = colour((f64::from(step) + 0.5) / f64::from(STEPS));
        format!(
            "<rect x='{}' y='{top}' width='15' height='12' fill='{fill}'/>\n",
            left + 15.0 * f64::from(step)
        )
    };
    (0..STEPS).map(swatch).collect::<String>()
        + &label(left - 5.0, top + 10.0, "end", "CPU")
        + &label(left + 155.0, top + 10.0, "start", "GPU")
        + &label(left + 75.0, top + 26.0, "middle", "p_gpu, from 0 to 1")
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!("<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{text}</text>\n")
}

/// Paler towards 0.5, but never white: the side stays visible.
fn colour(p_gpu: f64) -> String {
    let full = if Device::choose(p_gpu) == Device::Gpu { GPU_COLOUR } else { CPU_COLOUR };
    let strength = 0.15 + 1.7 * (p_gpu - 0.5).abs();
    let [red, green, blue] = full.map(|channel| (255.0 + (channel - 255.0) * strength) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub(crate) fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    const AXIS: Axis = Axis { octaves: [4.0, 8.0], pixels: [100.0, 500.0] };

    #[test]
    fn an_axis_is_logarithmic_and_keeps_values_inside() {
        let places = [0.0, 16.0, 64.0, 256.0, 1e30].map(|value| AXIS.place(value));
        assert_eq!(places, [100.0, 100.0, 300.0, 500.0, 500.0]);
    }

    #[test]
    fn the_visible_cells_fill_the_axis() {
        let edge = AXIS.place(63.5);
        assert_eq!(AXIS.cells(&[0, 2, 64, 1000]), [(2, [100.0, edge]), (64, [edge, 500.0])]);
    }

    #[test]
    fn the_two_sides_differ_even_at_the_border() {
        assert_eq!([0.5, 0.500_001].map(colour), ["#fbecdd", "#e0eaf6"]);
    }

    #[test]
    fn a_name_stays_text() {
        assert_eq!(escape("<a>&\0\u{FFFF}"), "&lt;a&gt;&amp;\\u{0}\\u{ffff}");
    }
}
