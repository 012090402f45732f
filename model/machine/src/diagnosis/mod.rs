//! Says which source lines take a kernel's time, and why.
//!
//! Each rate's time is shared out among the lines by what they ask of it. A cause is tried by timing
//! the kernel again without it.

mod by_sums;
mod by_warps;
mod launch_causes;
mod line_causes;

use crate::{Execution, Prediction, Predictor, Processor, Rate, Rates};
use devmap_model::{Device, PerDevice};
use devmap_work::{Demand, Formula, Launch, SourceLine};
use serde::Serialize;

// These are judgements.
/// A line with a smaller share of the time is left out.
const LEAST_SHARE: f64 = 0.03;
/// A cause is named only if the kernel would take at most this share of its time without it.
const WORTH_MENDING: f64 = 0.93;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    /// A cause that concerns the whole launch has no line, nor has code without -g.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// This is the line's share of the kernel's time beyond its latency.
    pub share: Option<f64>,
    pub cause: String,
    /// The kernel would take this long without the cause, if that can be mended.
    pub seconds_without: Option<f64>,
}

/// One launch on one device.
struct Case<'c> {
    formula: &'c Formula,
    device: &'c Processor,
    demand: &'c Demand,
    execution: Execution,
}

struct Cause {
    words: String,
    /// The time beyond the latency would be this without it.
    busy: Option<f64>,
}

/// The time that a line takes at each rate.
type Shares = Vec<(Option<SourceLine>, Rates)>;

/// Gives the causes that concern the whole launch, and then the lines from the dearest. Only a
/// formula that was made to be stored tells its lines.
pub fn diagnose(
    predictor: &Predictor,
    launch: &Launch,
    prediction: &Prediction,
) -> PerDevice<Vec<Finding>> {
    let (formula, demand) = (&**predictor.formula(), &prediction.work.demand);
    let on = |at: Device| {
        let device = &predictor.machine().devices[at];
        let case = Case { formula, device, demand, execution: device.execute(demand) };
        let (of_launch, shares) = match &device.multiprocessor {
            Some(unit) => (launch_causes::find(&case, unit), by_warps::shares(&case)),
            None => (by_sums::launch_causes(&case), by_sums::shares(&case, launch)),
        };
        let scale = device.busy_time(prediction.seconds[at].kernel) / case.execution.seconds;
        let finding = |source: Option<SourceLine>, share, Cause { words, busy }| Finding {
            file: source
                .zip(formula.profile.as_ref())
                .map(|(it, all)| all.files[it.file as usize].clone()),
            line: source.map(|it| it.line),
            share,
            cause: words,
            seconds_without: busy.map(|busy| device.latency + busy * scale),
        };
        let share = |seconds: &Rates| seconds.0.iter().sum::<f64>() / case.execution.seconds;
        let mut lines = Vec::from_iter(shares.into_iter().filter(|it| share(&it.1) >= LEAST_SHARE));
        lines.sort_by(|a, b| share(&b.1).total_cmp(&share(&a.1)));
        let lines = lines.into_iter().map(|(source, seconds)| {
            let cause = match &device.multiprocessor {
                Some(unit) => line_causes::find(&case, unit, source, &seconds),
                None => by_sums::cause(&case, &seconds),
            };
            finding(source, Some(share(&seconds)), cause)
        });
        of_launch.into_iter().map(|cause| finding(None, None, cause)).chain(lines).collect()
    };
    PerDevice::from_fn(on)
}

impl Case<'_> {
    /// Turns what each line asks of each rate into its part of that rate's time.
    fn share_out(&self, mut lines: Shares) -> Shares {
        for &rate in self.device.method().rates() {
            let total: f64 = lines.iter().map(|it| it.1[rate]).sum();
            let each = if total > 0.0 { self.execution.terms[rate] / total } else { 0.0 };
            lines.iter_mut().for_each(|it| it.1[rate] *= each);
        }
        lines
    }

    /// Gives the cause, if the kernel would gain by taking only `busy` beyond its latency.
    fn if_worth(&self, busy: f64, words: impl FnOnce() -> String) -> Option<Cause> {
        let kernel = |busy| self.device.latency + busy;
        (kernel(busy) <= WORTH_MENDING * kernel(self.execution.seconds))
            .then(|| Cause { words: words(), busy: Some(busy) })
    }
}

fn dearest(seconds: &Rates) -> Rate {
    Rate::ALL
        .iter()
        .copied()
        .max_by(|&a, &b| seconds[a].total_cmp(&seconds[b]))
        .unwrap_or(Rate::WorkItems)
}

impl Finding {
    /// Gives its cause, with what mending that would gain from a kernel's time of `seconds`.
    pub fn words(&self, seconds: f64) -> String {
        use devmap_files::show_seconds;
        let gain = |without| {
            format!(
                "; without that, {} in place of {}",
                show_seconds(without),
                show_seconds(seconds)
            )
        };
        self.cause.clone() + &self.seconds_without.map_or_else(String::new, gain)
    }
}
