//! Both devices' times over one variable of a launch, as SVG.

use crate::map::escape;
use crate::sweep::{Point, Sweep};
use devmap_files::show_seconds;
use devmap_machine::{Machine, Seconds};

const WIDTH: f64 = 760.0;
const PANEL_HEIGHT: f64 = 420.0;
const ACROSS: [f64; 2] = [76.0, 730.0];
const UP: [f64; 2] = [365.0, 70.0];
/// Orange and blue, as in the decision map.
const COLOURS: [&str; 2] = ["#e6821e", "#3278c8"];

/// A logarithmic axis over whole powers of ten.
struct Axis {
    decades: [i32; 2],
    pixels: [f64; 2],
}

impl Axis {
    fn new(values: impl Iterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let (least, most) = devmap_trainer::statistics::range(values.map(f64::log10));
        let first = least.floor() as i32;
        Self { decades: [first, (most.ceil() as i32).max(first + 1)], pixels }
    }

    fn place(&self, value: f64) -> f64 {
        let share = (value.log10() - f64::from(self.decades[0]))
            / f64::from(self.decades[1] - self.decades[0]);
        self.pixels[0] + share * (self.pixels[1] - self.pixels[0])
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, f64)> {
        (self.decades[0]..=self.decades[1])
            .map(|decade| 10f64.powi(decade))
            .map(|value| (value, self.place(value)))
    }
}

/// A panel for each kernel, one below another.
pub fn draw(kernels: &[(&str, &Sweep)], machine: &Machine) -> String {
    let height = PANEL_HEIGHT * kernels.len() as f64;
    let panel = |(at, (name, sweep)): (usize, &(&str, &Sweep))| {
        format!(
            "<g transform='translate(0 {})'>\n{}</g>\n",
            PANEL_HEIGHT * at as f64,
            panel(name, sweep, machine)
        )
    };
    let panels: String = kernels.iter().enumerate().map(panel).collect();
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{panels}</svg>\n"
    )
}

fn panel(name: &str, sweep: &Sweep, machine: &Machine) -> String {
    let of = |point: &Point, at: usize| -> Seconds { [point.seconds.cpu, point.seconds.gpu][at] };
    let without_transfer = |seconds: Seconds| seconds.total - seconds.transfer;
    let times = sweep.points.iter().flat_map(|point| [0, 1].map(|at| of(point, at)));
    let y = Axis::new(times.flat_map(|seconds| [seconds.total, without_transfer(seconds)]), UP);
    let x = Axis::new(sweep.points.iter().map(|point| point.value as f64), ACROSS);
    let variable = escape(&sweep.variable);
    let mut parts = vec![
        format!(
            "<text x='{}' y='26' font-size='16' font-weight='bold'>{}: predicted time</text>",
            ACROSS[0],
            escape(name)
        ),
        format!(
            "<text x='{}' y='405' text-anchor='middle'>{variable}</text>",
            ACROSS[0].midpoint(ACROSS[1])
        ),
        grid(&x, &y),
    ];
    let mut legend = ACROSS[0];
    for (at, device) in machine.devices.each_ref().into_iter().enumerate() {
        let slot = ["CPU", "GPU"][at];
        let mut line = |time: &dyn Fn(Seconds) -> f64, dashes: &str, label: String| {
            let style = format!(
                "fill='none' stroke='{}' stroke-width='2' stroke-dasharray='{dashes}'",
                COLOURS[at]
            );
            let corner = |point: &Point| {
                format!("{:.1},{:.1} ", x.place(point.value as f64), y.place(time(of(point, at))))
            };
            parts.push(format!(
                "<polyline {style} points='{}'/>",
                sweep.points.iter().map(corner).collect::<String>()
            ));
            parts.push(format!(
                "<path {style} d='M{legend} 46h24'/><text x='{}' y='50'>{}</text>",
                legend + 30.0,
                escape(&label)
            ));
            legend += 50.0 + 6.5 * label.chars().count() as f64;
        };
        line(
            &|seconds| seconds.total,
            "none",
            format!("{slot}: {}", device.name.chars().take(22).collect::<String>()),
        );
        if sweep.points.iter().any(|point| of(point, at).transfer > 0.0) {
            line(&without_transfer, "4 4", format!("{slot} without the transfer"));
        }
    }
    for (at, even) in sweep.crossovers.break_even.iter().enumerate() {
        let across = x.place(even.value as f64);
        let (anchor, shift) = if across > 560.0 { ("end", -6.0) } else { ("start", 6.0) };
        parts.push(format!(
            "<path stroke='#333' d='M{across:.1} {}V{}'/><text x='{:.1}' y='{}' text-anchor='{anchor}'>{} from {variable} = {}</text>",
            UP[0], UP[1], across + shift, UP[1] + 16.0 * (at + 1) as f64, even.device.name(), even.value
        ));
    }
    parts.join("\n") + "\n"
}

fn grid(x: &Axis, y: &Axis) -> String {
    let upright = x.ticks().map(|(value, at)| {
        let label = if value < 1e5 { format!("{value}") } else { format!("1e{:.0}", value.log10()) };
        format!("<path stroke='#ddd' d='M{at:.1} {}V{}'/><text x='{at:.1}' y='383' text-anchor='middle'>{label}</text>\n", UP[0], UP[1])
    });
    let level = y.ticks().map(|(value, at)| {
        let label = show_seconds(value).replace(".00 ", " ").replace(".0 ", " ");
        format!("<path stroke='#ddd' d='M{} {at:.1}H{}'/><text x='68' y='{:.1}' text-anchor='end'>{label}</text>\n", ACROSS[0], ACROSS[1], at + 4.0)
    });
    upright.chain(level).collect()
}
