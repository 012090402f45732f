//! Decisions as metadata.

use crate::{Decision, Judged, Timing};
use devmap_ir::Kernel;
use devmap_ir::Metadata::{self, Integer, Number, Text, Tuple};
use devmap_model::report::{Slowdown, embedded};
use devmap_model::{Band, Device, Rule};
use std::ffi::CStr;

pub const DEVICE_METADATA: &CStr = c"devmap.device";
const RULE_METADATA: &CStr = c"devmap.rule";
const SECONDS_METADATA: &CStr = c"devmap.seconds";
const SLOWDOWN_METADATA: &CStr = c"devmap.slowdown";

/// Replaces whatever an earlier run left on each kernel.
pub fn annotate(judged: &Judged, embed: bool) {
    let model = judged.report.model.as_deref().unwrap_or_default();
    for &(kernel, first) in &judged.kernels {
        let decision = first.map(|first| &judged.report.kernels[first]);
        let rule = decision.map(|decision| decision.rule.bands().iter().map(band).collect());
        let slowed = decision.and_then(|decision| decision.slowdown.as_ref());
        kernel.set_metadata(DEVICE_METADATA, decision.and_then(|decision| device(decision, model)));
        kernel.set_metadata(RULE_METADATA, rule);
        kernel.set_metadata(SLOWDOWN_METADATA, slowed.map(slowdown));
        kernel.set_metadata(SECONDS_METADATA, decision.and_then(Decision::timing).map(seconds));
    }
    if embed && !judged.kernels.is_empty() {
        let (symbol, text) = embedded::encode(&judged.report.rules(), judged.formulas());
        judged.module.embed(&symbol, text.as_bytes());
    }
}

fn device(decision: &Decision, model: &str) -> Option<Vec<Metadata>> {
    let fields = decision.stored_fields();
    Some(vec![
        Text(decision.device?.name().to_owned()),
        Number(decision.p_gpu),
        Text(decision.model(model).to_owned()),
        Text(if fields.launch_assumed { "launch-assumed" } else { "launch-given" }.to_owned()),
        Text(if fields.familiar { "familiar" } else { "unfamiliar" }.to_owned()),
    ])
}

fn seconds(timing: &Timing) -> Vec<Metadata> {
    let of = |device: Device| {
        let seconds = timing.prediction.seconds[device];
        let times =
            [timing.prediction.totals()[device], seconds.kernel, seconds.transfer].map(Number);
        Tuple([Text(device.name().to_owned())].into_iter().chain(times).collect())
    };
    Device::BOTH.into_iter().map(of).collect()
}

fn band(band: &Band) -> Metadata {
    let head = [Integer(band.wgsize_from), Text(band.device.name().to_owned())];
    Tuple(head.into_iter().chain(band.switches.iter().copied().map(Integer)).collect())
}

fn slowdown(slowdown: &Slowdown) -> Vec<Metadata> {
    let levels = slowdown.levels.iter().map(|at| {
        Tuple([at.level, at.slowdown].into_iter().chain(at.upper_bound).map(Number).collect())
    });
    [Number(slowdown.worst)].into_iter().chain(levels).collect()
}

/// The kernel's `!devmap.rule`, if it has one.
pub fn read_rule(kernel: Kernel) -> Option<Result<Rule, &'static str>> {
    let integer = |item: &Metadata| if let Integer(value) = item { Some(*value) } else { None };
    let band = |band: &Metadata| {
        let Tuple(items) = band else { return None };
        let [from, Text(name), switches @ ..] = &items[..] else { return None };
        let device = Device::BOTH.into_iter().find(|device| device.name() == name)?;
        Some(Band {
            wgsize_from: integer(from)?,
            device,
            switches: switches.iter().map(integer).collect::<Option<_>>()?,
        })
    };
    kernel.has_metadata(RULE_METADATA).then(|| {
        let bands = match kernel.metadata(RULE_METADATA) {
            Some(Tuple(bands)) => bands.iter().map(band).collect::<Option<Vec<_>>>(),
            _ => None,
        };
        bands.ok_or("its !devmap.rule is malformed")?.try_into()
    })
}
