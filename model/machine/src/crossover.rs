//! Finds where the faster device changes as one value of a launch grows.

use devmap_model::Device;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Crossovers {
    /// The faster device at the least value.
    pub first: Device,
    pub break_even: Vec<BreakEven>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct BreakEven {
    /// The least value from which `device` is faster.
    pub value: u64,
    pub device: Device,
}

impl Crossovers {
    /// Goes through rising `values` for as long as they have a device, and bisects each change.
    pub fn find(
        values: impl IntoIterator<Item = u64>,
        device_at: impl Fn(u64) -> Option<Device>,
    ) -> Option<Self> {
        let points = values.into_iter().map(|value| Some((value, device_at(value)?)));
        let mut points = points.skip_while(Option::is_none).map_while(|point| point);
        let (mut before, first) = points.next()?;
        let mut crossovers = Self { first, break_even: Vec::new() };
        for (value, device) in points {
            if device != crossovers.last() {
                let mut after = value;
                while after - before > 1 {
                    let middle = before.midpoint(after);
                    *(if device_at(middle) == Some(device) { &mut after } else { &mut before }) =
                        middle;
                }
                crossovers.break_even.push(BreakEven { value: after, device });
            }
            before = value;
        }
        Some(crossovers)
    }

    /// The faster device at the greatest value.
    pub fn last(&self) -> Device {
        self.break_even.last().map_or(self.first, |even| even.device)
    }
}
