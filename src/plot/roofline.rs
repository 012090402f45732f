//! Each device's roofline, and where a launch lies under it.

use super::style::{DEVICE_COLOURS, FONT, decades, framed, titled_svg};
use anyhow::Result;
use devmap_machine::{Machine, Prediction, Rate};
use devmap_work::Count;
use plotters::prelude::*;

pub fn draw(prediction: &Prediction, machine: &Machine) -> Result<String> {
    let demand = &prediction.work.demand;
    let is_double = demand.counts[Count::DoubleFlops] > demand.counts[Count::SingleFlops];
    let (work, unit) = match demand.counts[Count::Flops] {
        0.0 => (demand.counts[Count::Operations].max(1.0), "operations"),
        flops => (flops, "flops"),
    };
    let intensity =
        work / demand.buffers.iter().map(|it| it.read + it.written).sum::<f64>().max(1.0);
    let arithmetic = if is_double {
        [Rate::DoubleFlops, Rate::DoublePipe]
    } else {
        [Rate::SingleFlops, Rate::FloatPipe]
    };
    let roofs = machine.devices.each_ref().map(|device| {
        [arithmetic, [Rate::ReadBytes, Rate::MemoryReads]]
            .map(|[a, b]| device.rates[if device.multiprocessor.is_some() { b } else { a }] / 1e9)
    });
    let reached = prediction.seconds.map(|seconds| work / seconds.kernel / 1e9);
    let ridges = roofs.into_iter().map(|[peak, bandwidth]| peak / bandwidth);
    let across = decades(ridges.chain([intensity]).flat_map(|it| [it / 2.0, it * 2.0]));
    let (left, right) = (across[0], across[across.len() - 1]);
    let up = decades(
        roofs.into_iter().flat_map(|[peak, bandwidth]| [peak, bandwidth * left]).chain(reached),
    );
    titled_svg("Roofline", (760, 420), |area| {
        let axis = |ticks: &[f64]| {
            (ticks[0]..ticks[ticks.len() - 1]).log_scale().with_key_points(ticks.to_vec())
        };
        let mut chart = framed(area)
            .margin_right(28)
            .y_label_area_size(70)
            .build_cartesian_2d(axis(&across), axis(&up))?;
        let label = |&value: &f64| {
            if (0.01..1e5).contains(&value) { value.to_string() } else { format!("{value:.0e}") }
        };
        chart
            .configure_mesh()
            .x_label_formatter(&label)
            .y_label_formatter(&label)
            .label_style((FONT, 15))
            .x_desc(format!("{unit} for each distinct byte"))
            .y_desc(format!("billion {unit} a second"))
            .draw()?;
        for (device, &[peak, bandwidth]) in roofs.iter() {
            let style = DEVICE_COLOURS[device].stroke_width(2);
            let roof = [(left, bandwidth * left), (peak / bandwidth, peak), (right, peak)];
            chart
                .draw_series(LineSeries::new(roof, style))?
                .label(format!("{}, and this launch on it", device.name()))
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
            chart.draw_series([Circle::new((intensity, reached[device]), 6, style.filled())])?;
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).background_style(WHITE.mix(0.85));
        Ok(legend.label_font((FONT, 15)).draw()?)
    })
}
